//! Gives each render the rules and the version, and each environment the nodes, that its configs have.

use std::collections::HashMap;
use std::sync::Arc;

use seaworthy_policies::{Config, Context, Kind, KubeVersion};

use super::environment::Environment;
use crate::files::{Files, Names};
use crate::load::{Fault, Manifests, Parsed};
use crate::report::Remark;
use crate::settings::{Configs, EnvironmentEntry, Overrides, Settings};

/// What an object is judged under: its nearest config, and its environment's entries on top.
#[derive(Debug)]
pub(crate) struct EffectiveSettings {
    pub(crate) settings: Arc<Settings>,
    version: KubeVersion,
    /// Set if the environment has an entry.
    with_entry: Option<Config>,
}

impl EffectiveSettings {
    pub(super) fn new(
        settings: &Arc<Settings>,
        entry: Option<&EnvironmentEntry>,
        overrides: Overrides,
    ) -> Arc<Self> {
        Arc::new(Self {
            settings: settings.clone(),
            version: overrides.version(settings, entry),
            with_entry: entry.map(|entry| entry.lay_rules_over(&settings.config)),
        })
    }

    pub(crate) fn config(&self) -> &Config {
        self.with_entry.as_ref().unwrap_or(&self.settings.config)
    }

    pub(crate) fn apply_to<'a>(&'a self, mut context: Context<'a>) -> Context<'a> {
        context.config = self.config();
        context.version = self.version;
        context
    }
}

/// The configs that govern something being linted. Nothing is said about any other.
pub(super) fn configs_in_use(configs: &Configs, manifests: &Manifests) -> Vec<Arc<Settings>> {
    let linted = manifests.all().iter().filter(|loaded| loaded.render.role.is_linted());
    let mut in_use: Vec<_> = linted.map(|loaded| &loaded.settings).collect();
    in_use.dedup_by_key(|settings| Arc::as_ptr(settings));
    in_use.extend(configs.of_named());
    in_use.sort_by_key(|settings| Arc::as_ptr(settings));
    in_use.dedup_by_key(|settings| Arc::as_ptr(settings));
    in_use.into_iter().cloned().collect()
}

/// One for each render. Renders that are judged alike share theirs.
pub(super) fn effective_settings(
    manifests: &Manifests,
    overrides: Overrides,
) -> Vec<Arc<EffectiveSettings>> {
    let mut distinct = HashMap::new();
    let mut each = Vec::with_capacity(manifests.all().len());
    for (number, loaded) in manifests.all().iter().enumerate() {
        let entry = manifests.destination(number).entry.as_deref().filter(|it| !it.keys.is_empty());
        let key = (Arc::as_ptr(&loaded.settings), entry.map(|it| (&it.settings.path, &it.keys)));
        let new = || EffectiveSettings::new(&loaded.settings, entry, overrides);
        each.push(distinct.entry(key).or_insert_with(new).clone());
    }
    each
}

/// The render whose settings stand for a whole environment. Root deployers can be in another cluster
/// than what they deploy, so one with workloads comes first.
fn leading_render(manifests: &Manifests, environment: &Environment) -> Option<usize> {
    environment.name.as_ref()?;
    let renders = &environment.renders;
    let with_workloads = renders.iter().find(|it| manifests.all()[**it].parsed.has_workloads());
    with_workloads.or(renders.first()).copied()
}

/// Also chooses the environment's leading render, whose entry names the nodes.
pub(super) fn add_nodes(
    files: &Files,
    names: &Names,
    manifests: &Manifests,
    overrides: Overrides,
    environment: &mut Environment,
) -> Result<(), Remark> {
    environment.leading_render = leading_render(manifests, environment);
    let entry = environment.leading_render.and_then(|it| manifests.destination(it).entry.as_ref());
    let (Some(entry), Some(name)) = (entry, &environment.name) else { return Ok(()) };
    let Some(path) = overrides.nodes(files, entry) else { return Ok(()) };
    let file = files.open(&path, names.of(&path))?;
    let mut parsed = Parsed::new(&file, &entry.settings);
    if let Some((_, error)) = parsed.syntax_errors.pop() {
        return Err(Remark::of_yaml(&file.name, error));
    }
    if let Some(Fault { message, .. }) = parsed.faults.pop() {
        return Err(Remark::about(file.name.clone(), message));
    }
    environment.nodes = parsed.objects;
    environment.nodes.retain(|object| object.kind() == Kind::Node);
    if environment.nodes.is_empty() {
        let message =
            format!("the nodes of `{}` must be Node objects, and this file has none", name.full);
        return Err(Remark::about(file.name.clone(), message));
    }
    Ok(())
}
