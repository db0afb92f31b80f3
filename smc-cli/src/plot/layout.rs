//! Arranges title, panels, axes and legend on the page.

use plotters::style::{Color as _, RGBColor, WHITE};

use super::axis::Scale;
use super::canvas::{Anchor, Canvas, INK, Stroke, text_width, wrapped};
use super::legend::{GREY, Legend};
use super::marks::{Area, Frame};
use super::series::{Point, symbol};
use super::{Figure, Mark, Panel, Series};

const TITLE_FONT: f64 = 21.0;
const NOTE_FONT: f64 = 14.0;
/// The height of one series in the strips that hold y = 0 and y = ∞.
const LANE: f64 = 12.0;

pub fn render(figure: &Figure) -> String {
    let count = figure.panels.iter().filter(|panel| panel.inset.is_none()).count().max(1);
    let columns = if figure.columns > 0 { figure.columns } else { 2 }.min(count);
    let (cell_width, cell_height) = match (columns, count) {
        (1, 1) => (800.0, 520.0),
        _ if count > columns => (550.0, 380.0),
        _ => (550.0, 470.0),
    };
    let width = cell_width * columns as f64;
    let legend = Legend::new(figure.panels.iter().flat_map(|panel| &panel.series));
    let mut canvas = Canvas::default();

    let mut top = 10.0;
    for line in wrapped(&figure.title, TITLE_FONT, width - 30.0) {
        canvas.text(&line, (0.5 * width, top + 16.0), TITLE_FONT, Anchor::Middle, INK);
        top += 30.0;
    }
    let (mut placed, mut host) = (0, None::<(&Panel, Frame)>);
    for panel in &figure.panels {
        if let (Some([x, y, width, height]), Some((parent, outer))) = (panel.inset, host) {
            let ((left, bottom), (right, top)) = (outer.at((x, y)), outer.at((x + width, y + height)));
            let series = if panel.series.is_empty() { &parent.series } else { &panel.series };
            draw_panel(&mut canvas, panel, series, Frame { left, top, right, bottom }, &legend);
        } else {
            let (x, y) =
                (cell_width * (placed % columns) as f64, top + cell_height * (placed / columns) as f64);
            let title = if panel.title.is_empty() { 0.0 } else { 24.0 };
            let frame = Frame {
                left: x + 88.0,
                top: y + 12.0 + title,
                right: x + cell_width - 22.0,
                bottom: y + cell_height - 60.0,
            };
            host = Some((panel, draw_panel(&mut canvas, panel, &panel.series, frame, &legend)));
            placed += 1;
        }
    }
    top += cell_height * count.div_ceil(columns) as f64;
    top += legend.draw(&mut canvas, top, width) + 4.0;
    for line in wrapped(&figure.note, NOTE_FONT, 0.85 * width) {
        canvas.text(&line, (0.5 * width, top + 10.0), NOTE_FONT, Anchor::Middle, GREY);
        top += 20.0;
    }
    canvas.finish(if figure.title.is_empty() { "smc figure" } else { &figure.title }, (width, top + 8.0))
}

/// Returns the frame that is left once the strips have their room.
fn draw_panel(
    canvas: &mut Canvas,
    panel: &Panel,
    series: &[Series],
    mut frame: Frame,
    legend: &Legend,
) -> Frame {
    let is_inset = panel.inset.is_some();
    let (tick_font, label_font) = if is_inset { (13.0, 15.0) } else { (15.0, 19.0) };
    let points =
        |minor: bool| series.iter().filter(move |s| s.is_training_error() == minor).flat_map(|s| &s.points);
    let heights = |minor| -> Vec<f64> {
        let with_bars =
            |point: &Point| [0.0, 1.0].map(|side| point.y.map(|y| y + side * point.se.unwrap_or(0.0)));
        points(minor).flat_map(with_bars).flatten().collect()
    };
    let x = panel
        .x_axis
        .scale(&points(false).chain(points(true)).filter_map(|point| point.x).collect::<Vec<_>>(), &[]);
    let y = panel.y_axis.scale(&heights(false), &heights(true));

    canvas.text(
        &panel.title,
        (0.5 * (frame.left + frame.right), frame.top - 0.9 * label_font),
        0.9 * label_font,
        Anchor::Middle,
        INK,
    );
    canvas.rectangle((frame.left, frame.top), (frame.right, frame.bottom), WHITE.to_rgba(), None);
    let outer = frame;
    frame.top += draw_strip(canvas, series, f64::INFINITY, (x, outer), legend, tick_font);
    if y.is_log {
        frame.bottom -= draw_strip(canvas, series, 0.0, (x, outer), legend, tick_font);
    }
    let area = Area { frame, x, y };
    let tick_width = draw_axes(canvas, &area, outer.bottom, tick_font, if is_inset { 3 } else { 6 });

    // Guides name their own quantity in the legend.
    let curves = || series.iter().filter(|series| !matches!(series.mark, Mark::Horizontal | Mark::Vertical));
    let mut y_symbols: Vec<String> = Vec::new();
    for symbol in curves().map(|series| symbol(&series.y_name)) {
        if !y_symbols.contains(&symbol) {
            y_symbols.push(symbol);
        }
    }
    let x_label = panel
        .x_axis
        .label
        .clone()
        .or_else(|| curves().next().map(|series| symbol(&series.x_name)))
        .unwrap_or_default();
    let y_label = panel.y_axis.label.clone().unwrap_or_else(|| y_symbols.join(", "));
    let (middle_x, middle_y) = frame.at((0.5, 0.5));
    canvas.text(
        &x_label,
        (middle_x, outer.bottom + tick_font + 1.25 * label_font),
        label_font,
        Anchor::Middle,
        INK,
    );
    canvas.text(
        &y_label,
        (frame.left - (tick_width + 8.0 + label_font).min(76.0), middle_y),
        label_font,
        Anchor::Upright,
        INK,
    );

    // Bars lie at the back, and markers in front.
    let mut layered: Vec<&Series> = series.iter().collect();
    layered.sort_by_key(|series| match series.mark {
        Mark::Bars | Mark::Horizontal | Mark::Vertical => 0,
        Mark::Line | Mark::Stems => 1,
        Mark::Points | Mark::Rings => 2,
    });
    layered.into_iter().for_each(|series| area.draw(canvas, series, legend.look(series)));
    frame
}

/// Returns the width of the widest label on the y axis.
fn draw_axes(canvas: &mut Canvas, area: &Area, baseline: f64, font: f64, count: usize) -> f64 {
    let (frame, rule, grid) =
        (area.frame, Stroke::solid(INK, 1.0), Stroke::solid(RGBColor(236, 236, 236), 1.0));
    for tick in area.x.ticks(count) {
        let x = frame.at((area.x.part(tick.value).unwrap_or(0.0), 0.0)).0;
        canvas.line(&[(x, baseline), (x, baseline + if tick.label.is_some() { 5.0 } else { 3.0 })], rule);
        if let Some(label) = tick.label {
            canvas.line(&[(x, frame.top), (x, frame.bottom)], grid);
            canvas.text(&label, (x, baseline + 1.1 * font), font, Anchor::Middle, INK);
        }
    }
    let mut widest = 0f64;
    for tick in area.y.ticks(count) {
        let y = frame.at((0.0, area.y.part(tick.value).unwrap_or(0.0))).1;
        canvas.line(&[(frame.left, y), (frame.left - if tick.label.is_some() { 5.0 } else { 3.0 }, y)], rule);
        if let Some(label) = tick.label {
            canvas.line(&[(frame.left, y), (frame.right, y)], grid);
            canvas.text(&label, (frame.left - 8.0, y), font, Anchor::End, INK);
            widest = widest.max(text_width(&label, font));
        }
    }
    canvas.line(
        &[(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0), (0.0, 0.0), (1.0, 0.0)]
            .map(|corner| frame.at(corner)),
        rule,
    );
    widest
}

/// Values of 0 or ∞ have no place on the scale, so they get arrowheads in a strip beyond its end.
/// Returns the height that the strip takes.
fn draw_strip(
    canvas: &mut Canvas,
    series: &[Series],
    value: f64,
    (x, frame): (Scale, Frame),
    legend: &Legend,
    font: f64,
) -> f64 {
    let places = |series: &Series| -> Vec<f64> {
        let parts =
            series.points.iter().filter(|point| point.y == Some(value)).filter_map(|point| x.part(point.x?));
        parts.filter(|part| (-1e-9..=1.0 + 1e-9).contains(part)).map(|part| frame.at((part, 0.0)).0).collect()
    };
    let lanes: Vec<_> = series
        .iter()
        .filter(|s| matches!(s.mark, Mark::Line | Mark::Points))
        .map(|s| (s, places(s)))
        .filter(|lane| !lane.1.is_empty())
        .collect();
    if lanes.is_empty() {
        return 0.0;
    }
    let height = (LANE * lanes.len() as f64 + 6.0).min(0.2 * (frame.bottom - frame.top));
    let (top, direction, name) =
        if value == 0.0 { (frame.bottom - height, 1.0, "0") } else { (frame.top, -1.0, "∞") };
    canvas.rectangle((frame.left, top), (frame.right, top + height), RGBColor(240, 240, 240).to_rgba(), None);
    canvas.text(name, (frame.left - 8.0, top + 0.5 * height), font + 2.0, Anchor::End, INK);
    for (i, (series, places)) in lanes.iter().enumerate() {
        let y = top + 3.0 + (height - 6.0) * (i as f64 + 0.5) / lanes.len() as f64;
        let mut last = f64::NEG_INFINITY;
        for &x in places {
            if x - last >= 16.0 {
                legend.look(series).arrowhead(canvas, (x, y + 4.5 * direction), direction);
                last = x;
            }
        }
    }
    height + 8.0
}
