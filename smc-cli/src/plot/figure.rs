//! A figure as data: its page, its panels and their series.

use super::axis::Axis;
use super::series::{Mark, Series};

/// Computed curves and points, ready to draw.
#[derive(Debug, Clone, Default)]
pub struct Figure {
    pub(crate) title: String,
    pub(crate) note: String,
    pub(crate) page: Page,
    pub(crate) panels: Vec<Panel>,
    pub(crate) warnings: Vec<String>,
    pub(crate) has_failures: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Panel {
    pub title: String,
    pub x_axis: Axis,
    pub y_axis: Axis,
    /// The colours of a map.
    pub z_axis: Axis,
    /// Left, bottom, width and height, as parts of the panel before. An inset without series magnifies that panel.
    pub inset: Option<[f64; 4]>,
    pub series: Vec<Series>,
}

impl Panel {
    /// Whether the ranges of the axes leave nothing of these series to see.
    pub fn hides(&self, series: &[Series]) -> bool {
        let misses = |axis: &Axis, ends: [Option<f64>; 2]| match (axis.range, ends) {
            (Some([lo, hi]), [Some(a), Some(b)]) if a.is_finite() && b.is_finite() => {
                a.max(b) < lo || a.min(b) > hi
            }
            _ => false,
        };
        let is_hidden = |series: &Series| {
            let next = |i: usize| {
                series.points.get(i + usize::from(series.mark == Mark::Line)).unwrap_or(&series.points[i])
            };
            let mut stretches = series
                .points
                .iter()
                .enumerate()
                .filter(|(_, point)| point.y.is_some() || series.mark == Mark::Vertical);
            stretches.all(|(i, from)| {
                misses(&self.x_axis, [from.x, next(i).x])
                    || misses(&self.y_axis, [from.y, next(i).y.or(from.y)])
            })
        };
        !series.is_empty() && series.iter().all(is_hidden)
    }
}

/// What a recipe may fix about the page, in pixels.
#[derive(Debug, Clone, Copy, Default)]
pub struct Page {
    /// How many panels stand side by side.
    pub columns: Option<usize>,
    pub width: Option<f64>,
    pub height: Option<f64>,
    /// That of the legend. All other text, lines and markers keep in proportion.
    pub font_size: Option<f64>,
}
