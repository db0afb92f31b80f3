//! From options to a model.

use std::path::Path;

use smc_core::{Block, Inputs, Kernel, Loss, Model, Rule, Spectrum};

use super::options::{Options, invalid, parse};
use crate::input::read_spectrum;
use crate::{Error, Result};

/// The model, and its N if a spectrum fixes that.
pub fn read(options: &mut Options) -> Result<(Model, Option<usize>)> {
    let rule = options.take("rule").map_or(Ok(Rule::linear()), |text| text.parse())?;
    let (inputs, dimension) = inputs(options)?;
    let builder = Model::builder()
        .rule(rule)
        .loss(loss(options)?)
        .noise(options.take_number("noise")?.unwrap_or(0.0))
        .gap(options.take_number("gap")?.unwrap_or(0.0))
        .bias(options.take_switch("bias")?)
        .inputs(inputs);
    Ok((builder.build()?, dimension))
}

fn loss(options: &mut Options) -> Result<Loss> {
    let by_exponent = options.take_number("k")?.map(Loss::slack).transpose()?;
    let by_name = options.take("loss").map(|text| text.parse::<Loss>()).transpose()?;
    match (by_exponent, by_name) {
        (Some(Loss::Slack { k, .. }), Some(named)) if named.exponent() != Some(k) => {
            Err(Error::Input(format!("-k {k} contradicts --loss {named}; give one of them")))
        }
        _ => Ok(by_exponent.or(by_name).unwrap_or_default()),
    }
}

fn inputs(options: &mut Options) -> Result<(Inputs, Option<usize>)> {
    let given: Vec<&str> =
        ["block", "spectrum", "kernel"].into_iter().filter(|key| options.has(key)).collect();
    if let [first, second, ..] = given[..] {
        return Err(Error::Input(format!(
            "--{first} and --{second} each describe all of the inputs; give one of them"
        )));
    }
    if let Some(text) = options.take("kernel") {
        let mut kernel = Kernel::new(&number_list("kernel", &text)?)?;
        if let Some(text) = options.take("teacher") {
            kernel = kernel.with_teacher(&number_list("teacher", &text)?)?;
        }
        if let Some(text) = options.take("scale") {
            kernel = kernel.with_scale(parse("scale", &text, "a whole number, 1 or more")?)?;
        }
        return Ok((Inputs::Kernel(kernel), None));
    }
    options.refuse(&["teacher", "scale"], "without --kernel")?;
    if let Some(path) = options.take("spectrum") {
        let spectrum = read_spectrum(Path::new(&path))?;
        let dimension = spectrum.blocks().len();
        return Ok((Inputs::Anisotropic(spectrum), Some(dimension)));
    }
    let block = |text: &String| match number_list("block", text)?[..] {
        [size, trace, share] => Ok(Block::new(size, trace, share)?),
        _ => Err(invalid("block", text, "three numbers: N,TRACE,SHARE")),
    };
    let blocks = options.take_all("block").iter().map(block).collect::<Result<Vec<_>>>()?;
    Ok((
        if blocks.is_empty() {
            Inputs::Isotropic
        } else {
            Inputs::Anisotropic(Spectrum::from_blocks(&blocks)?)
        },
        None,
    ))
}

fn number_list(key: &'static str, text: &str) -> Result<Vec<f64>> {
    text.split(',').map(|item| parse(key, item, "numbers separated by commas")).collect()
}
