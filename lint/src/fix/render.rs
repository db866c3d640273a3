//! Writes new values in the manner of the text around them.

use std::fmt::Write;

use seaworthy_document::yaml::read_documents;
use serde_json::Value;

/// How an object is formatted, so that new text can match it.
pub(super) struct Formatting {
    pub(super) is_json: bool,
    /// JSON with no space after its colons and commas.
    pub(super) is_compact: bool,
    /// How far a map is indented under its key.
    pub(super) map_step: usize,
    /// How far the dashes of a list are indented under its key.
    pub(super) list_step: usize,
}

impl Formatting {
    pub(super) fn space(&self) -> &'static str {
        if self.is_compact { "" } else { " " }
    }

    pub(super) fn string(&self, text: &str) -> String {
        if !self.is_json && can_be_plain(text) { text.to_owned() } else { double_quoted(text) }
    }

    /// A value on one line.
    pub(super) fn inline(&self, value: &Value) -> String {
        let join = |parts: Vec<String>| parts.join(&format!(",{}", self.space()));
        match value {
            Value::String(text) => self.string(text),
            Value::Array(items) => {
                format!("[{}]", join(items.iter().map(|item| self.inline(item)).collect()))
            }
            Value::Object(map) => {
                let entry = |(key, value): (&String, _)| self.key(key) + &self.inline(value);
                format!("{{{}}}", join(map.iter().map(entry).collect()))
            }
            other => other.to_string(),
        }
    }

    /// A key between brackets, with its colon.
    pub(super) fn key(&self, key: &str) -> String {
        format!("{}:{}", self.string(key), self.space())
    }

    /// The lines of one entry of a block map, not yet indented.
    pub(super) fn entry(&self, key: &str, value: &Value) -> Vec<String> {
        let below = self.below_key(value);
        if below.is_empty() {
            return vec![format!("{}: {}", self.string(key), self.inline(value))];
        }
        [format!("{}:", self.string(key))].into_iter().chain(below).collect()
    }

    /// The lines of one item of a block list, not yet indented.
    pub(super) fn item(&self, value: &Value) -> Vec<String> {
        let mut lines = self.block(value).into_iter();
        let first = format!("- {}", lines.next().unwrap_or_else(|| self.inline(value)));
        [first].into_iter().chain(lines.map(|line| format!("  {line}"))).collect()
    }

    /// The lines that go under a key. A scalar or an empty container has none.
    pub(super) fn below_key(&self, value: &Value) -> Vec<String> {
        let step = " ".repeat(if value.is_array() { self.list_step } else { self.map_step });
        self.block(value).iter().map(|line| format!("{step}{line}")).collect()
    }

    fn block(&self, value: &Value) -> Vec<String> {
        match value {
            Value::Object(map) => {
                map.iter().flat_map(|(key, value)| self.entry(key, value)).collect()
            }
            Value::Array(items) => items.iter().flat_map(|item| self.item(item)).collect(),
            _ => Vec::new(),
        }
    }
}

/// Indented JSON. Each line after the first starts with `new_line`, and a `step` for each level.
pub(super) fn pretty_json(value: &Value, new_line: &str, step: &str) -> String {
    let lines = format!("{value:#}");
    let lines = lines.lines().map(|line| {
        let content = line.trim_start_matches(' ');
        step.repeat((line.len() - content.len()) / 2) + content
    });
    lines.collect::<Vec<_>>().join(new_line)
}

/// Each line after a break, at a column.
pub(super) fn new_lines(lines: &[String], line_break: &str, column: usize) -> String {
    lines
        .iter()
        .flat_map(|line| [line_break.to_owned(), " ".repeat(column), line.clone()])
        .collect()
}

/// Whether the text reads as itself without quotes, in a block and between brackets alike.
fn can_be_plain(text: &str) -> bool {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "-_./=%+@".contains(c);
    let reads_back = || {
        read_documents(format!("- {text}").as_bytes()).is_ok_and(|documents| {
            documents
                .iter()
                .any(|list| list.root().at("/0").and_then(|item| item.as_str()) == Some(text))
        })
    };
    text.chars().all(is_safe)
        && !text.starts_with("---")
        && !text.starts_with("...")
        && reads_back()
}

/// Valid as JSON and as YAML, which forbids or folds more characters than JSON does.
pub(super) fn double_quoted(text: &str) -> String {
    let mut quoted = String::new();
    for character in Value::from(text).to_string().chars() {
        if character.is_control() || "\u{2028}\u{2029}\u{FEFF}\u{FFFE}\u{FFFF}".contains(character)
        {
            let _ = write!(quoted, "\\u{:04x}", u32::from(character));
        } else {
            quoted.push(character);
        }
    }
    quoted
}

pub(super) fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
