//! Finds what an earlier fix added to a stored object, where that is in the way of this update.
//!
//! `kubectl apply` and Helm merge a manifest into the stored object. A value that a fix replaced
//! just comes back and is fixed again. But a field that a fix added stays, beside the field that it
//! took the place of.

use std::cell::LazyCell;

use json_patch::Patch;
use serde_json::{Value, json};

use super::managed_fields::ManagedFields;

const POD_SPECS: [&str; 3] =
    ["/spec/template/spec", "/spec/jobTemplate/spec/template/spec", "/spec"];
const PROBE_HANDLERS: [&str; 4] = ["exec", "grpc", "httpGet", "tcpSocket"];

#[derive(Default)]
pub(super) struct Leftovers {
    /// The API server would refuse the update unless each of these is applied.
    pub(super) conflicts: Vec<Patch>,
    /// They are in an order in which removing one does not move the rest.
    pub(super) outdated: Vec<Outdated>,
}

/// A field that the fix should write anew. Another webhook may have added it instead, so it may be
/// removed only if a fix then puts it back.
pub(super) struct Outdated {
    pub(super) removal: Patch,
    pub(super) is_back: Box<dyn Fn(&Value) -> bool>,
}

impl Leftovers {
    /// `old_text` is the JSON that `old` was read from.
    pub(super) fn find(old: &Value, old_text: &str, new: &Value) -> Self {
        let managed = LazyCell::new(|| ManagedFields::of(old_text));
        let was_added = |field: &str| old.pointer(field).is_some() && !managed.has(old, field);
        let mut leftovers = Self::default();
        leftovers.find_exclusive_fields(old, new, &was_added);
        for pod in POD_SPECS {
            leftovers.find_startup_probes(pod, old, new, &was_added);
            leftovers.find_spread_constraints(pod, old, new, &was_added);
        }
        leftovers
    }

    fn find_exclusive_fields(
        &mut self,
        old: &Value,
        new: &Value,
        was_added: &dyn Fn(&str) -> bool,
    ) {
        let is_kept = |field| was_added(field) && new.pointer(field) == old.pointer(field);
        if new["kind"] == "PodDisruptionBudget"
            && !new["spec"]["minAvailable"].is_null()
            && is_kept("/spec/maxUnavailable")
        {
            self.conflicts.push(removal("/spec/maxUnavailable"));
        }
        let (strategy, field) = (&new["spec"]["strategy"], "/spec/strategy/type");
        if new["kind"] == "Deployment"
            && strategy["type"] == "Recreate"
            && !strategy["rollingUpdate"].is_null()
            && is_kept(field)
        {
            let replace = json!({"op": "replace", "path": field, "value": "RollingUpdate"});
            self.conflicts.push(patch(replace));
            // Under `Recreate` the API server gives `maxSurge` no default, and sends it as 0.
            if strategy["rollingUpdate"]["maxSurge"] == 0 {
                self.conflicts.push(removal("/spec/strategy/rollingUpdate/maxSurge"));
            }
        }
    }

    /// A fix copies the liveness probe into a startup probe. The manifest may since have gained a
    /// startup probe of its own, or changed the check that was copied.
    fn find_startup_probes(
        &mut self,
        pod: &str,
        old: &Value,
        new: &Value,
        was_added: &dyn Fn(&str) -> bool,
    ) {
        for list in ["containers", "initContainers"].map(|list| format!("{pod}/{list}")) {
            // A fix adds at most 64 probes, so this bounds the search in a huge pod.
            let probed =
                items(old, &list).filter(|(_, it)| it["startupProbe"].is_object()).take(64);
            for (old_field, before) in probed {
                let same_name = items(new, &list).find(|(_, it)| it["name"] == before["name"]);
                let Some((field, now)) = same_name else { continue };
                let (probe, field) = (&before["startupProbe"], format!("{field}/startupProbe"));
                let Some(handler) = handlers(probe).next() else { continue };
                let is_copy = probe[handler] == before["livenessProbe"][handler]
                    && probe[handler] == now["startupProbe"][handler];
                if !is_copy || !was_added(&format!("{old_field}/startupProbe/{handler}")) {
                    continue;
                }
                if handlers(&now["startupProbe"]).count() > 1 {
                    self.conflicts.push(removal(&format!("{field}/{handler}")));
                } else if now["startupProbe"] == *probe
                    && now["livenessProbe"][handler] != probe[handler]
                {
                    let removal = removal(&field);
                    let is_back = Box::new(move |fixed: &Value| fixed.pointer(&field).is_some());
                    self.outdated.push(Outdated { removal, is_back });
                }
            }
        }
    }

    /// Constraints are merged by the two fields that fixes change, so the manifest's constraint
    /// comes back as a further one.
    fn find_spread_constraints(
        &mut self,
        pod: &str,
        old: &Value,
        new: &Value,
        was_added: &dyn Fn(&str) -> bool,
    ) {
        let list = format!("{pod}/topologySpreadConstraints");
        for (field, constraint) in items(new, &list).rev().take(16) {
            if !items(old, &list).any(|(field, before)| before == constraint && was_added(&field)) {
                continue;
            }
            let keys = |it: &Value| [it["topologyKey"].clone(), it["whenUnsatisfiable"].clone()];
            let (list, wanted) = (list.clone(), keys(constraint));
            let is_back = move |fixed: &Value| items(fixed, &list).any(|it| keys(it.1) == wanted);
            self.outdated.push(Outdated { removal: removal(&field), is_back: Box::new(is_back) });
        }
    }
}

/// Each item of the list at this JSON Pointer, after its own pointer.
fn items<'a>(
    object: &'a Value,
    list: &'a str,
) -> impl DoubleEndedIterator<Item = (String, &'a Value)> {
    let items = object.pointer(list).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    items.iter().enumerate().map(move |(position, item)| (format!("{list}/{position}"), item))
}

fn handlers(probe: &Value) -> impl Iterator<Item = &'static str> {
    PROBE_HANDLERS.into_iter().filter(|handler| probe[*handler].is_object())
}

fn removal(field: &str) -> Patch {
    patch(json!({"op": "remove", "path": field}))
}

fn patch(operation: Value) -> Patch {
    serde_json::from_value(json!([operation])).unwrap_or_default()
}
