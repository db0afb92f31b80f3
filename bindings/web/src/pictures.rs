//! The learning curves as a figure, and the portrait of one classifier.

use serde_json::{Value as Json, json};
use smc_cli::study::{Command, Parameter, Table};
use smc_cli::{Axes, Figure, Observable, Placed, Result, View, formats};

use crate::session::{Session, Tab, assigned, calls, warnings};

/// More than this would hide one another.
const MAX_PATTERNS: usize = 4000;

fn view_of(request: &Json) -> View {
    let view = &request["view"];
    let size = |key: &str, least: f64, most: f64| view[key].as_f64().unwrap_or(least).clamp(least, most);
    View {
        width: size("width", 200.0, 4000.0),
        height: size("height", 200.0, 8000.0),
        font_size: size("fontSize", 8.0, 40.0),
        columns: size("columns", 1.0, 4.0) as usize,
        is_x_log: view["isXLog"] == true,
        is_y_log: view["isYLog"] == true,
    }
}

/// Texts are kept for ∞, which JSON lacks.
fn number(value: f64) -> Json {
    if value.is_finite() { json!(value) } else { json!(value.to_string()) }
}

fn placed(panel: &Placed) -> Json {
    let trace = |trace: &smc_cli::Trace| {
        let spots: Vec<Json> = trace
            .spots
            .iter()
            .map(|spot| json!([spot.x, number(spot.y), spot.se, spot.left, spot.top]))
            .collect();
        json!({"label": trace.label, "symbol": trace.symbol, "isCurve": trace.is_curve, "spots": spots})
    };
    json!({"frame": panel.frame, "xSymbol": panel.x_symbol, "traces": panel.traces.iter().map(trace).collect::<Vec<_>>()})
}

pub fn curves(session: &mut Session, request: &Json) -> Result<Json> {
    let (shown, mut notes) = (session.curve(&request["values"])?, Vec::new());
    let pinned = request["pins"].as_array().into_iter().flatten().map(|values| session.curve(values));
    let left_out = |error: smc_cli::Error| {
        notes.push(format!("a pinned curve is left out: {}", error.spelt(smc_cli::Spelling::Keyword)))
    };
    let (pinned, refused): (Vec<_>, Vec<_>) = pinned.partition(Result::is_ok);
    refused.into_iter().filter_map(Result::err).for_each(left_out);
    let markers = request["markers"].as_str().map(|text| formats::read(text.as_bytes())).transpose()?;

    let has = |table: &Table, name: &str| table.rows().any(|row| row.number(name).is_some());
    let wanted = request["ys"].as_array().into_iter().flatten().filter_map(Json::as_str);
    let mut ys: Vec<&str> = wanted.filter(|name| has(&shown.table, name)).collect();
    ys.extend(ys.is_empty().then(|| shown.chosen.usual_y()));
    let x = request["x"].as_str().unwrap_or_default();
    let is_drawable = |table: &&Table| ys.iter().chain([&x]).all(|name| table.column(name).is_some());
    let others = pinned.iter().flatten().map(|curve| &curve.table).chain(&markers).filter(is_drawable);
    let tables: Vec<&Table> = [&shown.table].into_iter().chain(others).collect();
    let axes = ys.iter().fold(Axes::default(), |axes, y| axes.y(y));
    let figure = Figure::of(&tables, &axes.x(x))?.in_view(view_of(request));
    if request["kind"] == "csv" {
        return Ok(json!({"csv": figure.to_csv()}));
    }

    let ((svg, panels), study) = (figure.to_placed_svg(), &shown.chosen.study);
    let available =
        Observable::ALL.iter().map(|entry| entry.name()).chain(["C"]).filter(|name| has(&shown.table, name));
    let warnings = [warnings(&shown.table), notes].concat();
    let used = Parameter::all().iter().filter(|parameter| study.uses(parameter));
    let controls = used
        .map(|parameter| parameter.name().to_owned())
        .chain(assigned(&shown.chosen.given).map(|own| own.0));
    Ok(json!({
        "svg": svg,
        "panels": panels.iter().map(placed).collect::<Vec<_>>(),
        "warnings": warnings,
        "controls": controls.collect::<Vec<_>>(),
        "observables": available.collect::<Vec<_>>(),
        "calls": calls(&shown.chosen),
        "data": study.examples().map(|set| json!({"summary": set.provenance().summary, "rows": set.provenance().rows, "classes": set.provenance().class_count()})),
    }))
}

pub fn why(session: &mut Session, request: &Json) -> Result<Json> {
    let (study, host) = (session.study(Command::Stabilities, &request["values"])?.study, Tab::default());
    let (portrait, roots) = study.portrait(MAX_PATTERNS, &host)?;
    let stabilities = Figure::of(&[&study.run_on(&host)?], &Axes::default())?.in_view(view_of(request));
    let patterns: Vec<Json> = portrait
        .patterns
        .iter()
        .map(|pattern| json!([pattern.along, pattern.across, pattern.label, pattern.is_support]))
        .collect();
    let measured = |observable| portrait.outcome.observables.get(observable).map(number);
    Ok(json!({
        "patterns": patterns, "roots": roots, "normal": portrait.normal, "offset": portrait.offset, "margin": portrait.margin,
        "epsG": measured(Observable::EpsG), "epsT": measured(Observable::EpsT), "stabilities": stabilities.without_title().to_svg(),
    }))
}
