//! Writes the profiles file. Its keys come from the same derives that read it.

use serde_json::{Map, Value};

use super::Profile;
use crate::Quantity;

/// The text of a profiles file, sorted, with one line for each group of figures so that it diffs
/// well.
pub fn write_profiles(mut profiles: Vec<Profile>) -> String {
    profiles.sort_by(|left, right| left.key().cmp(&right.key()));
    let mut text = "# Written by `seaworthy profile`.\nversion: 1\nworkloads:\n".to_owned();
    for profile in &profiles {
        let Ok(Value::Object(fields)) = serde_json::to_value(profile) else {
            unreachable!("a profile is a struct of strings and numbers");
        };
        text += &format!("  - {}\n", entries(&fields).join("\n    "));
    }
    text
}

/// `key: value` for each field that holds something.
fn entries(fields: &Map<String, Value>) -> Vec<String> {
    let entry = |(key, value): (&String, _)| Some(format!("{key}: {}", flow_style(key, value)?));
    fields.iter().filter_map(entry).collect()
}

/// The value of `key` on one line, or `None` if nothing in it was measured.
fn flow_style(key: &str, value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        Value::String(text) => Some(match (key, text.parse()) {
            ("cpu", Ok(amount)) => quantity(Quantity::as_cpu(amount)),
            ("memory", Ok(amount)) => quantity(in_binary_units(amount)),
            _ => string(text),
        }),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().filter_map(|item| flow_style(key, item)).collect();
            (!items.is_empty()).then(|| format!("[{}]", items.join(", ")))
        }
        Value::Object(fields) => {
            let entries = entries(fields);
            (!entries.is_empty()).then(|| format!("{{{}}}", entries.join(", ")))
        }
    }
}

/// Whole gibibytes or mebibytes where the amount allows, so that entries are easy to compare.
fn in_binary_units(amount: Quantity) -> String {
    for (mebibytes, suffix) in [(1024, "Gi"), (1, "Mi")] {
        let unit = Quantity::mebibytes(mebibytes).millis();
        if amount.millis() % unit == 0 {
            return format!("{}{suffix}", amount.millis() / unit);
        }
    }
    amount.to_string()
}

/// A quantity with no suffix is quoted, as in a manifest.
fn quantity(text: String) -> String {
    if text.ends_with(char::is_numeric) { format!("\"{text}\"") } else { text }
}

/// `text` as YAML, quoted unless every reader would take it for a string.
fn string(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    if text.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-.".contains(letter))
        && !KEYWORDS.contains(&text.to_ascii_lowercase().as_str())
    {
        return text.to_owned();
    }
    let escaped = text.chars().map(|letter| match letter {
        '"' | '\\' => format!("\\{letter}"),
        ' '..='~' => letter.to_string(),
        _ => format!("\\U{:08x}", u32::from(letter)),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    use seaworthy_document::yaml::read_typed;

    use super::*;
    use crate::profiles::Profiles;

    const FILE: &str = r#"# Written by `seaworthy profile`.
version: 1
workloads:
  - namespace: shop
    kind: Deployment
    name: cart
    container: app
    startup: {cpu: "2", memory: 1000Mi, burstSeconds: 30, readySeconds: 45, atLeast: [cpu, memory]}
    steady: {cpu: 150m, memory: 1Gi}
    measured: {image: "example.com/cart:1", limits: {cpu: "1000", memory: 1024Gi}, scrapeSeconds: 15, starts: 3, restarts: 0, oomKills: 1}
  - namespace: shop
    kind: StatefulSet
    name: "no"
    container: cpu
    measured: {starts: 0}
"#;

    #[test]
    fn writes_back_what_was_read_in_sorted_order() {
        let Profiles(mut profiles) = read_typed(FILE.as_bytes()).unwrap();
        profiles.reverse();
        assert_eq!(write_profiles(profiles), FILE);
    }

    #[test]
    fn quotes_what_yaml_would_not_read_as_text() {
        let written = ["cart-2", "no", "0123", "1e3", "a: b", "a\"\n"].map(string);
        assert_eq!(
            written,
            ["cart-2", "\"no\"", "\"0123\"", "\"1e3\"", "\"a: b\"", r#""a\"\U0000000a""#]
        );
    }
}
