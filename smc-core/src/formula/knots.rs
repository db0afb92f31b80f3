//! Cuts a formula into smooth pieces, at the sign changes of the arguments of `abs`, `sign` and `step`, and of the
//! differences in `max`.

use super::Formula;
use super::elementary::Elementary;
use super::expression::Expression::{self, *};
use super::expression::Operator;

/// The points of a scan per unit of asinh x. They are 0.008 apart near 0, and under 1% far from it.
const SCAN_DENSITY: f64 = 128.0;

/// The ends of from ≤ x ≤ to that are finite, and points between them up to `reach` from 0.
pub fn scan(from: f64, to: f64, reach: f64) -> Vec<f64> {
    let [first, last] = [from, to].map(|end| (SCAN_DENSITY * end.clamp(-reach, reach).asinh()) as i32);
    let inner = (first..=last).map(|i| (f64::from(i) / SCAN_DENSITY).sinh());
    // A piece that lies between two of those points gets its middle.
    let mut points: Vec<f64> = inner.chain([from, 0.5 * (from + to), to]).collect();
    points.retain(|x| x.is_finite() && (from..=to).contains(x));
    points.sort_by(f64::total_cmp);
    points.dedup();
    points
}

/// The knots, and the formula between them. `None` if they are too many.
pub fn smooth_pieces(expression: Expression, reach: f64) -> Option<(Vec<f64>, Vec<Expression>)> {
    let (mut knots, mut pieces) = (Vec::new(), Vec::new());
    // The leftmost is on top.
    let mut pending = vec![(f64::NEG_INFINITY, f64::INFINITY, expression)];
    while let Some((from, to, expression)) = pending.pop() {
        let Some((part, test, branches)) = innermost_branching(&expression) else {
            if pieces.last() != Some(&expression) {
                knots.extend(from.is_finite().then_some(from + 0.0));
                pieces.push(expression);
            }
            continue;
        };
        let mut end = to;
        for (start, is_positive) in signs(&test, from, to, reach).into_iter().rev() {
            pending.push((start, end, expression.replacing(part, &branches[usize::from(is_positive)])));
            end = start;
        }
        if knots.len() + pending.len() > Formula::MAX_KNOTS + 1 {
            return None;
        }
    }
    Some((knots, pieces))
}

/// A part that is not smooth, though its operands are; what decides its branch; and it where that is negative and positive.
fn innermost_branching(expression: &Expression) -> Option<(&Expression, Expression, [Expression; 2])> {
    if let Some(inner) = expression.operands().iter().find_map(innermost_branching) {
        return Some(inner);
    }
    let (test, branches) = match (expression, expression.operands()) {
        (Call(Elementary::Abs, _), [x]) => (x.clone(), [x.clone().negated(), x.clone()]),
        (Call(Elementary::Sign, _), [x]) => (x.clone(), [Constant(-1.0), Constant(1.0)]),
        (Call(Elementary::Step, _), [x]) => (x.clone(), [Constant(0.0), Constant(1.0)]),
        (Binary(Operator::Max, _), [a, b]) => (a.clone().plus(b.clone().negated()), [b.clone(), a.clone()]),
        _ => return None,
    };
    Some((expression, test, branches))
}

/// Where each stretch of one sign starts within from < x < to, and whether it is positive.
fn signs(test: &Expression, from: f64, to: f64, reach: f64) -> Vec<(f64, bool)> {
    if let Linear { slope, root } = *test {
        let stretches = [(from, root.min(to), slope < 0.0), (root.max(from), to, slope > 0.0)];
        return stretches
            .into_iter()
            .filter(|(start, end, _)| start < end)
            .map(|(start, _, sign)| (start, sign))
            .collect();
    }
    let inside = scan(from, to, reach).into_iter().map(|x| x.max(from.next_up()).min(to.next_down()));
    let mut samples = inside.map(|x| (x, test.value(x))).filter(|sample| sample.1.abs() > 0.0);
    let Some(mut last) = samples.next() else { return vec![(from, false)] };
    let mut stretches = vec![(from, last.1 > 0.0)];
    for next in samples {
        if (next.1 > 0.0) != (last.1 > 0.0) {
            stretches.push((bisect(test, last, next.0), next.1 > 0.0));
        }
        last = next;
    }
    stretches
}

/// The first number above `below` at which `test` no longer has the sign that it has there.
fn bisect(test: &Expression, (mut below, sign): (f64, f64), mut above: f64) -> f64 {
    loop {
        let middle = if below < 0.0 && 0.0 < above { 0.0 } else { 0.5 * (below + above) };
        let value = test.value(middle);
        if middle <= below || middle >= above {
            return above;
        } else if value == 0.0 {
            return middle;
        }
        *(if (value > 0.0) == (sign > 0.0) { &mut below } else { &mut above }) = middle;
    }
}
