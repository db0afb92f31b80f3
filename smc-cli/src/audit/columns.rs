//! Decides what the doubtful columns of a user's table mean, and says so.

use smc_core::Observable;

use super::measurements::{means_over_trials, with_standard_errors};
use crate::ingest::Typed;
use crate::parameters::headings::is_order;
use crate::parameters::{Arguments, Kind, Measurements, Parameter, SheetRow, is_value_of};
use crate::table::Table;
use crate::warning::WarningKind;
use crate::wording::{plain_name, suggestion};

/// Columns of smc's own output that there is no need to warn of.
const UNJUDGED: [&str; 7] = ["M", "status", "max_gap", "not_separable", "constant", "C_se", "C_opt"];

/// The rows, each one point with its means.
pub fn understood(
    rows: &[SheetRow],
    ignored: &[String],
    flags: &Arguments,
    may_be_trials: bool,
    notes: &mut Table,
) -> Vec<SheetRow> {
    warn_of_ignored(ignored, notes);
    let mut rows: Vec<SheetRow> = rows.iter().cloned().map(with_standard_errors).collect();
    read_small_n(&mut rows, flags, notes);
    Parameter::of_model().for_each(|parameter| keep_if_valid(&mut rows, parameter, notes));
    if may_be_trials { means_over_trials(&rows, notes).unwrap_or(rows) } else { rows }
}

fn warn_of_ignored(headings: &[String], notes: &mut Table) {
    let is_lost =
        |heading: &str| heading.split_once("_lost").and_then(|(error, _)| Observable::named(error)).is_some();
    let is_own = |heading: &str| {
        is_order(heading)
            || is_lost(heading)
            || UNJUDGED.iter().any(|name| plain_name(name) == plain_name(heading))
    };
    for heading in headings.iter().filter(|heading| !is_own(heading)) {
        let hint = match plain_name(heading).as_str() {
            "se" | "sem" | "err" | "stderr" => {
                "; name a standard error after its column, as in eps_g_se".into()
            }
            _ if Measurements::trailing(heading).is_some() => "; ask for it with ⟨judge⟩".into(),
            name if name.len() < 3 => String::new(),
            _ => suggestion(heading, Measurements::layout(false).optional.iter().map(String::as_str)),
        };
        notes.warn(WarningKind::Input, format!("the column `{heading}` is not judged{hint}"));
    }
}

/// A column `n` is the dimension in physics, and the number of patterns in statistics.
fn read_small_n(rows: &mut [SheetRow], flags: &Arguments, notes: &mut Table) {
    let pairs: Vec<(f64, f64)> =
        rows.iter().filter_map(|row| Some((row.get("alpha")?.value, row.get("n")?.value))).collect();
    let Some(&(first_alpha, first_n)) = pairs.first() else { return };
    let has_many_alphas = pairs.iter().any(|pair| pair.0 != first_alpha);
    let is_constant = pairs.iter().all(|pair| pair.1 == first_n);
    let dimension =
        pairs.iter().map(|pair| pair.1).sum::<f64>() / pairs.iter().map(|pair| pair.0).sum::<f64>();
    let grows_with_alpha = has_many_alphas
        && !is_constant
        && pairs.iter().all(|(alpha, n)| (n - alpha * dimension).abs() <= 1.0);
    let given = flags.get("N").and_then(|value| value.to_string().parse::<f64>().ok());
    let doubt = "the column `n` could be the dimension N or the number of patterns";
    let is_used = given.is_none() && rows.iter().all(|row| row.get("N").is_none());
    let message = match given {
        _ if rows.iter().any(|row| row.get("N").is_some()) => {
            Some("the column `n` is not used, since there is an `N`".into())
        }
        Some(given) if is_constant && first_n == given => None,
        Some(_) => Some(format!("{doubt}; it is not used, since ⟨N⟩ is given")),
        None if grows_with_alpha => Some(format!(
            "the column `n` grows with alpha, so it is read as the number of patterns, at N = {}",
            dimension.round()
        )),
        None if is_constant && has_many_alphas => None,
        None => Some(format!("{doubt}, and is read as N; name it N or M")),
    };
    message.into_iter().for_each(|message| notes.warn(WarningKind::Input, message));
    for row in rows {
        let n = row.get("n").filter(|_| is_used);
        let dimension = n.map(|n| if grows_with_alpha { dimension.round() } else { n.value });
        row.numbers.retain(|entry| entry.0 != "n");
        row.numbers.extend(dimension.map(|value| ("N".into(), Typed { value, unit: 1.0 })));
    }
}

/// A `loss` or a `bias` in a user's table may be a measurement, and not a parameter of the model.
fn keep_if_valid(rows: &mut [SheetRow], parameter: &Parameter, notes: &mut Table) {
    let name = parameter.name();
    for (_, text) in rows.iter_mut().flat_map(|row| &mut row.texts).filter(|entry| entry.0 == name) {
        if matches!(parameter.kind(), Kind::Numbers | Kind::Counts) {
            *text = text.replace(',', ".");
        }
    }
    let mut texts: Vec<&str> = rows.iter().filter_map(|row| row.text(name)).collect();
    texts.sort_unstable();
    texts.dedup();
    // A duality gap, or one between two errors, differs in every row and has all its digits.
    let is_measured = name == "gap"
        && texts.len() == rows.len()
        && texts.iter().all(|text| text.len() > 6)
        && rows[0].text("rule").is_none();
    if is_measured || !texts.iter().all(|text| is_value_of(parameter, text)) {
        let message = format!("the column `{name}` is not judged, and does not hold values of ⟨{name}⟩");
        notes.warn(WarningKind::Input, message);
        rows.iter_mut().for_each(|row| row.texts.retain(|entry| entry.0 != name));
    }
}
