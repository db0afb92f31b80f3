//! Figures: what they hold, and how they become SVG and CSV.

mod axis;
mod canvas;
mod layout;
mod legend;
mod marks;
pub mod quick;
mod series;

pub use axis::Axis;
pub use legend::{Color, Dash};
pub use series::{Mark, Plotting, Series};

use crate::table::{Row, Table};

/// Computed curves and points, ready to draw.
#[derive(Debug, Clone, Default)]
pub struct Figure {
    pub(crate) title: String,
    pub(crate) note: String,
    /// How many panels stand side by side.
    pub(crate) columns: usize,
    pub(crate) panels: Vec<Panel>,
    pub(crate) warnings: Vec<String>,
    pub(crate) has_failures: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Panel {
    pub title: String,
    pub x_axis: Axis,
    pub y_axis: Axis,
    /// Left, bottom, width and height, as parts of the panel before. An inset without series magnifies that panel.
    pub inset: Option<[f64; 4]>,
    pub series: Vec<Series>,
}

impl Figure {
    /// The picture. It needs no font but a plain sans-serif.
    pub fn to_svg(&self) -> String {
        layout::render(self)
    }

    /// Every plotted number, with its series.
    pub fn to_csv(&self) -> String {
        let mut table = Table::default();
        for (index, panel) in self.panels.iter().enumerate() {
            for (series, point) in
                panel.series.iter().flat_map(|series| series.points.iter().map(move |point| (series, point)))
            {
                let row = Row::default()
                    .with("panel", index + 1)
                    .with("series", series.label.clone())
                    .with("source", series.source)
                    .with("x_name", series.x_name.clone())
                    .with("x", point.x)
                    .with("y_name", series.y_name.clone())
                    .with_error("y", point.y, point.se);
                table.rows.push(row);
            }
        }
        if table.rows.is_empty() {
            "panel,series,source,x_name,x,y_name,y,y_se\n".into()
        } else {
            table.to_csv()
        }
    }

    /// What the solvers had to say about the numbers.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether a solver failed at some point, which is then left out of the picture.
    pub fn has_failures(&self) -> bool {
        self.has_failures
    }
}
