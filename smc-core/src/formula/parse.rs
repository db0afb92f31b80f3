//! Reads a formula by recursive descent:
//!
//! ```text
//! sum     = product {(+ | -) product}        signed = (+ | -) signed | atom [(^ | **) signed]
//! product = signed {(* | /) signed}          atom   = number | name | name ( sum {, sum} ) | ( sum )
//! ```

use super::elementary::Elementary::*;
use super::expression::Expression::{self, Constant};
use super::expression::Operator;
use super::{Formula, Role, refusal};
use crate::{Error, Result};

type Unary = fn(Expression) -> Expression;
type Binary = fn(Expression, Expression) -> Expression;

const FUNCTIONS: [(&str, Unary); 18] = [
    ("exp", |x| x.call(Exp)),
    ("log", |x| x.call(Log)),
    ("log1p", |x| x.call(Log1p)),
    ("sqrt", |x| x.raised(Constant(0.5))),
    ("abs", |x| x.call(Abs)),
    ("sign", |x| x.call(Sign)),
    ("step", |x| x.call(Step)),
    ("pos", |x| max(x, Constant(0.0))),
    ("relu", |x| max(x, Constant(0.0))),
    ("sin", |x| x.call(Sin)),
    ("cos", |x| x.call(Cos)),
    ("tanh", |x| x.call(Tanh)),
    ("cosh", |x| x.call(Cosh)),
    ("sinh", |x| x.call(Sinh)),
    ("erf", |x| x.call(Erf)),
    ("Phi", |x| x.call(Phi)),
    ("sigmoid", |x| x.call(Sigmoid)),
    ("softplus", Expression::softplus),
];
/// These take two arguments or more.
const EXTREMES: [(&str, Binary); 2] = [("max", max), ("min", |a, b| max(a.negated(), b.negated()).negated())];
/// What other languages call them.
const SYNONYMS: [(&str, &str); 8] = [
    ("ln", "log"),
    ("maximum", "max"),
    ("minimum", "min"),
    ("expit", "sigmoid"),
    ("logistic", "sigmoid"),
    ("heaviside", "step"),
    ("theta", "step"),
    ("pnorm", "Phi"),
];
const VARIABLES: [&str; 3] = ["h", "r", "s"];
/// A name is suggested for one that is at least this similar, from 0 to 1.
const SIMILAR: f64 = 0.5;

fn max(a: Expression, b: Expression) -> Expression {
    a.binary(Operator::Max, b)
}

/// The tree, and the parameters that occur in it. `value_of` gives those that are set.
pub fn parse(
    text: &str,
    role: Role,
    value_of: &dyn Fn(&str) -> Option<f64>,
) -> Result<(Expression, Vec<(String, f64)>)> {
    if text.chars().count() > Formula::MAX_LENGTH {
        return Err(refusal(role, text, format!("a formula of at most {} characters", Formula::MAX_LENGTH)));
    }
    let mut parser = Parser { text, rest: text, role, value_of, used: Vec::new(), depth: 0 };
    let expression = parser.sum()?;
    if parser.rest.trim().is_empty() {
        Ok((expression, parser.used))
    } else {
        Err(parser.unexpected("an operator"))
    }
}

struct Parser<'a> {
    text: &'a str,
    /// What is still to be read.
    rest: &'a str,
    role: Role,
    value_of: &'a dyn Fn(&str) -> Option<f64>,
    used: Vec<(String, f64)>,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// The next character's place, counted from 1.
    fn place(&self) -> usize {
        self.text.chars().count() - self.rest.trim_start().chars().count() + 1
    }

    fn error(&self, expected: &str, place: usize, advice: &str) -> Error {
        refusal(self.role, self.text, format!("{expected} at character {place}{advice}"))
    }

    /// The error that the next character is not what was `expected`, with the likely remedy.
    fn unexpected(&self, expected: &str) -> Error {
        let Some(found) = self.rest.trim_start().chars().next() else {
            return self.error(expected, self.place(), ", where it ends");
        };
        let advice = match found {
            '<' | '>' | '=' | '?' => "; write a condition with step, max or min",
            '[' | ']' | '{' | '}' => "; group with ( and )",
            '|' => "; write abs(...)",
            '−' | '–' => "; write a plain -",
            '·' | '×' => "; write *",
            '²' | '³' => "; write a power with ^",
            ',' => "; commas part the arguments of max and min, and decimals take a point",
            ')' if self.depth == 0 => "; no ( is open",
            _ if found == '(' || found.is_ascii_alphanumeric() => "; write a product with *",
            _ => "",
        };
        self.error(expected, self.place(), &format!(", not '{}'{advice}", found.escape_debug()))
    }

    fn takes(&mut self, symbol: &str) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, belongs: impl FnMut(char) -> bool) -> &'a str {
        let start = self.rest.trim_start();
        self.rest = start.trim_start_matches(belongs);
        &start[..start.len() - self.rest.len()]
    }

    fn sum(&mut self) -> Result<Expression> {
        let mut sum = self.product()?;
        loop {
            if self.takes("+") {
                sum = sum.plus(self.product()?);
            } else if self.takes("-") {
                sum = sum.plus(self.product()?.negated());
            } else {
                return Ok(sum);
            }
        }
    }

    fn product(&mut self) -> Result<Expression> {
        let mut product = self.signed()?;
        loop {
            if self.takes("*") {
                product = product.times(self.signed()?);
            } else if self.takes("/") {
                product = product.times(self.signed()?.raised(Constant(-1.0)));
            } else {
                return Ok(product);
            }
        }
    }

    fn signed(&mut self) -> Result<Expression> {
        if self.depth > Formula::MAX_DEPTH {
            return Err(self.error(&format!("a depth of at most {}", Formula::MAX_DEPTH), self.place(), ""));
        }
        self.depth += 1;
        let expression = if self.takes("-") {
            self.signed()?.negated()
        } else if self.takes("+") {
            self.signed()?
        } else {
            let base = self.atom()?;
            if self.takes("^") || self.takes("**") { base.raised(self.signed()?) } else { base }
        };
        self.depth -= 1;
        Ok(expression)
    }

    fn atom(&mut self) -> Result<Expression> {
        let place = self.place();
        if self.takes("(") {
            let inner = self.sum()?;
            return self.close(place).map(|()| inner);
        }
        match self.rest.trim_start().chars().next() {
            Some('0'..='9' | '.') => self.number(place),
            Some(first) if first.is_ascii_alphabetic() || first == '_' => {
                let name = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_' || c == '.');
                if self.rest.trim_start().starts_with('(') {
                    self.call(name, place)
                } else {
                    self.name(name, place)
                }
            }
            _ => Err(self.unexpected("a number, a name or (")),
        }
    }

    fn close(&mut self, opened: usize) -> Result<()> {
        if self.takes(")") {
            Ok(())
        } else {
            Err(self.unexpected(&format!("a ) for the ( at character {opened},")))
        }
    }

    fn number(&mut self, place: usize) -> Result<Expression> {
        let start = self.rest.trim_start();
        self.take_while(|c| c.is_ascii_digit() || c == '.');
        let exponent =
            self.rest.strip_prefix(['e', 'E']).map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
        if let Some(digits) = exponent.filter(|digits| digits.starts_with(|c: char| c.is_ascii_digit())) {
            self.rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
        }
        let number =
            start[..start.len() - self.rest.len()].parse().ok().filter(|number: &f64| number.is_finite());
        number.map(Constant).ok_or_else(|| self.error("a finite number, such as 0.5 or 1e-3,", place, ""))
    }

    fn name(&mut self, name: &str, place: usize) -> Result<Expression> {
        let variable = self.role.variable();
        if name == variable {
            return Ok(Expression::VARIABLE);
        } else if name == "pi" {
            return Ok(Constant(std::f64::consts::PI));
        } else if function_names().any(|function| function == name) {
            return Err(self.error(
                &format!("( after {name}"),
                self.place(),
                &format!(", as in {name}({variable})"),
            ));
        } else if VARIABLES.contains(&name) || name.contains('.') {
            let advice = ": a classifier's loss is in h, a regression's loss in r, and a teacher in s";
            return Err(self.error(
                &format!("the variable {variable}"),
                place,
                &format!(", not {name}{advice}"),
            ));
        }
        let advice = format!("; set it, or write the variable as {variable}");
        let value = (self.value_of)(name)
            .ok_or_else(|| self.error(&format!("a value for the parameter {name}"), place, &advice))?;
        if self.used.iter().all(|(other, _)| other != name) {
            self.used.push((name.into(), value));
        }
        Ok(Constant(value))
    }

    fn call(&mut self, name: &str, place: usize) -> Result<Expression> {
        let single = FUNCTIONS.into_iter().find(|function| function.0 == name);
        let extreme = EXTREMES.into_iter().find(|function| function.0 == name);
        if single.is_none() && extreme.is_none() {
            return Err(self.error("a function", place, &format!(", not {name}; {}", instead_of(name))));
        }
        let opened = self.place();
        self.takes("(");
        let mut result = self.sum()?;
        if let Some((_, combine)) = extreme {
            if !self.rest.trim_start().starts_with(',') {
                return Err(self.unexpected(&format!("a comma and a second argument of {name}")));
            }
            while self.takes(",") {
                result = combine(result, self.sum()?);
            }
        }
        self.close(opened)?;
        Ok(single.into_iter().fold(result, |argument, (_, function)| function(argument)))
    }
}

fn function_names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.into_iter().map(|function| function.0).chain(EXTREMES.map(|function| function.0))
}

/// Advice on a name that is called, but is no function.
fn instead_of(name: &str) -> String {
    // Python's np.exp is exp.
    let word = name.rsplit('.').next().unwrap_or(name).to_lowercase();
    let similarity = |spelling: &str| strsim::normalized_damerau_levenshtein(&word, &spelling.to_lowercase());
    let spellings = function_names().map(|function| (function, function)).chain(SYNONYMS);
    let nearest = spellings
        .map(|(spelling, function)| (similarity(spelling), function))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest.filter(|nearest| nearest.0 > SIMILAR) {
        Some((_, function)) => format!("did you mean {function}?"),
        None if word.len() <= 2 => format!("write a product as {name}*(...)"),
        None => format!("the functions are {}", function_names().collect::<Vec<_>>().join(", ")),
    }
}
