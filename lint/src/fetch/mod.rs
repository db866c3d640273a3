//! Gets remote charts and repositories onto this machine, when the user has asked for that.
//!
//! A source comes from `render.sources`, else from the store if it is pinned, else from the network.

mod archive;
mod error;
mod git;
mod helm;
mod limits;
mod local_copies;
mod process;
mod remote;
mod revision;
mod store;
mod url;
mod versions;
mod work_tree;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

pub(crate) use git::REPOSITORY_VARIABLES;
pub(crate) use remote::{Reference, Remote};
pub(crate) use url::{redact_urls, repository_name, same_repository};
pub(crate) use versions::lenient_version;
pub(crate) use work_tree::git_remotes;

use self::error::PullError;
use self::local_copies::LocalCopies;
use self::process::Download;
use self::store::{Key, Store};
use crate::files::Files;
use crate::report::{NotChecked, Reason};
use crate::settings::Settings;

type Outcome = Result<PathBuf, NotChecked>;

/// Serves one run, in which it pulls each source at most once. Every path it gives is canonical.
#[derive(Debug)]
pub(crate) struct Fetcher {
    local_copies: LocalCopies,
    store: Store,
    may_fetch: bool,
    time_limit: Duration,
    outcomes: Mutex<HashMap<Remote, Arc<OnceLock<Outcome>>>>,
}

impl Fetcher {
    /// With no `cache`, what is pulled lasts as long as this value.
    pub(crate) fn new(files: &Files, settings: &Settings, cache: Option<&Path>) -> Self {
        let render = &settings.config.render;
        Self {
            local_copies: LocalCopies::new(files, settings),
            store: Store::new(cache.map(|cache| files.real(&cache.join("sources")))),
            may_fetch: render.fetch,
            time_limit: Duration::from_secs(render.timeout_seconds.get().into()),
            outcomes: Mutex::default(),
        }
    }

    /// A chart's archive or folder.
    pub(crate) fn chart(&self, remote: &Remote) -> Outcome {
        self.local_copies.chart(remote).unwrap_or_else(|| self.once(remote))
    }

    /// The root folder of a Git source's files.
    pub(crate) fn repository(&self, remote: &Remote) -> Outcome {
        if let Some(outcome) = self.local_copies.repository(remote) {
            return outcome;
        }
        if !matches!(remote, Remote::Git { .. }) {
            let url = url::without_secrets(remote.url());
            let message =
                format!("{url} is not a Git repository, so only render.sources can give its files");
            return Err(NotChecked::new(Reason::Remote, message));
        }
        self.once(remote)
    }

    /// Whether the canonical `path` is in something that was pulled.
    pub(crate) fn is_fetched(&self, path: &Path) -> bool {
        self.store.contains(path)
    }

    /// A thread that wants a source waits for any other that is already getting it.
    fn once(&self, remote: &Remote) -> Outcome {
        let mut outcomes = self.outcomes.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = outcomes.entry(remote.clone()).or_default().clone();
        drop(outcomes);
        outcome.get_or_init(|| self.get(remote)).clone()
    }

    fn get(&self, remote: &Remote) -> Outcome {
        let chart = match remote {
            Remote::Chart { repository, name, version, is_plain_http } => {
                helm::Chart::in_repository(repository, name, version, *is_plain_http)
            }
            Remote::OciChart { url, reference, is_plain_http } => {
                helm::Chart::in_registry(url, reference, *is_plain_http)
            }
            Remote::Git { url, reference } => {
                let repository = git::Repository::new(url, reference);
                let pull = |download: &Download| repository.pull(download, &self.store);
                return self.stored_or_pulled(remote, repository.pinned_key(), pull);
            }
        };
        self.stored_or_pulled(remote, chart.pinned_key(), |download| {
            chart.pull(download, &self.store)
        })
    }

    fn stored_or_pulled(
        &self,
        remote: &Remote,
        pinned_key: Option<Key>,
        pull: impl FnOnce(&Download) -> Result<PathBuf, PullError>,
    ) -> Outcome {
        if let Some(stored) = pinned_key.and_then(|key| self.store.get(&key)) {
            return Ok(stored);
        }
        if !self.may_fetch {
            return Err(NotChecked::new(Reason::Remote, format!("{remote} is not fetched")));
        }
        let _progress = crate::progress::show(format_args!("fetching {remote}"));
        let draft = self.store.draft().map_err(PullError::from);
        draft.and_then(|draft| pull(&Download::new(draft, self.time_limit))).map_err(|error| {
            let cause = url::redact(&error.to_string(), remote.url());
            NotChecked::new(error.reason(), format!("cannot fetch {remote}: {cause}"))
        })
    }
}
