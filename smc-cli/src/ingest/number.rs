//! Numbers as people and spreadsheets write them, with either decimal mark and with their thousands grouped.

use super::vocabulary::WordKind;

pub const NOT_A_NUMBER: &str = "expected a number";
pub const IN_DOUBT: &str = "its mark could be a decimal or group thousands; write it without a thousands separator, and use one decimal mark";

const GROUPING_MARKS: [char; 7] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'];

/// A number, with the precision to which it was written.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Typed {
    pub value: f64,
    /// One unit of the last digit.
    pub unit: f64,
}

/// Which decimal marks some numbers show beyond doubt.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Marks {
    pub point: bool,
    pub comma: bool,
}

/// Whether `mark` could be grouping thousands here, as in 1,000 or 12.345.678, or India's 1,23,456.
pub fn could_group(text: &str, mark: char) -> bool {
    let is_group = |group: &str, least: usize| {
        (least..=3).contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
    };
    text.trim_start_matches(['-', '+']).rsplit_once(mark).is_some_and(|(head, last)| {
        let mut groups = head.split(mark);
        is_group(last, 3)
            && groups.next().is_some_and(|first| is_group(first, 1) && !first.starts_with('0'))
            && groups.all(|group| is_group(group, if mark == ',' { 2 } else { 3 }))
    })
}

impl Marks {
    pub const POINT: Self = Self { point: true, comma: false };
    pub const COMMA: Self = Self { point: false, comma: true };

    pub fn or(self, other: Self) -> Self {
        Self { point: self.point || other.point, comma: self.comma || other.comma }
    }

    /// Learns from a number. A mark that stands twice groups thousands, so the other is the decimal one.
    pub fn observe(&mut self, text: &str) {
        let Some(mark) = text.chars().rfind(|letter| ".,".contains(*letter)) else { return };
        match (could_group(text, mark), text.matches(mark).count() > 1) {
            (true, false) | (false, true) => {}
            (groups, _) => *(if (mark == '.') != groups { &mut self.point } else { &mut self.comma }) = true,
        }
    }

    /// The number in a cell, if it has no mark or the one that has been seen. This is the readers' fast path.
    #[inline]
    pub fn plain(&mut self, cell: &str) -> Option<f64> {
        let (number, is_seen) = match cell.parse::<f64>() {
            Ok(number) => (number, self.point),
            Err(_) if cell.starts_with(|first: char| first.is_ascii_digit() || first == '-') => {
                (cell.replace(',', ".").parse().ok()?, self.comma)
            }
            Err(_) => return None,
        };
        if !is_seen && cell.bytes().any(|byte| byte == b'.' || byte == b',') {
            if could_group(cell, '.') || could_group(cell, ',') {
                return None;
            }
            self.observe(cell);
        }
        Some(number).filter(|number| !number.is_nan())
    }

    /// The mark that groups thousands in this number, given that the other is the decimal mark.
    pub fn grouping(self, text: &str) -> Option<char> {
        let other = match self {
            Self::POINT => ',',
            Self::COMMA => '.',
            _ => return None,
        };
        could_group(text, other).then_some(other)
    }

    /// The number in a cell, nothing for an empty one, or why it cannot be read.
    pub fn parse(self, cell: &str) -> Result<Option<Typed>, &'static str> {
        let bare = cell.trim().trim_start_matches('\'');
        let lower = bare.to_lowercase().replace(['\u{2212}', '\u{2013}'], "-").replace('∞', "inf");
        if WordKind::of(&lower) != WordKind::Text {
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
            return Err(IN_DOUBT);
        }
        let (whole, decimals) = digits.rsplit_once(['.', ',']).unzip();
        let whole = whole.unwrap_or(digits);
        let grouping = GROUPING_MARKS.into_iter().find(|&mark| could_group(whole, mark));
        if grouping.is_some_and(|mark| digits[whole.len()..].starts_with(mark)) {
            return Err("write it without thousands separators");
        }
        let whole = grouping.map_or(whole.to_owned(), |mark| whole.replace(mark, ""));
        Ok(decimals.map_or(whole.clone(), |decimals| format!("{whole}.{decimals}")))
    }
}
