use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "emptydir-exceeds-limit",
    &[Warning],
    include_str!("emptydir_exceeds_limit.md"),
    Check::Pods(check),
);

const EPHEMERAL_STORAGE: &str = "ephemeral-storage";

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let pod = &workload.spec.pod;
    for (at, volume) in scope.until_stopped(pod.volumes.iter().enumerate()) {
        let VolumeSource::EmptyDir { in_memory, size_limit: Some(bytes @ 1..) } = volume.source
        else {
            continue;
        };
        let (size, users) = (Quantity::from_units(bytes), volume.users(pod));
        let Some(first_user) = users.first() else { continue };
        let defaults = Defaults::of_workload(scope, workload.object);
        let (resource, limit, outcome) = if in_memory {
            (MEMORY, memory_limit(&defaults, pod, &users), "a container is OOMKilled")
        } else {
            // The kubelet adds up the limits that are set, even if some containers have none.
            let total = defaults.total_limit(pod, EPHEMERAL_STORAGE);
            (EPHEMERAL_STORAGE, total.known(), "the pod is evicted")
        };
        let Some(limit) = limit.filter(|limit| *limit > Quantity::ZERO && *limit < size) else {
            continue;
        };
        let (name, size, limit) = (&volume.name, size.as_memory(), limit.as_memory());
        let message = format!(
            "emptyDir {name} may hold {size}, but it counts against a {resource} limit of {limit}, \
             so {outcome} before it is full"
        );
        let field = workload.pod_spec_pointer(pointer!["volumes", at, "emptyDir", "sizeLimit"]);
        let finding = out.raise(Warning, field, message).part(name.as_str()).help(format!(
            "raise the {resource} limit to {size} more than the containers need themselves, or \
             lower sizeLimit"
        ));
        let has_limit = |it: &&Container| !it.resources.limits.get(resource).is_unset();
        let holder = users.iter().copied().chain(&pod.containers).find(has_limit);
        match (holder, defaults.limit_source(resource)) {
            (None, Some((range, item))) => finding.because(range, item, "gives the limit"),
            _ => {
                let field = pointer!["resources", "limits", resource];
                let field = workload.container_pointer(holder.unwrap_or(first_user), field);
                finding.because(workload.object, field, "includes the emptyDir")
            }
        };
    }
}

/// A page of a tmpfs is charged to the container that writes it, and to the pod once that has ended.
fn memory_limit(defaults: &Defaults<'_>, pod: &Pod, users: &[&Container]) -> Option<Quantity> {
    let of_pod = defaults.pod_resources(pod).limits.get(MEMORY);
    let limit =
        |it: &&Container| defaults.limit(it, MEMORY).known().filter(|it| *it > Quantity::ZERO);
    let of_users: Option<Quantity> = users.iter().map(limit).sum();
    match of_pod {
        Setting::Is(of_pod) => Some(of_users.map_or(of_pod, |sum| sum.min(of_pod))),
        _ => of_users,
    }
}
