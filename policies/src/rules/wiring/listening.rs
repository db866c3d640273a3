//! What a manifest shows of the ports that a pod listens on.

use crate::rules::prelude::*;

pub(super) fn declared_ports(pod: &Pod) -> impl Iterator<Item = &Port> {
    pod.long_running().flat_map(|container| &container.ports)
}

/// Whether the pod declares the port or is probed on it.
pub(super) fn is_known_to_listen(pod: &Pod, number: u32) -> bool {
    let mut probes = pod.long_running().flat_map(Container::probes);
    declared_ports(pod).any(|port| port.number == Setting::Is(number))
        || probes.any(|probe| probe.port.map(u32::from) == Some(number))
}

/// Whether anything in the manifest suggests that it listens there: a port need not be declared.
pub(super) fn may_listen(pod: &Pod, number: u32) -> bool {
    let digits = number.to_string();
    let has_number =
        |text: &CompactString| text.split(|it: char| !it.is_ascii_digit()).any(|it| it == digits);
    let mentions_it = |container: &Container| {
        let in_env = |it: &EnvVar| matches!(&it.value, EnvValue::Literal(value) if has_number(value) && !is_address_of_another(value));
        container.command.iter().chain(&container.args).any(has_number)
            || container.env.iter().any(in_env)
    };
    is_known_to_listen(pod, number)
        || declared_ports(pod).any(|port| port.number == Setting::Unknown)
        || pod.long_running().any(mentions_it)
}

/// A client has the server's port in a URL such as `http://cart:8080`.
fn is_address_of_another(value: &str) -> bool {
    let host = value.split_once("://").map(|(_, rest)| rest);
    host.is_some_and(|host| host.starts_with(char::is_alphabetic) && !host.starts_with("localhost"))
}
