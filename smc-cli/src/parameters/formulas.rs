//! Formulas as parameters have them: told from names, and with the values that `set` gives to their own parameters.

use smc_core::{Formula, Role};

use super::arguments::Arguments;
use super::headings;
use super::value::Value;
use crate::wording::{excerpt, suggestion};
use crate::{Error, Result};

/// The parameters that take formulas. Each has a column of the same name.
pub const WITH_FORMULAS: [&str; 4] = ["target", "loss", "probability", "activation"];
const ROLES: [Role; 3] = [Role::Loss, Role::RegressionLoss, Role::Target];
/// What scikit-learn calls our losses.
const SYNONYMS: [(&str, &str); 5] = [
    ("squared_error", "square"),
    ("absolute_error", "absolute"),
    ("epsilon_insensitive", "insensitive"),
    ("quantile", "pinball"),
    ("log_loss", "logistic"),
];

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_'))
}

/// Whether the text has the variable of this role.
pub fn mentions(text: &str, role: Role) -> bool {
    words(text).any(|word| word == role.variable())
}

pub fn has_variable(text: &str) -> bool {
    ROLES.iter().any(|&role| mentions(text, role))
}

/// Whether the text is meant as a name, such as `squared-hinge` or `slack:1.5`, and not as a formula.
pub fn is_name(text: &str) -> bool {
    let is_word = text.chars().all(|c| c.is_alphanumeric() || "-_:. ".contains(c));
    text.is_empty() || (is_word && text.starts_with(char::is_alphabetic) && !has_variable(text))
}

/// A refusal of a name, with the known one that is nearest to it.
pub fn with_suggestion(error: smc_core::Error, name: &str, known: &[&str]) -> Error {
    match error {
        smc_core::Error::Invalid { name: parameter, allowed, .. } if !name.contains(':') => {
            let as_formula = format!("{name}(s)");
            let meant = match SYNONYMS.iter().find(|synonym| synonym.0 == name) {
                Some((_, ours)) if parameter == "loss" => format!("; did you mean `{ours}`?"),
                _ if parameter == "activation" && parses(&as_formula) => {
                    format!("; did you mean `{as_formula}`?")
                }
                _ => suggestion(name, known.iter().copied()),
            };
            Error::invalid(parameter, name, allowed + &meant)
        }
        other => other.into(),
    }
}

/// Whether the text is a formula in any variable.
pub fn parses(text: &str) -> bool {
    ROLES.iter().any(|&role| Formula::parameters_of(text, role).is_ok())
}

/// The parameters of such a formula. A name has none, and nor has a text that does not parse.
pub fn parameters_in(text: &str) -> Vec<String> {
    let mut parsed = ROLES.iter().filter_map(|&role| Formula::parameters_of(text, role).ok());
    if is_name(text) { Vec::new() } else { parsed.next().unwrap_or_default() }
}

/// Those of all the formulas among the arguments.
pub fn parameters_among(arguments: &Arguments) -> Vec<String> {
    let formulas = WITH_FORMULAS.iter().filter_map(|name| arguments.get(name)).flat_map(items);
    formulas.flat_map(|formula| parameters_in(&formula)).collect()
}

/// The items of a list, which is split only at commas outside parentheses. A formula keeps its letter case.
pub fn items(value: &Value) -> Vec<String> {
    let (text, mut depth) = (value.to_string(), 0);
    if let Value::List(values) = value
        && !values.is_empty()
    {
        return values.iter().flat_map(items).collect();
    }
    let ends_item = |c: char| {
        depth += i64::from(c == '(') - i64::from(c == ')');
        c == ',' && depth <= 0
    };
    let item = |text: &str| if is_name(text) { text.to_lowercase() } else { text.into() };
    text.split(ends_item).map(str::trim).map(item).collect()
}

/// Each name in a value of `set`, with its grid: `a=1,4,b=0:1:5`, or a list of such texts.
pub fn assignments(value: &Value) -> Result<Vec<(String, String)>> {
    let (text, mut found) = (value.to_string(), Vec::<(String, String)>::new());
    for item in text.split([',', ';']) {
        match (item.split_once('='), found.last_mut()) {
            (Some((name, grid)), _) => found.push((name.trim().into(), grid.trim().into())),
            (None, Some((_, grid))) => *grid = format!("{grid},{}", item.trim()),
            (None, None) => return Err(Error::invalid("set", &text, "NAME=GRID, as in a=1,4,16")),
        }
    }
    Ok(found)
}

pub fn assignment(name: &str, grid: impl std::fmt::Display) -> Value {
    format!("{name}={grid}").into()
}

/// A formula that has been parsed, and waits for the values of its parameters.
#[derive(Debug, Clone)]
struct Written {
    parameter: &'static str,
    text: String,
    role: Role,
    names: Vec<String>,
}

/// Those of one variant.
#[derive(Debug, Clone, Default)]
pub struct Formulas {
    written: Vec<Written>,
    values: Vec<(String, f64)>,
}

impl Formulas {
    pub fn add(&mut self, parameter: &'static str, text: &str, role: Role) -> Result<()> {
        let names = Formula::parameters_of(text, role)?;
        self.written.push(Written { parameter, text: text.into(), role, names });
        Ok(())
    }

    pub fn has(&self, parameter: &str) -> bool {
        self.written.iter().any(|formula| formula.parameter == parameter)
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.written.iter().flat_map(|formula| &formula.names).any(|own| own == name)
    }

    pub fn assign(&mut self, name: &str, value: f64) {
        self.values.push((name.into(), value));
    }

    /// The formula that `parameter` was given, if any, with its values.
    pub fn of(&self, parameter: &'static str) -> Result<Option<Formula>> {
        let Some(Written { text, role, names, .. }) =
            self.written.iter().find(|formula| formula.parameter == parameter)
        else {
            return Ok(None);
        };
        let values: Vec<_> = self.values.iter().map(|(name, value)| (name.as_str(), *value)).collect();
        if let Some(name) = names.iter().find(|name| values.iter().all(|given| given.0 != *name)) {
            let lack = format!("⟨{parameter}⟩ '{}' has no value for its parameter {name}", excerpt(text));
            let remedy = if name == "e" {
                "write a power of e as exp(...), give e in ⟨set⟩"
            } else if headings::is_free(name) {
                "give it in ⟨set⟩"
            } else {
                "rename it, since smc has that name already"
            };
            refuse!(parameter, "{lack}; {remedy}, or write the variable as {}", role.variable());
        }
        Ok(Some(Formula::parse(text, *role, &values)?))
    }

    /// The parameters that were given a value.
    pub fn into_values(self) -> Vec<(String, f64)> {
        self.values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_split_outside_parentheses_and_only_names_lose_their_case() {
        let list = " Squared-Hinge,max(0, 1-h, min(A,h)) ,-h,a-h,Slack:1.5".into();
        assert_eq!(items(&list), ["squared-hinge", "max(0, 1-h, min(A,h))", "-h", "a-h", "slack:1.5"]);
        assert_eq!(items(&["max(0,", "h)"].into()), ["max(0,", "h)"]);
    }

    #[test]
    fn each_name_takes_the_numbers_up_to_the_next() {
        let found = assignments(&["a = 1, 4", "b0=log:1:9:3,c=2"].into()).unwrap();
        let expected = [("a", "1,4"), ("b0", "log:1:9:3"), ("c", "2")];
        assert_eq!(found, expected.map(|(name, grid)| (name.to_owned(), grid.to_owned())));
    }
}
