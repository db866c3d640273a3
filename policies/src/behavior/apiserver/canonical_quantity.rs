//! How the API server spells a quantity.
//!
//! [`crate::Quantity`] holds thousandths and forgets the suffix, which is right for arithmetic. A
//! policy sees text, so this keeps every digit down to billionths, and the family of the suffix.

use crate::model::split_digits;

const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// From billionths upwards, each a thousand times the last.
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const NANO: i64 = -9;
const MILLI: i64 = -3;
/// The most decimal digits that always fit in 64 bits.
const DIGITS_IN_64_BITS: usize = 18;

/// The text that the server gives back for a quantity, or `None` if it refuses it.
pub(crate) fn canonical_quantity(text: &str) -> Option<String> {
    spell(text, NANO)
}

/// As [`canonical_quantity`], for requests and limits, which are rounded up to thousandths.
pub(crate) fn rounded_to_millis(text: &str) -> Option<String> {
    spell(text, MILLI)
}

/// Whether the server holds it as a whole number of 64 bits. That goes by its spelling: `1000m` and
/// `1.5Gi` are held in other ways.
pub(crate) fn is_held_as_integer(text: &str) -> bool {
    let Some(Written { whole, fraction, suffix }) = Written::parse(text) else { return false };
    match suffix {
        Suffix::Binary(power) => fraction.is_empty() && whole.len() + 3 * power < 15,
        Suffix::Decimal(tens) | Suffix::Exponent(tens) => {
            tens >= fraction.len() as i64 && whole.len() + fraction.len() <= DIGITS_IN_64_BITS
        }
    }
}

fn spell(text: &str, smallest: i64) -> Option<String> {
    let text = text.trim();
    let written = Written::parse(text)?;
    let mut amount = written.amount();
    let was_rounded = amount.round_up(smallest);
    if written.is_kept() && !was_rounded {
        return Some(text.to_owned());
    }
    if amount.digits.is_empty() {
        return Some("0".to_owned());
    }
    let size = match written.suffix {
        Suffix::Binary(_) => amount.with_binary_suffix(),
        Suffix::Decimal(_) => amount.with_decimal_suffix(),
        Suffix::Exponent(_) => amount.with_exponent(),
    };
    Some(if text.starts_with('-') { format!("-{size}") } else { size })
}

#[derive(Clone, Copy)]
enum Suffix {
    /// A power of 1024.
    Binary(usize),
    /// A power of ten, written as a letter.
    Decimal(i64),
    /// A power of ten, written as `e3`.
    Exponent(i64),
}

impl Suffix {
    fn parse(text: &str) -> Option<Self> {
        if let Some(at) = DECIMAL.iter().position(|known| *known == text) {
            return Some(Self::Decimal(NANO + 3 * at as i64));
        }
        if let Some(power) = BINARY.iter().position(|known| *known == text) {
            return Some(Self::Binary(power));
        }
        Some(Self::Exponent(text.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into()))
    }
}

struct Written<'a> {
    /// The digits before the point, without leading zeros.
    whole: &'a str,
    fraction: &'a str,
    suffix: Suffix,
}

impl<'a> Written<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        if text.is_empty() {
            return None;
        }
        let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        Some(Self {
            whole: whole.trim_start_matches('0'),
            fraction,
            suffix: Suffix::parse(suffix)?,
        })
    }

    /// Whether the server's quick test takes the text to be canonical already, and so keeps it.
    /// The test lets through a few spellings that are not, such as `+1` and `1.500`.
    fn is_kept(&self) -> bool {
        match self.suffix {
            Suffix::Binary(power) => {
                self.fraction.is_empty()
                    && self.whole.len() + 3 * power < 15
                    && self.whole.parse::<u64>().is_ok_and(|number| number % 8 != 0)
            }
            Suffix::Decimal(tens) | Suffix::Exponent(tens) => {
                let scale = tens - self.fraction.len() as i64;
                !self.whole.is_empty()
                    && self.whole.len() + self.fraction.len() <= DIGITS_IN_64_BITS
                    && scale >= NANO
                    && scale % 3 == 0
                    && ![self.whole, self.fraction].concat().ends_with("000")
            }
        }
    }

    fn amount(&self) -> Amount {
        let (twos, tens) = match self.suffix {
            Suffix::Binary(power) => (10 * power, 0),
            Suffix::Decimal(tens) | Suffix::Exponent(tens) => (0, tens),
        };
        let (mut digits, mut carry) = (Vec::new(), 0_u64);
        for digit in self.whole.bytes().chain(self.fraction.bytes()).rev() {
            carry += u64::from(digit - b'0') << twos;
            digits.push((carry % 10) as u8);
            carry /= 10;
        }
        while carry > 0 {
            digits.push((carry % 10) as u8);
            carry /= 10;
        }
        let mut amount = Amount { digits, tens: tens - self.fraction.len() as i64 };
        amount.trim_zeros();
        amount
    }
}

/// `digits × 10^tens`. The last digit comes first, neither end is a zero, and zero has no digits.
struct Amount {
    digits: Vec<u8>,
    tens: i64,
}

impl Amount {
    fn trim_zeros(&mut self) {
        while self.digits.last() == Some(&0) {
            self.digits.pop();
        }
        let zeros = self.digits.iter().take_while(|digit| **digit == 0).count();
        self.digits.drain(..zeros);
        self.tens += zeros as i64;
    }

    /// Rounds up to a multiple of `10^tens`, and says whether that changed the amount.
    fn round_up(&mut self, tens: i64) -> bool {
        if self.digits.is_empty() || self.tens >= tens {
            return false;
        }
        let dropped = usize::try_from(tens - self.tens).unwrap_or(usize::MAX);
        self.digits.drain(..dropped.min(self.digits.len()));
        self.digits.push(0);
        for digit in &mut self.digits {
            *digit = (*digit + 1) % 10;
            if *digit != 0 {
                break;
            }
        }
        self.tens = tens;
        self.trim_zeros();
        true
    }

    /// The digits, and a power of ten that is a multiple of three.
    fn in_thousands(&self) -> (String, i64) {
        let zeros = self.tens.rem_euclid(3);
        let digits = self.digits.iter().rev().map(|digit| char::from(b'0' + digit));
        (digits.chain((0..zeros).map(|_| '0')).collect(), self.tens - zeros)
    }

    fn with_exponent(&self) -> String {
        match self.in_thousands() {
            (number, 0) => number,
            (number, tens) => format!("{number}e{tens}"),
        }
    }

    fn with_decimal_suffix(&self) -> String {
        let (number, tens) = self.in_thousands();
        match usize::try_from((tens - NANO) / 3).ok().and_then(|at| DECIMAL.get(at)) {
            Some(suffix) => number + suffix,
            None => self.with_exponent(),
        }
    }

    fn with_binary_suffix(&self) -> String {
        let largest = i64::MAX as u128;
        let append = |value: u128, digit: u8| (value * 10 + u128::from(digit)).min(largest);
        let fraction = usize::try_from(-self.tens).unwrap_or(0);
        let whole = self.digits.iter().skip(fraction).rev().copied().fold(0, append);
        let mut number = (0..self.tens.min(20)).fold(whole, |value, _| append(value, 0));
        if number < 1024 || (fraction > 0 && number < largest) {
            return self.with_decimal_suffix();
        }
        let mut power = 0;
        while number % 1024 == 0 {
            number /= 1024;
            power += 1;
        }
        format!("{number}{}", BINARY[power])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quantity_keeps_the_family_of_its_suffix() {
        for (text, canonical) in [
            ("0.5", "500m"),
            ("1024Mi", "1Gi"),
            ("1.5Gi", "1536Mi"),
            ("1.1Gi", "1181116006400m"),
            ("0.5Ki", "512"),
            ("1000", "1k"),
            ("1024", "1024"),
            ("2000m", "2"),
            ("1e3", "1e3"),
            ("1e4", "10e3"),
            ("10E-1", "1"),
            ("-0.25", "-250m"),
            ("0Gi", "0"),
            ("0.0000000001", "1n"),
            ("0.9999999999", "1"),
            ("8Ei", "9223372036854775807"),
            ("1e-2147483648", "1e-9"),
            ("+1", "+1"),
            ("1.500", "1.500"),
        ] {
            assert_eq!(canonical_quantity(text).as_deref(), Some(canonical), "{text}");
        }
        for text in ["", "1K", "1 Gi", "1e", "1.2.3", "${CPU}", "1é"] {
            assert_eq!(canonical_quantity(text), None, "{text}");
        }
    }

    #[test]
    fn requests_are_rounded_up_to_thousandths() {
        for (text, rounded) in [("1500u", "2m"), ("1n", "1m"), ("0.9999", "1"), ("1Gi", "1Gi")] {
            assert_eq!(rounded_to_millis(text).as_deref(), Some(rounded), "{text}");
        }
    }
}
