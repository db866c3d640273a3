//! What is known of a container's start, and how a CPU limit changes it.

use crate::Quantity;
use crate::behavior::image::{DOCKER_HUB, Image};
use crate::model::{Container, Of, Workload};
use crate::profiles::{Profile, Resource, Startup};
use crate::scope::Scope;
use crate::wording::count;

#[derive(Clone, Copy)]
pub(crate) struct Measurement<'a> {
    pub(crate) startup: &'a Startup,
    /// The entry that `startup` is from; `None` when it is from the annotation.
    pub(crate) profile: Option<&'a Profile>,
    container: &'a Container,
}

/// The container's entry in the profiles file.
pub(crate) fn profile_of<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    container: &Container,
) -> Option<&'a Profile> {
    let profiles = scope.context.profiles?;
    // When a Rollout refers to this workload's template, the pods are measured under the Rollout.
    profiles
        .get(workload.object, container)
        .or_else(|| profiles.get(scope.referencing_rollout(workload)?.object, container))
}

impl<'a> Measurement<'a> {
    /// The `seaworthy/startup` annotation's entry, or else the profiles file's.
    pub(crate) fn of(
        scope: &Scope<'a>,
        workload: Of<'a, Workload>,
        container: &'a Container,
    ) -> Option<Self> {
        if let Some(startup) = container.declared_startup.as_deref() {
            return Some(Self { startup, profile: None, container });
        }
        let profile = profile_of(scope, workload, container)?;
        Some(Self { startup: &profile.startup, profile: Some(profile), container })
    }

    pub(crate) fn is_lower_bound(&self, resource: Resource) -> bool {
        self.startup.at_least.contains(&resource)
    }

    /// Seconds to Ready under a CPU limit.
    ///
    /// The burst is a fixed amount of work, so a limit of a quarter of the peak makes it four times
    /// as long. Without `burstSeconds` the whole start is taken to be the burst.
    pub(crate) fn ready_seconds(&self, limit: Option<Quantity>) -> Option<u64> {
        let ready = self.startup.ready_seconds?;
        let burst = self.startup.burst_seconds.unwrap_or(ready).min(ready);
        Some(u64::from(ready - burst).saturating_add(self.stretched(burst, limit)))
    }

    /// Whether `seconds` to Ready is longer than what was measured, so that a limit is to blame.
    pub(crate) fn is_slowed_to(&self, seconds: u64) -> bool {
        Some(seconds) > self.startup.ready_seconds.map(u64::from)
    }

    /// How long `seconds` of the burst take under a CPU limit.
    pub(crate) fn stretched(&self, seconds: u32, limit: Option<Quantity>) -> u64 {
        let Some(peak) = self.startup.cpu else { return seconds.into() };
        // If the measured start was itself throttled, its real peak is unknown. It is taken to
        // speed up with all the CPU that it is given, which is the assumption that raises no false
        // alarm.
        let measured_limit = self.profile.and_then(|profile| profile.measured.limits.cpu);
        let was_throttled =
            self.is_lower_bound(Resource::Cpu) && measured_limit.is_some_and(|limit| limit <= peak);
        match limit {
            Some(limit) if limit < peak || was_throttled => u64::try_from(
                i128::from(seconds).saturating_mul(peak.millis()) / limit.millis().max(1),
            )
            .unwrap_or(u64::MAX),
            None if was_throttled => 0,
            _ => seconds.into(),
        }
    }

    /// Where the figures come from, in brackets, to end a message with.
    pub(crate) fn source_note(&self) -> String {
        self.profile.map_or_else(
            || "(from the seaworthy/startup annotation)".to_owned(),
            |it| source_note(it, self.container),
        )
    }
}

/// Where a profile's figures come from, in brackets, to end a message with.
pub(crate) fn source_note(profile: &Profile, container: &Container) -> String {
    let starts = profile.measured.starts.filter(|starts| *starts > 0);
    let over =
        starts.map_or_else(String::new, |starts| format!(" over {}", count(starts, "start")));
    match profile.measured.image.as_deref().filter(|image| !is_same_image(image, &container.image))
    {
        Some(image) => format!("(measured{over} on another image, {image})"),
        None => format!("(measured{over})"),
    }
}

/// A container runtime reports an image in full, and by its tag or its digest where a manifest has
/// both.
fn is_same_image(left: &str, right: &str) -> bool {
    fn name(image: Image<'_>) -> (&str, &str, Option<&str>) {
        let is_on_hub = image.registry == DOCKER_HUB;
        let path = if is_on_hub { image.path.trim_start_matches("library/") } else { image.path };
        (image.registry, path, image.tag.or(image.digest.is_none().then_some("latest")))
    }
    let (left, right) = (Image::parse(left), Image::parse(right));
    match (left.digest, right.digest) {
        (Some(left), Some(right)) => left == right,
        _ => name(left) == name(right),
    }
}

#[cfg(test)]
mod tests {
    use super::is_same_image;

    #[test]
    fn an_image_is_the_same_as_a_runtime_spells_it() {
        assert!(is_same_image("docker.io/library/tomcat:10", "tomcat:10"));
        assert!(is_same_image("host:5000/cart:latest", "host:5000/cart"));
        assert!(
            is_same_image("cart@sha256:aa", "cart:1@sha256:aa")
                && is_same_image("cart:1", "cart:1@sha256:aa")
        );
        assert!(
            !is_same_image("cart:1", "cart:2")
                && !is_same_image("cart:1@sha256:aa", "cart:1@sha256:bb")
        );
    }
}
