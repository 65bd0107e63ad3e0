//! Numbers with more digits than 64 bits hold.

/// A number that lost digits when it was read.
#[derive(Clone, Debug, PartialEq)]
pub struct Rounded {
    pub pointer: String,
    pub literal: String,
}

/// A number's exact value, `digits` times ten to the `exponent`, whichever way it was spelt.
#[derive(Debug, Default, PartialEq)]
pub struct Digits {
    is_negative: bool,
    digits: String,
    exponent: i64,
}

impl Digits {
    /// `literal` is a JSON number.
    pub fn of(literal: &str) -> Self {
        let (mantissa, exponent) = literal.split_once(['e', 'E']).unwrap_or((literal, "0"));
        let unsigned = mantissa.trim_start_matches('-');
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let all = format!("{whole}{fraction}");
        let significant = all.trim_matches('0');
        if significant.is_empty() {
            return Self::default();
        }
        let trailing_zeros = all.len() - all.trim_end_matches('0').len();
        // An exponent too long to read is far outside any float, whatever its sign.
        let exponent: i32 = exponent.parse().unwrap_or(i32::MIN);
        Self {
            is_negative: mantissa.starts_with('-'),
            digits: significant.to_owned(),
            exponent: i64::from(exponent) - fraction.len() as i64 + trailing_zeros as i64,
        }
    }

    pub fn count(&self) -> usize {
        self.digits.len()
    }

    pub(super) fn is_whole(&self) -> bool {
        self.exponent >= 0
    }
}

/// Whether the JSON number `literal` is written back with the same value after it has been read.
pub fn is_exact(literal: &str) -> bool {
    let is_short = literal.len() <= 15 && !literal.contains(['e', 'E']);
    if is_short || literal.parse::<i64>().is_ok() || literal.parse::<u64>().is_ok() {
        return true;
    }
    let float = as_float(literal);
    float.is_finite() && Digits::of(&format!("{float:e}")) == Digits::of(literal)
}

pub fn as_float(literal: &str) -> f64 {
    literal.parse().unwrap_or(f64::NAN)
}
