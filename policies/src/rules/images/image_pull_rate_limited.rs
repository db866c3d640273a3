use std::collections::BTreeSet;

use crate::behavior::admission::AdmittedPod;
use crate::behavior::cron::most_runs_in_six_hours;
use crate::behavior::image::{DOCKER_HUB, Image};
use crate::behavior::node_fit::NodeInfo;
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
    let pointer = workload.container_pointer(first, "/image");
    let images: BTreeSet<_> = from_hub.clone().map(|(container, _)| &container.image).collect();
    let pulls_for = |nodes: u32| nodes.saturating_mul(images.len() as u32);

    // A node that has an image only asks whether it is current, which Docker Hub does not count.
    let pods = most_pods_started(scope, workload).unwrap_or(0);
    let mut nodes = 0;
    if pulls_for(pods) > limit && scope.view(Kind::ServiceAccount) != View::Absent {
        nodes = pods.min(eligible_nodes(scope, workload));
    }
    let finding = if pulls_for(nodes) > limit {
        let message = format!(
            "{source}: starting its pods on {} can make {} pulls, against {limit} in 6 hours for \
             one address",
            count(nodes, "node"),
            pulls_for(nodes),
        );
        // Rule set 1 counts only the containers that pull on every start.
        let always = from_hub.filter(|(_, always)| *always).count() as u32;
        let ruleset = if pods.saturating_mul(always) > limit { 1 } else { 2 };
        out.raise(Warning, pointer, message).resting_on_others().since_ruleset(ruleset)
    } else {
        let message =
            format!("{source}, so nodes behind one address share {limit} pulls in 6 hours");
        out.raise(Note, pointer, message)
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
    !pod.pull_secrets.is_empty()
        || scope.has_unread_named(Kind::ServiceAccount, name)
        || account().is_some_and(|account| account.has_pull_secret)
}

/// The most pods that a rollout or a schedule starts within six hours.
fn most_pods_started<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Option<u32> {
    if workload.object.kind == Kind::DaemonSet {
        return Some(scope.nodes().count() as u32);
    }
    let pods = Replicas::of(scope, workload).highest()?;
    match &workload.details {
        Details::CronJob(cron) if cron.suspended => None,
        Details::CronJob(cron) => {
            Some(most_runs_in_six_hours(&cron.schedule)?.saturating_mul(pods))
        }
        _ => Some(pods),
    }
}

fn eligible_nodes<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>) -> u32 {
    let fit = AdmittedPod::of(scope, workload).node_fit();
    scope.nodes().filter(|node| fit.is_eligible(&NodeInfo::recovered(*node))).count() as u32
}
