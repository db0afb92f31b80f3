//! A number with something around it: `$21.00`, `60 months`, `5%`, `(12.50)`, `<0.1`, `3+`.

use super::number::{Marks, NOT_A_NUMBER};
use super::vocabulary::normalised;

const CURRENCY_SIGNS: &str = "$€£¥₹₩₽₺₪₫₱฿¢";
const CURRENCY_CODES: [&str; 7] = ["usd", "eur", "gbp", "chf", "jpy", "inr", "rs"];
/// A longer ending is a sentence, not a unit.
const MAX_UNIT_LETTERS: usize = 16;

#[derive(Debug, PartialEq)]
pub struct Amount {
    /// With its marks and its exponent, but without its sign.
    pub digits: String,
    is_negative: bool,
    /// Empty for a bare number.
    pub unit: String,
    /// Whether the true value lies beyond it, as with `<0.1` and `3+`.
    pub is_bound: bool,
}

fn is_currency(unit: &str) -> bool {
    let country = unit.trim_matches(|letter| CURRENCY_SIGNS.contains(letter));
    CURRENCY_CODES.contains(&unit) || (country.len() < unit.len() && country.len() <= 2)
}

/// The length of the number that `text` starts with.
fn number_length(text: &str) -> usize {
    let is_mantissa = |letter: char| letter.is_ascii_digit() || ".,' ".contains(letter);
    let (mantissa, rest) = text.split_at(text.find(|letter| !is_mantissa(letter)).unwrap_or(text.len()));
    let exponent = rest.strip_prefix(['e', 'd']).map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
    match exponent.map(|rest| (rest, rest.trim_start_matches(|letter: char| letter.is_ascii_digit()))) {
        Some((exponent, after)) if after.len() < exponent.len() => text.len() - after.len(),
        _ => mantissa.trim_end_matches([' ', '\'']).len(),
    }
}

impl Amount {
    pub fn parse(text: &str) -> Option<Self> {
        if !text.contains(char::is_numeric) {
            return None;
        }
        let text = normalised(text).to_lowercase();
        let text = text.trim_matches('\'');
        let exact = text.trim_start_matches(['<', '>', '=', '≤', '≥', '~', ' ']).trim_end_matches('+');
        let first_digit = exact.find(|letter: char| letter.is_ascii_digit())?;
        let start = exact[..first_digit].strip_suffix(['.', ',']).map_or(first_digit, str::len);
        let (before, rest) = exact.split_at(start);
        let (digits, after) = rest.split_at(number_length(rest));
        // Accountants put a negative amount in brackets, or its minus after it.
        let is_negative =
            before.contains('-') || after.trim() == "-" || (before.contains('(') && after.contains(')'));
        let unit_of = |text: &str| text.trim_matches(['-', '+', '(', ')', ' ']).to_owned();
        let unit = match (unit_of(before), unit_of(after)) {
            (before, after) if after.is_empty() && is_currency(&before) => before,
            (before, after) if before.is_empty() => after,
            _ => return None,
        };
        let is_unit = !unit.starts_with(|letter: char| letter.is_ascii_digit() || ":_#/".contains(letter))
            && !unit.contains([',', ';', '|'])
            && unit.chars().count() <= MAX_UNIT_LETTERS
            && unit.matches(char::is_numeric).count() <= 1
            && (unit.is_empty() || !after.starts_with('-'));
        let amount = Self { digits: digits.into(), is_negative, unit, is_bound: exact.len() < text.len() };
        (is_unit && [Marks::POINT, Marks::COMMA].iter().any(|&marks| amount.value(marks).is_ok()))
            .then_some(amount)
    }

    /// Whether its unit leaves no doubt that it is a quantity, as `G` in `4G` would.
    pub fn is_surely_quantity(&self) -> bool {
        self.unit.is_empty() || self.unit == "%" || is_currency(&self.unit)
    }

    pub fn value(&self, marks: Marks) -> Result<f64, &'static str> {
        let digits = self.digits.replace(|letter| Some(letter) == marks.grouping(&self.digits), "");
        let size =
            marks.parse(&(digits + if self.unit == "%" { "%" } else { "" }))?.ok_or(NOT_A_NUMBER)?.value;
        Ok(if self.is_negative { -size } else { size })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_have_their_value_and_unit() {
        let cases = [
            ("$1,021.50", 1021.5, "$"),
            ("-$3", -3.0, "$"),
            ("($3.00)", -3.0, "$"),
            ("12.5-", -12.5, ""),
            ("\u{2212}2", -2.0, ""),
            ("1\u{a0}234,5 €", 1234.5, "€"),
            ("1,23,456", 123_456.0, ""),
            ("12.5%", 0.125, "%"),
            ("60 months", 60.0, "months"),
            ("7 m²", 7.0, "m2"),
            ("'3'", 3.0, ""),
            ("１２", 12.0, ""),
            ("2.0D-03", 0.002, ""),
            ("<.1", 0.1, ""),
        ];
        for (text, value, unit) in cases {
            let amount = Amount::parse(text).unwrap();
            assert_eq!((amount.value(Marks::POINT), amount.unit.as_str()), (Ok(value), unit), "{text}");
        }
        for text in
            ["t12", "1 - 10%", "A/5 21171", "2021-06-01", "8:08", "10.0.0.1", "#1", "1 2", "5;2", "3-x"]
        {
            assert_eq!(Amount::parse(text), None, "{text}");
        }
    }
}
