use super::listening::{is_known_to_listen, may_listen};
use crate::behavior::endpoints::first_backends;
use crate::behavior::image::Image;
use crate::behavior::replicas::is_long_running;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "service-selects-too-much",
    &[Warning],
    include_str!("service_selects_too_much.md"),
    Check::Service(check),
)
.needing(&[Kind::Deployment]);

fn check<'a>(scope: &Scope<'a>, service: Of<'a, Service>, out: &mut Findings<'a>) {
    // A pod that lacks a named port is no endpoint for it, and a headless Service balances nothing.
    if service.is_headless || service.numbered_targets.is_empty() {
        return;
    }
    let backends = first_backends(scope, service);
    for stray in backends.iter().filter(|it| it.object.kind != Kind::Pod) {
        let Some((server, number)) = unserved_port(scope, service, *stray, &backends) else {
            continue;
        };
        let period = if is_long_running(*stray) { "" } else { " while it runs" };
        let message = format!(
            "the selector also matches {stray}, which does not serve port {number} as {server} does, \
             so{period} a share of the connections is refused"
        );
        out.raise(Warning, "/spec/selector", message)
            .part(format!("{}/{}", stray.object.id().kind(), stray.object.id().name()))
            .because(stray.object, stray.pod_metadata_pointer("/labels"), "match the selector")
            .help(format!(
                "name the port in {server} and use that name as the targetPort, or add to the selector \
                 a label that only its pods have"
            ));
    }
}

/// A target port on which another workload is known to listen and `stray` is not, with that workload.
fn unserved_port<'a>(
    scope: &Scope<'a>,
    service: Of<'a, Service>,
    stray: Of<'a, Workload>,
    backends: &[Of<'a, Workload>],
) -> Option<(Of<'a, Workload>, u32)> {
    for (_, number) in scope.until_stopped(&service.numbered_targets) {
        let serves =
            |it: &&Of<'a, Workload>| is_long_running(**it) && is_known_to_listen(&it.pod, *number);
        let Some(server) = backends.iter().find(serves) else { continue };
        let is_other_program = !is_long_running(stray) || !run_one_program(&stray.pod, &server.pod);
        // A workload in a side folder may belong to another example or environment.
        let runs_beside = [server.object, service.object]
            .iter()
            .any(|it| scope.is_deployed_with(stray.object, it));
        if is_other_program && runs_beside && !may_listen(&stray.pod, *number) {
            return Some((*server, *number));
        }
    }
    None
}

/// As a canary and its stable version do, whatever their tags.
fn run_one_program(one: &Pod, other: &Pod) -> bool {
    let path = |container: &Container| Image::parse(&container.image).path.to_owned();
    one.long_running().any(|left| {
        other.long_running().any(|right| {
            path(left) == path(right) && left.command == right.command && left.args == right.args
        })
    })
}
