//! A container, with its environment, ports and probes.

use std::fmt;
use std::hash::{BuildHasher, Hash};

use seaworthy_document::Value;

use super::optional_mappings::{IN_CONTAINER, PresentMappings};
use super::{CompactString, Field, Hardening, Misspelling, Resources, Setting, Startup};

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Role {
    App,
    Init,
    /// An init container with `restartPolicy: Always`.
    Sidecar,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Container {
    pub(crate) name: CompactString,
    pub(crate) role: Role,
    /// Its index in `containers` or `initContainers`.
    pub(crate) position: u32,
    pub(crate) image: CompactString,
    /// Whether `imagePullPolicy` is `Always`. When it is `None`, the image's tag decides.
    pub(crate) always_pull: Option<bool>,
    pub(crate) never_pull: bool,
    pub(crate) command: Box<[CompactString]>,
    pub(crate) args: Box<[CompactString]>,
    pub(crate) env: Box<[EnvVar]>,
    pub(crate) env_from: Box<[EnvFrom]>,
    pub(crate) ports: Box<[Port]>,
    /// As written; `behavior::resources` gives the effective values.
    pub(crate) resources: Resources,
    /// A key that was meant for `resources` is misspelt, so what it seems to lack may be there.
    pub(crate) has_misspelt_resources: bool,
    pub(crate) liveness: Option<Box<Probe>>,
    pub(crate) readiness: Option<Box<Probe>>,
    pub(crate) startup_probe: Option<Box<Probe>>,
    pub(crate) pre_stop: Option<Box<PreStop>>,
    /// From the `seaworthy/startup` annotation.
    pub(crate) declared_startup: Option<Box<Startup>>,
    pub(crate) hardening: Hardening,
    pub(crate) present_mappings: PresentMappings,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct EnvVar {
    pub(crate) name: CompactString,
    pub(crate) value: EnvValue,
    /// The kubelet passes over the entry if its source is missing.
    pub(crate) optional: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum EnvValue {
    Literal(CompactString),
    ConfigMapKey(Box<KeyRef>),
    SecretKey(Box<KeyRef>),
    /// The downward API, or a source not modelled.
    Computed,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct KeyRef {
    pub(crate) name: CompactString,
    pub(crate) key: CompactString,
    pub(crate) optional: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct EnvFrom {
    pub(crate) prefix: CompactString,
    pub(crate) name: CompactString,
    pub(crate) is_secret: bool,
    pub(crate) optional: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Port {
    pub(crate) name: CompactString,
    pub(crate) number: Setting<u32>,
    pub(crate) host_port: Option<u32>,
    /// Empty for every address.
    pub(crate) host_ip: CompactString,
    pub(crate) protocol: CompactString,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum PreStop {
    Sleep { seconds: u32 },
    Exec(Box<[CompactString]>),
    Other,
}

/// Times are in seconds, with defaults filled in; `None` is a placeholder.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Probe {
    /// Set when the probe's port is a name: the handler, such as `httpGet`, and that name.
    pub(crate) named_port: Option<(&'static str, CompactString)>,
    /// Set when its port is a number.
    pub(crate) port: Option<u16>,
    /// A hash of what the probe asks, which is equal for two probes that run the same check.
    pub(crate) check: u64,
    pub(crate) initial_delay: Option<u32>,
    pub(crate) period: Option<u32>,
    pub(crate) timeout: Option<u32>,
    pub(crate) failure_threshold: Option<u32>,
}

impl Container {
    pub(crate) fn read(field: Field<'_>, listed_as: Role, position: u32) -> Self {
        let probe = |key| field.get(key).then(|probe| Box::new(Probe::read(probe)));
        let restarts = listed_as == Role::Init && field.get("restartPolicy").is("Always");
        let pull_policy = field.get("imagePullPolicy").str().filter(|policy| !policy.is_empty());
        Self {
            name: field.get("name").string(),
            role: if restarts { Role::Sidecar } else { listed_as },
            position,
            image: field.get("image").string(),
            always_pull: pull_policy.map(|policy| policy == "Always"),
            never_pull: pull_policy == Some("Never"),
            command: field.get("command").strings(),
            args: field.get("args").strings(),
            env: field.get("env").list(EnvVar::read),
            env_from: field.get("envFrom").list(EnvFrom::read),
            ports: field.get("ports").list(Port::read),
            resources: Resources::read(field.get("resources")),
            has_misspelt_resources: !Misspelling::find(field).is_empty(),
            liveness: probe("livenessProbe"),
            readiness: probe("readinessProbe"),
            startup_probe: probe("startupProbe"),
            pre_stop: field
                .lenient()
                .get("lifecycle")
                .get("preStop")
                .then(PreStop::read)
                .map(Box::new),
            declared_startup: None,
            hardening: Hardening::read(field),
            present_mappings: PresentMappings::read(IN_CONTAINER, field),
        }
    }

    pub(crate) fn probes(&self) -> impl Iterator<Item = &Probe> {
        [&self.readiness, &self.liveness, &self.startup_probe]
            .into_iter()
            .flatten()
            .map(Box::as_ref)
    }

    pub(crate) fn list_name(&self) -> &'static str {
        if self.role == Role::App { "containers" } else { "initContainers" }
    }
}

/// `container app`, `sidecar proxy` or `init container migrate`.
impl fmt::Display for Container {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = match self.role {
            Role::App => "container",
            Role::Init => "init container",
            Role::Sidecar => "sidecar",
        };
        write!(formatter, "{role} {}", self.name)
    }
}

impl EnvVar {
    fn read(field: Field<'_>) -> Self {
        let source = field.get("valueFrom");
        let key_ref = |key| {
            source.get(key).then(|reference| {
                Box::new(KeyRef {
                    name: reference.get("name").string(),
                    key: reference.get("key").string(),
                    optional: reference.get("optional").flag(),
                })
            })
        };
        let value = if source.is_set() {
            let from_map = key_ref("configMapKeyRef").map(EnvValue::ConfigMapKey);
            from_map
                .or_else(|| key_ref("secretKeyRef").map(EnvValue::SecretKey))
                .unwrap_or(EnvValue::Computed)
        } else {
            EnvValue::Literal(field.get("value").string())
        };
        let optional = match &value {
            EnvValue::ConfigMapKey(key) | EnvValue::SecretKey(key) => key.optional,
            _ => source.peek("fileKeyRef").peek("optional").value() == Value::Bool(true),
        };
        Self { name: field.get("name").string(), value, optional }
    }
}

impl EnvFrom {
    fn read(field: Field<'_>) -> Self {
        let is_secret = field.get("secretRef").is_set();
        let source = field.get(if is_secret { "secretRef" } else { "configMapRef" });
        let (prefix, name) = (field.get("prefix").string(), source.get("name").string());
        Self { prefix, name, is_secret, optional: source.get("optional").flag() }
    }
}

impl Port {
    fn read(field: Field<'_>) -> Self {
        Self {
            name: field.get("name").string(),
            number: field.get("containerPort").count(),
            host_port: field.get("hostPort").count().known().filter(|port| *port != 0),
            host_ip: field
                .get("hostIP")
                .str()
                .filter(|address| *address != "0.0.0.0")
                .unwrap_or_default()
                .into(),
            protocol: field.get("protocol").str().unwrap_or("TCP").into(),
        }
    }
}

impl PreStop {
    fn read(hook: Field<'_>) -> Self {
        if let Some(seconds) = hook.get("sleep").get("seconds").count().known() {
            return Self::Sleep { seconds };
        }
        hook.get("exec")
            .then(|exec| Self::Exec(exec.get("command").strings()))
            .unwrap_or(Self::Other)
    }
}

impl Probe {
    fn read(field: Field<'_>) -> Self {
        let number = |key, default| {
            field.get(key).count().or(0).map(|value| if value == 0 { default } else { value })
        };
        let named_port = ["httpGet", "tcpSocket"].into_iter().find_map(|handler| {
            if let Value::Str(name) = field.get(handler).get("port").value() {
                Some((handler, name.into()))
            } else {
                None
            }
        });
        let port = ["httpGet", "tcpSocket", "grpc"].into_iter().find_map(|handler| {
            field.lenient().get(handler).get("port").count().known()?.try_into().ok()
        });
        Self {
            named_port,
            port,
            check: digest(check_parts(field)),
            initial_delay: number("initialDelaySeconds", 0),
            period: number("periodSeconds", 10),
            timeout: number("timeoutSeconds", 1),
            failure_threshold: number("failureThreshold", 3),
        }
    }
}

/// What a probe asks, with the server's defaults filled in so that written and stored probes agree.
fn check_parts(probe: Field<'_>) -> impl Hash {
    let (http, grpc) = (probe.get("httpGet"), probe.get("grpc"));
    let port = |handler: Field<'_>| match handler.get("port").value() {
        Value::Str(name) => (0, CompactString::from(name)),
        _ => (handler.get("port").int().known().unwrap_or(0), CompactString::default()),
    };
    let headers = http
        .get("httpHeaders")
        .list(|header| (header.get("name").string(), header.get("value").string()));
    let path = CompactString::from(http.get("path").str().unwrap_or("/"));
    (
        (port(http), path, http.get("scheme").is("HTTPS"), http.get("host").string(), headers),
        (port(grpc), grpc.get("service").string()),
        port(probe.get("tcpSocket")),
        probe.get("exec").get("command").strings(),
    )
}

fn digest(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}
