//! The fields of a pod that Pod Security Admission reads.
//!
//! A host may keep a whole cluster, so what most pods set takes a bit, and only the rest is listed.

use seaworthy_document::Value;

use super::{CompactString, Field, is_placeholder};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Security {
    pub(crate) privileges: Box<[Privilege]>,
    pub(crate) hardening: Hardening,
    pub(crate) is_windows: bool,
    /// `hostUsers` is false.
    pub(crate) has_user_namespace: bool,
}

/// Which of the settings that the level `restricted` asks for a security context deals with. A wrong
/// value counts here, and is also a [`Privilege`]. A placeholder counts too.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Hardening(u8);

/// A field that gives a pod more than it has by default.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Privilege {
    pub(crate) kind: PrivilegeKind,
    /// A JSON Pointer from the pod or its template.
    pub(crate) pointer: Box<str>,
    /// The capability, profile, sysctl, host or type of volume.
    pub(crate) value: CompactString,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum PrivilegeKind {
    AppArmorProfile,
    Capability,
    HostNamespace,
    HostProbe,
    HostProcess,
    Privileged,
    ProcMount,
    RootAllowed,
    RootUser,
    SeccompProfile,
    SeLinuxIdentity,
    SeLinuxType,
    Sysctl,
    Volume,
}

/// These hold nothing of the node's, so every level allows them.
const PLAIN_VOLUMES: [&str; 10] = [
    "name",
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

impl Hardening {
    pub(crate) const NON_ROOT: Self = Self(1);
    pub(crate) const SECCOMP: Self = Self(2);
    pub(crate) const NO_ESCALATION: Self = Self(4);
    pub(crate) const DROPS_ALL: Self = Self(8);

    pub(crate) fn read(holder: Field<'_>) -> Self {
        let context = holder.lenient().get("securityContext");
        match context.value() {
            Value::Null => return Self(0),
            Value::Map => {}
            _ => return Self(u8::MAX),
        }
        let escalation = context.get("allowPrivilegeEscalation");
        let capabilities = context.get("capabilities");
        let dropped = capabilities.get("drop");
        let drops_all = dropped.items().any(|it| it.is("ALL") || holds_placeholder(it));
        let settings = [
            (Self::NON_ROOT, context.get("runAsNonRoot").is_set()),
            (Self::SECCOMP, context.get("seccompProfile").is_set()),
            (Self::NO_ESCALATION, escalation.is_set() && !escalation.flag()),
            (
                Self::DROPS_ALL,
                drops_all || holds_placeholder(dropped) || holds_placeholder(capabilities),
            ),
        ];
        Self(settings.iter().filter(|(_, is_set)| *is_set).map(|(bit, _)| bit.0).sum())
    }

    pub(crate) fn has(self, setting: Self) -> bool {
        self.0 & setting.0 != 0
    }
}

impl Security {
    pub(crate) fn read(template: Field<'_>) -> Self {
        let template = template.lenient();
        let spec = template.get("spec");
        let mut found = Privileges { template, list: Vec::new() };
        for (key, value) in template.get("metadata").get("annotations").entries() {
            if key.starts_with("container.apparmor.security.beta.kubernetes.io/") {
                found.add_unless(PrivilegeKind::AppArmorProfile, value, |profile| {
                    profile == "runtime/default" || profile.starts_with("localhost/")
                });
            }
        }
        for (key, value) in spec.entries() {
            match key {
                "hostNetwork" | "hostPID" | "hostIPC" if value.flag() => {
                    found.add(PrivilegeKind::HostNamespace, value, "true");
                }
                "securityContext" => found.add_context(value),
                "initContainers" | "containers" => {
                    value.items().for_each(|it| found.add_container(it))
                }
                "volumes" => value.items().for_each(|it| found.add_volume(it)),
                _ => {}
            }
        }
        Self {
            privileges: found.list.into(),
            hardening: Hardening::read(spec),
            is_windows: spec.get("os").get("name").is("windows"),
            has_user_namespace: spec.get("hostUsers").value() == Value::Bool(false),
        }
    }
}

struct Privileges<'a> {
    template: Field<'a>,
    list: Vec<Privilege>,
}

impl Privileges<'_> {
    /// Each needs a search for its pointer, which is slow.
    const MOST: usize = 200;

    fn add(&mut self, kind: PrivilegeKind, field: Field<'_>, value: &str) {
        if self.list.len() < Self::MOST {
            let pointer = field.pointer()[self.template.pointer().len()..].into();
            self.list.push(Privilege { kind, pointer, value: value.into() });
        }
    }

    fn add_unless(&mut self, kind: PrivilegeKind, field: Field<'_>, is_plain: fn(&str) -> bool) {
        let text = field.str().unwrap_or_default();
        if !text.is_empty() && !is_plain(text) && !is_placeholder(text) {
            self.add(kind, field, text);
        }
    }

    fn add_volume(&mut self, volume: Field<'_>) {
        for (key, source) in volume.entries() {
            if source.value() == Value::Map && !PLAIN_VOLUMES.contains(&key) {
                self.add(PrivilegeKind::Volume, source, key);
            }
        }
    }

    fn add_container(&mut self, container: Field<'_>) {
        for (key, value) in container.entries() {
            match key {
                "securityContext" => self.add_context(value),
                "livenessProbe" | "readinessProbe" | "startupProbe" => self.add_handler(value),
                "lifecycle" => value.entries().for_each(|(_, hook)| self.add_handler(hook)),
                _ => {}
            }
        }
    }

    fn add_handler(&mut self, handler: Field<'_>) {
        for key in ["httpGet", "tcpSocket"] {
            self.add_unless(PrivilegeKind::HostProbe, handler.get(key).get("host"), |_| false);
        }
    }

    fn add_context(&mut self, context: Field<'_>) {
        use PrivilegeKind::*;
        let is_confined = |profile: &str| matches!(profile, "RuntimeDefault" | "Localhost");
        for (key, field) in context.entries() {
            match (key, field.value()) {
                ("privileged", Value::Bool(true)) => self.add(Privileged, field, "true"),
                ("runAsNonRoot", Value::Bool(false)) => self.add(RootAllowed, field, "false"),
                ("runAsUser", Value::Int(0)) => self.add(RootUser, field, "0"),
                ("procMount", _) => self.add_unless(ProcMount, field, |it| it == "Default"),
                ("appArmorProfile", _) => {
                    self.add_unless(AppArmorProfile, field.get("type"), is_confined)
                }
                ("seccompProfile", _) => {
                    self.add_unless(SeccompProfile, field.get("type"), is_confined)
                }
                ("windowsOptions", _) if field.get("hostProcess").flag() => {
                    self.add(HostProcess, field.get("hostProcess"), "true");
                }
                ("seLinuxOptions", _) => {
                    self.add_unless(SeLinuxType, field.get("type"), |_| false);
                    self.add_unless(SeLinuxIdentity, field.get("user"), |_| false);
                    self.add_unless(SeLinuxIdentity, field.get("role"), |_| false);
                }
                ("capabilities", _) => {
                    for added in field.get("add").items() {
                        self.add_unless(Capability, added, |it| it == "NET_BIND_SERVICE");
                    }
                }
                ("sysctls", _) => {
                    for sysctl in field.items() {
                        self.add_unless(Sysctl, sysctl.get("name"), |_| false);
                    }
                }
                _ => {}
            }
        }
    }
}

fn holds_placeholder(field: Field<'_>) -> bool {
    field.str().is_some_and(is_placeholder)
}
