//! The objects that a binding gives its policy as `params`.

use std::sync::Arc;

use seaworthy_document::unstable::text_at;
use seaworthy_document::{Document, Node};

use super::request::Request;
use super::{Doubt, Evaluation, PolicyFailure};
use crate::behavior::apiserver::cel::{Value, from_json, unknown};
use crate::behavior::apiserver::stored::with_defaults;
use crate::behavior::apiserver::{custom_resource, schema};
use crate::model::{AdmissionPolicy, Labels, Of, ParamRef, PolicyBinding, api_group};
use crate::pointer::pointer;
use crate::scope::Scope;
use crate::{Kind, Object, View};

pub(super) struct Params<'a> {
    pub(super) value: Value,
    /// `None` for one that only the cluster has.
    pub(super) object: Option<&'a Object>,
}

/// The policy runs once for each.
pub(super) fn find<'a>(
    request: &Request<'_, 'a>,
    policy: Of<'a, AdmissionPolicy>,
    binding: Of<'a, PolicyBinding>,
    evaluation: &mut Evaluation<'a>,
) -> Vec<Params<'a>> {
    let (Some([api_version, kind]), Some(reference)) = (&policy.param_kind, &binding.params) else {
        return vec![Params { value: Value::Null, object: None }];
    };
    let scope = request.scope;
    let built_in = schema::resource(api_version, kind).map(|it| it.namespaced);
    let is_namespaced =
        built_in.or_else(|| custom_resource::is_namespaced(scope, api_version, kind));
    let namespace =
        if reference.namespace.is_empty() { request.namespace } else { &reference.namespace };
    // With no CRD in view, an object that names no namespace may be of a kind that has none.
    let is_in_namespace = |written: &str, is_assumed: bool| match is_namespaced {
        Some(false) => true,
        Some(true) => written == namespace,
        None => written == namespace || is_assumed,
    };

    let mut found = Vec::new();
    for object in scope.of_kind(api_group(api_version), kind, namespace, &reference.name) {
        let id = object.id();
        if is_in_namespace(id.namespace(), object.namespace_assumed)
            && selects(reference, id.name(), &object.labels)
        {
            found.push(Params { value: (*value_of(scope, object)).clone(), object: Some(object) });
        }
    }
    let model_kind = Kind::of(api_group(api_version), kind);
    let listed = scope
        .context
        .host
        .filter(|_| model_kind == Kind::Other)
        .and_then(|it| it.list_stored(api_version, kind));
    for root in listed.iter().flat_map(|it| it.iter()).map(Document::root) {
        let text = |pointer| text_at(root, pointer);
        let labels = root.at("/metadata/labels").into_iter().flat_map(Node::entries);
        let labels = labels.map(|(key, value)| (key, value.as_str().unwrap_or_default())).collect();
        let (name, written) = (text("/metadata/name"), text("/metadata/namespace"));
        let is_replaced = found.iter().any(|it| it.object.is_some_and(|it| it.id().name() == name));
        if is_in_namespace(written, written.is_empty())
            && selects(reference, name, &labels)
            && !is_replaced
        {
            found.push(Params { value: from_json(&root.to_json()), object: None });
        }
    }

    if !found.is_empty() {
        return found;
    }
    if listed.is_none() && scope.view(model_kind) != View::Complete {
        let wanted = if reference.name.is_empty() {
            reference.selector.to_string()
        } else {
            reference.name.to_string()
        };
        let reason = format!("its params, {kind} {wanted}, are not in view");
        evaluation.doubts.push(Doubt {
            source: binding.object,
            pointer: pointer!["spec", "paramRef"],
            reason,
        });
    } else if !reference.is_optional && !policy.ignores_errors {
        evaluation.is_misconfigured = true;
        evaluation.failures.push(PolicyFailure {
            pointer: pointer!["spec", "paramKind"],
            message: "no params found for policy binding with `Deny` parameterNotFoundAction"
                .to_owned(),
            is_error: true,
            params: None,
        });
    }
    found
}

fn selects(reference: &ParamRef, name: &str, labels: &Labels) -> bool {
    if reference.name.is_empty() {
        reference.selector.matches(labels)
    } else {
        reference.name == name
    }
}

fn value_of(scope: &Scope<'_>, object: &Object) -> Arc<Value> {
    scope.shared(std::ptr::from_ref(object), || {
        let document = scope.context.host.and_then(|host| host.document(object));
        let value = match document {
            _ if object.kind == Kind::Secret && object.stored => {
                unknown("a stored Secret, which is never read", true)
            }
            Some(document) => from_json(&with_defaults(document.root(), scope)),
            None => unknown(format!("{}, which cannot be read", object.id()), true),
        };
        (value, 0)
    })
}
