//! Numbers as people and spreadsheets write them.

use crate::study::Typed;

pub const NOT_A_NUMBER: &str = "expected a number";

/// Which decimal marks a file shows beyond doubt.
#[derive(Debug, Clone, Copy, Default)]
pub struct Marks {
    pub point: bool,
    pub comma: bool,
}

/// Whether `mark` could be grouping thousands here, as in 1,000 or 12.345.678.
fn could_group(text: &str, mark: char) -> bool {
    let mut groups = text.trim_start_matches(['-', '+']).split(mark);
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let leads = groups
        .next()
        .is_some_and(|first| (1..=3).contains(&first.len()) && is_digits(first) && !first.starts_with('0'));
    leads && text.contains(mark) && groups.all(|group| group.len() == 3 && is_digits(group))
}

impl Marks {
    pub fn observe(&mut self, text: &str) {
        if let Some(at) = text.rfind(['.', ','])
            && let Some(mark) = text[at..].chars().next().filter(|&mark| !could_group(text, mark))
        {
            *(if mark == '.' { &mut self.point } else { &mut self.comma }) = true;
        }
    }

    /// Whether it is a number with some decimal mark, even if it isn't clear with which.
    pub fn is_meant_as_number(cell: &str) -> bool {
        !matches!(Self::default().parse(cell), Ok(None) | Err(NOT_A_NUMBER))
    }

    /// The number in a cell, nothing for an empty one, or why it cannot be read.
    pub fn parse(self, cell: &str) -> Result<Option<Typed>, &'static str> {
        let lower = cell
            .trim()
            .trim_start_matches('\'')
            .to_lowercase()
            .replace(['\u{2212}', '\u{2013}'], "-")
            .replace('∞', "inf");
        if ["", "-", "--", "\u{2014}", "na", "n/a", "#n/a", "nan", "null", "none"].contains(&lower.as_str()) {
            return Ok(None);
        }
        let (text, shift) = lower.strip_suffix('%').map_or((lower.as_str(), 0), |text| (text.trim_end(), -2));
        // Fortran writes its exponents with a D.
        let (digits, exponent) = text.split_once(['e', 'd']).unwrap_or((text, "0"));
        let exponent = exponent.parse::<i16>().map_err(|_| NOT_A_NUMBER)?;
        let digits = self.with_decimal_point(digits)?;
        if digits.contains("inf") {
            return digits.parse().map(|value| Some(Typed { value, unit: 0.0 })).map_err(|_| NOT_A_NUMBER);
        }
        let exponent = i32::from(exponent) + shift;
        let value = format!("{digits}e{exponent}").parse().map_err(|_| NOT_A_NUMBER)?;
        let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len().min(400) as i32);
        Ok(Some(Typed { value, unit: 10f64.powi(exponent - decimals) }))
    }

    fn with_decimal_point(self, digits: &str) -> Result<String, &'static str> {
        let is_in_doubt = match (could_group(digits, '.'), could_group(digits, ',')) {
            (true, _) => self.comma && !self.point,
            (_, true) => self.point || !self.comma,
            _ => false,
        };
        if is_in_doubt {
            return Err(
                "its mark could be a decimal or group thousands; write it without a thousands separator, and use one decimal mark",
            );
        }
        let (whole, decimals) = digits
            .rsplit_once(['.', ','])
            .map_or((digits, None), |(whole, decimals)| (whole, Some(decimals)));
        let grouping = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}']
            .into_iter()
            .find(|&mark| could_group(whole, mark));
        if grouping.is_some_and(|mark| digits[whole.len()..].starts_with(mark)) {
            return Err("write it without thousands separators");
        }
        let whole = grouping.map_or(whole.to_owned(), |mark| whole.replace(mark, ""));
        Ok(decimals.map_or(whole.clone(), |decimals| format!("{whole}.{decimals}")))
    }
}
