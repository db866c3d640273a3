//! What an unquoted word means: YAML 1.1, as kubectl's Go library resolves it.

use crate::tree::Content;

/// The meaning of a plain scalar, or `None` if it is a string.
pub(super) fn resolve(word: &str) -> Option<Content> {
    match word {
        "" | "~" | "null" | "Null" | "NULL" => Some(Content::Null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Some(Content::Bool(true))
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Some(Content::Bool(false))
        }
        _ if word.starts_with(|first| matches!(first, '0'..='9' | '+' | '-' | '.')) => number(word),
        _ => None,
    }
}

fn number(word: &str) -> Option<Content> {
    if matches!(word, ".nan" | ".NaN" | ".NAN") {
        return Some(Content::Float(f64::NAN));
    }
    if matches!(word.strip_prefix(['+', '-']).unwrap_or(word), ".inf" | ".Inf" | ".INF") {
        return Some(Content::Float(f64::INFINITY));
    }
    if word.contains('_') && !word.starts_with('.') {
        let digits = word.replace('_', "");
        return integer(&digits).or_else(|| float(&digits));
    }
    integer(word).or_else(|| float(word))
}

fn integer(word: &str) -> Option<Content> {
    let unsigned = word.strip_prefix(['+', '-']).unwrap_or(word);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let size = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if word.starts_with('-') { -size } else { size };
    Some(i64::try_from(value).map_or(Content::Float(value as f64), Content::Int))
}

fn float(word: &str) -> Option<Content> {
    // Rust also parses "inf" and "nan", and overflows to infinity. Those are all strings here.
    word.parse::<f64>().ok().filter(|float| float.is_finite()).map(Content::number)
}
