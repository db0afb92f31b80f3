//! The figures that `--plot` makes of a command's rows.

use smc_core::{Inputs, Learner};

use super::series::symbol;
use super::{Axis, Color, Figure, Mark, Panel, Plotting, Series};
use crate::Result;
use crate::agreement::given_c;
use crate::request::Request;
use crate::rows::{self, Quiet};
use crate::table::{Row, rounded};

fn title(request: &Request) -> String {
    let model = &request.model;
    let list = |values: &[f64]| values.iter().map(|&value| rounded(value, 4)).collect::<Vec<_>>().join(", ");
    let has_loss = !matches!(request.learners[0], Learner::Msp | Learner::Bayes);
    let parts = [
        Some(match model.inputs() {
            Inputs::Kernel(kernel) => {
                format!("Kernel ({}), M = αN^{{{}}}", list(kernel.coefficients()), kernel.scale())
            }
            Inputs::Anisotropic(_) => format!("Rule {}, anisotropic inputs", model.rule()),
            _ => format!("Rule {}", model.rule()),
        }),
        has_loss.then(|| {
            model.loss().exponent().map_or(format!("{} loss", model.loss()), |k| format!("k = {k}"))
        }),
        (model.noise() > 0.0).then(|| format!("noise {}", model.noise())),
        (model.gap() > 0.0).then(|| format!("gap {}", model.gap())),
        model.has_bias().then(|| "with a bias".into()),
        (request.alphas.len() == 1).then(|| format!("α = {}", list(&request.alphas))),
        (request.dimensions.len() == 1).then(|| format!("N = {}", request.dimensions[0])),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// The given values of C, without 0 and ∞.
fn cs_on_an_axis(request: &Request) -> impl Iterator<Item = f64> {
    request.learners.iter().copied().filter_map(given_c).filter(|c| *c > 0.0 && c.is_finite())
}

/// α, unless it is C or N that is swept.
fn abscissa(request: &Request) -> &'static str {
    let finite_cs = cs_on_an_axis(request).count();
    match request.alphas.len() {
        1 if finite_cs > 1 => "C",
        alphas if finite_cs > alphas.max(6) => "C",
        1 if request.dimensions.len() > 1 => "N",
        _ => "alpha",
    }
}

/// A log axis for a geometric grid, and a linear one for an even grid.
fn axis_for(values: impl Iterator<Item = f64>) -> Axis {
    let mut values: Vec<f64> = values.filter(|value| *value > 0.0 && value.is_finite()).collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    let is_geometric = match values[..] {
        [first, _, .., last] => {
            values[(values.len() - 1) / 2] < 1.02 * (first * last).sqrt()
                || (last > 30.0 * first && values[values.len() / 2] < 0.25 * last)
        }
        [first, last] => last > 30.0 * first,
        _ => false,
    };
    Axis { log: Some(is_geometric), ..Axis::default() }
}

fn panel(series: Vec<Series>) -> Panel {
    let x_axis =
        axis_for(series.last().into_iter().flat_map(|series| &series.points).filter_map(|point| point.x));
    Panel { x_axis, series, ..Panel::default() }
}

fn figure(request: &Request, panels: Vec<Panel>, note: &str) -> Figure {
    Figure { title: title(request), note: note.into(), panels, ..Figure::default() }
}

/// Both errors, from `theory` or `simulate`. Beside them C itself, if it is optimised or chosen.
pub fn learning_curves(request: &Request, rows: &[Row]) -> Result<Figure> {
    let (mark, source, note) = match request.sampling {
        Some(_) => (Mark::Points, "simulation", "Simulation: means with their standard errors."),
        None => (Mark::Line, "theory", "Replica theory."),
    };
    let x = abscissa(request);
    // C = 0 and C = ∞ have no place on an axis of C, and are drawn as levels.
    let (levels, placed): (Vec<Row>, Vec<Row>) = rows
        .iter()
        .cloned()
        .partition(|row| x == "C" && row.number("C").is_some_and(|c| c == 0.0 || c.is_infinite()));
    let mut series = Plotting::new(x, &["eps_g"], Mark::Horizontal, source).series(&levels)?;
    series
        .iter_mut()
        .zip([Color::NAMED[6].1, Color::NAMED[7].1])
        .for_each(|(level, color)| level.color = Some(color));
    series.extend(Plotting::new(x, &["eps_g", "eps_t"], mark, source).series(&placed)?);
    let mut panels = vec![panel(series)];
    let found: Vec<Row> =
        rows.iter().filter(|row| !["", "given"].contains(&row.text("C_choice"))).cloned().collect();
    if !found.is_empty() && x != "C" {
        let y_axis = Axis { log: Some(true), ..Axis::default() };
        panels.push(Panel { y_axis, ..panel(Plotting::new(x, &["C"], mark, source).series(&found)?) });
    }
    Ok(figure(request, panels, note))
}

/// A panel for each observable: the rows' `column` as points, over a dense theory curve.
pub fn comparison(request: &Request, rows: &[Row], column: &str) -> Result<Figure> {
    let x = abscissa(request);
    let smooth = rows::theory(&densified(request, x), &Quiet)?.rows;
    let mut observables: Vec<&str> = Vec::new();
    for row in rows {
        if !observables.contains(&row.text("observable")) {
            observables.push(row.text("observable"));
        }
    }
    let mut panels = Vec::new();
    for observable in observables {
        let own: Vec<Row> = rows.iter().filter(|row| row.text("observable") == observable).cloned().collect();
        let flagged: Vec<Row> = own.iter().filter(|row| row.text("verdict") == "disagree").cloned().collect();
        let rings = Plotting {
            label: Some("disagrees".into()),
            color: Some(Color::NAMED[1].1),
            ..Plotting::new(x, &[column], Mark::Rings, "data")
        };
        let is_level = x == "N" && request.model.kernel().is_none();
        let mut series =
            Plotting::new(x, &[observable], if is_level { Mark::Horizontal } else { Mark::Line }, "theory")
                .series(&smooth)?;
        series.extend(rings.series(&flagged)?);
        series.extend(Plotting::new(x, &[column], Mark::Points, "data").series(&own)?);
        // Each observable has its own panel, so the training error needs no look of its own.
        series.iter_mut().for_each(|series| series.y_name = symbol(observable));
        panels.push(Panel {
            y_axis: Axis { label: Some(symbol(observable)), ..Axis::default() },
            ..panel(series)
        });
    }
    Ok(figure(request, panels, "Lines: replica theory. Markers: what was checked, with any standard errors."))
}

/// The same theory on a fine grid that spans the points.
fn densified(request: &Request, x: &str) -> Request {
    let fine = |values: &mut dyn Iterator<Item = f64>| {
        let (lo, hi) = values.fold((f64::INFINITY, 0f64), |(lo, hi), value| (lo.min(value), hi.max(value)));
        let (lo, hi) = if lo == hi { (0.7 * lo, 1.3 * hi) } else { (lo, hi) };
        (0..=120).map(move |i| (lo * (hi / lo).powf(f64::from(i) / 120.0)).clamp(1e-30, 1e30))
    };
    let mut dense = Request { sampling: None, ..request.clone() };
    if request.model.kernel().is_none() {
        dense.dimensions.clear();
    }
    match x {
        "alpha" => dense.alphas = fine(&mut request.alphas.iter().copied()).collect(),
        "C" => dense.learners = fine(&mut cs_on_an_axis(request)).map(Learner::Soft).collect(),
        _ => {}
    }
    dense
}

pub fn stabilities(request: &Request, rows: &[Row]) -> Result<Figure> {
    let mut series = Plotting::new("gamma", &["density"], Mark::Line, "theory").series(rows)?;
    series.extend(Plotting::new("atom_at", &["atom_weight"], Mark::Stems, "theory").series(rows)?);
    let has_atoms = series.iter().any(|series| series.mark == Mark::Stems);
    if request.sampling.is_some() {
        series.extend(Plotting::new("gamma", &["sim_density"], Mark::Bars, "simulation").series(rows)?);
    }
    let linear = Axis { log: Some(false), ..Axis::default() };
    let notes = [
        Some("Lines: replica theory."),
        request.sampling.map(|_| "Shaded: simulation."),
        has_atoms.then_some("Arrows: the weight on the margin."),
    ];
    let panel = Panel { x_axis: linear.clone(), y_axis: linear, series, ..Panel::default() };
    Ok(figure(request, vec![panel], &notes.into_iter().flatten().collect::<Vec<_>>().join(" ")))
}
