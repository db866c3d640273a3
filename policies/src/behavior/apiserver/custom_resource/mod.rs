//! What a server does with a custom resource: prune it, default it, and validate it by its CRD.

mod decode;
mod definition;
mod formats;
mod rules;
mod schema;
mod validate;

use std::cell::RefCell;

use seaworthy_document::Node;
use serde_json::Value;

pub(crate) use formats::has_format;

use self::definition::Definition;
use self::validate::{Validated, validate};
use super::schema::values::{is_unknown, quoted};
use super::{schema as built_in, validation};
use crate::model::{FieldError, FieldErrors, api_group};
use crate::scope::Scope;
use crate::wording::list;

/// The plural of the subject's kind and whether it is namespaced, if its CRD is in view.
pub(crate) fn resource(scope: &Scope<'_>) -> Option<(String, bool)> {
    let id = scope.subject.id();
    let definition = Definition::find(scope, id.api_version(), id.kind())?;
    Some((definition.plural.clone(), definition.is_namespaced))
}

pub(crate) fn is_namespaced(scope: &Scope<'_>, api_version: &str, kind: &str) -> Option<bool> {
    Some(Definition::find(scope, api_version, kind)?.is_namespaced)
}

/// The document, pruned and defaulted. `None` if its CRD is not in view.
pub(crate) fn with_defaults(scope: &Scope<'_>, root: Node<'_>) -> Option<Value> {
    let definition =
        Definition::find(scope, root.get("apiVersion")?.as_str()?, root.get("kind")?.as_str()?)?;
    decode::decode(root, &definition, scope.context.version, &mut FieldErrors::new(root))
}

/// What a server refuses in the subject, if it is a custom resource whose CRD is in view.
pub(crate) fn field_errors<'s>(scope: &'s Scope<'_>) -> &'s [FieldError] {
    scope.custom_field_errors.get_or_init(|| check(scope).unwrap_or_default())
}

fn check(scope: &Scope<'_>) -> Option<Vec<FieldError>> {
    let (id, host) = (scope.subject.id(), scope.context.host?);
    if built_in::is_built_in_group(api_group(id.api_version())) || is_unknown(id.api_version()) {
        return None;
    }
    let Some(definition) = Definition::find(scope, id.api_version(), id.kind()) else {
        host.report_undefined(scope.subject);
        return None;
    };
    let root = scope.document().filter(|root| built_in::is_sent_whole(*root))?;
    let mut errors = errors_under(&definition, root, scope);
    // A repository may keep the CRDs of many releases. If none is nearest, a fault must be one in all.
    let chosen = scope.definition_of(api_group(id.api_version()), id.kind());
    for rival in chosen.into_iter().flat_map(|chosen| scope.rivals_of(chosen)) {
        if errors.is_empty() {
            break;
        }
        let Some(other) = Definition::of(scope, Some(rival), id.api_version(), id.kind()) else {
            continue;
        };
        // One that lacks the version cannot be the one that the object was written for.
        if other.schema.is_some() {
            let others = errors_under(&other, root, scope);
            let lacked_version = errors.iter().any(|error| error.pointer == "/apiVersion");
            errors = if lacked_version { others } else { common(errors, others) };
        }
    }
    Some(errors)
}

/// The errors that both lists have. An old CRD may lack a mapping of which a later one lacks a key.
fn common(one: Vec<FieldError>, other: Vec<FieldError>) -> Vec<FieldError> {
    let within = |inner: &[FieldError], outer: &[FieldError]| {
        let is_covered =
            |error: &&FieldError| outer.iter().any(|it| error.pointer.starts_with(&it.pointer));
        Vec::from_iter(inner.iter().filter(is_covered).cloned())
    };
    let (mut kept, mut deeper) = (within(&one, &other), within(&other, &one));
    deeper.retain(|error| kept.iter().all(|it| it.pointer != error.pointer));
    kept.append(&mut deeper);
    kept
}

fn errors_under(definition: &Definition, root: Node<'_>, scope: &Scope<'_>) -> Vec<FieldError> {
    let errors = RefCell::new(FieldErrors::new(root));
    let version = scope.context.version;
    let decoded = decode::decode(root, definition, version, &mut errors.borrow_mut());
    match decoded.zip(definition.schema.as_ref()) {
        Some((value, schema)) => {
            validation::validate_custom_metadata(root, definition.is_namespaced, &errors);
            let old = scope.stored_document().and_then(|old| {
                // A file lacks the defaults that the server would have stored.
                if scope.is_over_earlier {
                    return decode::decode(old, definition, version, &mut FieldErrors::new(old));
                }
                Some(old.to_json())
            });
            let errors = &mut *errors.borrow_mut();
            let pair = (&value, old.as_ref());
            let Validated { can_run_rules, mut unchecked } = validate(root, pair, schema, errors);
            if can_run_rules {
                unchecked.extend(rules::run(pair, schema, errors));
            }
            if let Some(host) = scope.context.host {
                for reason in unchecked {
                    host.report_unchecked(scope.subject, scope.subject, "", &reason);
                }
            }
        }
        None => refuse_version(
            root.get("apiVersion").unwrap_or(root),
            definition,
            &mut errors.borrow_mut(),
        ),
    }
    errors.borrow_mut().finish()
}

fn refuse_version(field: Node<'_>, definition: &Definition, errors: &mut FieldErrors<'_>) {
    let written = field.as_str().unwrap_or_default();
    if definition.served.iter().any(|version| written.ends_with(&format!("/{version}"))) {
        return;
    }
    let served = list(&definition.served);
    let message = format!("is {}, and the CRD serves only {served}", quoted(written));
    errors.invalid(field, message).help("use a version that it serves, or update the CRD");
}
