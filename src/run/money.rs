//! Money as whole nano-dollars, and prices.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::schema::text::grouped;
use crate::wire::Usage;

const NANOS_PER_USD: i64 = 1_000_000_000;
const NANOS_PER_CENT: i64 = NANOS_PER_USD / 100;
/// Keeps any sum of real amounts far from the end of `i64`.
const MAX_USD: f64 = 1e8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Money(pub i64);

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0:?} is not an amount in dollars from 0 to 100000000, such as 2.50")]
pub struct MoneyError(String);

impl Money {
    pub const ZERO: Self = Self(0);
    pub const MAX: Self = Self(i64::MAX);

    pub const fn dollars(whole: i64) -> Self {
        Self(whole * NANOS_PER_USD)
    }

    pub fn from_usd(usd: f64) -> Result<Self, MoneyError> {
        let fits = (0.0..=MAX_USD).contains(&usd);
        fits.then(|| Self((usd * NANOS_PER_USD as f64).round() as i64))
            .ok_or_else(|| MoneyError(usd.to_string()))
    }

    pub fn usd(self) -> f64 {
        self.0 as f64 / NANOS_PER_USD as f64
    }

    /// To the nearest cent, unless it is less than one.
    pub fn in_cents(self) -> Self {
        if self.0 < NANOS_PER_CENT {
            self
        } else {
            (self + Self(NANOS_PER_CENT / 2)).whole_cents()
        }
    }

    /// Down to the cent, as a balance is shown. Less than a cent stays as it is.
    pub fn whole_cents(self) -> Self {
        if self.0 < NANOS_PER_CENT {
            self
        } else {
            Self(self.0 / NANOS_PER_CENT * NANOS_PER_CENT)
        }
    }

    /// Up to two significant digits, as an estimate is shown.
    pub fn rough_ceiling(self) -> Self {
        let nanos = self.0.unsigned_abs();
        let unit = 10_u64.pow(nanos.max(1).ilog10().saturating_sub(1));
        Self(i64::try_from(nanos.div_ceil(unit) * unit).unwrap_or(i64::MAX))
    }

    pub fn times(self, count: usize) -> Self {
        Self(self.0.saturating_mul(count as i64))
    }
}

impl std::str::FromStr for Money {
    type Err = MoneyError;

    fn from_str(text: &str) -> Result<Self, MoneyError> {
        let usd = text.trim().trim_start_matches('$').parse().ok();
        usd.and_then(|usd| Self::from_usd(usd).ok())
            .ok_or_else(|| MoneyError(text.to_owned()))
    }
}

/// Dollars to at most six decimals, or nine for what would otherwise look like nothing.
impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nanos = self.0.unsigned_abs();
        let nanos = if nanos < 1_000 {
            nanos
        } else {
            (nanos + 500) / 1_000 * 1_000
        };
        let fraction = format!("{:09}", nanos % NANOS_PER_USD as u64);
        let sign = if self.0 < 0 { "-" } else { "" };
        let text = format!(
            "{sign}${}.{:0<2}",
            grouped(nanos / NANOS_PER_USD as u64),
            fraction.trim_end_matches('0')
        );
        f.pad(if nanos == 0 { "$0" } else { &text })
    }
}

impl std::ops::Add for Money {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl std::ops::Sub for Money {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl std::iter::Sum for Money {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, |sum, amount| sum + amount)
    }
}

/// Which of the two wallets pays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purse {
    Real,
    Practice,
}

impl Purse {
    pub fn label(self) -> &'static str {
        if self == Self::Real {
            "Wallet"
        } else {
            "Practice wallet"
        }
    }

    /// The name for what was paid from it.
    pub fn cost_label(self) -> &'static str {
        if self == Self::Real {
            "Charged"
        } else {
            "Practice cost"
        }
    }

    /// An amount, marked if it is not real money.
    pub fn show(self, amount: Money) -> String {
        if self == Self::Real {
            amount.to_string()
        } else {
            format!("{amount} (practice)")
        }
    }
}

/// A rate in a file is dollars per million tokens.
mod usd {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use super::Money;

    pub fn serialize<S: Serializer>(rate: &Money, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(rate.usd())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Money, D::Error> {
        Money::from_usd(f64::deserialize(deserializer)?).map_err(D::Error::custom)
    }

    pub fn is_zero(rate: &Money) -> bool {
        *rate == Money::ZERO
    }
}

/// Rates per million tokens. A cache rate of zero is not known, and the input rate stands in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Price {
    #[serde(with = "usd")]
    pub input: Money,
    #[serde(with = "usd")]
    pub output: Money,
    #[serde(with = "usd", default, skip_serializing_if = "usd::is_zero")]
    pub cache_read: Money,
    #[serde(with = "usd", default, skip_serializing_if = "usd::is_zero")]
    pub cache_write: Money,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub long_context: Option<LongContext>,
}

/// Dearer rates for the whole call once the input passes a size.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LongContext {
    pub above_tokens: u64,
    #[serde(with = "usd")]
    pub input: Money,
    #[serde(with = "usd")]
    pub output: Money,
}

impl Price {
    pub fn new(input: Money, output: Money) -> Self {
        Self {
            input,
            output,
            ..Self::default()
        }
    }

    /// What `usage` costs, rounded up once. `None` if that is more money than can be counted.
    pub fn cost(&self, usage: &Usage) -> Option<Money> {
        let rates = self.rates(usage.input);
        let plain = usage
            .input
            .saturating_sub(usage.cache_read)
            .saturating_sub(usage.cache_write);
        total(
            [plain, usage.cache_read, usage.cache_write, usage.output]
                .into_iter()
                .zip(rates),
        )
    }

    /// The most that a call of at most these sizes can cost.
    pub fn worst_case(&self, input: u64, output: u64) -> Option<Money> {
        let (short, long) = (self.rates(0), self.rates(input));
        let dearest_input = short[..3].iter().chain(&long[..3]).copied().max()?;
        total([(input, dearest_input), (output, short[3].max(long[3]))].into_iter())
    }

    /// The rates for plain input, cache reads, cache writes and output.
    fn rates(&self, input_tokens: u64) -> [u128; 4] {
        let nanos = |rate: Money| u128::from(rate.0.unsigned_abs());
        let long = self
            .long_context
            .filter(|long| input_tokens > long.above_tokens);
        let (input, output) =
            long.map_or((self.input, self.output), |long| (long.input, long.output));
        // Cache rates rise with the input rate.
        let cache = |rate: Money| match (nanos(rate), nanos(self.input)) {
            (0, _) => nanos(input),
            (rate, 0) => rate,
            (rate, base) => (rate * nanos(input)).div_ceil(base),
        };
        [
            nanos(input),
            cache(self.cache_read),
            cache(self.cache_write),
            nanos(output),
        ]
    }
}

fn total(mut lines: impl Iterator<Item = (u64, u128)>) -> Option<Money> {
    let sum = lines.try_fold(0_u128, |sum, (tokens, rate)| {
        sum.checked_add(rate.checked_mul(tokens.into())?)
    })?;
    i64::try_from(sum.div_ceil(1_000_000)).ok().map(Money)
}

impl std::str::FromStr for Price {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (input, output) = text
            .split_once(',')
            .ok_or("write IN,OUT in dollars per million tokens, such as 1,5")?;
        let rate = |text: &str| text.parse::<Money>().map_err(|error| error.to_string());
        Ok(Self::new(rate(input)?, rate(output)?))
    }
}

impl fmt::Display for Price {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} in, {} out per million tokens",
            self.input, self.output
        )
    }
}
