use crate::behavior::endpoints::backends;
use crate::behavior::image::Image;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "single-replica",
    &[Note],
    include_str!("single_replica.md"),
    Check::Pods(check),
)
.needing(&[Kind::Service]);

/// Images whose copies do not share their data merely by running side by side.
const DATABASES: [&str; 16] = [
    "clickhouse-server",
    "couchdb",
    "influxdb",
    "mariadb",
    "minio",
    "mongo",
    "mongodb",
    "mysql",
    "pgvector",
    "postgis",
    "postgres",
    "postgresql",
    "rabbitmq",
    "redis",
    "timescaledb",
    "valkey",
];

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    if workload.object.kind != Kind::Deployment {
        return;
    }
    let is_single = Replicas::of(scope, workload).highest() == Some(1);
    let (pointer, cause, event, advice) = if is_single {
        (
            workload.replicas_pointer(),
            "there is only one pod",
            "drain or crash",
            "run at least 2 replicas",
        )
    } else if workload.update.strategy == Strategy::Recreate {
        (
            Pointer::from_static("/spec/strategy/type"),
            "Recreate stops every pod before it starts a new one",
            "rollout",
            "use RollingUpdate",
        )
    } else {
        return;
    };
    let services = scope.services_of(workload);
    // Many Services may each select many workloads, and those are ruled out once for all of them.
    let few = services.filter(scope, "one backend", |(it, _)| backends(scope, it).nth(1).is_none());
    let is_alone = |service: &Of<'a, Service>| {
        backends(scope, *service).all(|other| std::ptr::eq(other.object, workload.object))
            && !service.selector.iter().any(|selector| scope.has_unread_workload(selector))
    };
    if let Some(service) = few.into_iter().map(|(service, _)| service).find(is_alone) {
        out.raise(Note, pointer, format!("{cause}, so {service} is down during each {event}"))
            .because(service.object, "/spec/selector", "selects these pods")
            .help(help(scope, workload, advice));
    }
}

/// `advice` makes two pods run at once, which is safe only if they keep no data of their own.
fn help<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, advice: &str) -> String {
    const INSTEAD: &str = "accept the downtime, or use the app's own replication, with a volume \
                           for each pod";
    let pod = &workload.pod;
    let is_database = pod.containers.iter().any(|container| {
        container.role == Role::App && DATABASES.contains(&Image::parse(&container.image).name())
    });
    let mut shared = None;
    for volume in &pod.volumes {
        let VolumeSource::Claim { name, read_only } = &volume.source else { continue };
        let claim = scope.find(Kind::PersistentVolumeClaim, scope.namespace(), name);
        let claim = claim.and_then(Object::downcast::<Claim>);
        let is_exclusive = match claim {
            Some(claim) => !claim.is_for_many_nodes(),
            None => workload.update.strategy == Strategy::Recreate,
        };
        if is_exclusive || (is_database && !read_only) {
            return format!("a second pod could not safely share claim {name}: {INSTEAD}");
        }
        if !read_only {
            shared = shared.or(Some(name));
        }
    }
    match shared {
        _ if is_database => format!("a second pod would hold different data: {INSTEAD}"),
        Some(name) => format!("if several pods can safely write to claim {name}, {advice}"),
        None => advice.to_owned(),
    }
}
