//! The keys under which an object can be found.

use smallvec::{SmallVec, smallvec};

use crate::model::pod_labels::is_injected;
use crate::model::{Details, Operator, Selector, Spec, Workload};
use crate::{Kind, Object};

/// The first field of each is the namespace, where there is one.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) enum Term<'a> {
    Name(&'a str, &'a str),
    Kind(&'a str, Kind),
    Workloads(&'a str),
    PodLabel(&'a str, &'a str, &'a str),
    PodLabelKey(&'a str, &'a str),
    /// A pod label in any namespace.
    PodLabelAnywhere(&'a str, &'a str),
    /// An object of this kind whose selector requires this label.
    Selects(&'a str, Kind, &'a str, &'a str),
    /// An object of this kind whose selector requires this key.
    SelectsKey(&'a str, Kind, &'a str),
    /// An object of this kind whose selector requires nothing that is indexed.
    SelectsAny(&'a str, Kind),
    /// An autoscaler or Rollout that names this workload.
    Targets(&'a str, &'a str),
}

/// Terms of which any one may match.
pub(crate) type Choice<'a> = SmallVec<[Term<'a>; 1]>;

/// The terms that depend on the object alone.
pub(super) fn fixed(object: &Object) -> Vec<Term<'_>> {
    let namespace = object.id().namespace();
    let mut terms = Vec::new();
    if !object.unnamed {
        terms.push(Term::Name(namespace, object.id().name()));
    }
    match &object.spec {
        Spec::Workload(workload) => add_workload_terms(namespace, workload, &mut terms),
        Spec::Autoscaler(autoscaler) => {
            terms.push(Term::Targets(namespace, &autoscaler.target.name))
        }
        _ if object.kind != Kind::Other => terms.push(Term::Kind(namespace, object.kind)),
        _ => {}
    }
    terms
}

fn add_workload_terms<'a>(namespace: &'a str, workload: &'a Workload, terms: &mut Vec<Term<'a>>) {
    terms.push(Term::Workloads(namespace));
    for (key, value) in workload.pod.labels.iter() {
        terms.extend([
            Term::PodLabel(namespace, key, value),
            Term::PodLabelKey(namespace, key),
            Term::PodLabelAnywhere(key, value),
        ]);
    }
    if let Details::Borrowed(reference) = &workload.details {
        terms.push(Term::Targets(namespace, &reference.target.name));
    }
}

/// For a budget or Service, the sets of terms of which any one finds it from every pod that it selects.
pub(super) fn anchor_choices(object: &Object) -> Vec<Choice<'_>> {
    let selector = match &object.spec {
        Spec::Budget(budget) => &budget.selector,
        Spec::Service(service) => &service.selector,
        _ => &None,
    };
    let (namespace, kind) = (object.id().namespace(), object.kind);
    let Some(selector) = selector else { return Vec::new() };
    anchors(
        selector,
        |key, value| Term::Selects(namespace, kind, key, value),
        |key| Term::SelectsKey(namespace, kind, key),
        Term::SelectsAny(namespace, kind),
    )
}

/// One set of terms for each requirement that names a label value; failing those, for each that
/// names a key; failing those, `anything`.
pub(crate) fn anchors<'a>(
    selector: &'a Selector,
    label: impl Fn(&'a str, &'a str) -> Term<'a>,
    key: impl Fn(&'a str) -> Term<'a>,
    anything: Term<'a>,
) -> Vec<Choice<'a>> {
    let with = |operator| {
        selector.0.iter().filter(move |term| term.operator == operator && !is_injected(&term.key))
    };
    let mut choices: Vec<Choice<'a>> = with(Operator::In)
        .map(|term| term.values.iter().map(|value| label(&term.key, value)).collect())
        .collect();
    if choices.is_empty() {
        choices.extend(with(Operator::Exists).map(|term| smallvec![key(&term.key)]));
    }
    if choices.is_empty() {
        choices.push(smallvec![anything]);
    }
    choices
}
