//! The custom resources that do an Ingress's job of sending outside traffic to Services.

use super::{CompactString, Field};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Route {
    /// The names of the Services in its own namespace.
    pub(crate) services: Box<[CompactString]>,
}

/// An API group, the ending of its kinds' names, and the two lists that hold their backends.
const LISTED_BACKENDS: [(&str, &str, [&str; 2]); 4] = [
    ("gateway.networking.k8s.io", "Route", ["rules", "backendRefs"]),
    ("projectcontour.io", "HTTPProxy", ["routes", "services"]),
    ("traefik.io", "IngressRoute", ["routes", "services"]),
    ("traefik.containo.us", "IngressRoute", ["routes", "services"]),
];

impl Route {
    /// `None` for any other kind.
    pub(crate) fn read(root: Field<'_>, group: &str, kind: &str) -> Option<Self> {
        let spec = root.get("spec");
        if (group, kind) == ("route.openshift.io", "Route") {
            return Some(Self { services: [spec.at("/to/name").string()].into() });
        }
        let (.., [rules, backends]) = LISTED_BACKENDS
            .iter()
            .find(|(of, ending, _)| *of == group && kind.ends_with(ending))?;
        let own_namespace = root.at("/metadata/namespace").str();
        let mut services = Vec::new();
        for backend in spec.get(rules).items().flat_map(|rule| rule.get(backends).items()) {
            let namespace = backend.get("namespace").str();
            if backend.get("kind").str().is_none_or(|kind| kind == "Service")
                && (namespace.is_none() || namespace == own_namespace)
            {
                services.push(backend.get("name").string());
            }
        }
        Some(Self { services: services.into() })
    }
}
