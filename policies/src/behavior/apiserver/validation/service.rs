//! A Service.

use foldhash::HashSet;

use super::field::{Field, require_unique};
use super::meta;
use super::names::Format;

pub(super) fn validate(spec: Field<'_>) {
    meta::validate_labels(spec.get("selector"));
    let service_type = spec.get("type").text_or("ClusterIP");
    let address = spec.get("clusterIP");
    let is_headless = address.is("None") || spec.get("clusterIPs").items().any(|it| it.is("None"));
    if !is_headless {
        address.matches(Format::Ip);
    }
    for address in spec.get("externalIPs").items() {
        address.require().matches(Format::Ip);
    }
    validate_ports(spec.get("ports"), service_type);
    if spec.get("sessionAffinity").is("ClientIP") {
        spec.get("sessionAffinityConfig").get("clientIP").get("timeoutSeconds").within(1..=86_400);
    }

    let Some(name @ ("ClusterIP" | "NodePort" | "LoadBalancer" | "ExternalName")) = service_type
    else {
        return;
    };
    let reason = || format!("in a Service of type {name}");
    let may_be_headless = is_headless || address.text_or("").is_none();
    match name {
        "ExternalName" => {
            validate_external_name(spec.get("externalName").require());
            for key in ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"] {
                spec.get(key).forbid(&reason());
            }
        }
        "NodePort" | "LoadBalancer" if is_headless => {
            address
                .refuse(format_args!("is None {}", reason()), "remove it, or use type ClusterIP");
        }
        _ if !may_be_headless => {
            spec.get("ports").require();
        }
        _ => {}
    }
    if name == "LoadBalancer" {
        return validate_load_balancer(spec);
    }
    for key in ["loadBalancerSourceRanges", "loadBalancerClass", "allocateLoadBalancerNodePorts"] {
        if !spec.get(key).is_absent() {
            spec.get(key).forbid(&reason());
        }
    }
    if name != "NodePort" && spec.get("externalIPs").is_empty() {
        let policy = spec.get("externalTrafficPolicy");
        if !policy.is_absent() {
            policy.forbid(&reason());
        }
    }
    if spec.get("healthCheckNodePort").int().is_some_and(|port| port != 0) {
        spec.get("healthCheckNodePort").forbid(&reason());
    }
}

fn validate_external_name(name: Field<'_>) {
    let host = name.text().map(|text| text.strip_suffix('.').unwrap_or(text));
    if let Some(fault) = host.and_then(|host| Format::Subdomain.fault(host)) {
        name.refuse(fault, "write a host's name alone, with no scheme or port");
    }
}

fn validate_load_balancer(spec: Field<'_>) {
    spec.get("loadBalancerClass").matches(Format::QualifiedName);
    for range in spec.get("loadBalancerSourceRanges").items() {
        // The server trims each range first.
        if range.text().is_none_or(|text| Format::Cidr.fault(text.trim()).is_some()) {
            range.require().matches(Format::Cidr);
        }
    }
}

fn validate_ports(ports: Field<'_>, service_type: Option<&str>) {
    require_unique(ports.items().map(|port| port.get("name")));
    let has_several = ports.items().nth(1).is_some();
    let mut seen = HashSet::default();
    for port in ports.items() {
        let name = port.get("name").matches(Format::Label);
        if has_several && name.is_empty() {
            name.refuse("is missing, and there are several ports", "name each port");
        }
        port.get("port").require().port_number();
        if port.get("targetPort").int() != Some(0) {
            port.get("targetPort").port_number_or_name();
        }
        port.get("appProtocol").matches(Format::QualifiedName);
        let node_port = port.get("nodePort").optional_port_number();
        if service_type == Some("ClusterIP") && node_port.int().is_some_and(|it| it != 0) {
            node_port
                .refuse("is set in a Service of type ClusterIP", "remove it, or use type NodePort");
        }
        for key in ["port", "nodePort"] {
            if let Some(number @ 1..) = port.get(key).int()
                && let Some(protocol) = port.get("protocol").text_or("TCP")
                && !seen.insert((key, number, protocol))
            {
                port.get(key).refuse(
                    format_args!("is {protocol} port {number} for the second time"),
                    "change or remove one of the two",
                );
            }
        }
    }
}
