//! Signs that running pods are flaky.

use std::cell::RefCell;
use std::ops::Add;

use super::Field;

/// Counts over the containers of one or more live pods.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Health {
    pub(crate) restarts: u32,
    pub(crate) oom_kills: u32,
    pub(crate) crash_looping: u32,
}

impl Health {
    /// Reads a Pod's status alone, for callers that keep no whole pods.
    pub fn of_pod(pod: seaworthy_document::Node<'_>) -> Self {
        Self::read(Field::new(pod, &RefCell::default()).get("status"))
    }

    pub(crate) fn read(status: Field<'_>) -> Self {
        let containers = status
            .get("initContainerStatuses")
            .items()
            .chain(status.get("containerStatuses").items());
        let each = containers.map(|container| Self {
            restarts: container.get("restartCount").count().known().unwrap_or(0),
            oom_kills: container.at("/lastState/terminated/reason").is("OOMKilled").into(),
            crash_looping: container.at("/state/waiting/reason").is("CrashLoopBackOff").into(),
        });
        each.fold(Self::default(), Add::add)
    }
}

impl Add for Health {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            restarts: self.restarts.saturating_add(other.restarts),
            oom_kills: self.oom_kills.saturating_add(other.oom_kills),
            crash_looping: self.crash_looping.saturating_add(other.crash_looping),
        }
    }
}
