use serde_json::Value;

use crate::behavior::apiserver::custom_resource;
use crate::behavior::apiserver::schema::values::quoted;
use crate::behavior::apiserver::update::{Change, refused_changes};
use crate::pointer::dotted;
use crate::rules::immutable::is_created_anew;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "immutable-field-changed",
    &[Error],
    include_str!("immutable_field_changed.md"),
    Check::Any(check),
)
.for_files_only();

fn check<'a>(scope: &Scope<'a>, out: &mut Findings<'a>) {
    if is_created_anew(scope.subject) {
        return;
    }
    let first = out.found.len();
    match scope.over_earlier() {
        Some(update) if !is_gone_by_now(&update) => {
            check_update(&update, out);
            // No pipeline that was written for rule set 1 compares with an earlier revision.
            for finding in &mut out.found[first..] {
                finding.since_ruleset(1);
            }
        }
        _ => check_update(scope, out),
    }
    // Asking for the document parses it again, so that waits until there is a finding.
    if out.found.len() > first && scope.document().is_some_and(is_replaced_by_force) {
        out.found.truncate(first);
    }
}

/// Whether the Job of an earlier revision is unlikely to be in the way. It may delete itself, or be
/// named after Helm's release revision, which is 1 in every render.
fn is_gone_by_now(update: &Scope<'_>) -> bool {
    let ttl = update.stored_document().and_then(|it| it.at("/spec/ttlSecondsAfterFinished"));
    update.subject.kind == Kind::Job
        && (ttl.is_some() || update.subject.id().name().ends_with("-1"))
}

fn check_update<'a>(scope: &Scope<'a>, out: &mut Findings<'a>) {
    for change in refused_changes(scope).unwrap_or_default() {
        let message = format!(
            "{}, and {} cannot change, so the API server refuses the update",
            describe(&change, scope),
            change.field
        );
        out.raise(Error, &change.pointer, message)
            .part(change.field)
            .help(help(scope.subject, &change));
    }
    for error in custom_resource::field_errors(scope) {
        if error.error_type == FieldErrorType::Immutable {
            out.raise_field_error(Error, error);
        }
    }
}

/// Whether Flux or Argo CD is told to delete and create an object that it cannot update.
fn is_replaced_by_force(root: seaworthy_document::Node<'_>) -> bool {
    let annotation = |key| root.at("/metadata/annotations")?.get(key)?.as_str();
    annotation("kustomize.toolkit.fluxcd.io/force")
        .is_some_and(|it| it.eq_ignore_ascii_case("enabled"))
        || annotation("argocd.argoproj.io/sync-options").is_some_and(|it| it.contains("Force=true"))
}

fn describe(change: &Change, scope: &Scope<'_>) -> String {
    let path = dotted(change.pointer.as_str());
    // A ConfigMap's data and a container's variables are not for a report to show.
    let is_private = scope.subject.kind == Kind::ConfigMap || path.contains(".env[");
    let show = |value: &Value| match value {
        Value::Null => Some("unset".to_owned()),
        Value::Array(_) | Value::Object(_) => None,
        _ if is_private => None,
        Value::String(text) => Some(quoted(text)),
        other => Some(other.to_string()),
    };
    match show(&change.new).zip(show(&change.old)) {
        Some((new, old)) if scope.is_over_earlier => format!("{path} was {old} and is now {new}"),
        None if scope.is_over_earlier => format!("{path} has changed"),
        Some((new, old)) => format!("{path} is {new} here and {old} in the cluster"),
        None => format!("{path} differs from the cluster's"),
    }
}

fn help(object: &Object, change: &Change) -> &'static str {
    match (object.kind, change.field) {
        (Kind::StatefulSet, "spec.selector")
        | (Kind::Deployment | Kind::DaemonSet | Kind::ReplicaSet, _) => {
            "keep the cluster's selector, or deploy under a new name and then delete the old workload"
        }
        (Kind::StatefulSet, _) => {
            "keep the cluster's value, or delete the StatefulSet with --cascade=orphan, which keeps \
             its pods and claims, and apply again"
        }
        (
            Kind::PersistentVolumeClaim | Kind::PersistentVolume | Kind::CustomResourceDefinition,
            _,
        ) => "keep the cluster's value: deleting this object can delete data",
        (Kind::Service, _) => "keep the cluster's value, or add a Service under a new name",
        (Kind::Job | Kind::Pod | Kind::ConfigMap | Kind::Secret, _) => {
            "give it a new name, or delete the old one first"
        }
        _ => "keep the cluster's value, or delete the object and create it again",
    }
}
