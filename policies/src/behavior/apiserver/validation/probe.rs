//! Probes and lifecycle hooks, which share their handlers.

use super::field::Field;
use super::names::Format;

pub(super) fn validate_all(container: Field<'_>, pod: Field<'_>) {
    for key in ["livenessProbe", "readinessProbe", "startupProbe"] {
        let probe = container.get(key);
        if probe.is_mapping() {
            validate_probe(probe, key == "readinessProbe");
        }
    }
    for key in ["postStart", "preStop"] {
        let hook = container.get("lifecycle").get(key);
        if hook.is_mapping() {
            validate_handler(hook, &["exec", "httpGet", "tcpSocket", "sleep"]);
            validate_sleep(hook.get("sleep"), pod);
        }
    }
}

fn validate_probe(probe: Field<'_>, is_readiness: bool) {
    validate_handler(probe, &["exec", "httpGet", "tcpSocket", "grpc"]);
    for key in ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "failureThreshold"] {
        probe.get(key).at_least(0);
    }
    let successes = probe.get("successThreshold").at_least(0);
    let grace = probe.get("terminationGracePeriodSeconds");
    if is_readiness {
        grace.forbid("on a readiness probe");
        return;
    }
    grace.at_least(1);
    if let Some(number @ 2..) = successes.int() {
        successes.refuse(
            format_args!("is {number}, and only a readiness probe may have more than 1"),
            "remove it",
        );
    }
}

fn validate_handler(holder: Field<'_>, handlers: &[&'static str]) {
    let Some(key) = holder.exactly_one(handlers) else { return };
    let handler = holder.get(key);
    match key {
        "exec" => handler.require_all(&["command"]),
        "httpGet" | "tcpSocket" => {
            handler.get("port").require().port_number_or_name();
            for header in handler.get("httpHeaders").items() {
                header.get("name").require().matches(Format::HeaderName);
            }
        }
        "grpc" => {
            handler.get("port").require().port_number();
        }
        _ => {}
    }
}

fn validate_sleep(sleep: Field<'_>, pod: Field<'_>) {
    let seconds = sleep.get("seconds").at_least(0);
    let grace = pod.get("terminationGracePeriodSeconds").int_or(30);
    if let Some((number, grace)) = seconds.int().zip(grace)
        && number > grace.max(1)
    {
        seconds.refuse(
            format_args!("is {number}, past the grace period of {grace} s"),
            "raise terminationGracePeriodSeconds above it",
        );
    }
}
