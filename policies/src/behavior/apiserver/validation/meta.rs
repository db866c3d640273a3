//! Names, labels, annotations and label selectors.

use super::field::Field;
use super::names::Format;

const MOST_ANNOTATION_BYTES: usize = 256 << 10;

/// `None` for a kind that needs no name, or whose rule is not known here.
pub(super) fn name_format(kind: &str) -> Option<Format> {
    Some(match kind {
        "Namespace" | "StatefulSet" => Format::Label,
        "Service" => Format::LetterLabel,
        "Role"
        | "ClusterRole"
        | "RoleBinding"
        | "ClusterRoleBinding"
        | "PodDisruptionBudget"
        | "APIService"
        | "CertificateSigningRequest" => Format::PathSegment,
        "ConfigMap"
        | "CronJob"
        | "CustomResourceDefinition"
        | "DaemonSet"
        | "Deployment"
        | "Endpoints"
        | "EndpointSlice"
        | "FlowSchema"
        | "HorizontalPodAutoscaler"
        | "Ingress"
        | "IngressClass"
        | "Job"
        | "Lease"
        | "CSIDriver"
        | "MutatingWebhookConfiguration"
        | "NetworkPolicy"
        | "Node"
        | "PersistentVolume"
        | "PersistentVolumeClaim"
        | "Pod"
        | "PodTemplate"
        | "PriorityClass"
        | "PriorityLevelConfiguration"
        | "ReplicaSet"
        | "ReplicationController"
        | "ResourceQuota"
        | "RuntimeClass"
        | "Secret"
        | "ServiceAccount"
        | "StorageClass"
        | "ValidatingAdmissionPolicy"
        | "ValidatingAdmissionPolicyBinding"
        | "ValidatingWebhookConfiguration" => Format::Subdomain,
        _ => return None,
    })
}

pub(super) fn validate(metadata: Field<'_>, name_format: Option<Format>, is_namespaced: bool) {
    if let Some(format) = name_format {
        validate_name(metadata, format);
    }
    if is_namespaced {
        metadata.get("namespace").matches(Format::Label);
    }
    validate_labels_and_annotations(metadata);
    for finalizer in metadata.get("finalizers").items() {
        finalizer.require().matches(Format::QualifiedName);
    }
    for owner in metadata.get("ownerReferences").items() {
        owner.require_all(&["apiVersion", "kind", "name", "uid"]);
    }
}

fn validate_name(metadata: Field<'_>, format: Format) {
    let name = metadata.get("name");
    let prefix = metadata.get("generateName");
    if prefix.is_empty() {
        name.require();
    } else if let Some(fault) = prefix.text().and_then(|text| format.fault(&format!("{text}a"))) {
        // The server cuts a long prefix short.
        if prefix.text().is_some_and(|text| text.len() < 63) {
            prefix.refuse(fault, format.help());
        }
    }
    if format != Format::LetterLabel {
        name.matches(format);
        return;
    }
    if let Some(text) = name.text()
        && Format::Label.fault(text).is_none()
        && let Some(fault) = format.fault(text)
    {
        // The feature RelaxedServiceNameValidation lifts this.
        name.refuse(fault, format.help()).before(36);
    }
    name.matches(Format::Label);
}

pub(super) fn validate_labels_and_annotations(metadata: Field<'_>) {
    validate_labels(metadata.get("labels"));
    let (annotations, mut bytes) = (metadata.get("annotations"), 0);
    for (key, value) in annotations.entries() {
        value.key_matches(key, Format::AnnotationKey);
        bytes += key.len() + value.written().map_or(0, str::len);
    }
    if bytes > MOST_ANNOTATION_BYTES {
        annotations.refuse(
            format_args!("hold {bytes} bytes where {MOST_ANNOTATION_BYTES} fit"),
            "move the long text to a ConfigMap",
        );
    }
}

pub(super) fn validate_labels(labels: Field<'_>) {
    for (key, value) in labels.entries() {
        value.key_matches(key, Format::QualifiedName);
        value.matches(Format::LabelValue);
    }
}

/// Pod Security Admission refuses a Namespace whose labels for it make no sense.
pub(super) fn validate_pod_security_labels(labels: Field<'_>) {
    for (key, value) in labels.entries() {
        let Some(name) = key.strip_prefix("pod-security.kubernetes.io/") else { continue };
        let is_version = |text: &str| {
            let minor = text.strip_prefix("v1.").and_then(|minor| minor.parse::<u32>().ok());
            text == "latest" || minor.is_some()
        };
        match name.strip_suffix("-version").map_or((name, false), |mode| (mode, true)) {
            ("enforce" | "audit" | "warn", false) => {
                value.require().one_of(&["baseline", "privileged", "restricted"]);
            }
            ("enforce" | "audit" | "warn", true) if value.text_or("").is_none_or(is_version) => {}
            ("enforce" | "audit" | "warn", true) => {
                value.refuse("is no version", "write latest, or one such as v1.34");
            }
            _ => {}
        }
    }
}

/// A reference to an object of any kind, if there is one.
pub(super) fn validate_reference(reference: Field<'_>) {
    if reference.is_mapping() {
        reference.require_all(&["kind", "name"]);
        reference.get("apiGroup").matches(Format::Subdomain);
    }
}

pub(super) fn validate_selector(selector: Field<'_>) {
    validate_labels(selector.get("matchLabels"));
    for requirement in selector.get("matchExpressions").items() {
        requirement.get("operator").one_of(&["DoesNotExist", "Exists", "In", "NotIn"]);
        validate_requirement(requirement);
        for value in requirement.get("values").items() {
            value.matches(Format::LabelValue);
        }
    }
}

/// One of the `matchExpressions` of a label selector or a node selector.
pub(super) fn validate_requirement(requirement: Field<'_>) {
    requirement.get("key").require().matches(Format::QualifiedName);
    let values = requirement.get("values");
    match requirement.get("operator").require().text() {
        Some("In" | "NotIn") => {
            values.require();
        }
        Some(operator @ ("Exists" | "DoesNotExist")) => {
            values.forbid(&format!("with the operator {operator}"));
        }
        Some(operator @ ("Gt" | "Lt")) if values.require().items().count() > 1 => {
            values.refuse(format_args!("has several values for {operator}"), "keep one");
        }
        _ => {}
    }
}
