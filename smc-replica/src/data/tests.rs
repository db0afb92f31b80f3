use super::*;

#[test]
fn the_draws_have_the_errors_that_the_integrals_give() {
    let inputs: Vec<f64> = (0..3000).map(|i| f64::from(i * i).sin()).collect();
    let labels: Vec<f64> =
        inputs.chunks(20).zip(0..).map(|(x, i)| (x[0] + x[1] + 0.5 * f64::from(i).sin()).signum()).collect();
    let data = Dataset::new(inputs, (150, 20), &labels).unwrap().standardised().unwrap();
    for loss in [Loss::HINGE, Loss::Logistic, Loss::Square] {
        let found = DataTheory::new(&data, loss)
            .measures(&[Observable::F1])
            .predict(Learner::Soft(10.0), 60)
            .unwrap();
        let (drawn, of_means) = (found.get(Observable::F1).unwrap(), found.confusion.unwrap().f1());
        assert!(
            (drawn - of_means).abs() < 4.0 * found.standard_errors.get(Observable::F1).unwrap(),
            "{loss}: {drawn}, {of_means}"
        );
    }
}
