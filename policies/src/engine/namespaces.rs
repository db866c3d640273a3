//! Finds the namespace of an object that names none, from the objects that it selects or names.

use std::sync::Arc;

use foldhash::HashMap;

use crate::model::pod_labels::{coverage, is_injected};
use crate::model::{Of, Operator, Selector, Spec, Workload};
use crate::{Kind, Object};

/// Whether the object names no namespace, and what it selects or names could tell which is meant.
pub fn may_infer_namespace(object: &Object) -> bool {
    let refers = matches!(
        object.spec,
        Spec::Budget(_) | Spec::Service(_) | Spec::Autoscaler(_) | Spec::Ingress(_)
    );
    refers && object.namespace_assumed
}

/// For each of `objects`, the one namespace in which it finds its target among `neighbours`, if that
/// is not the one that it has.
pub fn infer_namespaces(objects: &[&Object], neighbours: &[&Object]) -> Vec<Option<String>> {
    let mut targets = Targets::default();
    for neighbour in neighbours {
        targets.add(neighbour);
    }
    let mut inferred = Vec::new();
    for object in objects {
        let found = if may_infer_namespace(object) { targets.namespace_for(object) } else { None };
        inferred.push(found.filter(|found| *found != object.id().namespace()).map(str::to_owned));
    }
    inferred
}

/// Moves an object to the namespace that [`infer_namespaces`] gave. Its findings keep the
/// fingerprints that they had.
pub fn set_inferred_namespace(object: &mut Arc<Object>, namespace: &str) {
    let object = Arc::make_mut(object);
    let assumed = std::mem::replace(&mut object.id.namespace, namespace.into());
    object.fingerprint_namespace.get_or_insert(Box::new(assumed));
}

/// Says that the namespace in an object's manifest came from a guess that a renderer was given.
pub fn mark_namespace_assumed(object: &mut Arc<Object>) {
    if !object.namespace_assumed {
        Arc::make_mut(object).namespace_assumed = true;
    }
}

#[derive(Default)]
struct Targets<'a> {
    by_label: HashMap<(&'a str, &'a str), Vec<Of<'a, Workload>>>,
    /// The workloads and Services, by kind and name.
    by_name: HashMap<(&'a str, &'a str), Vec<&'a Object>>,
    of_selector: HashMap<&'a Selector, Option<&'a str>>,
}

impl<'a> Targets<'a> {
    fn add(&mut self, object: &'a Object) {
        if object.kind.is_workload() || object.kind == Kind::Service {
            self.by_name.entry((object.id().kind(), object.id().name())).or_default().push(object);
        }
        if let Some(workload) = object.downcast::<Workload>() {
            for label in workload.spec.pod.labels.iter() {
                self.by_label.entry(label).or_default().push(workload);
            }
        }
    }

    fn namespace_for(&mut self, object: &'a Object) -> Option<&'a str> {
        match &object.spec {
            Spec::Autoscaler(autoscaler) => {
                let named =
                    self.by_name.get(&(&*autoscaler.target.kind, &*autoscaler.target.name))?;
                only(named.iter().map(|workload| workload.id().namespace()))
            }
            // An Ingress goes where its Services go.
            Spec::Ingress(ingress) => {
                let named = |name: &'a str| self.by_name.get(&("Service", name));
                let services = ingress.backends.iter().filter_map(|(_, name)| named(name));
                let services: Vec<&Object> = services.flatten().copied().collect();
                only(services.into_iter().map(|service| {
                    let moved = service.namespace_assumed.then(|| self.namespace_for(service));
                    moved.flatten().unwrap_or(service.id().namespace())
                }))
            }
            _ => {
                let (selector, by_label) = (object.pod_selector()?, &self.by_label);
                *self.of_selector.entry(selector).or_insert_with(|| {
                    // A selector that asks for no label says nothing of where it belongs.
                    let with_label = selector
                        .0
                        .iter()
                        .filter(|it| it.operator == Operator::In && !is_injected(&it.key))
                        .map(|it| {
                            it.values.iter().filter_map(|value| by_label.get(&(&*it.key, &**value)))
                        });
                    let rarest = with_label
                        .min_by_key(|lists| lists.clone().map(Vec::len).sum::<usize>())?;
                    let selected = rarest.flatten().filter(|it| coverage(selector, **it).is_some());
                    only(selected.map(|workload| workload.object.id().namespace()))
                })
            }
        }
    }
}

/// The namespace, if there is one and all are the same.
fn only<'a>(mut namespaces: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let first = namespaces.next()?;
    namespaces.all(|other| other == first).then_some(first)
}
