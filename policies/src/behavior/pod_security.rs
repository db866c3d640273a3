//! Pod Security Admission: the levels that a namespace asks for, and the checks of each.

use std::fmt;

use super::node_fit::host_port;
use crate::model::{Container, Hardening, Privilege, PrivilegeKind, Workload, is_placeholder};
use crate::pointer::{PointerBuf, pointer};
use crate::{KubeVersion, Object};

/// Those that a container runtime grants by default.
const BASELINE_CAPABILITIES: [&str; 12] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

/// Each with the first minor version that allows it.
const SELINUX_TYPES: [(&str, u16); 4] = [
    ("container_t", 0),
    ("container_init_t", 0),
    ("container_kvm_t", 0),
    ("container_engine_t", 31),
];

const SAFE_SYSCTLS: [(&str, u16); 14] = [
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
    ("net.ipv4.tcp_notsent_lowat", 37),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
];

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Mode {
    Enforce,
    Warn,
}

impl Mode {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Enforce => "pod-security.kubernetes.io/enforce",
            Self::Warn => "pod-security.kubernetes.io/warn",
        }
    }
}

/// A level other than `privileged`, as one version defines it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Policy {
    is_restricted: bool,
    minor: u16,
    /// The version in the namespace's label, unless that is `latest`.
    pinned: Option<u16>,
}

/// A field that fails a check.
pub(crate) struct Violation<'a> {
    /// Upstream's id, such as `hostNamespaces`.
    pub(crate) check: &'static str,
    pub(crate) pointer: PointerBuf,
    pub(crate) cause: Cause<'a>,
}

pub(crate) enum Cause<'a> {
    /// The field has this value, and may not.
    Forbidden(String),
    /// The container must set the field to this value.
    Required(&'a Container, &'static str),
}

impl fmt::Display for Policy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:v1.{}", self.level(), self.minor)
    }
}

impl Policy {
    /// `None` if the namespace asks for nothing in this mode, or a placeholder hides what.
    pub(crate) fn of(namespace: &Object, mode: Mode, server: KubeVersion) -> Option<Self> {
        let is_restricted = match namespace.label(mode.label())? {
            "baseline" => false,
            "restricted" => true,
            // The server refuses a namespace with any other level, but one may predate that test.
            level if level != "privileged" && mode == Mode::Enforce && namespace.stored => true,
            _ => return None,
        };
        let pinned = namespace.label(&format!("{}-version", mode.label()));
        if pinned.is_some_and(is_placeholder) {
            return None;
        }
        let pinned = pinned.and_then(|text| text.strip_prefix("v1.")?.parse().ok());
        Some(Self { is_restricted, minor: pinned.unwrap_or(u16::MAX).min(server.number()), pinned })
    }

    /// As the server names it, such as `restricted:latest`.
    pub(crate) fn as_labelled(self) -> String {
        let version = self.pinned.map_or("latest".to_owned(), |minor| format!("v1.{minor}"));
        format!("{}:{version}", self.level())
    }

    fn level(self) -> &'static str {
        if self.is_restricted { "restricted" } else { "baseline" }
    }

    pub(crate) fn violations(self, workload: &Workload) -> Vec<Violation<'_>> {
        let (pod, mut found) = (&workload.pod, Vec::new());
        for privilege in &pod.security.privileges {
            if let Some(check) = self.check_failed_by(privilege, workload)
                && let Ok(below) = PointerBuf::parse(&*privilege.pointer)
            {
                let cause = Cause::Forbidden(privilege.value.to_string());
                found.push(Violation { check, pointer: workload.template.concat(&below), cause });
            }
        }
        for container in &pod.containers {
            for (at, port) in container.ports.iter().enumerate() {
                // With hostNetwork on, the server copies each container port to the host.
                let key = if port.host_port.is_some() { "hostPort" } else { "containerPort" };
                found.extend(host_port(pod, port).map(|number| Violation {
                    check: "hostPorts",
                    pointer: workload.container_pointer(container, pointer!["ports", at, key]),
                    cause: Cause::Forbidden(format!("{number}, on the host")),
                }));
            }
            if self.is_restricted {
                self.add_unhardened(workload, container, &mut found);
            }
        }
        found
    }

    fn check_failed_by(self, privilege: &Privilege, workload: &Workload) -> Option<&'static str> {
        let value = privilege.value.as_str();
        let is_listed =
            |list: &[(&str, u16)]| list.iter().any(|it| it.0 == value && self.minor >= it.1);
        let restricts = |setting| self.is_restricted && self.demands(setting, workload);
        Some(match privilege.kind {
            PrivilegeKind::AppArmorProfile => "appArmorProfile",
            PrivilegeKind::Capability if restricts(Hardening::DROPS_ALL) => {
                "capabilities_restricted"
            }
            // The restricted check replaces this one even where Windows waives it.
            PrivilegeKind::Capability
                if !(BASELINE_CAPABILITIES.contains(&value)
                    || self.is_restricted && self.minor >= 22) =>
            {
                "capabilities_baseline"
            }
            PrivilegeKind::HostNamespace => "hostNamespaces",
            PrivilegeKind::HostProbe if self.minor >= 34 => "hostProbesAndHostLifecycle",
            PrivilegeKind::HostProcess => "windowsHostProcess",
            PrivilegeKind::Privileged => "privileged",
            PrivilegeKind::ProcMount if self.is_restricted && self.minor >= 35 => {
                "procMount_restricted"
            }
            PrivilegeKind::ProcMount if !self.trusts_user_namespace(workload) => "procMount",
            PrivilegeKind::RootAllowed if restricts(Hardening::NON_ROOT) => "runAsNonRoot",
            PrivilegeKind::RootUser if restricts(Hardening::NON_ROOT) && self.minor >= 23 => {
                "runAsUser"
            }
            PrivilegeKind::SeccompProfile if restricts(Hardening::SECCOMP) => {
                "seccompProfile_restricted"
            }
            PrivilegeKind::SeccompProfile if !self.is_restricted && self.minor >= 19 => {
                "seccompProfile_baseline"
            }
            PrivilegeKind::SeLinuxIdentity => "seLinuxOptions",
            PrivilegeKind::SeLinuxType if !is_listed(&SELINUX_TYPES) => "seLinuxOptions",
            PrivilegeKind::Sysctl if !is_listed(&SAFE_SYSCTLS) => "sysctls",
            PrivilegeKind::Volume if self.is_restricted => "restrictedVolumes",
            PrivilegeKind::Volume if value == "hostPath" => "hostPathVolumes",
            _ => return None,
        })
    }

    fn add_unhardened<'a>(
        self,
        workload: &'a Workload,
        container: &'a Container,
        found: &mut Vec<Violation<'a>>,
    ) {
        let settings = [
            (
                Hardening::NO_ESCALATION,
                "allowPrivilegeEscalation",
                "/securityContext/allowPrivilegeEscalation",
                "false",
            ),
            (
                Hardening::DROPS_ALL,
                "capabilities_restricted",
                "/securityContext/capabilities/drop",
                "[ALL]",
            ),
            (Hardening::NON_ROOT, "runAsNonRoot", "/securityContext/runAsNonRoot", "true"),
            (
                Hardening::SECCOMP,
                "seccompProfile_restricted",
                "/securityContext/seccompProfile/type",
                "RuntimeDefault",
            ),
        ];
        for (setting, check, field, value) in settings {
            let is_inherited = [Hardening::NON_ROOT, Hardening::SECCOMP].contains(&setting)
                && workload.pod.security.hardening.has(setting);
            if self.demands(setting, workload) && !container.hardening.has(setting) && !is_inherited
            {
                let pointer = workload.container_pointer(container, field);
                found.push(Violation { check, pointer, cause: Cause::Required(container, value) });
            }
        }
    }

    /// Whether this version of `restricted` asks these pods for the setting.
    fn demands(self, setting: Hardening, workload: &Workload) -> bool {
        let since = match setting {
            Hardening::NON_ROOT => return !self.trusts_user_namespace(workload),
            Hardening::NO_ESCALATION => 8,
            Hardening::SECCOMP => 19,
            _ => 22,
        };
        self.minor >= since && !(workload.pod.security.is_windows && self.minor >= 25)
    }

    fn trusts_user_namespace(self, workload: &Workload) -> bool {
        workload.pod.security.has_user_namespace && self.minor >= 35
    }
}
