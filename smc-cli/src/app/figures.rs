//! `smc figures` and `smc run`.

use std::path::{Path, PathBuf};

use super::Exit;
use super::machine::{Machine, set_threads};
use super::output::{Target, print};
use crate::input::suggestion;
use crate::request::Options;
use crate::{Effort, Error, Recipe, Result};

/// The embedded recipes that an ID names: one figure, with or without its folder, or a whole folder.
fn named(id: &str) -> Result<Vec<(&'static str, &'static str)>> {
    let wanted = id.to_lowercase();
    let found: Vec<_> = Recipe::embedded()
        .filter(|(own, _)| *own == wanted || own.split('/').any(|part| part == wanted))
        .collect();
    if found.is_empty() {
        let ids: Vec<&str> = Recipe::embedded().map(|entry| entry.0).collect();
        return Err(Error::Input(format!(
            "there is no figure '{id}': expected one of {}{}",
            ids.join(", "),
            suggestion(id, ids.iter().copied())
        )));
    }
    Ok(found)
}

pub fn embedded(ids: &[String], mut options: Options, machine: &Machine) -> Result<Exit> {
    if let Some(id) = options.take("recipe") {
        options.refuse_the_rest("with --recipe, which only prints")?;
        return match (&named(&id)?[..], ids) {
            ([(_, text)], []) => print(text).map(|()| Exit::Success),
            _ => Err(Error::Input("--recipe prints one figure's recipe; give exactly one ID".into())),
        };
    }
    let chosen = if ids.is_empty() {
        Recipe::embedded().collect()
    } else {
        ids.iter().map(|id| named(id)).collect::<Result<Vec<_>>>()?.concat()
    };
    let recipes = chosen
        .into_iter()
        .map(|(id, text)| Ok((id.to_owned(), Recipe::parse(text)?)))
        .collect::<Result<Vec<_>>>()?;
    draw(&recipes, options, machine, None)
}

pub fn from_file(path: &str, options: Options, machine: &Machine) -> Result<Exit> {
    let path = Path::new(path);
    let mut recipe = Recipe::from_file(path)?;
    recipe.inputs.push(path.into());
    let id = path.file_stem().map_or("figure".into(), |stem| stem.to_string_lossy().into_owned());
    draw(&[(id, recipe)], options, machine, Some(path))
}

fn draw(
    recipes: &[(String, Recipe)],
    mut options: Options,
    machine: &Machine,
    source: Option<&Path>,
) -> Result<Exit> {
    let effort = if options.take_switch("theory-only")? {
        options.refuse(&["quick", "threads"], "with --theory-only, since nothing is simulated")?;
        Effort::TheoryOnly
    } else if options.take_switch("quick")? {
        Effort::Quick
    } else {
        Effort::Full
    };
    set_threads(&mut options)?;
    let folder = PathBuf::from(options.take("out").unwrap_or("figures".into()));
    let targets = |(id, recipe): &(String, Recipe)| {
        let [svg, csv] = ["svg", "csv"].map(|extension| folder.join(format!("{id}.{extension}")));
        svg.parent().map_or(Ok(()), |folder| std::fs::create_dir_all(folder).map_err(Error::file(folder)))?;
        Ok((Target::new(&svg, &recipe.inputs)?, Target::new(&csv, &recipe.inputs)?))
    };
    let targets = recipes.iter().map(targets).collect::<Result<Vec<_>>>()?;
    let mut exit = Exit::Success;
    for ((id, recipe), (svg, csv)) in recipes.iter().zip(targets) {
        machine.begin(id);
        let figure = recipe
            .run_on(effort, machine)
            .map_err(|error| error.at(source.unwrap_or(Path::new(id)).display()))?;
        csv.write(&figure.to_csv())?;
        svg.write(&figure.to_svg())?;
        // The embedded figures say in their own notes what their warnings would.
        if source.is_some() || figure.has_failures() {
            figure.warnings().iter().for_each(|warning| machine.tell(&format!("warning: {id}: {warning}")));
        }
        exit = exit.max(if figure.has_failures() { Exit::NotConverged } else { Exit::Success });
        machine.tell(&format!("wrote {} and {}", svg.path.display(), csv.path.display()));
    }
    Ok(exit)
}
