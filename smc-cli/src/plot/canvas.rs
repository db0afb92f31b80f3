//! Drawing on plotters' SVG backend, in fractional pixels and with real subscripts.
//!
//! plotters rounds to whole pixels, so everything is drawn ten times larger inside a viewBox.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Tick;

const ZOOM: f64 = 10.0;
/// plotters divides font sizes by this.
const FONT_FACTOR: f64 = 1.24;
const SCRIPT_SIZE: f64 = 0.72;

pub const INK: RGBColor = RGBColor(30, 30, 30);

/// Of frames and ticks.
pub const RULE: Stroke = Stroke::solid(INK, 1.0);

pub type Xy = (f64, f64);

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
    /// Centred, and reading upwards.
    Upright,
}

#[derive(Clone, Copy)]
pub struct Stroke {
    pub color: RGBColor,
    pub width: f64,
    /// Alternate lengths of line and gap. Empty for a solid line.
    pub dashes: &'static [f64],
}

impl Stroke {
    pub const fn solid(color: RGBColor, width: f64) -> Self {
        Self { color, width, dashes: &[] }
    }
}

/// How a cell of a map looks that holds no finite number.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Hatching {
    /// Slanted lines on grey.
    Missing,
    /// Red crosses on white.
    Infinite,
}

pub struct Canvas {
    body: String,
    /// The units of the viewBox in one of the layout. A larger font makes all that is drawn larger.
    zoom: f64,
    has_hatching: bool,
}

/// The SVG elements that `draw` makes.
fn elements<E>(draw: impl FnOnce(&DrawingArea<SVGBackend, Shift>) -> Result<(), E>) -> String {
    let mut svg = String::new();
    // Drawing into a string cannot fail.
    drop(draw(&SVGBackend::with_string(&mut svg, (1 << 24, 1 << 24)).into_drawing_area()));
    let inner = svg.split_once('\n').map_or("", |(_, inner)| inner);
    inner.trim_end().trim_end_matches("</svg>").replace(" opacity=\"1\"", "")
}

impl Canvas {
    pub fn new(magnification: f64) -> Self {
        Self { body: String::new(), zoom: ZOOM * magnification, has_hatching: false }
    }

    fn zoomed(&self, (x, y): Xy) -> (i32, i32) {
        ((x * self.zoom).round() as i32, (y * self.zoom).round() as i32)
    }

    pub fn hatch(&mut self, from: Xy, to: Xy, hatching: Hatching) {
        if !std::mem::replace(&mut self.has_hatching, true) {
            let (size, width) = ((7.0 * self.zoom).round(), self.zoom.round());
            let middle = 0.5 * size;
            for (name, ground, ink, path) in [
                (Hatching::Missing, "#E4E4E4", "#8C8C8C", format!("M{middle} 0V{size}")),
                (Hatching::Infinite, "#FFFFFF", "#D55E00", format!("M{middle} 0V{size}M0 {middle}H{size}")),
            ] {
                self.body += &format!(
                    "<pattern id=\"{name:?}\" width=\"{size}\" height=\"{size}\" patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\">\
                     <rect width=\"{size}\" height=\"{size}\" fill=\"{ground}\"/><path d=\"{path}\" stroke=\"{ink}\" stroke-width=\"{width}\"/></pattern>\n"
                );
            }
        }
        let ((left, top), (right, bottom)) = (self.zoomed(from), self.zoomed(to));
        // The plain ground keeps the cell below from showing through the pattern's seams.
        for fill in ["#FFFFFF".into(), format!("url(#{hatching:?})")] {
            self.body += &format!("<path d=\"M{left} {top}H{right}V{bottom}H{left}Z\" fill=\"{fill}\"/>\n");
        }
    }

    fn all_zoomed(&self, points: &[Xy]) -> Vec<(i32, i32)> {
        points.iter().map(|&at| self.zoomed(at)).collect()
    }

    fn style(&self, stroke: Stroke) -> ShapeStyle {
        stroke.color.stroke_width((stroke.width * self.zoom) as u32)
    }

    pub fn line(&mut self, points: &[Xy], stroke: Stroke) {
        let path = elements(|area| area.draw(&PathElement::new(self.all_zoomed(points), self.style(stroke))));
        let dashes: Vec<String> =
            stroke.dashes.iter().map(|length| (length * self.zoom).round().to_string()).collect();
        let dashed = format!("<polyline stroke-dasharray=\"{}\"", dashes.join(" "));
        self.body += &if dashes.is_empty() { path } else { path.replace("<polyline", &dashed) };
    }

    pub fn shape(&mut self, corners: &[Xy], fill: RGBAColor, outline: Option<Stroke>) {
        self.body += &elements(|area| area.draw(&Polygon::new(self.all_zoomed(corners), fill.filled())));
        if let Some(outline) = outline {
            // Going round by one more side closes the last joint.
            self.line(&[corners, &corners[..2]].concat(), outline);
        }
    }

    pub fn rectangle(&mut self, from: Xy, to: Xy, fill: RGBAColor, outline: Option<Stroke>) {
        let ((left, top), (right, bottom)) = (from, to);
        self.shape(&[(left, top), (right, top), (right, bottom), (left, bottom)], fill, outline);
    }

    pub fn circle(&mut self, centre: Xy, radius: f64, fill: Option<RGBColor>, outline: Stroke) {
        let (centre, radius) = (self.zoomed(centre), (radius * self.zoom) as u32);
        for style in fill.map(|fill| fill.filled()).into_iter().chain([self.style(outline)]) {
            self.body += &elements(|area| area.draw(&Circle::new(centre, radius, style)));
        }
    }

    /// A tick that leaves an axis at (x, y) in the direction (dx, dy). One with a label is longer.
    pub fn tick(&mut self, tick: &Tick, (x, y): Xy, (dx, dy): Xy) {
        let length = if tick.label.is_some() { 5.0 } else { 3.0 };
        self.line(&[(x, y), (x + length * dx, y + length * dy)], RULE);
    }

    /// Centred vertically on `at`. `_{…}` is a subscript and `^{…}` a superscript.
    pub fn text(&mut self, text: &str, at: Xy, size: f64, anchor: Anchor, color: RGBColor) {
        if text.trim().is_empty() {
            return;
        }
        let font =
            ("Helvetica, Arial, 'Liberation Sans', sans-serif", size * self.zoom * FONT_FACTOR).into_font();
        let (font, side) = match anchor {
            Anchor::Start => (font, HPos::Left),
            Anchor::Middle => (font, HPos::Center),
            Anchor::End => (font, HPos::Right),
            Anchor::Upright => (font.transform(FontTransform::Rotate270), HPos::Center),
        };
        let style = font.color(&color).pos(Pos::new(side, VPos::Center));
        let element = elements(|area| area.draw(&Text::new(printable(text), self.zoomed(at), style)));
        // plotters has escaped the text, so the only markup in it is what is added here.
        if let Some((tag, content)) =
            element.split_once(">\n").and_then(|(tag, rest)| Some((tag, rest.rsplit_once("\n</text>")?.0)))
        {
            self.body += &format!("{tag}>{}</text>\n", with_scripts(content, size * self.zoom));
        }
    }

    pub fn finish(self, title: &str, (width, height): Xy) -> String {
        let plain: String = runs(&printable(title)).into_iter().map(|run| run.1).collect();
        let title = plain.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let [width, height] = [width, height].map(|length| (length * self.zoom / ZOOM - 1e-6).ceil());
        let (inner_width, inner_height) = (width * ZOOM, height * ZOOM);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {inner_width} {inner_height}\" \
             stroke-linejoin=\"round\" role=\"img\">\n<title>{title}</title>\n\
             <rect width=\"{inner_width}\" height=\"{inner_height}\" fill=\"#FFFFFF\"/>\n{}</svg>\n",
            self.body
        )
    }
}

/// XML has no place for control characters.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// The pieces of a text, each with the shift of its baseline in units of the font's size.
fn runs(text: &str) -> Vec<(f64, &str)> {
    let (mut runs, mut rest) = (Vec::new(), text);
    while let Some(start) = [rest.find("_{"), rest.find("^{")].into_iter().flatten().min()
        && let Some(length) = rest[start..].find('}')
    {
        let shift = if rest[start..].starts_with('_') { 0.25 } else { -0.4 };
        runs.extend([(0.0, &rest[..start]), (shift, &rest[start + 2..start + length])]);
        rest = &rest[start + length + 1..];
    }
    runs.push((0.0, rest));
    runs.retain(|run| !run.1.is_empty());
    runs
}

fn with_scripts(text: &str, size: f64) -> String {
    let mut baseline = 0.0;
    let span = |(shift, piece): (f64, &str)| {
        let step = ((shift - std::mem::replace(&mut baseline, shift)) * size).round();
        match (shift == 0.0, step == 0.0) {
            (true, true) => piece.to_owned(),
            // Some renderers drop a space at the start of a span, so it becomes an offset.
            (true, false) => match piece.strip_prefix(' ') {
                Some(rest) => format!("<tspan dx=\"{}\" dy=\"{step}\">{rest}</tspan>", (0.28 * size).round()),
                None => format!("<tspan dy=\"{step}\">{piece}</tspan>"),
            },
            (false, _) => {
                format!("<tspan dy=\"{step}\" font-size=\"{}\">{piece}</tspan>", (SCRIPT_SIZE * size).round())
            }
        }
    };
    runs(text).into_iter().map(span).collect()
}

/// An estimate, since the viewer picks the font.
pub fn text_width(text: &str, size: f64) -> f64 {
    let glyph = |c: char| match c {
        ' ' | '.' | ',' | ':' | ';' | 'i' | 'l' | 't' | 'f' | 'r' | 'j' | '(' | ')' | '-' | '/' => 0.32,
        'm' | 'w' | 'M' | 'W' | '∞' | '→' => 0.88,
        'A'..='Z' => 0.7,
        _ => 0.57,
    };
    let size_at = |shift: f64| if shift == 0.0 { size } else { SCRIPT_SIZE * size };
    runs(text).iter().map(|&(shift, piece)| piece.chars().map(glyph).sum::<f64>() * size_at(shift)).sum()
}

/// The text in lines of at most `width`, narrowed while that takes no more of them and the last is a stub.
pub fn wrapped(text: &str, size: f64, width: f64) -> Vec<String> {
    let is_stub =
        |lines: &[String]| lines.len() > 1 && text_width(&lines[lines.len() - 1], size) < 0.2 * width;
    let lines = filled_lines(text, size, width);
    let narrower = (0..10).map(|step| filled_lines(text, size, width * (1.0 - 0.05 * f64::from(step))));
    narrower.take_while(|other| other.len() == lines.len()).find(|other| !is_stub(other)).unwrap_or(lines)
}

fn filled_lines(text: &str, size: f64, width: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_ascii_whitespace() {
        match lines.last_mut() {
            Some(line) if text_width(&format!("{line} {word}"), size) <= width => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.into()),
        }
    }
    lines
}
