//! Arithmetic for rules, with JSON's one type of number in place of CEL's three.
//! `7 / 8` is 0.875, `2 * 1.5` is 3, and `0.1 + 0.2` is 0.3.

use cel::common::ast::operators;
use cel::{Context, ExecutionError, Value};
use rust_decimal::Decimal;

use crate::schema::numbers::Digits;

/// A float with more digits than this is itself a rounded result, and no decimal that somebody wrote.
const WRITTEN_DIGITS: usize = 15;

#[derive(Clone, Copy)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// Each with CEL's name for it, and the name of our function, which no rule can spell.
const OPERATORS: [(Operator, &str, &str); 5] = [
    (Operator::Add, operators::ADD, "+"),
    (Operator::Subtract, operators::SUBSTRACT, "-"),
    (Operator::Multiply, operators::MULTIPLY, "*"),
    (Operator::Divide, operators::DIVIDE, "/"),
    (Operator::Remainder, operators::MODULO, "%"),
];

/// The function that stands in for one of CEL's operators.
pub fn function_for(operator: &str) -> Option<&'static str> {
    OPERATORS
        .iter()
        .find(|(_, theirs, _)| *theirs == operator)
        .map(|(.., ours)| *ours)
}

pub fn install(context: &mut Context) {
    for (operator, _, name) in OPERATORS {
        context
            .add_function(name, move |left: Value, right: Value| {
                operator.apply(left, right)
            })
            .expect("CEL has no function of such a name");
    }
}

impl Operator {
    fn apply(self, left: Value, right: Value) -> Result<Value, ExecutionError> {
        let (Some(a), Some(b)) = (float(&left), float(&right)) else {
            // Strings, lists, times and durations keep CEL's own meaning.
            return match self {
                Self::Add => left + right,
                Self::Subtract => left - right,
                Self::Multiply => left * right,
                Self::Divide => left / right,
                Self::Remainder => left % right,
            };
        };
        if b == 0.0 && matches!(self, Self::Divide | Self::Remainder) {
            return Err(ExecutionError::DivisionByZero(left));
        }
        let exact = decimal(&left)
            .zip(decimal(&right))
            .and_then(|(a, b)| self.on_decimals(a, b));
        let Some(result) = exact else {
            return Ok(Value::Float(self.on_floats(a, b)));
        };
        // Whole results stay `int`, so that they can index a list or fill `string(...)`.
        let text = result.normalize().to_string();
        Ok(match text.parse() {
            Ok(whole) => Value::Int(whole),
            Err(_) => Value::Float(text.parse().unwrap_or(f64::NAN)),
        })
    }

    fn on_decimals(self, a: Decimal, b: Decimal) -> Option<Decimal> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply if a.scale() + b.scale() > Decimal::MAX_SCALE => None,
            Self::Multiply => a.checked_mul(b),
            // A quotient that does not come out even is as well off as a float.
            Self::Divide => a.checked_div(b).filter(|quotient| {
                quotient.normalize().scale() < Decimal::MAX_SCALE
                    && quotient.is_zero() == a.is_zero()
            }),
            Self::Remainder => a.checked_rem(b),
        }
    }

    fn on_floats(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Remainder => a % b,
        }
    }
}

fn float(value: &Value) -> Option<f64> {
    match *value {
        Value::Int(number) => Some(number as f64),
        Value::UInt(number) => Some(number as f64),
        Value::Float(number) => Some(number),
        _ => None,
    }
}

fn decimal(value: &Value) -> Option<Decimal> {
    match *value {
        Value::Int(number) => Some(number.into()),
        Value::UInt(number) => Some(number.into()),
        Value::Float(number) => {
            let text = number.to_string();
            if Digits::of(&text).count() > WRITTEN_DIGITS {
                return None;
            }
            Decimal::from_str_exact(&text).ok()
        }
        _ => None,
    }
}
