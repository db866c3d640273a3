//! The API server's words for the checks of Pod Security that a pod fails.

use crate::behavior::pod_security::{Cause, Violation};
use crate::model::Workload;
use crate::pointer::dotted;

/// Each check with the server's name for its failure, in the order in which the server lists them.
const REASONS: [(&str, &str); 19] = [
    ("appArmorProfile", "forbidden AppArmor profile"),
    ("capabilities_baseline", "non-default capabilities"),
    ("hostNamespaces", "host namespaces"),
    ("hostPathVolumes", "hostPath volumes"),
    ("hostPorts", "hostPort"),
    ("hostProbesAndHostLifecycle", "probe or lifecycle host"),
    ("privileged", "privileged"),
    ("procMount", "procMount"),
    ("seLinuxOptions", "seLinuxOptions"),
    ("seccompProfile_baseline", "seccompProfile"),
    ("sysctls", "forbidden sysctls"),
    ("windowsHostProcess", "hostProcess"),
    ("allowPrivilegeEscalation", "allowPrivilegeEscalation != false"),
    ("capabilities_restricted", "unrestricted capabilities"),
    ("procMount_restricted", "procMount"),
    ("restrictedVolumes", "restricted volume types"),
    ("runAsNonRoot", "runAsNonRoot != true"),
    ("runAsUser", "runAsUser=0"),
    ("seccompProfile_restricted", "seccompProfile"),
];

/// A setting that is lacking is worded as the server does. A forbidden one is named by its field,
/// which says more than the server's text.
pub(super) fn describe(workload: &Workload, violations: &[Violation<'_>]) -> String {
    let mut failures = Vec::new();
    for (check, reason) in REASONS {
        let (mut details, mut lacking) = (Vec::new(), Vec::new());
        for violation in violations.iter().filter(|it| it.check == check) {
            match &violation.cause {
                Cause::Required(container, _) => lacking.push(format!("{:?}", container.name)),
                Cause::Forbidden(value) => {
                    let field = violation.pointer.strip_prefix(&workload.template);
                    let field = dotted(field.unwrap_or(&violation.pointer).as_str());
                    details.push(format!("{field}={value}"));
                }
            }
        }
        if !lacking.is_empty() {
            details.insert(0, demand(check, &lacking));
        }
        if !details.is_empty() {
            failures.push(format!("{reason} ({})", details.join("; ")));
        }
    }
    failures.join(", ")
}

fn demand(check: &str, containers: &[String]) -> String {
    let (or_pod, setting) = match check {
        "allowPrivilegeEscalation" => ("", "allowPrivilegeEscalation=false"),
        "capabilities_restricted" => ("", r#"capabilities.drop=["ALL"]"#),
        "runAsNonRoot" => ("pod or ", "runAsNonRoot=true"),
        _ => ("pod or ", r#"seccompProfile.type to "RuntimeDefault" or "Localhost""#),
    };
    let plural = if containers.len() == 1 { "" } else { "s" };
    format!(
        "{or_pod}container{plural} {} must set securityContext.{setting}",
        containers.join(", ")
    )
}
