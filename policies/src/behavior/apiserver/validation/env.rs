//! A container's variables, and references to a pod's own fields.

use super::field::Field;
use super::names::Format;
use crate::behavior::apiserver::canonical_quantity::canonical_quantity;
use crate::behavior::apiserver::schema::values::quoted;

/// The first release in which the feature RelaxedEnvironmentVariableValidation is on by default.
const RELAXED_NAMES: u16 = 32;

const SOURCES: &[&str] =
    &["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"];

const VARIABLE_FIELDS: &[&str] = &[
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
    "spec.host",
];

const RESOURCES: &[&str] = &[
    "limits.cpu",
    "limits.ephemeral-storage",
    "limits.memory",
    "requests.cpu",
    "requests.ephemeral-storage",
    "requests.memory",
];

pub(super) fn validate(container: Field<'_>) {
    for variable in container.get("env").items() {
        validate_name(variable.get("name").require());
        let source = variable.get("valueFrom");
        if !source.is_mapping() {
            continue;
        }
        variable.get("value").forbid("as well as valueFrom");
        match source.exactly_one(SOURCES) {
            Some("fieldRef") => validate_field_ref(source.get("fieldRef"), VARIABLE_FIELDS),
            Some("resourceFieldRef") => validate_resource_ref(source.get("resourceFieldRef")),
            Some("fileKeyRef") | None => {}
            Some(key) => {
                source.get(key).get("name").require().matches(Format::Subdomain);
                source.get(key).get("key").require().matches(Format::ConfigKey);
            }
        }
    }
    for source in container.get("envFrom").items() {
        validate_name(source.get("prefix"));
        let Some(key) = source.exactly_one(&["configMapRef", "secretRef"]) else { continue };
        let name = source.get(key).get("name").require();
        // The server tests this name as if it were the prefix of one.
        if name.text().is_some_and(|text| !text.ends_with('-')) {
            name.matches(Format::Subdomain);
        }
    }
}

fn validate_name(name: Field<'_>) {
    let Some(text) = name.written() else { return };
    let is_plain = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '-' | '.');
    let starts_with_digit = text.starts_with(|it: char| it.is_ascii_digit());
    if (text.chars().all(is_plain) && !starts_with_digit) || name.text().is_none() {
        return;
    }
    let mut error = name.refuse(
        format_args!("is {}, which is no variable's name", quoted(text)),
        "use letters, digits and underscores, and start with a letter",
    );
    if text.chars().all(|it| matches!(it, ' '..='~') && it != '=') {
        error.before(RELAXED_NAMES);
    }
}

pub(super) fn validate_field_ref(reference: Field<'_>, fields: &[&str]) {
    reference.get("apiVersion").one_of(&["v1"]);
    let path = reference.get("fieldPath").require();
    let subscripted = path.text().and_then(|text| text.strip_suffix("']")?.split_once("['"));
    match subscripted {
        Some(("metadata.labels", key)) => path.key_matches(key, Format::QualifiedName),
        Some(("metadata.annotations", key)) => path.key_matches(key, Format::AnnotationKey),
        _ => {
            path.one_of(fields);
        }
    }
}

pub(super) fn validate_resource_ref(reference: Field<'_>) {
    let resource = reference.get("resource").require();
    let Some(name) = resource.text() else { return };
    if !name.starts_with("limits.hugepages-") && !name.starts_with("requests.hugepages-") {
        resource.one_of(RESOURCES);
    }
    let divisor = reference.get("divisor");
    let written = divisor.text().map(str::to_owned).or(divisor.int().map(|it| it.to_string()));
    let Some(canonical) = written.and_then(|text| canonical_quantity(&text)) else { return };
    let units: &[&str] = if name.ends_with(".cpu") {
        &["1m", "1"]
    } else {
        &["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"]
    };
    if canonical != "0" && !units.contains(&canonical.as_str()) {
        divisor.refuse(
            format_args!("is {canonical}, which is no unit of {name}"),
            format!("use one of {}", units.join(", ")),
        );
    }
}
