//! The objects that workloads lean on or are reached through.

use seaworthy_document::Value;

use super::{Field, ResourceList, Selector, Setting, Text};
use crate::pointer::{Pointer, PointerBuf, pointer};

/// A LimitRange's items of type Container, each with its index.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LimitRange(pub(crate) Box<[(usize, ContainerLimits)]>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ContainerLimits {
    pub(crate) default: ResourceList,
    pub(crate) default_request: ResourceList,
    pub(crate) min: ResourceList,
    pub(crate) max: ResourceList,
}

impl LimitRange {
    pub(crate) fn read(spec: Field<'_>) -> Self {
        let items = spec
            .get("limits")
            .items()
            .enumerate()
            .filter(|(_, item)| item.get("type").is("Container"));
        let limits = |item: Field<'_>| {
            let [default, default_request, min, max] = ["default", "defaultRequest", "min", "max"]
                .map(|key| ResourceList::read(item.get(key)));
            ContainerLimits { default, default_request, min, max }
        };
        Self(items.map(|(at, item)| (at, limits(item))).collect())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Claim {
    pub(crate) access_modes: Box<[Text]>,
}

impl Claim {
    pub(crate) fn read(spec: Field<'_>) -> Self {
        Self { access_modes: spec.get("accessModes").texts() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Service {
    /// `None` when endpoints come from elsewhere.
    pub(crate) selector: Option<Selector>,
    /// Each `targetPort` that is a name, with its port's index.
    pub(crate) named_targets: Box<[(usize, Text)]>,
    pub(crate) publishes_unready: bool,
}

impl Service {
    pub(crate) fn read(spec: Field<'_>) -> Self {
        let selector = Selector::read_map(spec.get("selector"));
        let named = |(at, port): (usize, Field<'_>)| match port.get("targetPort").value() {
            Value::Str(name) if !name.is_empty() => Some((at, name.into())),
            _ => None,
        };
        Self {
            selector: (!selector.is_empty() && !spec.get("type").is("ExternalName"))
                .then_some(selector),
            named_targets: spec.get("ports").items().enumerate().filter_map(named).collect(),
            publishes_unready: spec.get("publishNotReadyAddresses").flag(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ingress {
    /// The JSON Pointer and name of each backend Service.
    pub(crate) backends: Box<[(PointerBuf, Text)]>,
}

impl Ingress {
    pub(crate) fn read(spec: Field<'_>) -> Self {
        let mut backends = Vec::new();
        let mut add = |backend: Field<'_>, pointer: PointerBuf| {
            // The AWS load balancer controller takes this port name to mean an action, not a Service.
            let is_action = ["/service/port/name", "/servicePort"]
                .into_iter()
                .any(|port| backend.at(port).value() == Value::Str("use-annotation"));
            if is_action {
                return;
            }
            for name in ["/service/name", "/serviceName"].map(Pointer::from_static) {
                if backend.at(name).is_set() {
                    backends.push((pointer.concat(name), backend.at(name).text()));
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

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ServiceAccount {
    pub(crate) has_pull_secret: bool,
}

impl ServiceAccount {
    pub(crate) fn read(root: Field<'_>) -> Self {
        Self { has_pull_secret: root.get("imagePullSecrets").items().next().is_some() }
    }
}

/// Values by key, sorted. One too long to be a setting is `None`, which keeps whole files out of the model.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ConfigMap(Box<[(Text, Option<Text>)]>);

const LONGEST_SETTING: usize = 2048;

impl ConfigMap {
    pub(crate) fn read(root: Field<'_>) -> Self {
        let short = |value: Field<'_>| {
            Some(value.str().unwrap_or(""))
                .filter(|text| text.len() <= LONGEST_SETTING)
                .map(Text::from)
        };
        let mut values: Box<[(Text, _)]> =
            root.get("data").entries().map(|(key, value)| (key.into(), short(value))).collect();
        values.sort();
        Self(values)
    }

    pub(crate) fn get(&self, key: &str) -> Setting<&str> {
        match self.0.binary_search_by(|(known, _)| known.as_str().cmp(key)) {
            Ok(at) => self.0[at].1.as_deref().map_or(Setting::Unknown, Setting::Is),
            Err(_) => Setting::Unset,
        }
    }
}
