//! One container of a pod.

use foldhash::HashSet;

use super::field::{Field, require_unique};
use super::names::Format;
use super::{env, probe, resources, security};
use crate::behavior::apiserver::schema::values::quoted;
use crate::wording::{is_typo, list};

/// The first release in which the feature ContainerRestartRules is on by default.
const CONTAINER_RESTART_RULES: u16 = 35;

/// What a container is checked against.
pub(super) struct Surroundings<'a> {
    pub(super) spec: Field<'a>,
    /// `None` if a placeholder hides any of them.
    pub(super) volumes: Option<HashSet<&'a str>>,
}

pub(super) fn validate<'a>(container: Field<'a>, is_init: bool, pod: &Surroundings<'a>) {
    container.get("name").require().matches(Format::Label);
    container.get("image").require();
    validate_ports(container.get("ports"), pod.spec.get("hostNetwork").is_true());
    env::validate(container);
    validate_mounts(container, pod);
    resources::validate(container.get("resources"));
    security::validate_of_container(container.get("securityContext"), pod.spec);
    for policy in container.get("resizePolicy").items() {
        policy.get("resourceName").require().one_of(&["cpu", "memory"]);
        policy.get("restartPolicy").require().one_of(&["NotRequired", "RestartContainer"]);
    }

    let restart_policy = container.get("restartPolicy");
    if restart_policy.text().is_some_and(|policy| !is_init || policy != "Always") {
        let fault = if is_init { "is not Always" } else { "is set, and this is no init container" };
        restart_policy
            .refuse(fault, "remove it; the pod's own restartPolicy goes beside `containers`")
            .before(CONTAINER_RESTART_RULES);
    }
    if is_init && restart_policy.is_absent() {
        for key in ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"] {
            container.get(key).forbid("on an init container without restartPolicy: Always");
        }
        return;
    }
    probe::validate_all(container, pod.spec);
}

fn validate_ports(ports: Field<'_>, uses_host_network: bool) {
    require_unique(ports.items().map(|port| port.get("name")));
    for port in ports.items() {
        port.get("name").matches(Format::PortName);
        let number = port.get("containerPort").require().port_number();
        let host_port = port.get("hostPort").optional_port_number();
        if uses_host_network
            && let (Some(number), Some(on_host @ 1..)) = (number.int(), host_port.int())
            && number != on_host
        {
            host_port.refuse(
                format_args!("is {on_host} and containerPort is {number}, with hostNetwork on"),
                "remove hostPort, or make the two equal",
            );
        }
    }
}

fn validate_mounts<'a>(container: Field<'a>, pod: &Surroundings<'a>) {
    let (mounts, devices) = (container.get("volumeMounts"), container.get("volumeDevices"));
    let mount_paths = mounts.items().map(|mount| mount.get("mountPath"));
    require_unique(mount_paths.chain(devices.items().map(|device| device.get("devicePath"))));
    for device in devices.items() {
        require_volume(device.get("name"), pod);
        device.get("devicePath").require();
    }
    for mount in mounts.items() {
        require_volume(mount.get("name"), pod);
        mount.get("mountPath").require();
        let sub_path = mount.get("subPath").matches(Format::RelativePath);
        let expression = mount.get("subPathExpr").matches(Format::RelativePath);
        if sub_path.text().is_some() && !expression.is_empty() {
            expression.refuse("is set as well as subPath", "keep one of the two");
        }
        let propagation = mount.get("mountPropagation");
        if propagation.is("Bidirectional")
            && container.get("securityContext").get("privileged").is_off()
        {
            propagation.refuse(
                "is Bidirectional in a container that is not privileged",
                "use HostToContainer, unless the container must mount things for the node",
            );
        }
        let recursive =
            mount.get("recursiveReadOnly").one_of(&["Disabled", "Enabled", "IfPossible"]);
        if !recursive.is("Disabled") && mount.get("readOnly").is_off() {
            recursive.forbid("on a mount that is not readOnly");
        }
    }
}

fn require_volume<'a>(name: Field<'a>, pod: &Surroundings<'a>) {
    let (Some(text), Some(volumes)) = (name.require().text(), &pod.volumes) else { return };
    if volumes.contains(text) {
        return;
    }
    // A few names are enough for a hint, and a pod may have thousands.
    let mut names: Vec<&str> =
        if volumes.len() > 100 { Vec::new() } else { volumes.iter().copied().collect() };
    names.sort_unstable();
    let help = match names.iter().find(|name| is_typo(name, text)) {
        Some(meant) => format!("did you mean {meant}?"),
        None if names.is_empty() => "add it to `volumes`, or remove the mount".to_owned(),
        None => format!("add it to `volumes`, which has {}, or remove the mount", list(names)),
    };
    name.refuse(format_args!("is {}, and the pod has no such volume", quoted(text)), help);
}
