//! Arithmetic on small integers. Each gives `None` where the result is not one, or is not simply the integers' own.

use crate::hint::rarely;
use crate::syntax::tree::Operator;
use crate::value::Value;

/// Above this size GT.M's `#` loses digits, and so must mvm's.
const EXACT_MODULO: u64 = 100_000_000_000_000_000;

/// `reciprocal` is that of `b`, if it is known, and spares a division.
#[inline(always)]
pub fn apply(operator: Operator, a: i64, b: i64, reciprocal: Option<u64>) -> Option<i64> {
    match operator {
        Operator::Add => small(a + b),
        Operator::Subtract => small(a - b),
        Operator::Multiply => multiply(a, b),
        Operator::IntDivide => divide(a, b, reciprocal),
        Operator::Modulo => modulo(a, b, reciprocal),
        _ => None,
    }
}

#[inline(always)]
pub fn small(integer: i64) -> Option<i64> {
    if integer as u64 > i32::MAX as u64 && rarely(|| Value::checked_int(integer).is_none()) {
        return rarely(|| None);
    }
    Some(integer)
}

#[inline(always)]
fn multiply(a: i64, b: i64) -> Option<i64> {
    // Two factors below this have a small product.
    if (a | b) as u64 >= 1 << 29 && rarely(|| a.checked_mul(b).and_then(Value::checked_int).is_none()) {
        return None;
    }
    Some(a.wrapping_mul(b))
}

#[inline(always)]
fn divide(a: i64, b: i64, reciprocal: Option<u64>) -> Option<i64> {
    match (u32::try_from(a), reciprocal) {
        (Ok(a), Some(reciprocal)) => Some(((u128::from(a) * u128::from(reciprocal)) >> 64) as i64),
        (Ok(a), None) if let Ok(b @ 1..) = u32::try_from(b) => Some((a / b).into()),
        _ => rarely(|| (b > 0).then(|| a / b)),
    }
}

#[inline(always)]
fn modulo(a: i64, b: i64, reciprocal: Option<u64>) -> Option<i64> {
    match (u32::try_from(a), reciprocal) {
        (Ok(_), Some(_)) => Some(a - b * divide(a, b, reciprocal)?),
        (Ok(a), None) if let Ok(b @ 1..) = u32::try_from(b) => Some((a % b).into()),
        _ => rarely(|| (b > 0 && a.unsigned_abs() | (b as u64) < EXACT_MODULO).then(|| a.rem_euclid(b))),
    }
}

/// 2^64 over `divisor`, rounded up. Its error times a 32-bit dividend is too small to change the quotient.
pub fn reciprocal(divisor: u32) -> Option<u64> {
    u64::MAX.checked_div(divisor.into())?.checked_add(1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Number;

    #[test]
    fn every_quick_result_is_the_decimals_own() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut operand = || {
            let edge =
                [1 << random.u32(0..60), 10_i64.pow(random.u32(0..18)), random.i64(0..1 << 59) >> random.u32(0..59)];
            (edge[random.usize(0..3)] + random.i64(-1..=1)) * if random.u8(0..4) == 0 { -1 } else { 1 }
        };
        let mut quick_results = 0;
        for _ in 0..30_000 {
            let (a, b) = (operand(), operand());
            let (x, y) = (Number { mantissa: a, exponent: 0 }, Number { mantissa: b, exponent: 0 });
            let known = u32::try_from(b).ok().and_then(reciprocal);
            for (operator, quick, full) in [
                ("+", apply(Operator::Add, a, b, None), x.plus(y)),
                ("-", apply(Operator::Subtract, a, b, None), x.minus(y)),
                ("*", multiply(a, b), x.times(y)),
                ("\\", divide(a, b, None), x.int_divided_by(y)),
                ("\\", divide(a, b, known), x.int_divided_by(y)),
                ("#", modulo(a, b, None), x.modulo(y)),
                ("#", modulo(a, b, known), x.modulo(y)),
            ] {
                let Some(quick) = quick else { continue };
                assert_eq!(Some(quick), Value::from(full.unwrap()).as_int(), "{a}{operator}{b}");
                quick_results += 1;
            }
        }
        assert!(quick_results > 100_000);
    }
}
