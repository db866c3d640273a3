//! Reads from a chart's template which value fills a field that the rendered object lacks.
//!
//! A template is no YAML, so this goes by its indentation, and gives up wherever it is in doubt.

use std::sync::LazyLock;

use regex::Regex;
use seaworthy_document::Node;
use seaworthy_document::unstable::text_at;

use super::removal::AbsentField;
use crate::helm::REFERENCE;
use crate::text::indent;

static ACTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{.*?\}\}").expect("the pattern is valid"));

/// The path of the field in the values, such as `server.resources.requests`.
pub(super) fn values_key(
    template: &str,
    root: Node<'_>,
    field: &AbsentField<'_>,
) -> Option<Vec<String>> {
    let lines: Vec<_> = template.lines().collect();
    let kind = format!("kind: {}", text_at(root, "/kind"));
    let documents: Vec<_> = lines.split(|line| line.starts_with("---")).collect();
    let is_of_kind = |lines: &&[&str]| lines.iter().any(|line| line.trim_end() == kind);
    let mut block = match documents[..] {
        [only] => only,
        _ => only(documents.iter().copied().filter(is_of_kind))?,
    };

    let present = field.steps.iter().map(|step| (step.token.as_str(), Some(step.rendered)));
    let path: Vec<_> = present.chain(field.missing.iter().map(|it| (it.as_str(), None))).collect();
    let mut is_item = false;
    for (depth, (token, rendered)) in path.iter().enumerate() {
        if token.parse::<usize>().is_ok() {
            let list = path.get(depth.checked_sub(1)?)?.1?;
            block = template_of_item(block, list, (*rendered)?)?;
            is_item = true;
            continue;
        }
        let entries = entries(block, token, std::mem::take(&mut is_item));
        let rest = &path[depth + 1..];
        // The branches of an `if` can each have the key, and the one with the user's value counts.
        if let Some(mut key) = entries.iter().find_map(|entry| entry.value(rest.is_empty())) {
            if rest.iter().any(|(token, _)| token.parse::<usize>().is_ok()) {
                return None;
            }
            key.extend(rest.iter().map(|(token, _)| (*token).to_owned()));
            return Some(key);
        }
        block = only(entries.iter())?.block;
    }
    None
}

/// A subchart's values are under its name or alias, which Helm's `# Source:` comments give.
pub(super) fn in_parent(source: &str, key: Vec<String>) -> Vec<String> {
    let mut path = Vec::new();
    let mut folders = source.split('/').skip(1);
    while let (Some("charts"), Some(name)) = (folders.next(), folders.next()) {
        path.push(name.to_owned());
    }
    if key.first().is_some_and(|first| first == "global") {
        return key;
    }
    path.extend(key);
    path
}

/// A key of the template, with the text that gives its value.
struct Entry<'a> {
    line_before: &'a str,
    after_key: &'a str,
    block: &'a [&'a str],
}

impl Entry<'_> {
    /// The one value that is put there whole. Only for the field itself may it be a scalar.
    fn value(&self, may_be_scalar: bool) -> Option<Vec<String>> {
        if self.block.iter().any(|line| is_literal(line)) {
            return None;
        }
        // The actions at the end of a block may belong to the next key.
        let mut lines = [self.after_key].into_iter().chain(self.block.iter().copied());
        let mut context = self.line_before;
        let output = loop {
            let line = lines.next()?;
            match first_word(line) {
                "with" => context = line,
                "" | "if" => {}
                "end" | "else" | "range" => return None,
                _ => break line,
            }
        };
        let is_whole = ["toYaml", "toJson", "tplvalues"].iter().any(|it| output.contains(it));
        if !is_whole && !may_be_scalar {
            return None;
        }
        let has_dot = output.split([' ', '(', ')', '}']).any(|word| word == ".");
        let named = match REFERENCE.is_match(output) {
            false if has_dot && first_word(context) == "with" => context,
            _ => output,
        };
        let reference = only(REFERENCE.captures_iter(named))?;
        Some(reference[1].split('.').skip(1).map(str::to_owned).collect())
    }
}

/// Each place where the map in `block` has the key. In a list's item, the first key follows a dash.
fn entries<'a>(block: &'a [&'a str], key: &str, is_item: bool) -> Vec<Entry<'a>> {
    let column = |index: usize| match block[index] {
        line if is_item && index == 0 => line.len() - line.trim_start_matches([' ', '-']).len(),
        line => indent(line),
    };
    let literal = (0..block.len()).filter(|index| is_literal(block[*index]));
    let Some(own) = literal.clone().map(column).min() else { return Vec::new() };
    let mut entries = Vec::new();
    for index in literal.filter(|index| column(*index) == own) {
        let Some(after_key) =
            block[index][own..].strip_prefix(key).and_then(|rest| rest.strip_prefix(':'))
        else {
            continue;
        };
        // A list may stand level with its key.
        let ends = |line: &&str| is_literal(line) && indent(line) <= own && !starts_item(line);
        let rest = &block[index + 1..];
        entries.push(Entry {
            line_before: index.checked_sub(1).map_or("", |before| block[before]),
            after_key,
            block: &rest[..rest.iter().position(ends).unwrap_or(rest.len())],
        });
    }
    entries
}

/// A template can also insert items from the values, and a name that is an action fits those too. So
/// no other rendered item may lead to the same place.
fn template_of_item<'a>(
    block: &'a [&'a str],
    list: Node<'_>,
    item: Node<'_>,
) -> Option<&'a [&'a str]> {
    const MOST_ITEMS: usize = 20;
    if list.items().nth(MOST_ITEMS).is_some() {
        return None;
    }
    let found = item_named(block, item.get("name")?.as_str()?)?;
    let each = list.items().filter_map(|other| item_named(block, text_at(other, "/name")));
    only(each.filter(|other| std::ptr::eq(*other, found)))
}

/// The item of the list in `block` whose `name` fits best. An action in a name fits any text.
fn item_named<'a>(block: &'a [&'a str], name: &str) -> Option<&'a [&'a str]> {
    let own = block.iter().filter(|line| is_literal(line)).map(|line| indent(line)).min()?;
    let is_start = |index: &usize| starts_item(block[*index]) && indent(block[*index]) == own;
    let starts: Vec<_> = (0..block.len()).filter(is_start).chain([block.len()]).collect();
    let mut fitting = Vec::new();
    for pair in starts.windows(2) {
        let item = &block[pair[0]..pair[1]];
        let Some(entry) = entries(item, "name", true).pop() else { continue };
        let written = entry.after_key.trim().trim_matches(['"', '\'']);
        let pieces: Vec<_> = ACTION.split(written).map(regex::escape).collect();
        if Regex::new(&format!("^{}$", pieces.join(".*"))).is_ok_and(|it| it.is_match(name)) {
            fitting.push((pieces.concat().len(), item));
        }
    }
    let best = fitting.iter().map(|(fit, _)| *fit).max()?;
    only(fitting.into_iter().filter(|(fit, _)| *fit == best)).map(|(_, item)| item)
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.next().is_none().then_some(first)
}

/// The first word of a line's first action, or `""` if it has none.
fn first_word(line: &str) -> &str {
    let action = line.split_once("{{").map_or("", |(_, action)| action);
    action.trim_start_matches('-').split_whitespace().next().unwrap_or_default()
}

fn is_literal(line: &str) -> bool {
    let text = line.trim_start();
    !text.is_empty() && !text.starts_with("{{") && !text.starts_with('#')
}

fn starts_item(line: &str) -> bool {
    line.trim_start().starts_with("- ")
}
