//! Gets remote charts and repositories onto this machine, when the user has asked for that.

mod remote;
mod url;
mod work_tree;

use std::path::{Path, PathBuf};

pub(crate) use remote::{Reference, Remote};
pub(crate) use url::{repository_name, same_repository};
pub(crate) use work_tree::git_remotes;

use crate::files::Files;
use crate::report::{NotChecked, Reason};
use crate::settings::Settings;

#[derive(Debug)]
pub(crate) struct Fetcher {}

impl Fetcher {
    pub(crate) fn new(_: &Files, _: &Settings, _: Option<&Path>) -> Self {
        Self {}
    }

    /// A chart's archive or folder.
    pub(crate) fn chart(&self, remote: &Remote) -> Result<PathBuf, NotChecked> {
        Err(NotChecked::new(Reason::Remote, format!("{remote} is not fetched")))
    }

    /// The root folder of a Git source's files.
    pub(crate) fn repository(&self, remote: &Remote) -> Result<PathBuf, NotChecked> {
        self.chart(remote)
    }

    /// Whether the canonical `path` is in something that was pulled.
    pub(crate) fn is_fetched(&self, _: &Path) -> bool {
        false
    }
}
