//! Reports once a finding that several overlays or environments share.

use std::collections::HashMap;
use std::sync::Arc;

use super::judge::{Pending, Status};
use crate::input::Inputs;
use crate::report::Entry;

/// What two scopes' findings have in common when they are one.
#[derive(Debug, Eq, Hash, PartialEq)]
struct Key {
    rule: &'static str,
    severity: seaworthy_policies::Severity,
    status: Status,
    place: String,
    /// Only where there is no line to tell two objects of one file apart.
    name: Option<String>,
    message: String,
}

pub(super) fn across_scopes(all: Vec<Pending>, inputs: &Inputs) -> Vec<Pending> {
    if inputs.texts.iter().all(|text| text.is_plain()) {
        return all;
    }
    let mut merged: Vec<Pending> = Vec::new();
    let mut first: HashMap<(Key, usize), usize> = HashMap::new();
    let mut repeats: HashMap<(Key, Arc<str>), usize> = HashMap::new();
    for pending in all {
        let Some(scope) = pending.entry.scopes.first().cloned() else {
            merged.push(pending);
            continue;
        };
        // One scope can have a key twice, as when it includes a base twice. Those stay two.
        let repeat =
            *repeats.entry((key(&pending), scope)).and_modify(|count| *count += 1).or_default();
        match *first.entry((key(&pending), repeat)).or_insert(merged.len()) {
            index if index == merged.len() => merged.push(pending),
            index => absorb(&mut merged[index], pending),
        }
    }
    withhold_partial_fixes(&mut merged, inputs);
    merged
}

fn key(Pending { entry, status, .. }: &Pending) -> Key {
    let place = &entry.field.place;
    Key {
        rule: entry.rule.id(),
        severity: entry.severity,
        status: *status,
        place: place.to_string(),
        name: place.position.is_none().then(|| entry.field.object.0.name().to_owned()),
        message: without_names(entry),
    }
}

/// Overlays rename objects and move them to other namespaces, which makes no other finding.
fn without_names(entry: &Entry) -> String {
    let objects =
        entry.related.iter().map(|related| &related.field.object).chain([&entry.field.object]);
    let names: Vec<_> =
        objects.flat_map(|object| [object.0.namespace(), object.0.name()]).collect();
    let words = entry
        .message
        .split(|character: char| !character.is_alphanumeric() && !"-.".contains(character));
    words.filter(|word| !names.contains(word)).collect::<Vec<_>>().join(" ")
}

fn absorb(kept: &mut Pending, other: Pending) {
    kept.entry.scopes.extend(other.entry.scopes);
    for related in other.entry.related {
        let is_known = |known: &crate::report::Related| {
            known.field.place.order() == related.field.place.order()
        };
        if !kept.entry.related.iter().any(is_known) {
            kept.entry.related.push(related);
        }
    }
    match (&kept.target, other.target) {
        (Some(Ok(own)), Some(Ok(theirs))) if own.translated == theirs.translated => {}
        (Some(Ok(_)), _) => {
            withhold(kept, "the overlays that share this file need different fixes")
        }
        _ => {}
    }
}

/// A fix to a shared file changes every overlay that uses it, so all of them must have the finding.
fn withhold_partial_fixes(merged: &mut [Pending], inputs: &Inputs) {
    let mut users: HashMap<&Arc<str>, usize> = HashMap::new();
    for file in
        inputs.texts.iter().filter(|text| !text.is_plain()).flat_map(|text| text.written_files())
    {
        *users.entry(&file.name).or_default() += 1;
    }
    for pending in merged {
        if let Some(Ok(target)) = &pending.target
            && users.get(&target.file.name).is_some_and(|users| *users > pending.entry.scopes.len())
        {
            withhold(pending, "other overlays use this file and do not have the same finding");
        }
    }
}

fn withhold(pending: &mut Pending, reason: &'static str) {
    pending.target = Some(Err(reason));
    pending.entry.is_fixable = false;
}
