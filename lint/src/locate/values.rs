//! Works out which value of a chart gave a rendered field.
//!
//! Helm does not say, so an answer needs a value that equals the field and that the template names on
//! the field's line, or else the only such value with the field's key.

use seaworthy_document::{Node, Value};

use super::steps::Step;
use crate::helm::REFERENCE;
use crate::load::ValuesLayer;

pub(super) enum SetBy {
    /// The template has the value itself.
    Template,
    /// The index of a layer, and the pointer of the value in it.
    Layer(usize, String),
    Unknown,
}

pub(super) fn set_by(template: &str, steps: &[Step<'_>], layers: &[ValuesLayer]) -> SetBy {
    let Some((last, built)) = steps.last().and_then(|last| Some((last, scalar(last.rendered)?)))
    else {
        return SetBy::Unknown;
    };
    let key = format!("{}:", last.token);
    let written = template.lines().filter_map(|line| {
        let (before, after) = line.split_once(&key)?;
        (!before.ends_with(char::is_alphanumeric)).then_some(after)
    });
    let written: Vec<_> = written.collect();
    let mut endings: Vec<Vec<&str>> = Vec::new();
    for found in written.iter().flat_map(|rest| REFERENCE.captures_iter(rest)) {
        endings.extend(found.get(1).map(|path| path.as_str().split('.').skip(1).collect()));
    }
    if !written.is_empty()
        && written.iter().all(|rest| !rest.contains("{{") && rest.contains(&built))
    {
        return SetBy::Template;
    }
    if endings.is_empty() {
        let tokens: Vec<_> = steps.iter().map(|step| step.token.as_str()).collect();
        endings.extend((0..tokens.len()).map(|start| tokens[start..].to_vec()));
        if last.token == "replicas" {
            endings.push(vec!["replicaCount"]);
        }
    }
    for ending in endings {
        let mut found = Vec::new();
        for (index, layer) in layers.iter().enumerate() {
            if let Some((_, located)) = layer.values.documents().all.first() {
                collect(located.document().root(), &mut Vec::new(), &ending, index, &mut found);
            }
        }
        found.retain(|setting| scalar(setting.node).as_ref() == Some(&built));
        // A path from the top beats the same path under a subchart's name.
        if found.iter().any(|setting| setting.path.len() == ending.len()) {
            found.retain(|setting| setting.path.len() == ending.len());
        }
        if let [only] = &found[..] {
            return SetBy::Layer(only.layer, only.node.pointer());
        }
    }
    SetBy::Unknown
}

struct Setting<'a> {
    path: Vec<&'a str>,
    layer: usize,
    node: Node<'a>,
}

/// Adds each value whose path has this ending, in place of a weaker layer's value at that path.
fn collect<'a>(
    map: Node<'a>,
    path: &mut Vec<&'a str>,
    ending: &[&str],
    layer: usize,
    found: &mut Vec<Setting<'a>>,
) {
    for (key, node) in map.entries() {
        path.push(key);
        if path.ends_with(ending) {
            found.retain(|earlier| earlier.path != *path);
            found.push(Setting { path: path.clone(), layer, node });
        }
        collect(node, path, ending, layer, found);
        path.pop();
    }
}

/// The same text for `2` and `"2"`, since a template may quote or unquote a value.
fn scalar(node: Node<'_>) -> Option<String> {
    match node.value() {
        Value::Map | Value::Seq | Value::Null => None,
        Value::Str(text) => Some(text.to_owned()),
        _ => Some(node.to_json().to_string()),
    }
}
