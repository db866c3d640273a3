use crate::behavior::replicas::is_long_running;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "prestop-missing",
    &[Note],
    include_str!("prestop_missing.md"),
    Check::Pods(check),
)
.needing(&[Kind::Service]);

/// Parts of the options and variables by which well-known servers keep serving after SIGTERM.
const OWN_PAUSES: [&str; 6] = [
    "shutdowndelay",
    "shutdownwait",
    "shutdowngrace",
    "requestacceptgracetimeout",
    "lameduck",
    "drainduration",
];

/// From this release the `sleep` action is on by default.
const SLEEP_ACTION: KubeVersion = KubeVersion::minor(30);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let pod = &workload.spec.pod;
    // With no other pod to take the traffic, a pause would only put the outage off.
    if !is_long_running(workload)
        || workload.object.kind == Kind::Pod
        || workload.update.strategy == Strategy::Recreate
        || pod.long_running().any(|it| it.pre_stop.is_some() || pauses_by_itself(it))
    {
        return;
    }
    let services = scope.services_of(workload);
    let exposed = services.filter(scope, "exposed", |(it, _)| entry_point(scope, it).is_some());
    let Some((service, _)) = exposed.into_iter().next() else { return };
    let apps = || pod.containers.iter().filter(|it| it.role == Role::App);
    let server = apps().find(|it| !it.ports.is_empty()).or(apps().next());
    let (Some((entry, field)), Some(server)) = (entry_point(scope, service), server) else {
        return;
    };
    let message = format!(
        "{server} gets SIGTERM as soon as its pod is deleted, while {} still sends it traffic, so \
         each rollout and drain can drop requests",
        entry.id()
    );
    let hook = if scope.context.version >= SLEEP_ACTION {
        "{sleep: {seconds: 10}}"
    } else {
        r#"{exec: {command: [sleep, "10"]}}"#
    };
    out.raise(Note, workload.container_pointer(server, "/lifecycle/preStop"), message)
        .because(entry, field, "brings traffic from outside the cluster")
        .help(format!(
            "set lifecycle.preStop: {hook}, and add as much to terminationGracePeriodSeconds; \
             nothing is wrong if the app keeps serving after SIGTERM"
        ));
}

/// The object and the field that bring outside traffic to a Service.
fn entry_point<'a>(
    scope: &Scope<'a>,
    service: Of<'a, Service>,
) -> Option<(&'a Object, &'static str)> {
    if service.is_load_balancer {
        return Some((service.object, "/spec/type"));
    }
    let mut callers = scope.callers_of(service.object).into_iter();
    let entry = callers.find(|it| matches!(it.spec, Spec::Ingress(_) | Spec::Route(_)))?;
    Some((entry, "/metadata/name"))
}

fn pauses_by_itself(container: &Container) -> bool {
    let variables = container.env.iter().map(|variable| &variable.name);
    let options = container.command.iter().chain(&container.args).filter(|it| it.starts_with('-'));
    options.chain(variables).any(|text| {
        let plain = text.to_ascii_lowercase().replace(['-', '_', '.'], "");
        OWN_PAUSES.iter().any(|pause| plain.contains(pause))
    })
}
