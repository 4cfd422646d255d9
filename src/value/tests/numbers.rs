//! Holds numbers against a model in big integers, and against answers that GT.M gave.

use fastrand::Rng;
use num_bigint::{BigInt, Sign};

use crate::error::Result;
use crate::value::number::drop_digits;
use crate::value::{Number, Value};

/// The model is fixed point, with room for the places of any product.
const PLACES: usize = 130;

fn ten_to(power: usize) -> BigInt {
    BigInt::from(10).pow(power as u32)
}

fn exact(mantissa: impl Into<BigInt>, exponent: i32) -> BigInt {
    mantissa.into() * ten_to((PLACES as i32 + exponent) as usize)
}

fn digits(number: &BigInt) -> usize {
    number.magnitude().to_string().len()
}

fn cut_at(number: &BigInt, length: usize) -> BigInt {
    let unit = ten_to(length.saturating_sub(18));
    number / &unit * unit
}

/// What M keeps of a result, or `None` if it is too large.
fn kept(number: BigInt) -> Option<BigInt> {
    match digits(&number) as i32 - PLACES as i32 {
        48.. => None,
        ..-42 => Some(BigInt::ZERO),
        _ => Some(cut_at(&number, digits(&number))),
    }
}

fn sum(left: &BigInt, right: &BigInt) -> Option<BigInt> {
    let length = digits(left).max(digits(right));
    kept(cut_at(left, length) + cut_at(right, length))
}

fn product(left: &BigInt, right: &BigInt) -> Option<BigInt> {
    kept(left * right / ten_to(PLACES))
}

fn quotient(left: &BigInt, right: &BigInt) -> Option<BigInt> {
    kept((left * ten_to(PLACES)).checked_div(right)?)
}

fn whole(number: &BigInt) -> BigInt {
    number / ten_to(PLACES) * ten_to(PLACES)
}

fn remainder(left: &BigInt, right: &BigInt) -> Option<BigInt> {
    let quotient = quotient(left, right)?;
    let floor = whole(&quotient) - exact(u8::from(whole(&quotient) > quotient), 0);
    sum(left, &-product(right, &floor)?)
}

fn text(number: &BigInt) -> String {
    let digits = format!("{:0>PLACES$}", number.magnitude().to_string());
    let (whole, fraction) = digits.split_at(digits.len() - PLACES);
    let unsigned = format!("{whole}.{fraction}").trim_end_matches('0').trim_end_matches('.').to_owned();
    match number.sign() {
        Sign::NoSign => "0".to_owned(),
        Sign::Plus => unsigned,
        Sign::Minus => format!("-{unsigned}"),
    }
}

/// Checks the number's text, and that it has the one form that the text reads back as.
#[track_caller]
fn check(actual: Result<Number>, expected: Option<BigInt>, source: impl std::fmt::Debug) {
    let (actual, expected) = (actual.ok(), expected.as_ref().map(text));
    assert_eq!(actual.map(|number| Value::from(number).to_string()), expected, "{source:?}");
    if let Some(text) = expected {
        assert_eq!(Number::parse_canonical(text.as_bytes()), actual, "{source:?}");
        assert_eq!(Number::parse(text.as_bytes()).ok(), actual, "{source:?}");
    }
}

fn random_number(rng: &mut Rng) -> Number {
    let limit = 10_i128.pow(if rng.u8(..4) == 0 { 18 } else { rng.u32(..=18) });
    let size = if rng.u8(..4) == 0 { limit - rng.i128(0..3) } else { rng.i128(0..limit) };
    let exponent = [0, rng.i32(-4..3), rng.i32(-20..3), rng.i32(-62..29)][rng.usize(..4)];
    Number::new(if rng.bool() { size } else { -size }, exponent).unwrap()
}

#[test]
fn arithmetic_matches_the_model() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..1500 {
        let (a, b) = (random_number(&mut rng), random_number(&mut rng));
        let (x, y) = (&exact(a.mantissa, a.exponent), &exact(b.mantissa, b.exponent));
        check(a.plus(b), sum(x, y), (a, '+', b));
        check(a.minus(b), sum(x, &-y), (a, '-', b));
        check(a.times(b), product(x, y), (a, '*', b));
        check(a.divided_by(b), quotient(x, y), (a, '/', b));
        check(a.int_divided_by(b), quotient(x, y).as_ref().map(whole), (a, '\\', b));
        check(a.modulo(b), remainder(x, y), (a, '#', b));
        assert_eq!(a.cmp(&b), x.cmp(y), "{a:?} {b:?}");
        assert_eq!(BigInt::from(a.to_int()), (x / ten_to(PLACES)).clamp(i64::MIN.into(), i64::MAX.into()));
    }
}

#[test]
fn a_mantissa_of_any_length_is_cut_to_18_digits() {
    let powers = (0..127).map(|bits| 1 << bits).chain((0..39).map(|zeros| 10_i128.pow(zeros)));
    for mantissa in powers.flat_map(|power| [power - 1, power, -power - 1]).chain([i128::MIN, i128::MAX]) {
        for exponent in [-70, -5, 0, 20] {
            check(Number::new(mantissa, exponent), kept(exact(mantissa, exponent)), (mantissa, exponent));
        }
        assert_eq!(Number::new(mantissa, i32::MIN).unwrap(), Number::ZERO);
        assert_eq!(Number::new(mantissa, i32::MAX).is_ok(), mantissa == 0);
    }
}

#[test]
fn text_is_canonical_exactly_when_its_number_is_written_the_same() {
    let pieces = ["0", "1", "7", "-", ".", "+", "E", "/", "00000000000000000", "000000000000000000000000", "12345678"];
    let mut rng = Rng::with_seed(2);
    for _ in 0..50_000 {
        let text: String = (0..rng.u8(..7)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let expected = Number::parse(text.as_bytes()).ok().filter(|&number| Value::from(number).to_string() == text);
        assert_eq!(Value::from(text.as_str()).canonical_number(), expected, "{text}");
    }
}

#[test]
fn integers_become_their_text() {
    let edges = (0..18).flat_map(|zeros| [-1, 0, 1].map(|step| 10_i64.pow(zeros) + step));
    for integer in (0..10_000).map(|group| group * 10_001).chain(edges).flat_map(|size| [size, -size]) {
        assert!(Value::from(integer).to_string_form().equals(&integer.to_string().into()), "{integer}");
    }
}

#[test]
fn short_numbers_are_read_and_written_in_registers_as_they_are_byte_by_byte() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..50_000 {
        let text: Vec<u8> = (0..rng.u8(..20)).map(|_| rng.choice(*b"0001125599..-+/:E\0\xb0").unwrap()).collect();
        let number = Value::from_bytes(&text).to_number().ok();
        assert_eq!(number, Number::parse(&text).ok(), "{text:?}");
        let value = number.map_or(Value::EMPTY, Value::from);
        assert_eq!(value.to_string_form().as_bytes(), Some(&value.to_vec()[..]));
    }
}

fn show(result: Result<Number>) -> String {
    result.map_or_else(|error| error.code().mnemonic.to_owned(), |number| Value::from(number).to_string())
}

#[test]
fn strings_are_read_as_in_gtm() {
    let answers = [
        ("", "0"),
        (" 1", "0"),
        ("--+-5", "-5"),
        ("-.0", "0"),
        ("1..2", "1"),
        ("1e2", "1"),
        ("1E", "1"),
        ("1E+-2", "1"),
        ("1.E2", "100"),
        (".E3", "0"),
        ("1.5E2.5", "150"),
        ("1E0000000002", "100"),
        ("0E99", "0"),
        ("9E-44", "0"),
        ("1E47", "NUMOFLOW"),
        ("1E99999999999", "NUMOFLOW"),
        ("1E-99999999999", "0"),
        ("1234567890123456789", "1234567890123456780"),
        (".00000123456789012345678999", ".00000123456789012345678"),
    ];
    for (text, answer) in answers {
        assert_eq!(show(Number::parse(text.as_bytes())), answer, "{text}");
    }
}

#[test]
fn edges_of_arithmetic_are_as_in_gtm() {
    let answers = [
        ("1E18 - 1", "1000000000000000000"),
        ("1E46 \\ .001", "NUMOFLOW"),
        ("1E20 # 7", "1000"),
        ("-1 # 1E20", "100000000000000000000"),
        ("-1E-40 # 1E20", "-.0000000000000000000000000000000000000001"),
        ("999999999999999999 # -2", "1"),
        ("-999999999999999999 # 1000", "10"),
        ("0 # 0", "DIVZERO"),
        ("0 ** 0", "1"),
        ("0 ** .5", "0"),
        ("0 ** -1", "DIVZERO"),
        ("0 ** -.5", "DIVZERO"),
        ("-8 ** .5", "NEGFRACPWR"),
        ("-1 ** 1000001", "-1"),
        ("-1 ** 1E20", "1"),
        ("2 ** 64", "18446744073709551600"),
        ("3 ** -5", ".00411522633744855956"),
        ("10 ** -44", "0"),
        ("10 ** 47", "NUMOFLOW"),
        ("2 ** 1000000", "NUMOFLOW"),
        (".5 ** 1000000", "0"),
        ("1.000001 ** 999999", "2.71827775103443033"),
        ("2 ** .5", "1.41421356237309515"),
        ("27 ** .333333333333333333", "3"),
        ("1E20 ** .5", "10000000000"),
        (".00000001 ** .5", ".0001"),
    ];
    for (expression, answer) in answers {
        let words: Vec<_> = expression.split(' ').collect();
        let [left, right] = [words[0], words[2]].map(|word| Number::parse(word.as_bytes()).unwrap());
        let operator = match words[1] {
            "-" => Number::minus,
            "\\" => Number::int_divided_by,
            "#" => Number::modulo,
            _ => Number::power,
        };
        assert_eq!(show(operator(left, right)), answer, "{expression}");
    }
}

#[test]
fn the_empty_string_collates_first_then_numbers_then_text() {
    let order = ["", "-2", "-.5", "0", ".5", "2", "10", "1000000000000000000000", " ", "-0", "01", "1.0", "1E2", "a"];
    for (i, left) in order.into_iter().map(Value::from).enumerate() {
        for (j, right) in order.into_iter().map(Value::from).enumerate() {
            assert_eq!(left.collate(&right.to_subscript()), i.cmp(&j), "{left:?} {right:?}");
        }
    }
}

#[test]
fn dropping_digits_is_dividing() {
    let mut rng = Rng::with_seed(7);
    for count in 0..=19 {
        let (unit, top) = (10_u64.pow(count), i64::MAX as u64);
        for size in (0..200).map(|_| rng.u64(..=top) >> rng.u32(..63)).chain([top]) {
            for size in [size, size / unit * unit, (size / unit * unit).saturating_sub(1)] {
                assert_eq!(drop_digits(size, count), size / unit, "{size} {count}");
            }
        }
    }
}

#[test]
fn division_by_a_round_number_matches_the_model() {
    let mut rng = Rng::with_seed(8);
    for divisor in (0..9).flat_map(|power| [2, 5, 10, 20, -2, -10].map(|base: i128| base.pow(power))) {
        for _ in 0..20 {
            let (a, b) = (random_number(&mut rng), Number::new(divisor, rng.i32(-1..=0)).unwrap());
            check(a.divided_by(b), quotient(&exact(a.mantissa, a.exponent), &exact(b.mantissa, b.exponent)), (a, b));
        }
    }
}
