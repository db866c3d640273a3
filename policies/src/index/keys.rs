//! The keys under which an object can be found.

use smallvec::{SmallVec, smallvec};

use crate::model::pod_labels::is_injected;
use crate::model::{Details, Operator, Selector, Spec, Workload};
use crate::{Kind, Object};

/// The first field of each is the namespace, where there is one.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) enum IndexKey<'a> {
    Name(&'a str, &'a str),
    Kind(&'a str, Kind),
    /// An object, in any namespace, of a kind with this name that the model does not know.
    OtherKind(&'a str),
    /// The CustomResourceDefinition of this group and kind.
    Defines(&'a str, &'a str),
    Workloads(&'a str),
    PodLabel(&'a str, &'a str, &'a str),
    HasPodLabel(&'a str, &'a str),
    /// A pod label in any namespace.
    PodLabelAnywhere(&'a str, &'a str),
    /// An object of this kind whose selector requires this label.
    Selects(&'a str, Kind, &'a str, &'a str),
    /// An object of this kind whose selector requires this key.
    SelectsOn(&'a str, Kind, &'a str),
    /// An object of this kind whose selector requires nothing that is indexed.
    SelectsAny(&'a str, Kind),
    /// A horizontal or vertical autoscaler that names this workload.
    Scales(&'a str, &'a str),
    /// A Rollout whose `workloadRef` names this workload.
    RefersTo(&'a str, &'a str),
    /// An Ingress, a route or a webhook configuration that sends requests to this Service.
    Calls(&'a str, &'a str),
    /// A workload whose pods use this claim.
    Mounts(&'a str, &'a str),
    /// An object for which a controller generates one of this name.
    Generates(&'a str, &'a str),
}

/// The keys for one requirement. `app in (a, b)` has two, and a match is under either of them.
pub(crate) type Choice<'a> = SmallVec<[IndexKey<'a>; 1]>;

/// The keys that depend on the object alone, and not on what else is in the index.
pub(super) fn own_keys(object: &Object) -> Vec<IndexKey<'_>> {
    let namespace = object.id().namespace();
    let mut keys = Vec::new();
    if !object.unnamed {
        keys.push(IndexKey::Name(namespace, object.id().name()));
    }
    for generated in &object.generates {
        keys.push(IndexKey::Generates(generated.namespace(namespace), &generated.name));
    }
    keys.extend(
        called_services(object).into_iter().map(|(space, name)| IndexKey::Calls(space, name)),
    );
    match &object.spec {
        Spec::VerticalAutoscaler(it) => keys.push(IndexKey::Scales(namespace, &it.target.name)),
        Spec::Workload(workload) => add_workload_keys(namespace, workload, &mut keys),
        Spec::Autoscaler(autoscaler) => {
            keys.push(IndexKey::Scales(namespace, &autoscaler.target.name))
        }
        Spec::CustomResourceDefinition(it) => keys.push(IndexKey::Defines(&it.group, &it.kind)),
        _ if object.kind == Kind::Other => keys.push(IndexKey::OtherKind(object.id().kind())),
        _ => keys.push(IndexKey::Kind(namespace, object.kind)),
    }
    keys
}

/// The namespace and name of each Service to which the object sends requests.
pub(crate) fn called_services(object: &Object) -> Vec<(&str, &str)> {
    let own = object.id().namespace();
    match &object.spec {
        Spec::Ingress(it) => it.backends.iter().map(|(_, name)| (own, name.as_str())).collect(),
        Spec::Route(it) => it.services.iter().map(|name| (own, name.as_str())).collect(),
        Spec::WebhookConfiguration(it) => {
            it.0.iter()
                .map(|it| (it.service_namespace.as_str(), it.service_name.as_str()))
                .collect()
        }
        _ => Vec::new(),
    }
}

fn add_workload_keys<'a>(namespace: &'a str, workload: &'a Workload, keys: &mut Vec<IndexKey<'a>>) {
    keys.push(IndexKey::Workloads(namespace));
    for (key, value) in workload.pod.labels.iter() {
        keys.extend([
            IndexKey::PodLabel(namespace, key, value),
            IndexKey::HasPodLabel(namespace, key),
            IndexKey::PodLabelAnywhere(key, value),
        ]);
    }
    keys.extend(workload.used_claims().map(|(_, claim)| IndexKey::Mounts(namespace, claim)));
    if let Details::WorkloadRef(reference) = &workload.details {
        keys.push(IndexKey::RefersTo(namespace, &reference.target.name));
    }
}

/// The ways to file a budget or Service. Any one of them is enough to find it from each pod that it
/// selects.
pub(super) fn selector_choices(object: &Object) -> Vec<Choice<'_>> {
    let (namespace, kind) = (object.id().namespace(), object.kind);
    let Some(selector) = object.pod_selector() else { return Vec::new() };
    choices_for(
        selector,
        |key, value| IndexKey::Selects(namespace, kind, key, value),
        |key| IndexKey::SelectsOn(namespace, kind, key),
        IndexKey::SelectsAny(namespace, kind),
    )
}

/// The ways to look a selector up, of which the caller picks the rarest.
///
/// Every match meets every requirement, so any one requirement finds them all. Requirements on a
/// label's value are the most selective, then those on a key alone, and `anything` is the last
/// resort. Labels that controllers add are passed over, since no template has them.
pub(crate) fn choices_for<'a>(
    selector: &'a Selector,
    label: impl Fn(&'a str, &'a str) -> IndexKey<'a>,
    key: impl Fn(&'a str) -> IndexKey<'a>,
    anything: IndexKey<'a>,
) -> Vec<Choice<'a>> {
    let with = |operator| {
        selector.0.iter().filter(move |requirement| {
            requirement.operator == operator && !is_injected(&requirement.key)
        })
    };
    let mut choices: Vec<Choice<'a>> = with(Operator::In)
        .map(|requirement| {
            requirement.values.iter().map(|value| label(&requirement.key, value)).collect()
        })
        .collect();
    if choices.is_empty() {
        choices.extend(with(Operator::Exists).map(|requirement| smallvec![key(&requirement.key)]));
    }
    if choices.is_empty() {
        choices.push(smallvec![anything]);
    }
    choices
}
