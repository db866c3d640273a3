//! Reports an unknown field, with the field that was meant or the place where it belongs.

use std::collections::VecDeque;

use seaworthy_document::{Node, Value};
use serde_json::json;

use crate::fix::Edit;
use crate::model::{FieldError, FieldErrors};
use crate::pointer::{PointerBuf, dotted};

/// So many mappings have these that one elsewhere says nothing about what was meant.
const COMMON_NAMES: &[&str] = &[
    "apiVersion",
    "enabled",
    "key",
    "kind",
    "metadata",
    "mode",
    "name",
    "namespace",
    "optional",
    "path",
    "port",
    "protocol",
    "spec",
    "status",
    "type",
    "value",
];
/// How far below a mapping the right place is looked for. It reaches a container from a Deployment's spec.
const MOST_LEVELS_DOWN: usize = 3;
/// Comparing names takes time in the product of their lengths.
const LONGEST_COMPARED: usize = 100;

/// The schema of a mapping with fixed keys.
pub(crate) trait Properties<'s>: Copy {
    fn properties(self) -> Vec<Property<'s, Self>>;
}

pub(crate) struct Property<'s, S> {
    pub(crate) name: &'s str,
    pub(crate) form: Form,
    /// The schema of its value, or of each item if it is a list.
    pub(crate) inner: Option<S>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Any,
    List,
    Mapping,
    Scalar,
}

impl Form {
    fn takes(self, value: Node<'_>) -> bool {
        match value.value() {
            Value::Null => true,
            Value::Seq => matches!(self, Self::Any | Self::List),
            Value::Map => matches!(self, Self::Any | Self::Mapping),
            _ => matches!(self, Self::Any | Self::Scalar),
        }
    }
}

/// A mapping that could hold the field.
struct Place<'a, S> {
    pointer: PointerBuf,
    /// `None` if the document lacks it, though it has its parent.
    node: Option<Node<'a>>,
    schema: S,
    /// It is the first of several items of a list, and any of them may be meant.
    is_one_of_many: bool,
}

/// `levels` are the mappings around the field, the outermost first.
pub(crate) fn refuse_unknown<'e, 's, S: Properties<'s>>(
    levels: &[(Node<'_>, S)],
    (key, value): (&str, Node<'_>),
    message: &str,
    errors: &'e mut FieldErrors<'_>,
) -> &'e mut FieldError {
    let Some(&(parent, schema)) = levels.last().filter(|_| !errors.is_full()) else {
        return errors.unknown(value, message);
    };
    let (from, siblings) = (errors.pointer_of(value), schema.properties());
    let typo = misspelling_of(key, &siblings);
    let place = if typo.is_some() { None } else { right_place(levels, key, value, errors) };
    let error = errors.unknown(value, message);
    if let Some(place) = place {
        error.help(format!("move it to {}", describe(&place)));
        if !place.is_one_of_many {
            let created = place.node.is_none().then(|| Edit::add(&place.pointer, json!({})));
            let moved = Edit::rename(&from, place.pointer.with_trailing_token(key));
            error.fix(created.into_iter().chain([moved]));
        }
        return error;
    }
    let Some(meant) = typo.or_else(|| similar_to(key, value, &siblings)) else {
        return error.help("remove it");
    };
    if parent.get(meant.name).is_some() {
        return error.help(format!("remove it, or merge it into {}", meant.name));
    }
    error.help(format!("did you mean {}?", meant.name));
    if let Some(holder) = from.parent()
        && meant.form.takes(value)
    {
        let to = holder.with_trailing_token(meant.name);
        error.fix([Edit::rename(&from, &to)]);
        error.meant = Some(to);
    }
    error
}

fn describe<S>(place: &Place<'_, S>) -> String {
    let path = dotted(place.pointer.as_str());
    match (path.is_empty(), place.is_one_of_many) {
        (true, _) => "the top level".to_owned(),
        (false, true) => format!("{path}, or to another item of that list"),
        (false, false) => path,
    }
}

/// The letters of a name, so that `read_only` and `readOnly` compare equal.
fn letters(name: &str) -> String {
    let letters = name.chars().take(LONGEST_COMPARED).filter(|it| it.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

fn misspelling_of<'p, 's, S>(
    key: &str,
    siblings: &'p [Property<'s, S>],
) -> Option<&'p Property<'s, S>> {
    let written = letters(key);
    let most_edits = match written.len() {
        0..4 => 0,
        4..8 => 1,
        _ => 2,
    };
    let scored = siblings.iter().map(|it| (strsim::osa_distance(&written, &letters(it.name)), it));
    let (edits, nearest) = scored.min_by_key(|(edits, _)| *edits)?;
    (edits <= most_edits).then_some(nearest)
}

/// A field whose name is most of the key, or the other way round: `updateStrategy` for `strategy`.
fn similar_to<'p, 's, S>(
    key: &str,
    value: Node<'_>,
    siblings: &'p [Property<'s, S>],
) -> Option<&'p Property<'s, S>> {
    let written = letters(key);
    let mut best: Option<(f64, &Property<'s, S>)> = None;
    for sibling in siblings.iter().filter(|sibling| sibling.form.takes(value)) {
        let name = letters(sibling.name);
        let (shorter, longer) =
            if name.len() < written.len() { (&name, &written) } else { (&written, &name) };
        let is_part =
            shorter.len() >= 4 && shorter.len() * 2 > longer.len() && longer.contains(shorter);
        let score = strsim::normalized_damerau_levenshtein(&written, &name);
        if (is_part || score >= 0.7) && best.is_none_or(|(so_far, _)| score > so_far) {
            best = Some((score, sibling));
        }
    }
    best.map(|(_, sibling)| sibling)
}

/// The nearest mapping that has a field of this name, and does not set it.
fn right_place<'a, 's, S: Properties<'s>>(
    levels: &[(Node<'a>, S)],
    key: &str,
    value: Node<'_>,
    errors: &FieldErrors<'_>,
) -> Option<Place<'a, S>> {
    let is_common = COMMON_NAMES.contains(&key);
    for (levels_up, &(node, schema)) in levels.iter().rev().enumerate() {
        // A wrong indent puts a field above or below its place, and seldom in another branch.
        let most_down = match (levels_up, is_common) {
            (0 | 1, false) => MOST_LEVELS_DOWN,
            (_, false) | (1, true) => 0,
            (0, true) => 1,
            (_, true) => return None,
        };
        let start = Place {
            pointer: errors.pointer_of(node),
            node: Some(node),
            schema,
            is_one_of_many: false,
        };
        let mut queue = VecDeque::from([(start, 0)]);
        let mut to_create = Vec::new();
        while let Some((place, levels_down)) = queue.pop_front() {
            let properties = place.schema.properties();
            let has_field = properties.iter().any(|it| it.name == key && it.form.takes(value));
            match place.node {
                Some(node) if has_field && node.get(key).is_none() => return Some(place),
                None if has_field && !is_common && levels_up == 0 => to_create.push(place),
                Some(_) if levels_down < most_down => {
                    let below = properties.iter().filter_map(|it| place_below(&place, it));
                    queue.extend(below.map(|below| (below, levels_down + 1)));
                }
                _ => {}
            }
        }
        // With several, such as the three probes of a container, there is no telling which was meant.
        if to_create.len() == 1 {
            return to_create.pop();
        }
    }
    None
}

fn place_below<'a, S: Copy>(
    above: &Place<'a, S>,
    property: &Property<'_, S>,
) -> Option<Place<'a, S>> {
    let mut place = Place {
        pointer: above.pointer.with_trailing_token(property.name),
        node: above.node?.get(property.name),
        schema: property.inner.filter(|_| property.name != "status")?,
        is_one_of_many: above.is_one_of_many,
    };
    if property.form == Form::List {
        let mut items = place.node?.items();
        place.node = Some(items.next()?);
        place.pointer.push_back(0);
        place.is_one_of_many |= items.next().is_some();
    }
    // A key with nothing under it is what a field that is indented too little leaves behind.
    place.node = place.node.filter(|node| node.value() != Value::Null);
    place.node.is_none_or(|node| node.value() == Value::Map).then_some(place)
}
