//! What the built-in admission plugins and the registry add to an object as it is created.

use serde_json::{Value, json};

use super::json::{each, fill, items, merge, push, remove, set};
use super::{Admitted, pod};
use crate::behavior::admission::{priority, priority_class_name};
use crate::behavior::apiserver::{custom_resource, schema};
use crate::behavior::resources::Defaults;
use crate::model::{CPU, MEMORY, Of, Workload};
use crate::pointer::{PointerBuf, pointer};
use crate::scope::Scope;
use crate::{Kind, KubeVersion, Object};

const TOKEN_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

impl Admitted {
    /// Notes a field that the server is sure to set, to a value of its own.
    fn assign(&mut self, pointer: &str) {
        let Ok(field) = PointerBuf::parse(pointer) else { return };
        if self.value.pointer(pointer).is_none_or(Value::is_null)
            && field.assign(&mut self.value, "").is_ok()
        {
            self.stand_ins.push(pointer.to_owned());
        }
    }

    /// Notes a field that the server may set, by what else the cluster has.
    fn may_assign(&mut self, pointer: &str) {
        if self.value.pointer(pointer).is_none() {
            self.stand_ins.push(pointer.to_owned());
        }
    }
}

pub(super) fn admit(admitted: &mut Admitted, scope: &Scope<'_>) {
    let id = scope.subject.id();
    prepare_metadata(admitted, scope);
    if schema::resource(id.api_version(), id.kind()).is_none() {
        return fill(&mut admitted.value, "metadata/generation", 1);
    }
    // The status of a manifest is dropped, and a new object's has a shape of its own for each kind.
    if admitted.value.get("status").is_some() {
        remove(&mut admitted.value, "status");
        admitted.assign("/status");
    }
    let kind = scope.subject.kind;
    if kind.is_workload() && kind != Kind::Pod {
        fill(&mut admitted.value, "metadata/generation", 1);
    }
    admitted.may_assign("/metadata/generation");
    let object = &mut admitted.value;
    match (id.kind(), scope.subject.downcast()) {
        ("Pod", Some(pod)) => admit_pod(admitted, scope, pod),
        ("Job", _) if object["spec"]["manualSelector"] != true => {
            generate_selector(admitted, scope.subject)
        }
        ("Service", _) => allocate_addresses(admitted),
        ("DaemonSet", _) => {
            merge(
                object,
                "metadata/annotations",
                &json!({"deprecated.daemonset.template.generation": "1"}),
            );
        }
        ("Namespace", _) => fill(object, "spec/finalizers", json!(["kubernetes"])),
        ("PersistentVolume", _) => add_finalizer(object, "kubernetes.io/pv-protection"),
        ("PersistentVolumeClaim", _) => {
            add_finalizer(object, "kubernetes.io/pvc-protection");
            admitted.may_assign("/spec/storageClassName");
            if admitted.value["spec"]["dataSource"].is_object()
                || admitted.value["spec"]["dataSourceRef"].is_object()
            {
                admitted.may_assign("/spec/dataSource");
                admitted.may_assign("/spec/dataSourceRef");
            }
        }
        ("Ingress", _)
            if object["metadata"]["annotations"]["kubernetes.io/ingress.class"].is_null() =>
        {
            admitted.may_assign("/spec/ingressClassName");
        }
        _ => {}
    }
}

fn prepare_metadata(admitted: &mut Admitted, scope: &Scope<'_>) {
    let (id, object) = (scope.subject.id(), &mut admitted.value);
    fill(object, "metadata", json!({}));
    let resource = schema::resource(id.api_version(), id.kind()).map(|it| it.namespaced);
    let defined = || custom_resource::resource(scope).map(|(_, is_namespaced)| is_namespaced);
    if resource.or_else(defined).unwrap_or(true) {
        set(object, "metadata/namespace", id.namespace());
    } else {
        remove(object, "metadata/namespace");
    }
    for key in
        ["uid", "creationTimestamp", "resourceVersion", "generation", "managedFields", "selfLink"]
    {
        remove(object, &format!("metadata/{key}"));
    }
    for field in ["/metadata/name", "/metadata/uid", "/metadata/creationTimestamp"] {
        admitted.assign(field);
    }
    admitted.may_assign("/metadata/managedFields");
}

fn add_finalizer(object: &mut Value, name: &str) {
    if !items(&object["metadata"]["finalizers"]).iter().any(|it| it == name) {
        push(object, "metadata/finalizers", name.into());
    }
}

fn generate_selector(admitted: &mut Admitted, job: &Object) {
    // Upstream's defaulting makes the Job share its template's labels if it has none of its own.
    let is_shared = job.labels.is_empty();
    let name = job.id().name();
    let holders = ["/spec/template/metadata/labels", "/metadata/labels"];
    for holder in &holders[..1 + usize::from(is_shared)] {
        let names = json!({"job-name": name, "batch.kubernetes.io/job-name": name});
        merge(&mut admitted.value, &holder[1..], &names);
        admitted.assign(&format!("{holder}/controller-uid"));
        admitted.assign(&format!("{holder}/batch.kubernetes.io~1controller-uid"));
    }
    admitted.assign("/spec/selector/matchLabels/batch.kubernetes.io~1controller-uid");
}

fn allocate_addresses(admitted: &mut Admitted) {
    let spec = admitted.value["spec"].clone();
    if spec["type"] == "ExternalName" {
        return;
    }
    if spec["clusterIP"].is_string() {
        fill(&mut admitted.value, "spec/clusterIPs", json!([spec["clusterIP"]]));
    }
    let is_dual = spec["clusterIP"] == "None" && spec["selector"].is_null();
    fill(
        &mut admitted.value,
        "spec/ipFamilyPolicy",
        if is_dual { "RequireDualStack" } else { "SingleStack" },
    );
    for field in ["/spec/clusterIP", "/spec/clusterIPs", "/spec/ipFamilies"] {
        admitted.assign(field);
    }
    let is_balanced = spec["type"] == "LoadBalancer";
    if spec["type"] == "NodePort" || (is_balanced && spec["allocateLoadBalancerNodePorts"] == true)
    {
        for at in 0..items(&spec["ports"]).len() {
            admitted.assign(&format!("/spec/ports/{at}/nodePort"));
        }
    }
    if is_balanced && spec["externalTrafficPolicy"] == "Local" {
        admitted.assign("/spec/healthCheckNodePort");
    }
}

fn admit_pod<'a>(admitted: &mut Admitted, scope: &Scope<'a>, workload: Of<'a, Workload>) {
    each(&mut admitted.value, "spec", &mut |spec| {
        fill(spec, "serviceAccountName", "default");
        fill(spec, "serviceAccount", "default");
        add_default_tolerations(spec);
    });
    add_limit_range_defaults(admitted, scope, workload);
    mount_token(admitted, scope);
    admitted.may_assign("/spec/imagePullSecrets");

    let class = priority_class_name(scope, workload);
    match priority(scope, workload) {
        Some(value) => fill(&mut admitted.value, "spec/priority", value),
        None => admitted.assign("/spec/priority"),
    }
    match class {
        Some(class) => {
            fill(&mut admitted.value, "spec/priorityClassName", class);
            admitted.assign("/spec/preemptionPolicy");
        }
        None => fill(&mut admitted.value, "spec/preemptionPolicy", "PreemptLowerPriority"),
    }
    if !workload.pod.placement.runtime_class.is_empty() {
        admitted.may_assign("/spec/overhead");
        admitted.may_assign("/spec/nodeSelector");
    }
    if scope.context.version >= KubeVersion::minor(34)
        && admitted.value["spec"]["resources"].is_object()
    {
        admitted.stand_ins.push("/spec/resources/requests".to_owned());
    }
}

fn add_default_tolerations(spec: &mut Value) {
    for key in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
        let covers = |it: &Value| {
            (it["key"].is_null() || it["key"] == key)
                && (it["effect"].is_null() || it["effect"] == "NoExecute")
        };
        if !items(&spec["tolerations"]).iter().any(covers) {
            let toleration = json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300});
            push(spec, "tolerations", toleration);
        }
    }
}

fn add_limit_range_defaults<'a>(
    admitted: &mut Admitted,
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
) {
    let defaults = Defaults::of(scope, scope.namespace());
    for container in &workload.pod.containers {
        for resource in [CPU, MEMORY, "ephemeral-storage"] {
            let (request, limit) =
                (defaults.request(container, resource), defaults.limit(container, resource));
            for (key, amount) in [("requests", request), ("limits", limit)] {
                let field =
                    workload.container_pointer(container, pointer!["resources", key, resource]);
                if let Some(amount) = amount.known()
                    && admitted.value.pointer(field.as_str()).is_none()
                    && field.assign(&mut admitted.value, amount.display_for(resource)).is_ok()
                {
                    admitted.assign("/metadata/annotations/kubernetes.io~1limit-ranger");
                }
            }
        }
    }
}

fn mount_token(admitted: &mut Admitted, scope: &Scope<'_>) {
    let spec = &admitted.value["spec"];
    let name = spec["serviceAccountName"].as_str().unwrap_or_default();
    let account = scope.find(Kind::ServiceAccount, scope.namespace(), name);
    let of_account = || {
        let document = scope.context.host?.document(account?)?;
        document.root().get("automountServiceAccountToken")?.to_json().as_bool()
    };
    if !spec["automountServiceAccountToken"].as_bool().or_else(of_account).unwrap_or(true) {
        return;
    }
    let lacks_token = |container: &Value| {
        !items(&container["volumeMounts"]).iter().any(|mount| mount["mountPath"] == TOKEN_PATH)
    };
    if !items(&spec["initContainers"]).iter().chain(items(&spec["containers"])).any(lacks_token) {
        return;
    }
    each(&mut admitted.value, "spec", &mut |spec| {
        // The name ends with five random letters. Policies exempt it by its start.
        let name = "kube-api-access-abcde";
        pod::each_container(spec, &mut |container| {
            if lacks_token(container) {
                push(
                    container,
                    "volumeMounts",
                    json!({"name": name, "readOnly": true, "mountPath": TOKEN_PATH}),
                );
            }
        });
        let namespace = json!({"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}});
        let sources = json!([
            {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
            {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
            {"downwardAPI": {"items": [namespace]}},
        ]);
        push(
            spec,
            "volumes",
            json!({"name": name, "projected": {"defaultMode": 420, "sources": sources}}),
        );
    });
}
