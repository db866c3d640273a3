//! When a container counts as starting, and when as steady.

/// The container ages, in seconds, that divide a start from steady running.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Phases {
    pub(crate) startup: f64,
    pub(crate) steady_after: f64,
}

impl Phases {
    /// The age up to which a start's samples are read. It lies three minutes past the startup
    /// window, so that the samples show the level at which use settles.
    pub(super) fn sampled_until(self) -> f64 {
        self.startup + 180.0
    }
}
