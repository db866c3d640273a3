use crate::behavior::cron::most_runs_in_six_hours;
use crate::behavior::image::{DOCKER_HUB, Image};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "image-pull-rate-limited",
    &[Warning, Note],
    include_str!("image_pull_rate_limited.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let config = scope.context.config;
    let from_hub = workload.pod.containers.iter().filter_map(|container| {
        let image = Image::resolved(&container.image)
            .filter(|image| image.registry == DOCKER_HUB && !container.never_pull)?;
        Some((container, container.always_pull.unwrap_or(image.pulls_always_by_default())))
    });
    let Some((first, _)) = from_hub.clone().min_by_key(|(_, always)| !always) else { return };
    if config.mirrors.iter().any(|registry| registry.ends_with(DOCKER_HUB))
        || has_pull_secret(scope, &workload.pod)
    {
        return;
    }
    let limit = config.options.docker_hub_pulls;
    let source = format!("{} comes from Docker Hub with no pull secret", first.image);
    let each_start = from_hub.filter(|(_, always)| *always).count() as u32;
    let burst_of_pulls =
        starts(scope, workload).map(|(pods, when)| (pods.saturating_mul(each_start), when));
    let pointer = workload.container_pointer(first, "/image");
    let finding = match burst_of_pulls
        .filter(|(pulls, _)| *pulls > limit && scope.view(Kind::ServiceAccount) != View::Absent)
    {
        Some((pulls, when)) => out.raise(
            Warning,
            pointer,
            format!(
                "{source} and is pulled on every start: {when} can make {pulls} pulls, against \
                 {limit} in 6 hours for one address"
            ),
        ),
        None => out.raise(
            Note,
            pointer,
            format!("{source}, so nodes behind one address share {limit} pulls in 6 hours"),
        ),
    };
    finding.help(
        "add an imagePullSecret, or pull through a mirror and list docker.io under mirrors in \
         seaworthy.yaml",
    );
}

fn has_pull_secret(scope: &Scope<'_>, pod: &Pod) -> bool {
    let name = if pod.service_account.is_empty() { "default" } else { &pod.service_account };
    let account =
        || scope.find(Kind::ServiceAccount, scope.namespace(), name)?.downcast::<ServiceAccount>();
    !pod.pull_secrets.is_empty() || account().is_some_and(|account| account.has_pull_secret)
}

/// The most pods that one ordinary event starts within six hours, and that event.
fn starts<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Option<(u32, String)> {
    let is_daemon = workload.object.kind == Kind::DaemonSet;
    let pods = if is_daemon {
        scope.nodes().count() as u32
    } else {
        Replicas::of(scope, workload).highest()?
    };
    match &workload.details {
        Details::CronJob(cron) if cron.suspended => None,
        Details::CronJob(cron) => {
            let runs = most_runs_in_six_hours(&cron.schedule)?;
            Some((runs.saturating_mul(pods), format!("its {}", count(runs, "run"))))
        }
        _ => Some((pods, format!("starting {}", count(pods, "pod")))),
    }
}
