//! A pod, or a template of one.

use foldhash::HashSet;

use super::container::{self, Surroundings};
use super::field::{Field, require_unique};
use super::names::Format;
use super::{meta, scheduling, security, volume};

pub(super) fn validate_pod(root: Field<'_>) {
    let spec = root.get("spec");
    validate_spec(spec, &[]);
    if spec.get("hostNetwork").is_true() {
        validate_host_ports(spec.get("containers"), "containerPort");
    }
    // A template may hold such an image, and then none of its pods can be created.
    for container in spec.get("initContainers").items().chain(spec.get("containers").items()) {
        let image = container.get("image");
        if image.text().is_some_and(|text| text.trim() != text) {
            image.refuse("starts or ends with white space", "remove the white space");
        }
    }
}

/// `claims` are the names of a StatefulSet's claim templates.
pub(super) fn validate_template<'a>(template: Field<'a>, claims: &[Field<'a>]) {
    meta::validate_labels_and_annotations(template.get("metadata"));
    validate_spec(template.get("spec"), claims);
}

fn validate_spec<'a>(spec: Field<'a>, claims: &[Field<'a>]) {
    let volumes = spec.get("volumes");
    volume::validate_all(volumes, claims);
    let names = volumes.items().map(|volume| volume.get("name")).chain(claims.iter().copied());
    let is_readable = volumes.is_empty() || volumes.has_items();
    let known: Option<HashSet<_>> = names.map(Field::text).collect();
    let pod = Surroundings { spec, volumes: known.filter(|_| is_readable) };

    let (apps, inits) = (spec.get("containers").require(), spec.get("initContainers"));
    require_unique(apps.items().chain(inits.items()).map(|container| container.get("name")));
    for (list, is_init) in [(apps, false), (inits, true)] {
        for item in list.items() {
            container::validate(item, is_init, &pod);
        }
    }
    validate_host_ports(apps, "hostPort");
    spec.get("ephemeralContainers").forbid("before the pod exists");

    security::validate_of_pod(spec);
    scheduling::validate(spec);
    validate_dns(spec);
    for key in ["serviceAccountName", "nodeName", "priorityClassName", "runtimeClassName"] {
        spec.get(key).matches(Format::Subdomain);
    }
    if spec.get("serviceAccountName").is_empty() {
        spec.get("serviceAccount").matches(Format::Subdomain);
    }
    spec.get("activeDeadlineSeconds").within(1..=i32::MAX.into());
    for gate in spec.get("readinessGates").items() {
        gate.get("conditionType").require().matches(Format::QualifiedName);
    }
    if spec.get("os").is_mapping() {
        spec.get("os").get("name").require().one_of(&["linux", "windows"]);
    }
}

fn validate_host_ports(containers: Field<'_>, key: &'static str) {
    let mut taken = HashSet::default();
    for port in containers.items().flat_map(|container| container.get("ports").items()) {
        let field = port.get(key);
        if let Some(number @ 1..) = field.int()
            && let Some(protocol) = port.get("protocol").text_or("TCP")
            && !taken.insert((number, protocol, port.get("hostIP").written().unwrap_or_default()))
        {
            field.refuse(
                format_args!("takes {protocol} port {number} for the second time"),
                "change or remove one of the two",
            );
        }
    }
}

fn validate_dns(spec: Field<'_>) {
    spec.get("hostname").matches(Format::Label);
    spec.get("subdomain").matches(Format::Label);
    for alias in spec.get("hostAliases").items() {
        alias.get("ip").require().matches(Format::Ip);
        for name in alias.get("hostnames").items() {
            name.require().matches(Format::Subdomain);
        }
    }
    let config = spec.get("dnsConfig");
    let servers = config.get("nameservers");
    if spec.get("dnsPolicy").is("None") && servers.is_empty() {
        servers.refuse("is missing though dnsPolicy is None", "name a server");
    }
    if servers.items().count() > 3 {
        servers.refuse("has more than 3 servers", "keep 3");
    }
    for server in servers.items() {
        server.require().matches(Format::Ip);
    }
    for option in config.get("options").items() {
        option.get("name").require();
    }
}
