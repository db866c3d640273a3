use crate::behavior::image::Image;
use crate::behavior::replicas::is_long_running;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "job-sidecar-never-exits",
    &[Warning],
    include_str!("job_sidecar_never_exits.md"),
    Check::Document(check),
);

/// The endings of the names of images that serve until they are stopped.
const PROXIES: [&str; 14] = [
    "alloydb-auth-proxy",
    "aws-appmesh-envoy",
    "aws-sigv4-proxy",
    "cloud-sql-proxy",
    "cloudsql-proxy",
    "consul-dataplane",
    "envoyproxy/envoy",
    "gce-proxy",
    "kuma-dp",
    "linkerd/proxy",
    "oauth2-proxy",
    "pgbouncer",
    "proxysql",
    "proxyv2",
];

/// Words that show that something in the pod, or a controller, ends the proxy.
const WAYS_OUT: [&str; 7] =
    ["quit", "kill", "shutdown", "scuttle", "linkerd-await", "kubexit", "sidecars"];

fn check<'a>(root: seaworthy_document::Node<'_>, object: &'a Object, out: &mut Findings<'a>) {
    let Some(job) = object.downcast::<Workload>().filter(|it| !is_long_running(*it)) else {
        return;
    };
    let apps = job.pod.containers.iter().filter(|it| it.role == Role::App);
    let (proxies, others): (Vec<_>, Vec<_>) = apps.partition(|it| is_proxy(it));
    let Some(main) = others.first().filter(|_| !proxies.is_empty()) else { return };
    let template = Field::reread(root).at(&*job.template);
    if can_end_a_proxy(&job.pod, template) {
        return;
    }
    let has_deadline = job.pod.has_deadline
        || Field::reread(root).at("/spec/activeDeadlineSeconds").is_set()
        || matches!(&job.details, Details::CronJob(it) if it.has_deadline);
    let outcome = if has_deadline { "fails at its deadline" } else { "never completes" };
    for proxy in proxies {
        let message =
            format!("{proxy} is a proxy and keeps running after {main} ends, so the Job {outcome}");
        out.raise(Warning, job.container_pointer(proxy, "/image"), message)
            .part(proxy.name.as_str())
            .help(
                "move it to initContainers with restartPolicy: Always, which the kubelet stops \
                 once the rest have ended (from 1.29)",
            );
    }
}

/// A proxy that a script starts may be stopped by that script.
fn is_proxy(container: &Container) -> bool {
    let path = Image::parse(&container.image).path;
    let program = container.command.first().and_then(|it| it.rsplit('/').next());
    PROXIES.iter().any(|name| path.ends_with(name))
        && program.is_none_or(|it| it.contains("proxy") || ["envoy", "pgbouncer"].contains(&it))
}

fn can_end_a_proxy(pod: &Pod, template: Field<'_>) -> bool {
    let is_way_out = |text: &str| {
        let text = text.to_ascii_lowercase();
        WAYS_OUT.iter().any(|word| text.contains(word))
    };
    let mentions_one = |container: &Container| {
        let in_env = container.env.iter().any(|variable| {
            is_way_out(&variable.name)
                || matches!(&variable.value, EnvValue::Literal(value) if is_way_out(value))
        });
        in_env || container.command.iter().chain(&container.args).any(|text| is_way_out(text))
    };
    template.at("/spec/shareProcessNamespace").flag()
        || template.at("/metadata/annotations").entries().any(|(key, _)| is_way_out(key))
        || pod.containers.iter().any(mentions_one)
}
