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

#[test]
fn a_subset_of_a_large_data_set_has_its_curve() {
    let noise = |i: u32| (f64::from(i) * f64::from(i)).sin();
    let inputs: Vec<f64> = (0..150_000).map(noise).collect();
    let labels: Vec<f64> =
        inputs.chunks(3).zip(200_000..).map(|(x, i)| (x[0] + x[1] + noise(i) - 0.8).signum()).collect();
    let theory = DataTheory::new(&Dataset::new(inputs, (50_000, 3), &labels).unwrap(), Loss::Square);
    let [of_some, of_all] =
        [false, true].map(|all| theory.clone().detailed(all).predict(Learner::Soft(1.0), 100).unwrap());
    assert_eq!((of_some.subset, of_all.subset), (Some(20_000), None));
    assert!((of_some.eps_g() - of_all.eps_g()).abs() < of_some.half_widths.get(Observable::EpsG).unwrap());
    assert_eq!(theory.predict(Learner::Soft(1.0), 201).unwrap().subset, None);
}
