//! Refuses a formula that is no loss, with a point that shows it.
//!
//! A loss must be finite, convex and bounded below. Convexity makes the theory exact, and the training certifiable.

use crate::formula::short;
use crate::{Formula, Result, Role};

/// A violation below this part of the terms may be their rounding. Formulas such as `sqrt(1+h^2)-h` cancel.
const ROUNDING: f64 = 1e-10;
/// From this value on, an infinity at the next point is an overflow, and no pole.
const OVERFLOW: f64 = 1e100;
/// A loss that still falls at the second of these distances past its knots is bounded if x·ℓ′ has at least halved since the first.
const FAR: (f64, f64) = (1e4, 1e8);

#[derive(Clone, Copy)]
struct Sample {
    x: f64,
    value: f64,
    slope: f64,
    curvature: f64,
}

/// Returns the least value that was seen.
pub fn check(formula: Formula) -> Result<f64> {
    let samples = finite_samples(formula)?;
    let nearest = samples.iter().min_by(|a, b| a.x.abs().total_cmp(&b.x.abs()));
    let unit = nearest.map_or(1.0, |origin| origin.value.abs() + origin.slope.abs()).max(f64::MIN_POSITIVE);
    check_convexity(formula, &samples, unit)?;
    let outermost = formula.knots().iter().fold(0.0, |most: f64, knot| most.max(knot.abs()));
    let [near, far] = [FAR.0, FAR.1].map(|x| x + outermost);
    for side in [1.0, -1.0] {
        let fall = |x: f64| -side * x * formula.derivatives(side * x)[1];
        if fall(far) > 0.5 * fall(near) + 10.0 * f64::EPSILON * far * unit {
            let seen = format!("it is {} and still falling", short(formula.value(side * far)));
            return Err(formula.fault("a loss that is bounded below", &seen, side * far));
        }
    }
    let slope = formula.derivatives(0.0)[1];
    if formula.role() == Role::Loss && slope >= 0.0 {
        let expected = "a loss that falls at h = 0, since otherwise w = 0 is as good as any classifier";
        return Err(formula.fault(expected, &format!("its slope is {}", short(slope)), 0.0));
    }
    let is_one_sided = |side: f64| side * formula.derivatives(side * far)[1] <= 0.0;
    if let Some(side) =
        [1.0, -1.0].into_iter().find(|&side| formula.role() != Role::Loss && is_one_sided(side))
    {
        let expected = "a loss that rises on both sides, so that it has a best fit";
        return Err(formula.fault(expected, "it does not rise", side * far));
    }
    Ok(samples.iter().map(|sample| sample.value).fold(f64::INFINITY, f64::min))
}

/// A parabola is known by a few points, and far out its terms may cancel.
fn points_of(formula: Formula, piece: usize) -> Vec<f64> {
    if !formula.is_polynomial(piece, 2.0) {
        return formula.scan(piece);
    }
    let (from, to) = formula.ends_of(piece);
    let near_zero = 0f64.clamp(from, to);
    let [_, slope, curvature] = formula.on_piece(piece, near_zero, 0.0);
    let vertex = if curvature > 0.0 { near_zero - slope / curvature } else { near_zero };
    let mut points = vec![from, near_zero - 1.0, near_zero, near_zero + 1.0, vertex, to];
    points.retain(|x| x.is_finite() && (from..=to).contains(x));
    points.sort_by(f64::total_cmp);
    points
}

/// In ascending order, and from both sides of each knot. They end where the loss overflows.
fn finite_samples(formula: Formula) -> Result<Vec<Sample>> {
    let of_piece = |piece| {
        points_of(formula, piece).into_iter().map(move |x| {
            let [value, slope, curvature] = formula.on_piece(piece, x, 0.0);
            Sample { x, value, slope, curvature }
        })
    };
    let mut samples: Vec<Sample> = (0..=formula.knots().len()).flat_map(of_piece).collect();
    for _ in 0..2 {
        let is_huge =
            |sample: &Sample| sample.x.abs() > 1.0 && (OVERFLOW..f64::INFINITY).contains(&sample.value);
        let outward = samples.iter().position(|sample| sample.x == 0.0).unwrap_or(0);
        let kept =
            samples[outward..].iter().position(is_huge).map_or(samples.len(), |last| outward + last + 1);
        samples.truncate(kept);
        samples.reverse();
    }
    let faults = samples.iter().filter(|sample| !(sample.value.is_finite() && sample.slope.is_finite()));
    let Some(fault) = faults.min_by(|a, b| a.x.abs().total_cmp(&b.x.abs())) else { return Ok(samples) };
    let (what, seen) = if fault.value.is_finite() { ("its slope", fault.slope) } else { ("it", fault.value) };
    Err(formula.fault("a loss that is finite everywhere", &format!("{what} is {}", short(seen)), fault.x))
}

/// A convex function curves upwards, and lies above its tangents. `unit` is its size near 0.
fn check_convexity(formula: Formula, samples: &[Sample], unit: f64) -> Result<()> {
    let fault = |seen: String, x: f64| Err(formula.fault("a convex loss", &seen, x));
    let is_concave = |sample: &&Sample| sample.curvature < -ROUNDING * (unit + sample.slope.abs());
    let weight = |sample: &Sample| sample.curvature / (unit + sample.slope.abs()) / (1.0 + sample.x.abs());
    if let Some(worst) = samples.iter().filter(is_concave).min_by(|a, b| weight(a).total_cmp(&weight(b))) {
        return fault(format!("its curvature is {}", short(worst.curvature)), worst.x);
    }
    for pair in samples.windows(2) {
        let (left, right) = (pair[0], pair[1]);
        // Far out, the terms that cancel grow with x.
        let slopes =
            ROUNDING * (unit + left.slope.abs() + right.slope.abs()) * (left.x.abs() / FAR.0).max(1.0);
        let values = ROUNDING * left.value.abs() + slopes * (1.0 + left.x.abs());
        let (rise, width) = (right.value - left.value, right.x - left.x);
        if rise < left.slope * width - values || rise > right.slope * width + values {
            return fault(format!("it jumps from {} to {}", short(left.value), short(right.value)), right.x);
        } else if right.slope < left.slope - slopes {
            return fault(
                format!("its slope drops from {} to {}", short(left.slope), short(right.slope)),
                right.x,
            );
        }
    }
    Ok(())
}
