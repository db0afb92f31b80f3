//! Lines of equal z, by marching squares. A square with a corner that holds no finite number is left out.

use std::collections::BTreeMap;

use plotters::style::{Color as _, WHITE};

use super::area::Area;
use super::axis::{Scale, Tick, written};
use super::canvas::{Anchor, Canvas, INK, Stroke, Xy, text_width};
use super::map::{Node, grid};
use super::series::{Levels, Series};

const FONT: f64 = 12.0;

/// The side of a square, by the row and column of its two ends.
type Side = [(usize, usize); 2];

pub fn levels(series: &Series, scale: Scale) -> Vec<f64> {
    let labelled = |tick: Tick| tick.label.and(Some(tick.value));
    match &series.levels {
        Levels::At(levels) => levels.clone(),
        Levels::About(count) => scale.ticks(*count).into_iter().filter_map(labelled).collect(),
    }
}

/// The lines on which z is `level`, in parts of the axes.
fn lines(rows: &[Vec<Node>], level: f64) -> Vec<Vec<Xy>> {
    let z = |(i, j): (usize, usize)| rows[i].get(j)?.z.filter(|z| z.is_finite());
    let mut neighbours: BTreeMap<Side, Vec<Side>> = BTreeMap::new();
    for (i, j) in (1..rows.len()).flat_map(|i| (1..rows[i].len()).map(move |j| (i, j))) {
        let corners = [(i - 1, j - 1), (i - 1, j), (i, j), (i, j - 1)];
        let Some(values) = corners.map(z).into_iter().collect::<Option<Vec<f64>>>() else { continue };
        let side = |k: usize| [corners[k].min(corners[(k + 1) % 4]), corners[k].max(corners[(k + 1) % 4])];
        let mut crossed: Vec<Side> =
            (0..4).filter(|&k| (values[k] > level) != (values[(k + 1) % 4] > level)).map(side).collect();
        // At a saddle, the middle decides which corners are cut off.
        if crossed.len() == 4 && (values.iter().sum::<f64>() / 4.0 > level) != (values[0] > level) {
            crossed.rotate_left(1);
        }
        for pair in crossed.chunks_exact(2) {
            neighbours.entry(pair[0]).or_default().push(pair[1]);
            neighbours.entry(pair[1]).or_default().push(pair[0]);
        }
    }
    let crossing = |[from, to]: Side| {
        let (a, b) = (&rows[from.0][from.1], &rows[to.0][to.1]);
        let part = a.z.zip(b.z).map_or(0.5, |(a, b)| (level - a) / (b - a));
        (a.at.0 + part * (b.at.0 - a.at.0), a.at.1 + part * (b.at.1 - a.at.1))
    };
    // Open lines are walked from an end. What is left after them is closed.
    let mut starts: Vec<Side> = neighbours.keys().copied().collect();
    starts.sort_by_key(|side| neighbours[side].len());
    let walk = |mut here: Side| {
        let mut line = vec![crossing(here)];
        while let Some(next) = neighbours.get_mut(&here).and_then(Vec::pop) {
            neighbours.entry(next).or_default().retain(|side| *side != here);
            line.push(crossing(next));
            here = next;
        }
        line
    };
    starts.into_iter().map(walk).filter(|line| line.len() > 1).collect()
}

pub fn draw(canvas: &mut Canvas, area: &Area, series: &Series, stroke: Stroke) {
    let (rows, mut labels) = (grid(&series.points, area.x, area.y), Vec::<(Xy, String)>::new());
    for level in levels(series, area.z) {
        for piece in lines(&rows, level).iter().flat_map(|line| area.pieces(line)) {
            canvas.line(&piece, stroke);
            let length: f64 =
                piece.windows(2).map(|pair| (pair[1].0 - pair[0].0).hypot(pair[1].1 - pair[0].1)).sum();
            let is_free = |(x, y): &Xy| {
                let is_near = |(at, _): &(Xy, String)| (at.0 - x).abs() <= 44.0 && (at.1 - y).abs() <= 20.0;
                (area.frame.left + 24.0..area.frame.right - 24.0).contains(x)
                    && (area.frame.top + 10.0..area.frame.bottom - 10.0).contains(y)
                    && !labels.iter().any(is_near)
            };
            let place =
                [4, 3, 5, 2, 6].into_iter().map(|eighths| piece[eighths * piece.len() / 8]).find(is_free);
            labels.extend(place.filter(|_| length > 80.0).map(|place| (place, written(level))));
        }
    }
    for ((x, y), label) in labels {
        let half = 0.5 * text_width(&label, FONT) + 2.0;
        canvas.rectangle((x - half, y - 7.5), (x + half, y + 7.5), WHITE.mix(0.85), None);
        canvas.text(&label, (x, y), FONT, Anchor::Middle, INK);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bowl_has_one_closed_circle_and_a_hole_opens_it() {
        let node = |x: f64, y: f64| Node { at: (x, y), z: Some(x.hypot(y)) };
        let axis = || (-20..=20).map(|i| 0.05 * f64::from(i));
        let mut rows: Vec<Vec<Node>> = axis().map(|y| axis().map(|x| node(x, y)).collect()).collect();
        let [circle] = &lines(&rows, 0.52)[..] else { panic!("expected one line") };
        assert!(
            circle.first() == circle.last() && circle.iter().all(|(x, y)| (x.hypot(*y) - 0.52).abs() < 2e-3)
        );
        rows[20][30].z = Some(f64::INFINITY);
        let [arc] = &lines(&rows, 0.52)[..] else { panic!("expected one line") };
        assert!(arc.first() != arc.last());
    }
}
