//! Explains a selector that matches no pod, by the workload that it was probably meant for.

use crate::Severity;
use crate::index::IndexKey;
use crate::model::pod_labels::{coverage, meets};
use crate::rules::prelude::*;
use crate::wording::is_typo;

/// Raises a warning if the subject's selector narrowly misses a workload, and `severity` if it
/// matches nothing at all. `is_served` tells whether a workload already has an object like the
/// subject.
pub(super) fn selects_nothing<'a>(
    scope: &Scope<'a>,
    selector: &Selector,
    (severity, consequence): (Severity, &str),
    is_served: impl Fn(Of<'a, Workload>) -> bool,
    out: &mut Findings<'a>,
) {
    if selector.has_placeholder()
        || !scope.workloads_of(scope.namespace(), selector).is_empty()
        || scope.has_unread_workload(selector)
    {
        return;
    }
    let message = format!("no pod in view matches {selector}, so {consequence}");
    let misses = candidates(scope, selector)
        .filter(|workload| !is_bare_pod(workload.object))
        .filter_map(|workload| Some((workload, near_miss(scope, selector, workload)?)));
    let likeliest = misses
        .filter(|(workload, _)| !scope.is_derived(workload.object) && !is_served(*workload))
        .min_by_key(|(workload, _)| {
            (workload.object.id().name() != scope.subject.id().name(), workload.object.id())
        });
    match likeliest {
        Some((workload, miss)) => {
            // If either manifest names no namespace, `helm -n` or `kubectl -n` may put both in one.
            let is_guess = |object: &Object| {
                object.namespace_assumed && workload.object.id().namespace() != scope.namespace()
            };
            let severity =
                if is_guess(scope.subject) || is_guess(workload.object) { Note } else { Warning };
            out.raise(severity, "/spec/selector", format!("{message}; {}", miss.explanation))
                .because(workload.object, miss.pointer, "probably meant for these pods")
                .help(miss.help);
        }
        None if scope.has_unread_source() => {}
        None => {
            out.raise(severity, "/spec/selector", message).resting_on_others().help(
                "check the labels; nothing is wrong if an operator or another repository makes \
                 these pods",
            );
        }
    }
}

/// Such a pod is usually a test or a client, which carries some of the labels of what it talks to.
fn is_bare_pod(object: &Object) -> bool {
    object.kind == Kind::Pod && object.controller().is_none()
}

/// Workloads with the subject's name, or with one of the labels that it asks for.
fn candidates<'a>(
    scope: &Scope<'a>,
    selector: &Selector,
) -> impl Iterator<Item = Of<'a, Workload>> {
    let (namespace, name) = (scope.namespace(), scope.subject.id().name());
    let stem = name.rsplit_once('-').map_or(name, |(stem, _)| stem);
    let mut found: Vec<_> =
        [name, stem].into_iter().flat_map(|name| scope.workloads_named(namespace, name)).collect();
    for (key, value) in selector.required_labels().iter() {
        found.extend(scope.workloads_named(namespace, value));
        for index_key in [
            IndexKey::PodLabel(namespace, key, value),
            IndexKey::PodLabelAnywhere(key, value),
            IndexKey::HasPodLabel(namespace, key),
        ] {
            found.extend(scope.sample(index_key).filter_map(Object::downcast));
        }
    }
    found.into_iter()
}

struct Miss {
    explanation: String,
    pointer: PointerBuf,
    help: String,
}

fn near_miss(scope: &Scope<'_>, selector: &Selector, workload: Of<'_, Workload>) -> Option<Miss> {
    let id = workload.object.id();
    if id.namespace() != scope.namespace() {
        // A match in another namespace is usually another copy of the app. It is likely to be the
        // one that was meant only if it is in the same file or folder.
        let is_beside = scope.is_beside(workload.object) && !selector.is_empty();
        if !is_beside || coverage(selector, workload).is_none() {
            return None;
        }
        return Some(Miss {
            explanation: format!(
                "{workload} matches, but is in namespace {} and not {}",
                id.namespace(),
                scope.namespace()
            ),
            pointer: pointer!["metadata", "namespace"],
            help: "name the same namespace in both".to_owned(),
        });
    }
    let mut unmet = selector.0.iter().filter(|requirement| meets(requirement, workload).is_none());
    let (wanted, None) =
        (unmet.next().filter(|wanted| wanted.operator == Operator::In)?, unmet.next())
    else {
        return None;
    };
    let (key, value) = (wanted.key.as_str(), wanted.values.first()?.as_str());
    let name = scope.subject.id().name();
    let has_same_name = name == id.name()
        || ["-pdb", "-budget"].iter().any(|suffix| name.strip_suffix(suffix) == Some(id.name()));
    let labels = &workload.pod.labels;
    let explanation = match labels.get(key) {
        _ if workload.object.label(key) == Some(value) => {
            format!("{workload} has {wanted} on itself, but not on its pods")
        }
        Some(actual) if is_placeholder(actual) => return None,
        Some(actual) if has_same_name || is_typo(actual, value) => {
            format!("the pods of {workload} have {key}={actual}")
        }
        Some(_) => return None,
        None => match labels
            .iter()
            .find(|(other, actual)| *actual == value && (has_same_name || is_typo(other, key)))
        {
            Some((other, _)) => format!("the pods of {workload} have {other}={value}"),
            // Controllers add labels such as a leader's role at run time.
            None if has_same_name && selector.0.len() > 1 && !is_set_at_run_time(key) => {
                format!("the pods of {workload} lack {key}")
            }
            None => return None,
        },
    };
    Some(Miss {
        explanation,
        pointer: workload.pod_metadata_pointer("/labels"),
        help: "make the selector and the pod template's labels agree".to_owned(),
    })
}

fn is_set_at_run_time(key: &str) -> bool {
    ["role", "leader", "active", "primary", "master", "ready"]
        .iter()
        .any(|word| key.to_ascii_lowercase().contains(word))
}
