//! The security contexts of a pod and its containers.

use std::ops::RangeInclusive;

use super::field::{Field, require_unique};
use super::names::Format;

const IDS: RangeInclusive<i64> = 0..=i32::MAX as i64;

pub(super) fn validate_of_container(context: Field<'_>, pod: Field<'_>) {
    if !context.is_mapping() {
        return;
    }
    validate_common(context);
    let escalation = context.get("allowPrivilegeEscalation");
    if escalation.is_false() {
        let mut added = context.get("capabilities").get("add").items();
        if context.get("privileged").is_true() {
            escalation.refuse("is false in a privileged container", "remove one of the two");
        } else if added.any(|capability| capability.is("CAP_SYS_ADMIN")) {
            escalation.refuse("is false, and CAP_SYS_ADMIN is added", "remove one of the two");
        }
    }
    let (proc_mount, host_users) = (context.get("procMount"), pod.get("hostUsers"));
    if proc_mount.is("Unmasked") && (host_users.is_absent() || host_users.is_true()) {
        // Earlier releases drop the field.
        proc_mount.refuse("is Unmasked without hostUsers: false", "set hostUsers: false").since(33);
    }
}

pub(super) fn validate_of_pod(pod: Field<'_>) {
    if pod.get("hostPID").is_true() && pod.get("shareProcessNamespace").is_true() {
        pod.get("shareProcessNamespace").forbid("as well as hostPID");
    }
    if pod.get("hostUsers").is_false() {
        for key in ["hostNetwork", "hostPID", "hostIPC"] {
            if pod.get(key).is_true() {
                pod.get(key)
                    .refuse("is true with hostUsers: false", "remove one")
                    .since(33)
                    .before(35);
            }
        }
    }
    let context = pod.get("securityContext");
    if !context.is_mapping() {
        return;
    }
    validate_common(context);
    context.get("fsGroup").within(IDS);
    for group in context.get("supplementalGroups").items() {
        group.within(IDS);
    }
    let names = context.get("sysctls").items().map(|sysctl| sysctl.get("name"));
    require_unique(names.clone());
    for name in names {
        let is_segment = |segment: &str| Format::Label.fault(&segment.replace('_', "-")).is_none();
        let Some(text) = name.require().text() else { continue };
        if !text.split(['.', '/']).all(is_segment) {
            name.refuse("is no sysctl's name", "write it like net.core.somaxconn");
        } else if text.starts_with("net.") && pod.get("hostNetwork").is_true() {
            name.refuse("is a network setting, with hostNetwork on", "set it on the node")
                .since(29);
        }
    }
}

fn validate_common(context: Field<'_>) {
    context.get("runAsUser").within(IDS);
    context.get("runAsGroup").within(IDS);
    for key in ["seccompProfile", "appArmorProfile"] {
        let profile = context.get(key);
        if !profile.is_mapping() {
            continue;
        }
        let file = profile.get("localhostProfile");
        match profile.get("type").require().text() {
            Some("Localhost") if file.is_absent() => {
                file.require();
            }
            Some("Localhost") if key == "seccompProfile" => {
                file.matches(Format::RelativePath);
            }
            Some("RuntimeDefault" | "Unconfined") => {
                file.forbid("though the type is not Localhost")
            }
            _ => {}
        }
    }
}
