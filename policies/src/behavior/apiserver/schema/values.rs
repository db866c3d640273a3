//! Tests and wording for single values, shared by built-in and custom kinds.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use seaworthy_document::{Node, Value};

use crate::fix::Edit;
use crate::model::{FieldErrors, is_placeholder};
use crate::wording::is_typo;

/// A message quotes no more of a value than this.
const MOST_QUOTED: usize = 60;

/// Whether another tool fills the text in or decrypts it before a server sees it.
pub(crate) fn is_unknown(text: &str) -> bool {
    let is_between = |start, end| text.len() > 4 && text.starts_with(start) && text.ends_with(end);
    is_placeholder(text)
        || text.starts_with("ENC[")
        || is_between("<", ">")
        || is_between("%", "%")
        || is_between("__", "__")
        || is_between("((", "))")
        || (is_between("{", "}") && !text.contains(|it: char| it.is_lowercase() || it == '"'))
}

/// Whether the value is unknown. An unquoted `{{ x }}` is to YAML a mapping with one odd key.
pub(crate) fn holds_unknown(node: Node<'_>) -> bool {
    match node.value() {
        Value::Str(text) => is_unknown(text),
        Value::Map => {
            let mut entries = node.entries();
            let is_template = |(key, value): (&str, Node<'_>)| {
                value.value() == Value::Null && (key.starts_with('{') || is_unknown(key))
            };
            entries.next().is_some_and(is_template) && entries.next().is_none()
        }
        _ => false,
    }
}

/// The `sops` key of an encrypted file, which decryption removes.
pub(crate) fn is_sops_metadata(key: &str, value: Node<'_>) -> bool {
    key == "sops" && (value.get("mac").is_some() || value.get("version").is_some())
}

/// As Go decodes it: line breaks are skipped, and padding is required.
pub(crate) fn is_base64(text: &str) -> bool {
    const GO: GeneralPurpose = GeneralPurpose::new(
        &STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    GO.decode(text.replace(['\r', '\n'], "")).is_ok()
}

pub(crate) fn is_time(text: &str) -> bool {
    chrono::DateTime::parse_from_rfc3339(text).is_ok()
}

pub(crate) fn quoted(text: &str) -> String {
    let shown: String = text.chars().take(MOST_QUOTED).collect();
    format!("{shown:?}{}", if shown.len() < text.len() { "..." } else { "" })
}

/// Such as `the number 3` or `a list`.
pub(crate) fn describe(node: Node<'_>) -> String {
    match node.value() {
        Value::Null => "null".to_owned(),
        Value::Bool(flag) => format!("the boolean {flag}"),
        Value::Int(number) => format!("the number {number}"),
        Value::Float(number) => format!("the number {number}"),
        Value::Str(text) => format!("the string {}", quoted(text)),
        Value::Seq => "a list".to_owned(),
        Value::Map => "a mapping".to_owned(),
    }
}

/// The JSON type that a schema asks for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Expected {
    Boolean,
    Integer,
    Int32,
    IntOrString,
    List,
    Mapping,
    Number,
    Quantity,
    String,
}

pub(crate) fn refuse_type(node: Node<'_>, expected: Expected, errors: &mut FieldErrors<'_>) {
    if holds_unknown(node) || errors.is_full() {
        return;
    }
    let wanted = match expected {
        Expected::Boolean => "true or false",
        Expected::Integer => "a whole number",
        Expected::Int32 => "a whole number of at most 32 bits",
        Expected::IntOrString => "a whole number or a string",
        Expected::List => "a list",
        Expected::Mapping => "a mapping",
        Expected::Number => "a number",
        Expected::Quantity => "a quantity",
        Expected::String => "a string",
    };
    let pointer = errors.pointer_of(node);
    // The text may be a password, and a report is read more widely than the file.
    let is_secret = pointer.starts_with(crate::pointer::Pointer::from_static("/stringData"))
        || pointer.starts_with(crate::pointer::Pointer::from_static("/data"));
    let found = if is_secret { "of another type".to_owned() } else { describe(node) };
    let error = errors.invalid(node, format!("is {found}, and the API server needs {wanted}"));
    let unquoted =
        node.as_str().and_then(|text| serde_json::from_str::<serde_json::Value>(text).ok());
    let fits = |value: &serde_json::Value| match expected {
        Expected::Boolean => value.is_boolean(),
        Expected::Integer | Expected::Int32 => value.is_i64(),
        Expected::Number => value.is_number(),
        _ => false,
    };
    if let Some(value) = unquoted.filter(fits) {
        error.help("remove the quotes").fix([Edit::replace(pointer, value)]);
        return;
    }
    // There is no fix for a string, since the value has lost its spelling: `1.10`, `0644`, `on`.
    error.help(match (expected, node.value()) {
        (Expected::String, Value::Bool(_) | Value::Int(_) | Value::Float(_)) => {
            "put it in quotes".to_owned()
        }
        (Expected::List, _) => "start each item with `- `".to_owned(),
        (Expected::Mapping, Value::Seq) => "remove the `- ` before its keys".to_owned(),
        _ => format!("write {wanted}"),
    });
}

/// Refuses a string that is none of `values`. Tells whether it is a near miss of one.
pub(crate) fn refuse_enum<'e>(
    node: Node<'_>,
    values: &[&str],
    errors: &'e mut FieldErrors<'_>,
) -> (&'e mut crate::model::FieldError, bool) {
    const MOST_LISTED: usize = 12;
    let text = node.as_str().unwrap_or_default();
    let mut listed = values[..values.len().min(MOST_LISTED)].join(", ");
    if values.len() > MOST_LISTED {
        listed += &format!(" and {} more", values.len() - MOST_LISTED);
    }
    let pointer = errors.pointer_of(node);
    let message = format!("is {}, and the API server takes only {listed}", quoted(text));
    let error = errors.invalid(node, message);
    let same_letters = values.iter().find(|value| value.eq_ignore_ascii_case(text.trim()));
    let Some(meant) = same_letters.or_else(|| values.iter().find(|value| is_typo(value, text)))
    else {
        return (error.help("write one of those"), false);
    };
    (error.help(format!("write {meant}")).fix([Edit::replace(pointer, *meant)]), true)
}
