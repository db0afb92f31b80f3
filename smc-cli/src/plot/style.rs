//! The colours and dashes of series.

use plotters::style::{BLACK, RGBColor};

pub const GREY: RGBColor = RGBColor(110, 110, 110);

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Color(pub RGBColor);

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dash(pub &'static [f64]);

impl Color {
    /// Okabe and Ito's palette for colour-blind readers, in order of use, and grey.
    pub const NAMED: [(&str, Self); 8] = [
        ("blue", Self(RGBColor(0, 114, 178))),
        ("red", Self(RGBColor(213, 94, 0))),
        ("green", Self(RGBColor(0, 158, 115))),
        ("purple", Self(RGBColor(204, 121, 167))),
        ("orange", Self(RGBColor(230, 159, 0))),
        ("sky", Self(RGBColor(86, 180, 233))),
        ("black", Self(BLACK)),
        ("grey", Self(GREY)),
    ];
}

impl Dash {
    /// In order of use, so that curves differ in greyscale too.
    pub const NAMED: [(&str, Self); 6] = [
        ("solid", Self(&[])),
        ("dashed", Self(&[9.0, 4.0])),
        ("dash-dot", Self(&[11.0, 3.5, 2.5, 3.5])),
        ("short", Self(&[4.5, 3.0])),
        ("long", Self(&[18.0, 4.0])),
        ("dotted", Self(&[2.0, 3.0])),
    ];
}
