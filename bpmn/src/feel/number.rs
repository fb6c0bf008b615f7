//! FEEL's numbers: decimals of 34 significant digits, with a fast path for whole ones.

use std::cmp::Ordering;
use std::fmt;

use fastnum::decimal::{Context, RoundingMode};
use fastnum::{D128, U128};

use crate::Value;

const PRECISION_DIGITS: i32 = 34;
/// Decimal128's largest exponent. Past it a result is null.
const MAX_EXPONENT: i32 = 6144;
/// Without traps, an overflow gives infinity instead of a panic.
const CONTEXT: Context =
    Context::default().without_traps().with_rounding_mode(RoundingMode::HalfEven);

/// A finite decimal number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number(Digits);

/// A whole number that fits is always `Whole`, so equal numbers have one form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Digits {
    Whole(i64),
    Decimal(D128),
}

impl Number {
    pub(super) fn parse(text: &str) -> Option<Number> {
        match text.parse() {
            Ok(whole) => Some(Number(Digits::Whole(whole))),
            Err(_) if text.contains('_') => None,
            Err(_) => match D128::from_str(text, CONTEXT) {
                Ok(decimal) => Number::from_decimal(decimal),
                // More digits than a decimal holds.
                Err(_) => Number::from_f64(text.parse().ok()?),
            },
        }
    }

    /// Goes by the shortest text of the float, so that a stored 0.1 is exactly 0.1.
    pub(super) fn from_f64(float: f64) -> Option<Number> {
        Number::from_decimal(D128::from_str(&format!("{float:e}"), CONTEXT).ok()?)
    }

    fn from_decimal(decimal: D128) -> Option<Number> {
        if !decimal.is_finite() {
            return None;
        }
        let mut decimal = decimal.with_ctx(CONTEXT);
        let scale = i32::from(decimal.fractional_digits_count());
        let digit_count = decimal.digits_count() as i32;
        if decimal.is_zero() || digit_count - scale < -MAX_EXPONENT {
            return Some(0.into());
        } else if digit_count - scale > MAX_EXPONENT {
            return None;
        } else if digit_count > PRECISION_DIGITS {
            decimal =
                round(decimal, scale - digit_count + PRECISION_DIGITS, RoundingMode::HalfEven)?;
        }
        let decimal = decimal.reduce();
        let is_whole = (-18..=0).contains(&decimal.fractional_digits_count());
        let whole = is_whole.then(|| Number(Digits::Decimal(decimal)).to_string().parse().ok());
        Some(Number(whole.flatten().map_or(Digits::Decimal(decimal), Digits::Whole)))
    }

    fn decimal(self) -> D128 {
        match self.0 {
            Digits::Whole(whole) => D128::from_i64(whole).with_ctx(CONTEXT),
            Digits::Decimal(decimal) => decimal,
        }
    }

    /// The number, if it is whole and fits.
    pub fn as_i64(self) -> Option<i64> {
        match self.0 {
            Digits::Whole(whole) => Some(whole),
            Digits::Decimal(_) => None,
        }
    }

    /// The nearest float.
    pub fn to_f64(self) -> f64 {
        match self.0 {
            Digits::Whole(whole) => whole as f64,
            Digits::Decimal(_) => self.to_string().parse().unwrap_or(f64::NAN),
        }
    }

    fn combine(
        self,
        other: Number,
        whole: impl Fn(i64, i64) -> Option<i64>,
        decimal: fn(D128, D128) -> D128,
    ) -> Option<Number> {
        match self.as_i64().zip(other.as_i64()).and_then(|(left, right)| whole(left, right)) {
            Some(result) => Some(result.into()),
            None => Number::from_decimal(decimal(self.decimal(), other.decimal())),
        }
    }

    pub(crate) fn plus(self, other: Number) -> Option<Number> {
        self.combine(other, i64::checked_add, D128::add)
    }

    pub(super) fn minus(self, other: Number) -> Option<Number> {
        self.combine(other, i64::checked_sub, D128::sub)
    }

    pub(super) fn times(self, other: Number) -> Option<Number> {
        self.combine(other, i64::checked_mul, D128::mul)
    }

    pub(super) fn divided_by(self, other: Number) -> Option<Number> {
        let exactly = |left: i64, right| (left.checked_rem(right)? == 0).then(|| left / right);
        (other != 0.into()).then(|| self.combine(other, exactly, D128::div))?
    }

    pub(super) fn power(self, exponent: Number) -> Option<Number> {
        let Some(whole) = exponent.as_i64() else {
            return Number::from_f64(self.to_f64().powf(exponent.to_f64()));
        };
        let base = if whole < 0 { Number::from(1).divided_by(self)? } else { self };
        let count = whole.unsigned_abs();
        (0..u64::BITS - count.leading_zeros()).rev().try_fold(Number::from(1), |result, bit| {
            let square = result.times(result)?;
            if count >> bit & 1 == 1 { square.times(base) } else { Some(square) }
        })
    }

    pub(super) fn negated(self) -> Number {
        Number::from(0).minus(self).unwrap_or(self)
    }

    /// Rounds to `scale` digits after the point.
    pub(super) fn rounded(self, scale: i64, mode: RoundingMode) -> Option<Number> {
        let decimal = self.decimal();
        if scale >= decimal.fractional_digits_count().into() {
            return Some(self);
        }
        let scale = i32::try_from(scale).ok().filter(|&scale| scale >= -MAX_EXPONENT)?;
        Number::from_decimal(round(decimal, scale, mode)?)
    }

    /// The whole part, if it fits.
    pub(super) fn truncated(self) -> Option<i64> {
        self.as_i64().or_else(|| self.rounded(0, RoundingMode::Down)?.as_i64())
    }
}

/// Drops digits past `scale`. The library's `round` sees only the first, so its ceiling of 1.01 is
/// 1.
fn round(decimal: D128, scale: i32, mode: RoundingMode) -> Option<D128> {
    let digits = decimal.digits().to_u128().ok()?;
    let unit = 10_u128.checked_pow(scale.abs_diff(decimal.fractional_digits_count().into()));
    let (kept, dropped) = unit.map_or((0, digits), |unit| (digits / unit, digits % unit));
    let against_half = unit.map_or(Ordering::Less, |unit| dropped.cmp(&(unit / 2)));
    let goes_outward = match mode {
        RoundingMode::Up => dropped > 0,
        RoundingMode::Ceiling => dropped > 0 && !decimal.is_negative(),
        RoundingMode::Floor => dropped > 0 && decimal.is_negative(),
        RoundingMode::HalfUp => against_half.is_ge(),
        RoundingMode::HalfDown => against_half.is_gt(),
        RoundingMode::HalfEven => against_half.is_gt() || against_half.is_eq() && kept % 2 == 1,
        _ => false,
    };
    let digits = U128::from_u128(kept + u128::from(goes_outward)).ok()?;
    Some(D128::from_parts(digits, -scale, decimal.sign(), CONTEXT))
}

impl From<i64> for Number {
    fn from(whole: i64) -> Self {
        Number(Digits::Whole(whole))
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        number.as_i64().map_or_else(|| number.to_f64().into(), Value::Int)
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.0, other.0) {
            (Digits::Whole(left), Digits::Whole(right)) => left.cmp(&right),
            _ => self.decimal().cmp(&other.decimal()),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Plain digits, never an exponent.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimal = match self.0 {
            Digits::Whole(whole) => return whole.fmt(f),
            Digits::Decimal(decimal) => decimal,
        };
        let sign = if decimal.is_negative() { "-" } else { "" };
        let digits = decimal.digits().to_string();
        let places = usize::from(decimal.fractional_digits_count().unsigned_abs());
        if decimal.fractional_digits_count() <= 0 {
            return write!(f, "{sign}{digits}{}", "0".repeat(places));
        }
        let padded = format!("{digits:0>width$}", width = places + 1);
        let (whole, fraction) = padded.split_at(padded.len() - places);
        write!(f, "{sign}{whole}.{fraction}")
    }
}
