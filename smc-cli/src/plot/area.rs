//! From values to pixels inside a frame.

use super::axis::{Scale, is_inside};
use super::canvas::Xy;
use super::series::{Point, Series};

#[derive(Debug, Clone, Copy)]
pub struct Frame {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

pub struct Area {
    pub frame: Frame,
    pub x: Scale,
    pub y: Scale,
    pub z: Scale,
    /// Over a map, a line needs a white edge to show on every shade.
    pub has_map: bool,
}

impl Frame {
    /// The pixel at these parts of the width and the height.
    pub fn at(&self, (x, y): Xy) -> Xy {
        (self.left + x * (self.right - self.left), self.bottom + y * (self.top - self.bottom))
    }
}

impl Area {
    pub fn parts(&self, point: &Point) -> Option<Xy> {
        Some((self.x.part(point.x?)?, self.y.part(point.y?)?))
    }

    pub fn visible<'a>(&'a self, series: &'a Series) -> impl Iterator<Item = (&'a Point, Xy)> {
        let placed = series.points.iter().filter_map(|point| Some((point, self.parts(point)?)));
        let inside = placed.filter(|(_, (x, y))| is_inside(*x) && is_inside(*y));
        inside.map(|(point, parts)| (point, self.frame.at(parts)))
    }

    /// The pixel row of `y`, or of the edge that it lies beyond.
    pub fn row(&self, y: f64) -> f64 {
        self.frame.at((0.0, self.y.part(y).unwrap_or(0.0).clamp(0.0, 1.0))).1
    }
}
