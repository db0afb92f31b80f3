//! PDF and PNG, made from the SVG with a font of our own, so that they look the same on every machine.

use resvg::{tiny_skia, usvg};

use crate::{Error, Result};

const FONT: &[u8] = include_bytes!("../../fonts/LiberationSans-Regular.ttf");
/// A PNG has this many pixels for each of the SVG, which is 288 to the inch, but no more than so many in all.
const PIXEL_RATIO: f32 = 3.0;
const MAX_PIXELS: f32 = 4e7;

fn failure(cause: impl std::fmt::Display) -> Error {
    bad_input!("the picture cannot be drawn: {cause}")
}

fn tree(svg: &str) -> Result<usvg::Tree> {
    let mut options = usvg::Options::default();
    options.fontdb_mut().load_font_data(FONT.to_vec());
    usvg::Tree::from_str(svg, &options).map_err(failure)
}

/// One page of vectors, with its font embedded. A pixel is 1/96 of an inch.
pub fn pdf(svg: &str) -> Result<Vec<u8>> {
    svg2pdf::to_pdf(&tree(svg)?, Default::default(), svg2pdf::PageOptions { dpi: 96.0 }).map_err(failure)
}

pub fn png(svg: &str) -> Result<Vec<u8>> {
    let tree = tree(svg)?;
    let (width, height) = (tree.size().width(), tree.size().height());
    let ratio = PIXEL_RATIO.min((MAX_PIXELS / (width * height)).sqrt());
    let pixmap = tiny_skia::Pixmap::new((ratio * width) as u32, (ratio * height) as u32);
    let mut pixmap = pixmap.ok_or_else(|| failure("it has no size"))?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(ratio, ratio), &mut pixmap.as_mut());
    pixmap.encode_png().map_err(failure)
}
