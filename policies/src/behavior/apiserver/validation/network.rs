//! Ingresses, NetworkPolicies and Endpoints.

use super::field::Field;
use super::meta;
use super::names::{Format, parse_legacy_ip};

pub(super) fn validate_ingress(root: Field<'_>) {
    let spec = root.get("spec");
    let class = spec.get("ingressClassName").matches(Format::Subdomain);
    let annotation = root.get("metadata").get("annotations").get("kubernetes.io/ingress.class");
    if class.text().zip(annotation.text()).is_some_and(|(field, annotated)| field != annotated) {
        annotation.refuse("differs from ingressClassName", "remove the annotation");
    }
    if spec.get("defaultBackend").is_mapping() {
        validate_backend(spec.get("defaultBackend"));
    } else if spec.get("defaultBackend").is_absent() {
        spec.get("rules").require();
    }
    for rule in spec.get("rules").items() {
        let host = rule.get("host").matches(Format::Host);
        if host.text().and_then(parse_legacy_ip).is_some() {
            host.refuse("is an IP address", "use a host's name, or remove it to match any");
        }
        if rule.get("http").is_mapping() {
            for path in rule.get("http").get("paths").require().items() {
                validate_path(path);
                validate_backend(path.get("backend"));
            }
        }
    }
    for tls in spec.get("tls").items() {
        tls.get("secretName").matches(Format::Subdomain);
        for host in tls.get("hosts").items() {
            host.require().matches(Format::Host);
        }
    }
}

fn validate_path(entry: Field<'_>) {
    let (path, path_type) = (entry.get("path"), entry.get("pathType"));
    if path_type.is_empty() {
        path_type.refuse("is required and missing", "set pathType: Prefix");
    }
    let is_strict = path_type.is("Exact") || path_type.is("Prefix");
    let Some(text) = path.text_or("").filter(|text| is_strict || !text.is_empty()) else { return };
    if !text.starts_with('/') {
        path.refuse("does not start with a slash", "start it with a slash");
        return;
    }
    let inner = ["//", "/./", "/../", "%2f", "%2F"].into_iter().find(|it| text.contains(it));
    let ending = ["/..", "/."].into_iter().find(|it| text.ends_with(it));
    if let Some(sequence) = inner.or(ending).filter(|_| is_strict) {
        path.refuse(format_args!("holds '{sequence}'"), "write the path in its plain form");
    }
}

fn validate_backend(backend: Field<'_>) {
    // These are the keys of an older API, and have been reported as unknown.
    if !backend.get("serviceName").is_absent() {
        return;
    }
    match backend.exactly_one(&["service", "resource"]) {
        Some("service") => {
            let service = backend.get("service");
            service.get("name").require().matches(Format::Label);
            let port = service.get("port");
            let name = port.get("name").matches(Format::PortName);
            let number = port.get("number").optional_port_number();
            match number.int_or(0) {
                Some(0) if name.is_empty() => {
                    number.refuse("is missing, and so is name", "give one of the two");
                }
                Some(1..) => name.forbid("as well as number"),
                _ => {}
            }
        }
        Some(key) => meta::validate_reference(backend.get(key)),
        None => {}
    }
}

pub(super) fn validate_ingress_class(spec: Field<'_>) {
    let controller = spec.get("controller").require();
    let domain = controller.text().map(|text| text.split_once('/').unwrap_or_default().0);
    if domain.is_some_and(|domain| Format::Subdomain.fault(domain).is_some()) {
        controller.refuse("is no path under a domain", "write it like example.com/controller");
    }
}

pub(super) fn validate_policy(spec: Field<'_>) {
    meta::validate_selector(spec.get("podSelector"));
    if spec.get("policyTypes").items().count() > 2 {
        spec.get("policyTypes")
            .refuse("has more than two types", "list Ingress and Egress once each");
    }
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.get(direction).items() {
            for port in rule.get("ports").items() {
                validate_policy_port(port);
            }
            for peer in rule.get(peers).items() {
                validate_peer(peer);
            }
        }
    }
}

fn validate_policy_port(entry: Field<'_>) {
    let (port, end) = (entry.get("port").port_number_or_name(), entry.get("endPort"));
    match port.int() {
        Some(first) => {
            end.within(first..=65_535);
        }
        None if port.text_or("").is_some() => end.forbid("without a numeric port"),
        None => {}
    }
}

fn validate_peer(peer: Field<'_>) {
    let selectors = [peer.get("podSelector"), peer.get("namespaceSelector")];
    let block = peer.get("ipBlock");
    for selector in selectors {
        meta::validate_selector(selector);
        if block.is_mapping() {
            selector.forbid("as well as ipBlock");
        }
    }
    if block.is_mapping() {
        block.get("cidr").require().matches(Format::Cidr);
        for range in block.get("except").items() {
            range.require().matches(Format::Cidr);
        }
    } else if selectors.iter().all(|selector| selector.is_absent()) {
        peer.exactly_one(&["podSelector", "namespaceSelector", "ipBlock"]);
    }
}

pub(super) fn validate_endpoints(root: Field<'_>) {
    for subset in root.get("subsets").items() {
        if subset.get("notReadyAddresses").is_empty() {
            subset.get("addresses").require();
        }
        for address in subset.get("addresses").items() {
            address.get("ip").require().matches(Format::Ip);
        }
        for port in subset.get("ports").items() {
            port.get("name").matches(Format::Label);
            port.get("port").require().port_number();
        }
    }
}
