//! The config and the profiles, as last loaded.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use seaworthy_document::yaml::read_typed;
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
    Reloader::load(what, vec![path.to_owned()], Arc::clone(metrics), move |contents| {
        let value = read_typed(&contents[0]).with_context(|| name.clone())?;
        sender.send_modify(|settings| store(settings, Arc::new(value)));
        Ok(())
    })
}
