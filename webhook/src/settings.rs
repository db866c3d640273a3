//! The config and the profiles, as last loaded.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use seaworthy_document::Value;
use seaworthy_document::yaml::{read_documents, read_typed};
use seaworthy_policies::{Config, Context, Finding, Index, Profiles, View, Views};
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use crate::metrics::Metrics;
use crate::reload::Reloader;

#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) config: Arc<Config>,
    profiles: Option<Arc<Profiles>>,
}

pub(crate) type Current = watch::Receiver<Settings>;

impl Settings {
    /// Loads the files that are given. The reloaders keep the result up to date.
    pub(crate) fn load(
        config: Option<&Path>,
        profiles: Option<&Path>,
        metrics: &Arc<Metrics>,
    ) -> Result<(Current, Vec<Reloader>)> {
        let (sender, current) = watch::channel(Self::default());
        let config = config.map(|path| {
            follow("config", path, &sender, metrics, |settings, new| settings.config = new)
        });
        let profiles = profiles.map(|path| {
            follow("profiles", path, &sender, metrics, |settings, new| {
                settings.profiles = Some(new);
            })
        });
        Ok((current, config.into_iter().chain(profiles).collect::<Result<_>>()?))
    }

    /// A context over `index` in which every kind counts as unknown. A caller with a filled cache
    /// then says which kinds it has.
    pub(crate) fn context<'a>(&'a self, index: &'a Index) -> Context<'a> {
        let mut context = Context::new(index, &self.config);
        context.profiles = self.profiles.as_deref();
        context.views = Views::all(View::Absent);
        context
    }

    pub(crate) fn ignores(&self, finding: &Finding<'_>) -> bool {
        finding.suppressed && self.config.webhook.allow_ignore_annotation
    }
}

fn follow<T: DeserializeOwned + 'static>(
    what: &'static str,
    path: &Path,
    sender: &watch::Sender<Settings>,
    metrics: &Arc<Metrics>,
    store: fn(&mut Settings, Arc<T>),
) -> Result<Reloader> {
    let (name, sender) = (path.display().to_string(), sender.clone());
    let mut had_content = false;
    Reloader::load(what, vec![path.to_owned()], Arc::clone(metrics), move |contents| {
        let value = read_typed(&contents[0]).with_context(|| name.clone())?;
        // An empty file reads as the defaults, but one that becomes empty has most likely been
        // truncated, and the defaults can deny what the config allowed.
        let has_content = !is_empty(&contents[0]);
        ensure!(
            has_content || !had_content,
            "{name}: the file is empty; `version: 1` gives the defaults"
        );
        if !has_content {
            tracing::warn!(file = name, "the file is empty, so the defaults apply");
        }
        had_content = has_content;
        sender.send_modify(|settings| store(settings, Arc::new(value)));
        Ok(())
    })
}

/// Comments, blank lines and document markers are no content.
fn is_empty(yaml: &[u8]) -> bool {
    read_documents(yaml).is_ok_and(|all| all.iter().all(|it| it.root().value() == Value::Null))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_file_that_becomes_empty_in_any_way_keeps_the_last_good_one() {
        let (file, metrics) = (tempfile::NamedTempFile::new().unwrap(), Arc::new(Metrics::new()));
        let (current, mut reloaders) = Settings::load(Some(file.path()), None, &metrics).unwrap();
        let mut denies_across_objects_after = |text: &str| {
            fs::write(file.path(), text).unwrap();
            reloaders[0].poll();
            current.borrow().config.webhook.deny_across_objects
        };
        assert!(denies_across_objects_after("webhook: {denyAcrossObjects: true}"));
        for empty in ["", " \r\n", "# version: 1\n", "---\n", "null", "\u{feff}", "\0\0"] {
            assert!(denies_across_objects_after(empty), "{empty:?}");
        }
        assert!(!denies_across_objects_after("version: 1"));
    }
}
