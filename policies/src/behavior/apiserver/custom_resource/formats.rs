//! The formats of strings that a server tests.

use std::net::Ipv6Addr;

use crate::behavior::apiserver::schema::values::{is_base64, is_time};
use crate::behavior::apiserver::validation::names::{parse_legacy_cidr, parse_legacy_ip};

/// It is true for a format that is not tested here.
pub(crate) fn has_format(text: &str, format: &str) -> bool {
    match format {
        "byte" => !text.is_empty() && is_base64(text),
        // The server also reads words, as in `3 days`.
        "duration" => text.contains(|it: char| it.is_ascii_digit()),
        "cidr" => parse_legacy_cidr(text).is_some(),
        "date" => text.len() == 10 && is_time(&format!("{text}T00:00:00Z")),
        "date-time" | "datetime" => is_time(text),
        "ipv4" => text.contains('.') && parse_legacy_ip(text).is_some(),
        "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
        "uuid" => {
            let digits = text.replace('-', "");
            digits.len() == 32 && digits.bytes().all(|it| it.is_ascii_hexdigit())
        }
        _ => true,
    }
}
