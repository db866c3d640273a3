//! Reports once a finding that several environments share.
//!
//! Two findings are one if they have the same rule, severity and place in a file, and the fields
//! that they cite hold the same values. Their wording plays no part.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use seaworthy_document::{Node, Value};
use seaworthy_policies::{Finding, Severity};

use super::tally::{Placed, Status};
use crate::inputs::Inputs;
use crate::locate::Locator;
use crate::report::Related;

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
struct Key {
    rule: &'static str,
    severity: Severity,
    once_opted_in: Option<Severity>,
    status: Status,
    location: String,
    /// Only where there is no line to tell two objects of one file apart.
    name: Option<String>,
    facts: Box<str>,
}

/// A finding's part, and each field that it cites with its value. Overlays rename objects, move them
/// to other namespaces and reorder their lists, which makes no other finding, so the names of the
/// cited objects and the indexes of list items are left out.
pub(super) fn facts(finding: &Finding<'_>, locator: &mut Locator<'_>) -> Box<str> {
    let mut cited = vec![(finding.object, &finding.pointer)];
    cited.extend(finding.related.iter().map(|related| (related.object, &related.pointer)));

    let mut facts = BTreeSet::new();
    for (object, pointer) in &cited {
        // `maxUnavailable: 0` blocks a drain whatever the replica count that it is shown with.
        if !finding.rests_on_another_object && !std::ptr::eq(*object, finding.object) {
            continue;
        }
        let steps = pointer.split('/').filter(|step| step.parse::<usize>().is_err());
        let node = locator.document(object).and_then(|root| root.at(pointer));
        let is_name = pointer.ends_with("/name") || pointer.ends_with("Name");
        let value = if is_name { None } else { node.map(scalars) };
        facts.insert(format!("{} {:?} {value:?}", object.id().kind(), Vec::from_iter(steps)));
    }
    // A selector that matches the wrong pods is itself what the finding is about. Where two
    // selectors are cited, the fault lies in their overlap, whatever labels an overlay adds to both.
    let selects = |related: &seaworthy_policies::Related<'_>| is_selector(&related.pointer);
    if is_selector(&finding.pointer)
        && !finding.related.iter().any(selects)
        && let Some(selector) =
            locator.document(finding.object).and_then(|it| it.at(&finding.pointer))
    {
        let labels = selector.get("matchLabels").unwrap_or(selector).entries();
        for (key, value) in labels {
            facts.insert(format!("{key}={:?}", scalars(value)));
        }
    }
    // A container is often named like its workload, before the workload gets a prefix or a suffix.
    let is_in_a_name = |piece: &str| cited.iter().any(|(it, _)| it.id().name().contains(piece));
    let part: Vec<_> = finding.part.split('/').filter(|piece| !is_in_a_name(piece)).collect();
    format!("{part:?} {facts:?}").into()
}

fn is_selector(pointer: &str) -> bool {
    pointer.ends_with("/selector") || pointer.ends_with("/labelSelector")
}

/// A scalar, or the scalars of a list. A rule cites a map, such as a container, as a place to look,
/// and most of what it holds has no bearing on the finding.
fn scalars(node: Node<'_>) -> Vec<String> {
    let mut found = Vec::new();
    for item in node.items().chain([node]) {
        if !matches!(item.value(), Value::Map | Value::Seq) {
            found.push(item.to_json().to_string());
        }
    }
    found
}

pub(super) fn across_environments(all: Vec<Placed>, inputs: &Inputs) -> Vec<Placed> {
    if inputs.environments.iter().all(|environment| environment.name.is_none()) {
        return all;
    }
    let mut merged: Vec<Placed> = Vec::new();
    let mut first: HashMap<(Key, usize), usize> = HashMap::new();
    let mut seen: HashMap<(Key, Arc<str>), usize> = HashMap::new();
    for placed in all {
        let (Some(key), Some(environment)) = (key(&placed), placed.diagnostic.environments.first())
        else {
            merged.push(placed);
            continue;
        };
        // An overlay that includes a base twice has its findings twice, and those stay two.
        let occurrence = seen.entry((key.clone(), environment.clone())).or_default();
        *occurrence += 1;
        let index = *first.entry((key, *occurrence)).or_insert(merged.len());
        if index == merged.len() {
            merged.push(placed);
        } else {
            absorb(&mut merged[index], placed);
        }
    }
    withhold_partial_fixes(&mut merged, inputs);
    merged
}

fn key(Placed { diagnostic, status, facts, is_of_release, .. }: &Placed) -> Option<Key> {
    let field = &diagnostic.field;
    Some(Key {
        facts: facts.clone()?,
        rule: diagnostic.rule.id(),
        severity: diagnostic.severity,
        once_opted_in: diagnostic.once_opted_in,
        status: *status,
        location: field.location.to_string(),
        name: (*is_of_release || field.location.position.is_none())
            .then(|| field.object.0.name().to_owned()),
    })
}

fn absorb(kept: &mut Placed, other: Placed) {
    kept.copies += 1;
    kept.diagnostic.environments.extend(other.diagnostic.environments);
    for scope in other.diagnostic.scopes {
        if !kept.diagnostic.scopes.contains(&scope) {
            kept.diagnostic.scopes.push(scope);
        }
    }
    for related in other.diagnostic.related {
        let is_same =
            |known: &Related| known.field.location.order() == related.field.location.order();
        if !kept.diagnostic.related.iter().any(is_same) {
            kept.diagnostic.related.push(related);
        }
    }
    match (&kept.target, other.target) {
        (Some(Ok(own)), Some(Ok(theirs))) if own.translated == theirs.translated => {}
        (Some(Ok(_)), _) => {
            withhold(kept, "the overlays that share this file need different fixes");
        }
        _ => {}
    }
}

/// A fix to a shared file changes every overlay that uses it, so all of them must have the finding.
fn withhold_partial_fixes(merged: &mut [Placed], inputs: &Inputs) {
    let mut users: HashMap<&Arc<str>, u32> = HashMap::new();
    for environment in inputs.environments.iter().filter(|environment| environment.name.is_some()) {
        for number in &environment.renders {
            for file in inputs.manifests.all()[*number].render.written_files() {
                *users.entry(&file.name).or_default() += 1;
            }
        }
    }
    for placed in merged {
        let Some(Ok(target)) = &placed.target else { continue };
        if users.get(&target.file.name).is_some_and(|users| *users > placed.copies) {
            withhold(placed, "other overlays use this file and do not have the same finding");
        }
    }
}

fn withhold(placed: &mut Placed, reason: &'static str) {
    placed.target = Some(Err(reason));
    placed.diagnostic.is_fixable = false;
}
