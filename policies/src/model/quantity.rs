//! Kubernetes quantities, held exactly.

use std::borrow::Cow;
use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub, SubAssign};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use smallvec::SmallVec;

/// An amount of CPU, memory or another resource, in thousandths as the API server stores it.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Quantity(Millis);

/// Packed, since the alignment of an `i128` would pad every list of resources by a third.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
#[repr(Rust, packed(8))]
struct Millis(i128);

/// Text that the API server would not accept as a quantity.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{text:?} is not a quantity: {advice}")]
pub struct QuantityError {
    text: String,
    advice: Cow<'static, str>,
}

const LARGEST: i128 = i64::MAX as i128 * 1000;
const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL: [&str; 6] = ["k", "M", "G", "T", "P", "E"];

impl Quantity {
    pub const ZERO: Self = Self::new(0);

    const fn new(millis: i128) -> Self {
        Self(Millis(millis))
    }

    pub const fn from_millis(millis: i64) -> Self {
        Self::new(millis as i128)
    }

    /// Whole cores, bytes or devices.
    pub const fn from_units(units: i64) -> Self {
        Self::new(units as i128 * 1000)
    }

    pub(crate) const fn mebibytes(count: i64) -> Self {
        Self::new((count as i128 * 1000) << 20)
    }

    pub const fn millis(self) -> i128 {
        self.0.0
    }

    /// Whole cores, bytes or devices, rounded up.
    pub const fn units(self) -> i128 {
        divide_up(self.millis(), 1000)
    }

    /// This amount times `numerator / denominator`, rounded up.
    pub(crate) fn scaled(self, numerator: i128, denominator: i128) -> Self {
        Self::new(divide_up(self.millis().saturating_mul(numerator), denominator.max(1)))
    }

    pub(crate) fn rounded_up_to(self, step: Self) -> Self {
        Self::new(divide_up(self.millis(), step.millis()) * step.millis())
    }

    /// Exact text for cores: `2` or `250m`.
    pub fn as_cpu(self) -> String {
        let milli = self.millis();
        if milli % 1000 == 0 { (milli / 1000).to_string() } else { format!("{milli}m") }
    }

    /// Text for bytes: exact with a suffix that fits (`512Mi`, `2G`), else to two decimals
    /// (`1.1Gi`).
    pub fn as_memory(self) -> String {
        self.with_exact_suffix().unwrap_or_else(|| {
            let Some(power) =
                (1..=6).rev().find(|power| self.millis().abs() >= 1000 << (10 * power))
            else {
                return self.as_cpu();
            };
            let unit = 1000_i128 << (10 * power);
            let hundredths = (self.millis().abs() * 100 + unit / 2) / unit;
            let sign = if self.millis() < 0 { "-" } else { "" };
            let number = format!("{sign}{}.{:02}", hundredths / 100, hundredths % 100);
            format!("{}{}", number.trim_end_matches('0').trim_end_matches('.'), BINARY[power - 1])
        })
    }

    /// Exact text with no suffix: `2` or `0.25`.
    pub(crate) fn as_decimal(self) -> String {
        let (sign, size) = (if self.millis() < 0 { "-" } else { "" }, self.millis().unsigned_abs());
        format!("{sign}{}.{:03}", size / 1000, size % 1000)
            .trim_end_matches('0')
            .trim_end_matches('.')
            .to_owned()
    }

    /// Text in the unit that people use for the named resource.
    pub(crate) fn display_for(self, resource: &str) -> String {
        if resource == "cpu" || resource.contains('/') { self.as_cpu() } else { self.as_memory() }
    }

    fn with_exact_suffix(self) -> Option<String> {
        let units = (1..=6_u32).flat_map(|power| {
            let at = power as usize - 1;
            [(1000 * 1000_i128.pow(power), DECIMAL[at]), (1000 << (10 * power), BINARY[at])]
        });
        let (unit, suffix) =
            units.rev().find(|(unit, _)| self.millis() != 0 && self.millis() % unit == 0)?;
        (self.millis().abs() / unit < 100_000).then(|| format!("{}{suffix}", self.millis() / unit))
    }
}

const fn divide_up(value: i128, divisor: i128) -> i128 {
    value.div_euclid(divisor) + (value.rem_euclid(divisor) != 0) as i128
}

impl FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        let trimmed = text.trim();
        let unsigned = trimmed.strip_prefix(['+', '-']).unwrap_or(trimmed);
        let (whole, rest) = split_digits(unsigned);
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let (Some((tens, twos)), false) = (multiplier(suffix), trimmed.is_empty()) else {
            return Err(QuantityError {
                text: text.chars().take(60).collect(),
                advice: advice(unsigned, suffix),
            });
        };
        let digits = whole.bytes().chain(fraction.bytes()).map(|digit| digit - b'0');
        let magnitude = to_millis(digits, tens + 3 - fraction.len() as i64, twos);
        Ok(Self::new(if trimmed.starts_with('-') { -magnitude } else { magnitude }))
    }
}

pub(crate) fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|character: char| !character.is_ascii_digit()).unwrap_or(text.len()))
}

/// The powers of ten and of two that a suffix stands for.
fn multiplier(suffix: &str) -> Option<(i64, u32)> {
    let rank = |suffixes: [&str; 6]| {
        (1..).zip(suffixes).find(|(_, known)| *known == suffix).map(|(rank, _)| rank)
    };
    match suffix {
        "" => Some((0, 0)),
        "m" => Some((-3, 0)),
        "u" => Some((-6, 0)),
        "n" => Some((-9, 0)),
        _ => rank(BINARY)
            .map(|rank: u32| (0, 10 * rank))
            .or_else(|| rank(DECIMAL).map(|rank| (3 * i64::from(rank), 0)))
            .or_else(|| Some((suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into(), 0))),
    }
}

/// `digits × 10^tens × 2^twos`, rounded up and clamped to [`LARGEST`]. It multiplies digit by
/// digit, because a quantity may have more digits than any integer type holds.
fn to_millis(digits: impl DoubleEndedIterator<Item = u8>, tens: i64, twos: u32) -> i128 {
    let mut product = SmallVec::<[u8; 32]>::new();
    let mut carry = 0_u64;
    for digit in digits.rev() {
        carry += u64::from(digit) << twos;
        product.push((carry % 10) as u8);
        carry /= 10;
    }
    while carry > 0 {
        product.push((carry % 10) as u8);
        carry /= 10;
    }
    let (dropped, kept) = product.split_at(usize::try_from(-tens).unwrap_or(0).min(product.len()));
    let append = |value: i128, digit: u8| (value * 10 + i128::from(digit)).min(LARGEST);
    let value = kept.iter().rev().copied().fold(0, append);
    let value = (0..tens.min(24)).fold(value, |value, _| append(value, 0));
    (value + i128::from(dropped.iter().any(|digit| *digit != 0))).min(LARGEST)
}

fn advice(unsigned: &str, suffix: &str) -> Cow<'static, str> {
    let number = &unsigned[..unsigned.len() - suffix.len()];
    let stem = suffix.trim().trim_end_matches(['B', 'b']).trim_end_matches(['I', 'i']);
    match BINARY.iter().find(|known| known[..1].eq_ignore_ascii_case(stem)) {
        Some(meant) if !number.is_empty() => format!("write {number}{meant}").into(),
        _ => "write a number with at most one suffix, such as 250m, 2 or 512Mi".into(),
    }
}

/// Text that parses back to the same amount.
impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.with_exact_suffix().unwrap_or_else(|| self.as_cpu()))
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        super::scalar_text(deserializer, "a quantity such as 250m or 512Mi")?
            .parse()
            .map_err(de::Error::custom)
    }
}

impl schemars::JsonSchema for Quantity {
    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": ["string", "number"]})
    }
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.millis().saturating_add(other.millis()))
    }
}

impl Sub for Quantity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.millis().saturating_sub(other.millis()))
    }
}

impl AddAssign for Quantity {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Quantity {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quantity(text: &str) -> Quantity {
        text.parse().unwrap()
    }

    #[test]
    fn reads_every_form_exactly() {
        for (text, millis) in [
            ("1.1Gi", 1_181_116_006_400),
            ("1181116006400m", 1_181_116_006_400),
            (".5", 500),
            ("5.", 5000),
            ("+1k", 1_000_000),
            ("-250m", -250),
            ("1E3", 1_000_000),
            ("1e-3", 1),
            ("1E", 10_i128.pow(21)),
            ("1n", 1),
            ("1500u", 2),
            ("Mi", 0),
            ("0e999999", 0),
            ("100Ei", LARGEST),
            ("1e2147483647", LARGEST),
            ("1e-2147483648", 1),
            ("1.00000000000000000000000000000000000000000001", 1001),
        ] {
            assert_eq!(quantity(text).millis(), millis, "{text}");
        }
    }

    #[test]
    fn refuses_what_the_server_refuses_and_says_what_to_write() {
        for text in ["1K", "1ki", "1GB", "1 Gi", "1e3Mi", "", "1.2.3", "one", "1,5", "1é"] {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
        assert_eq!(
            "512MB".parse::<Quantity>().unwrap_err().to_string(),
            "\"512MB\" is not a quantity: write 512Mi"
        );
    }

    #[test]
    fn shows_sizes_as_people_write_them() {
        for (text, shown) in [
            ("1024Mi", "1Gi"),
            ("1536Mi", "1536Mi"),
            ("2G", "2G"),
            ("1.1Gi", "1.1Gi"),
            ("512", "512"),
        ] {
            assert_eq!(quantity(text).as_memory(), shown);
        }
        assert_eq!(
            (quantity("0.25").as_cpu(), quantity("2000m").as_cpu()),
            ("250m".into(), "2".into())
        );
    }

    #[test]
    fn display_parses_back() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let suffix = random
                .choice(BINARY.iter().chain(&DECIMAL).chain(&["m", ""]).collect::<Vec<_>>())
                .unwrap();
            let amount =
                quantity(&format!("{}.{}{suffix}", random.u32(..5000), random.u32(..4) * 25));
            assert_eq!(quantity(&amount.to_string()), amount);
        }
    }
}
