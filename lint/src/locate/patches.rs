//! Tells whether a patch, or a kustomization's `replicas` or `images`, sets a field of an object.

use seaworthy_document::unstable::text_at;
use seaworthy_document::{Node, Value, pointer};

use super::steps::{Step, follow, is_same_item};

/// A field of a built object.
pub(super) struct BuiltField<'a> {
    pub(super) rendered: Node<'a>,
    /// The object's name in its resource file, before any prefix or suffix.
    pub(super) written_name: &'a str,
    pub(super) steps: &'a [Step<'a>],
}

impl BuiltField<'_> {
    /// A patch may use the name that the object has at any stage of the build.
    fn has_name(&self, name: &str) -> bool {
        name.contains(self.written_name) && text_at(self.rendered, "/metadata/name").contains(name)
    }

    /// A patch that no `target` aims at the object must name it itself.
    pub(super) fn is_patched_by(&self, patch: Node<'_>, is_targeted: bool) -> bool {
        is_targeted
            || (text_at(patch, "/kind") == text_at(self.rendered, "/kind")
                && self.has_name(text_at(patch, "/metadata/name")))
    }

    pub(super) fn is_selected_by(&self, target: Node<'_>) -> bool {
        let names = [self.written_name, text_at(self.rendered, "/metadata/name")];
        let (kind, name) = (text_at(target, "/kind"), text_at(target, "/name"));
        matches(kind, text_at(self.rendered, "/kind"))
            && (names.iter().any(|own| matches(name, own)) || self.has_name(name))
            && self.has_pairs("/metadata/labels", text_at(target, "/labelSelector"))
            && self.has_pairs("/metadata/annotations", text_at(target, "/annotationSelector"))
    }

    /// Only `key=value` terms are tested. If another kind of term keeps a patch from applying, its
    /// value differs from the built one, and it is passed over for that reason.
    fn has_pairs(&self, map: &str, selector: &str) -> bool {
        let pairs = selector.split(',').filter_map(|term| term.split_once('='));
        pairs.filter(|(key, _)| !key.ends_with('!')).all(|(key, value)| {
            let found = self.rendered.at(map).and_then(|map| map.get(key.trim())?.as_str());
            found == Some(value.trim_start_matches('=').trim())
        })
    }
}

/// A target's fields are anchored regular expressions, and nearly always plain names.
fn matches(pattern: &str, name: &str) -> bool {
    let is_plain = pattern.chars().all(|character| character.is_alphanumeric() || character == '-');
    let as_regex =
        || regex::Regex::new(&format!("^(?:{pattern})$")).is_ok_and(|regex| regex.is_match(name));
    pattern.is_empty() || pattern == name || (!is_plain && as_regex())
}

/// The node of a strategic merge or JSON patch that sets the field.
pub(super) fn set_by_patch<'a>(
    patch: Node<'a>,
    is_targeted: bool,
    field: &BuiltField<'_>,
) -> Option<Node<'a>> {
    // A patch repeats the object's kind and name only to say which object it means.
    let tokens: Vec<_> = field.steps.iter().map(|step| step.token.as_str()).collect();
    if !field.is_patched_by(patch, is_targeted)
        || matches!(tokens[..], [] | ["apiVersion" | "kind" | "metadata"] | ["metadata", "name"])
    {
        return None;
    }
    match patch.value() {
        Value::Seq => {
            patch.items().filter_map(|operation| set_by_operation(operation, field.steps)).last()
        }
        _ => follow(patch, field.steps),
    }
}

fn set_by_operation<'a>(operation: Node<'a>, steps: &[Step<'_>]) -> Option<Node<'a>> {
    if !matches!(text_at(operation, "/op"), "add" | "replace") {
        return None;
    }
    let value = operation.get("value")?;
    let path: Vec<_> = pointer::tokens(text_at(operation, "/path")).collect();
    let (outer, inner) = steps.split_at_checked(path.len())?;
    let leads_here = path.iter().zip(outer).all(|(token, step)| {
        *token == step.token || (token == "-" && is_same_item(value, step.rendered))
    });
    if leads_here { follow(value, inner) } else { None }
}

/// The entry of a kustomization's `replicas` or `images` that gave the field its built value.
pub(super) fn set_by_field<'a>(
    kustomization: Node<'a>,
    field: &BuiltField<'_>,
) -> Option<Node<'a>> {
    match field.steps {
        [spec, last] if spec.token == "spec" && last.token == "replicas" => {
            let entries = kustomization.get("replicas")?.items();
            let own = entries.filter(|entry| field.has_name(text_at(*entry, "/name")));
            own.filter_map(|entry| entry.get("count"))
                .find(|count| count.value() == last.rendered.value())
        }
        [.., last] if last.token == "image" => {
            let image = last.rendered.as_str()?;
            kustomization.get("images")?.items().find_map(|entry| {
                let name = entry.get("newName").or(entry.get("name"))?;
                let version = image.strip_prefix(name.as_str()?)?;
                match entry.get("newTag") {
                    Some(tag) => (version.strip_prefix(':') == tag.as_str()).then_some(tag),
                    None if version.is_empty() || version.starts_with([':', '@']) => {
                        entry.get("newName")
                    }
                    None => None,
                }
            })
        }
        _ => None,
    }
}
