//! A figure as JSON, for a front end that draws it with a library of its own.

use serde_json::{Value as Json, json};

use super::axis::Scale;
use super::contour;
use super::figure::{Figure, Panel};
use super::identity::symbol;
use super::layout::{axis_labels, scales};
use super::legend::{Legend, Look};
use super::series::{Mark, Point, Series};
use crate::formats::json::number_to_json;

fn mark(mark: Mark) -> &'static str {
    Mark::NAMED.iter().find(|named| named.1 == mark).map_or("rings", |named| named.0)
}

fn look(Look { stroke, shape, is_filled }: Look) -> Json {
    let color = format!("#{:02X}{:02X}{:02X}", stroke.color.0, stroke.color.1, stroke.color.2);
    json!({"color": color, "width": stroke.width, "dashes": stroke.dashes, "shape": shape, "filled": is_filled})
}

fn axis(label: String, scale: Scale) -> Json {
    json!({"label": label, "log": scale.is_log, "range": [scale.lo, scale.hi]})
}

fn panel(panel: &Panel) -> Json {
    let looks = Legend::new(panel.series.iter());
    let ((x, y, z), (x_label, y_label)) = (scales(panel, &panel.series), axis_labels(panel, &panel.series));
    let map = panel.series.iter().find(|series| series.mark == Mark::Map);
    let z_label = map.map(|map| panel.z_axis.label.clone().unwrap_or_else(|| symbol(&map.z_name)));
    let series = |series: &Series| {
        let numbers = |of: fn(&Point) -> Option<f64>| -> Json {
            series.points.iter().map(|point| of(point).map_or(Json::Null, number_to_json)).collect()
        };
        json!({
            "label": series.label,
            "mark": mark(series.mark),
            "look": look(looks.look(series)),
            "x": numbers(|point| point.x),
            "y": numbers(|point| point.y),
            "se": numbers(|point| point.se),
            "low": numbers(|point| point.band.map(|band| band.0)),
            "high": numbers(|point| point.band.map(|band| band.1)),
            "z": numbers(|point| point.z),
            "levels": contour::levels(series, z),
        })
    };
    let entries = looks.entries.iter().filter(|entry| !entry.label.is_empty()).map(|entry| {
        let marks: Json = entry.marks.iter().copied().map(mark).collect();
        json!({"label": entry.label, "look": look(entry.look), "marks": marks})
    });
    json!({
        "title": panel.title,
        "x": axis(x_label, x),
        "y": axis(y_label, y),
        "z": axis(z_label.unwrap_or_default(), z),
        "legend": entries.collect::<Json>(),
        "series": panel.series.iter().map(series).collect::<Json>(),
    })
}

impl Figure {
    /// The title, and each panel's axes, legend and series, as JSON. Its form is no part of the public API.
    #[doc(hidden)]
    pub fn to_scene(&self) -> String {
        let panels: Json = self.panels.iter().map(panel).collect();
        json!({"title": self.title, "panels": panels}).to_string()
    }
}
