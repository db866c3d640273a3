//! The states that a simulated pod goes through.

/// In the order of a pod's life, which comparisons rely on.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum PodState {
    /// The pod has no node yet.
    Unscheduled,
    /// The pod has a node, but its phase is still Pending.
    Starting,
    Unready,
    Ready,
    Terminating,
    Gone,
}
