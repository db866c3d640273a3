//! Services and Ingresses, through which pods are reached.

use seaworthy_document::Value;

use super::{CompactString, Field, Selector};
use crate::pointer::{Pointer, PointerBuf, pointer};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Service {
    /// `None` when endpoints come from elsewhere.
    pub(crate) selector: Option<Selector>,
    pub(crate) named_targets: Box<[NamedTarget]>,
    /// The ports whose `targetPort` is a number or is left out, each as its index and that number.
    pub(crate) numbered_targets: Box<[(usize, u32)]>,
    pub(crate) port_count: usize,
    /// Every port is named like one that a monitor scrapes.
    pub(crate) is_for_metrics: bool,
    pub(crate) is_load_balancer: bool,
    pub(crate) is_headless: bool,
    pub(crate) publishes_unready: bool,
}

/// A Service's port whose `targetPort` is a name.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NamedTarget {
    /// Its index in `ports`.
    pub(crate) position: usize,
    pub(crate) name: CompactString,
    /// The Service's own number for it.
    pub(crate) port: Option<u32>,
}

impl Service {
    pub(crate) fn read(spec: Field<'_>) -> Self {
        let selector = Selector::read_map(spec.get("selector"));
        let named = |(position, port): (usize, Field<'_>)| match port.get("targetPort").value() {
            Value::Str(name) if !name.is_empty() => {
                let port = match port.get("port").value() {
                    Value::Int(number) => number.try_into().ok(),
                    _ => None,
                };
                Some(NamedTarget { position, name: name.into(), port })
            }
            _ => None,
        };
        let numbered = |(position, port): (usize, Field<'_>)| {
            let target = port.get("targetPort");
            let is_default = matches!(target.value(), Value::Null | Value::Int(0) | Value::Str(""));
            let number = if is_default { port.get("port") } else { target };
            Some((position, number.count().known()?))
        };
        let ports = || spec.lenient().get("ports").items();
        Self {
            numbered_targets: ports().enumerate().filter_map(numbered).collect(),
            is_for_metrics: ports().all(|port| is_metrics_port(&port.get("name").string())),
            is_load_balancer: spec.lenient().get("type").is("LoadBalancer"),
            selector: (!selector.is_empty() && !spec.get("type").is("ExternalName"))
                .then_some(selector),
            named_targets: spec.get("ports").items().enumerate().filter_map(named).collect(),
            port_count: spec.get("ports").items().count(),
            is_headless: spec.get("clusterIP").value() == Value::Str("None")
                || spec.at("/clusterIPs/0").value() == Value::Str("None"),
            publishes_unready: spec.get("publishNotReadyAddresses").flag(),
        }
    }
}

pub(crate) fn is_metrics_port(name: &str) -> bool {
    ["metrics", "prom", "monitoring", "exporter"].iter().any(|word| name.contains(word))
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ingress {
    /// The JSON Pointer and name of each backend Service.
    pub(crate) backends: Box<[(PointerBuf, CompactString)]>,
}

impl Ingress {
    pub(crate) fn read(spec: Field<'_>) -> Self {
        let mut backends = Vec::new();
        let mut add = |backend: Field<'_>, pointer: PointerBuf| {
            // The AWS load balancer controller takes this port name to mean an action, not a
            // Service.
            let is_action = ["/service/port/name", "/servicePort"]
                .into_iter()
                .any(|port| backend.at(port).value() == Value::Str("use-annotation"));
            if is_action {
                return;
            }
            for name in ["/service/name", "/serviceName"].map(Pointer::from_static) {
                if backend.at(name).is_set() {
                    backends.push((pointer.concat(name), backend.at(name).string()));
                }
            }
        };
        for key in ["defaultBackend", "backend"] {
            add(spec.get(key), pointer!["spec", key]);
        }
        for (rule_at, rule) in spec.get("rules").items().enumerate() {
            for (path_at, path) in rule.get("http").get("paths").items().enumerate() {
                let pointer =
                    pointer!["spec", "rules", rule_at, "http", "paths", path_at, "backend"];
                add(path.get("backend"), pointer);
            }
        }
        Self { backends: backends.into() }
    }
}
