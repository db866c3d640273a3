use super::listening::{declared_ports, may_listen};
use crate::behavior::endpoints::first_servers;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "service-port-undeclared",
    &[Note],
    include_str!("service_port_undeclared.md"),
    Check::Service(check),
)
.needing(&[Kind::Deployment]);

fn check<'a>(scope: &Scope<'a>, service: Of<'a, Service>, out: &mut Findings<'a>) {
    // Clients of a headless Service choose the port themselves.
    let (1, false, &[(at, number)]) =
        (service.port_count, service.is_headless, &*service.numbered_targets)
    else {
        return;
    };
    let servers = first_servers(scope, service);
    let Some(server) = servers.first() else { return };
    // Many pods declare only the ports that a monitor or a probe needs, and that tells nothing of the rest.
    let is_auxiliary = |port: &Port| is_metrics_port(&port.name) || port.name.contains("health");
    let tells = |pod: &Pod| !service.is_for_metrics && !declared_ports(pod).all(is_auxiliary);
    if !servers.iter().all(|it| tells(&it.pod) && !may_listen(&it.pod, number))
        || service.selector.iter().any(|selector| scope.has_unread_workload(selector))
    {
        return;
    }
    let declared = list(declared_ports(&server.pod).filter_map(|port| port.number.known()));
    let message = format!(
        "traffic goes to port {number}, and {server} declares only {declared}, so unless it also \
         listens there every connection is refused"
    );
    let holder = server.pod.long_running().find(|it| !it.ports.is_empty());
    let finding = out.raise(Note, pointer!["spec", "ports", at, "targetPort"], message);
    finding.help(format!("set targetPort to the app's port, or declare {number} in the container"));
    if let Some(holder) = holder {
        finding.because(
            server.object,
            server.container_pointer(holder, "/ports"),
            format!("no port {number}"),
        );
    }
}
