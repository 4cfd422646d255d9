//! Numbers and users' text as a reader should see them.

use std::fmt::Write;

use indicatif::HumanCount;

/// Whether a character could steer a terminal, reorder the text around it, end a line, or make XML invalid.
pub fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// The text with tabs as spaces, and with each byte that is not UTF-8, or is part of an unsafe character, as `\xNN`.
pub fn printable(text: impl AsRef<[u8]>) -> String {
    let mut shown = String::with_capacity(text.as_ref().len());
    let escape = |shown: &mut String, bytes: &[u8]| bytes.iter().for_each(|byte| _ = write!(shown, "\\x{byte:02x}"));
    for chunk in text.as_ref().utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\t' => shown.push(' '),
                _ if is_unsafe(character) => escape(&mut shown, character.encode_utf8(&mut [0; 4]).as_bytes()),
                _ => shown.push(character),
            }
        }
        escape(&mut shown, chunk.invalid());
    }
    shown
}

/// `1,234,567`.
pub fn count(count: u64) -> String {
    HumanCount(count).to_string()
}

/// `1 call`, `2 calls`.
pub fn counted(number: u64, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { ending })
}

/// Nanoseconds to three or four figures, in the unit that suits them: `850 ns`, `12.5 µs`, `3.25 s`.
pub fn time(nanoseconds: u64) -> String {
    let (unit, size) = match nanoseconds {
        0 => return "0".into(),
        1..1_000 => return format!("{nanoseconds} ns"),
        1_000..999_500 => ("µs", 1e3),
        999_500..999_500_000 => ("ms", 1e6),
        _ => ("s", 1e9),
    };
    let amount = nanoseconds as f64 / size;
    let decimals = [99.95, 9.995].iter().take_while(|&&limit| amount < limit).count();
    format!("{amount:.decimals$} {unit}")
}

/// Nanoseconds as whole microseconds, for a total that is checked against another tool's.
pub fn microseconds(nanoseconds: u64) -> String {
    count(Rounder::new(1000).units(nanoseconds))
}

/// `part` as a percentage of `whole`.
pub fn ratio(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

pub fn percent(percent: f64) -> String {
    format!("{percent:.1}%")
}

/// Turns nanoseconds into whole units, carrying each remainder on, so that the units add up to the rounded total.
pub struct Rounder {
    unit: u128,
    carried: u128,
}

impl Rounder {
    pub fn new(unit: u64) -> Rounder {
        Rounder { unit: unit.into(), carried: u128::from(unit / 2) }
    }

    pub fn units(&mut self, nanoseconds: u64) -> u64 {
        let due = self.carried + u128::from(nanoseconds);
        self.carried = due % self.unit;
        (due / self.unit) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_keep_three_figures_across_units() {
        let shown = [0, 999, 1_000, 9_996, 99_949, 999_499, 999_500, 1_234_000_000, 5_000_000_000_000].map(time);
        assert_eq!(shown, ["0", "999 ns", "1.00 µs", "10.0 µs", "99.9 µs", "999 µs", "1.00 ms", "1.23 s", "5000 s"]);
    }

    #[test]
    fn nothing_that_steers_a_terminal_is_printable() {
        assert_eq!(printable(b"a\tb\x1b[2J\x07\xff\r\n"), r"a b\x1b[2J\x07\xff\x0d\x0a");
        assert_eq!(printable("é\u{9b}\u{202e}"), r"é\xc2\x9b\xe2\x80\xae");
    }

    #[test]
    fn rounded_parts_add_up_to_the_rounded_whole() {
        let mut rounder = Rounder::new(1000);
        assert_eq!((0..1000).map(|_| rounder.units(300)).sum::<u64>(), 300);
    }
}
