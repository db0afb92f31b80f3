//! The theory curves that a plot of a check draws through its points.

use std::collections::HashSet;

use super::{Arguments, Cell, Command, Host, Kind, Parameter, Row, Study, Table, Value};
use crate::Result;

const POINTS: u32 = 120;
const MAX_CURVES: usize = 200;

impl Study {
    /// For each model and learner in `table`, which this study made, the theory on a fine grid of `x`.
    pub fn theory_along(&self, table: &Table, x: &str, host: &dyn Host) -> Result<Table> {
        if self.examples.is_some() {
            return self.cavity_curves(x, host);
        }
        let is_continuous = Parameter::named(x).is_some_and(|own| own.kind() == Kind::Numbers);
        let values = table
            .rows()
            .filter_map(|row| row.number(x))
            .filter(|value| value.is_finite() && (x != "C" || *value > 0.0));
        let (lo, hi) =
            values.fold((f64::INFINITY, f64::NEG_INFINITY), |(lo, hi), value| (lo.min(value), hi.max(value)));
        let (lo, hi) =
            if lo == hi && x == "alpha" { ((0.7 * lo).max(1e-30), (1.3 * hi).min(1e30)) } else { (lo, hi) };
        let fine = |i: u32| match f64::from(i) / f64::from(POINTS) {
            part if lo > 0.0 => (lo * (hi / lo).powf(part)).clamp(lo, hi),
            part => (lo + (hi - lo) * part).min(hi),
        };
        let grid =
            (is_continuous && lo < hi).then(|| Value::from((0..=POINTS).map(fine).collect::<Vec<_>>()));
        let (mut curves, mut seen) = (Table::default(), HashSet::new());
        for row in table.rows() {
            let mut arguments = self.arguments_of(row)?;
            if let Some(grid) = grid.clone().filter(|_| x != "C" || row.text("C_choice") == Some("given")) {
                if x == "delta" {
                    let rule = row.text("rule").unwrap_or_default();
                    arguments.set(
                        "rule",
                        rule.split(':').next().filter(|_| row.number(x).is_some()).unwrap_or(rule).into(),
                        true,
                    );
                } else if x == "k" && row.number(x).is_some() {
                    arguments.take("loss");
                }
                if row.number(x).is_some() {
                    arguments.set(x, grid, true);
                }
            }
            let key: Vec<_> =
                Parameter::all().iter().map(|own| arguments.get(own.name()).map(Value::to_string)).collect();
            if seen.len() <= MAX_CURVES && seen.insert(key) {
                curves.append(Self::new(Command::Theory, arguments)?.run_on(host)?);
            }
        }
        Ok(curves)
    }

    /// The arguments of the theory at one row.
    fn arguments_of(&self, row: Row) -> Result<Arguments> {
        let mut arguments = Arguments::new();
        let names = Parameter::of_model().map(Parameter::name).chain(["learner", "alpha", "C", "N"]);
        for name in names.filter(|name| *row.cell(name) != Cell::Missing) {
            let value = match name {
                "spectrum" => self
                    .sweep
                    .values(name)
                    .first()
                    .cloned()
                    .unwrap_or_else(|| row.cell(name).to_string().into()),
                "C" if row.text("C_choice") == Some("opt") => "opt".into(),
                "N" if !self.sweep.variant(0)?.model.has_finite_size_theory() => continue,
                _ => row.cell(name).to_string().into(),
            };
            arguments.set(name, value, true);
        }
        Ok(arguments)
    }
}
