//! Everything that a check needs: the settings, the objects of each environment, and what went wrong
//! in getting them.

mod configure;
mod earlier;
mod environment;
mod host;
mod live;
mod remarks;
mod shared;
mod unchecked;
mod unread;
mod work_list;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{bail, ensure};
use seaworthy_policies::unstable::{
    UncheckedPolicy, apply_together, environments, set_host, unmatched_profiles,
};
use seaworthy_policies::{Context, Index, Object, Profiles};

pub(crate) use configure::EffectiveSettings;
pub(crate) use earlier::EarlierInputs;
pub(crate) use environment::Environment;

use self::earlier::Comparison;
use self::host::HostState;
use self::live::Live;
use self::unread::UnreadInputs;
use crate::discover::{Discovery, Remarks, Role};
use crate::files::{Files, Names};
use crate::gitops::{Follower, Renderers};
use crate::load::{Loader, Manifests};
use crate::options::Options;
use crate::report::{Reason, Remark, Unchecked};
use crate::settings::{Configs, Overrides, Settings};

#[derive(Debug)]
pub(crate) struct Inputs {
    pub(crate) configs: Configs,
    pub(crate) configs_in_use: Vec<Arc<Settings>>,
    pub(crate) manifests: Manifests,
    pub(crate) environments: Vec<Environment>,
    pub(crate) errors: Vec<Remark>,
    pub(crate) notices: Vec<Remark>,
    /// Files that hold no manifest, or that were passed over.
    pub(crate) skipped: usize,
    pub(crate) left_out: usize,
    pub(crate) unchecked: Vec<Unchecked>,
    unread: UnreadInputs,
    profiles: Profiles,
    /// One for each render.
    effective: Vec<Arc<EffectiveSettings>>,
    /// For what is in no render and in no named environment.
    fallback: Arc<EffectiveSettings>,
    /// What `--nodes` gave.
    nodes: Vec<Arc<Object>>,
    /// Whether no path was given, so that the cluster is what gets checked.
    is_cluster_alone: bool,
    unchecked_flag: Option<UncheckedPolicy>,
    host: Mutex<HostState>,
    /// Set under `--since`.
    earlier: Option<Comparison>,
    kept: Kept,
}

/// What is slow to get, and is kept from one check to the next.
#[derive(Debug, Default)]
struct Kept {
    live: Option<Live>,
    renderers: Renderers,
}

impl Inputs {
    /// Takes from the `earlier` inputs whatever still holds, and reads the rest.
    pub(crate) fn load(
        files: &Files,
        options: &Options,
        earlier: Option<Self>,
    ) -> anyhow::Result<Self> {
        let only = options.environment.as_deref();
        let inputs = Self::load_only(files, options, earlier, only)?;
        let Some(only) = only else { return Ok(inputs) };
        if !inputs.environments.is_empty()
            || !inputs.errors.is_empty()
            || !inputs.unchecked.is_empty()
        {
            return Ok(inputs);
        }
        let all = Self::load_only(files, options, Some(inputs), None)?;
        let names: BTreeSet<_> =
            all.environments.iter().filter_map(|it| Some(&*it.name.as_ref()?.full)).collect();
        // Under a hook, the changed files may all belong to other environments.
        let is_configured =
            all.configs.found().iter().any(|it| environments(&it.config).contains_key(only));
        if !options.with.is_empty() && is_configured {
            return Self::load_only(files, options, Some(all), Some(only));
        }
        ensure!(!names.is_empty(), "there is no environment named `{only}`, nor any other");
        let shown = Vec::from_iter(names.iter().copied().take(30)).join(", ");
        bail!(
            "there is no environment named `{only}`; choose from {shown}{}",
            if names.len() > 30 { " and more" } else { "" }
        )
    }

    fn load_only(
        files: &Files,
        options: &Options,
        earlier: Option<Self>,
        only: Option<&str>,
    ) -> anyhow::Result<Self> {
        let configs = Configs::new(files, options)?;
        let profiles = match &options.profiles {
            Some(path) => files.read_typed(path)?,
            None => Profiles::default(),
        };
        let (mut kept, parses) = match earlier {
            Some(earlier) if configs.agrees_with(files, &earlier.configs) => {
                (earlier.kept, earlier.manifests)
            }
            _ => Default::default(),
        };
        if let (None, Some(connection)) = (&kept.live, &options.cluster) {
            kept.live = Some(Live::read(connection, options, &configs)?);
        }
        let live = kept.live.as_ref();
        let overrides = Overrides::new(options, live.map(|live| live.version));

        let mut remarks = Remarks::default();
        if let Some(live) = live {
            remarks.errors.extend_from_slice(&live.errors);
            remarks.notices.extend_from_slice(&live.notices);
        }
        let discovery =
            Discovery::start(files, options, &configs, Names::new(files), &mut remarks)?;
        let names = discovery.names.clone();
        let follower = Follower {
            files,
            names: &names,
            loader: &Loader::new(parses),
            options,
            configs: &configs,
            overrides,
            renderers: &kept.renderers,
        };
        let mut renders = work_list::run(follower, discovery, only, &mut remarks);
        environment::keep_wanted(&mut renders, only);
        let fallback = live.map_or("default", |live| &live.default_namespace);
        let manifests = Manifests::new(renders, options.namespace.as_deref(), fallback);
        remarks::add_for(files, &manifests, &mut remarks);
        let configs_in_use = configure::configs_in_use(&configs, &manifests);
        for settings in &configs_in_use {
            let [errors, notices] = configs.remarks_on(files, settings);
            remarks.errors.extend(errors);
            remarks.notices.extend(notices);
        }
        unchecked::add_unfollowed(files, &manifests, &mut remarks);
        unchecked::apply(files, &configs, options.unchecked, &mut remarks);

        let is_cluster_alone = options.paths.is_empty();
        let checked_live = match live {
            Some(live) if is_cluster_alone && only.is_none() => live.objects.as_slice(),
            _ => &[],
        };
        let mut environments = environment::group(&manifests, checked_live);
        shared::add_lookups(files, options, &manifests, &mut environments);
        for environment in &mut environments {
            if let Err(error) =
                configure::add_nodes(files, &names, &manifests, overrides, environment)
            {
                remarks.errors.push(error);
            }
        }
        let nodes = manifests.all().iter().filter(|loaded| loaded.render.role == Role::Nodes);
        let mut inputs = Self {
            unread: UnreadInputs::new(&manifests, &mut remarks),
            nodes: nodes.flat_map(|loaded| loaded.parsed.objects.iter().cloned()).collect(),
            errors: remarks.errors,
            notices: remarks.notices,
            skipped: remarks.skipped,
            left_out: remarks.left_out,
            unchecked: remarks.unchecked,
            environments,
            effective: configure::effective_settings(&manifests, overrides),
            fallback: EffectiveSettings::new(configs.first(), None, overrides),
            configs,
            configs_in_use,
            manifests,
            profiles,
            is_cluster_alone,
            unchecked_flag: options.unchecked,
            host: Mutex::default(),
            earlier: None,
            kept,
        };
        if inputs.configs.found().iter().any(|settings| !settings.config.render.gitops) {
            let unfollowed = inputs.linted_objects().filter(|object| {
                !inputs.settings_of(object).unwrap_or(&inputs.fallback).config().render.gitops
            });
            inputs.notices.extend(remarks::unchecked_sources(unfollowed));
        }
        if let Some(path) = &options.profiles {
            let name: Arc<str> = path.to_string_lossy().into();
            let objects = inputs.linted_objects();
            let messages = objects.filter_map(|it| unmatched_profiles(&inputs.profiles, it));
            let notices: Vec<_> = messages.map(|it| Remark::about(name.clone(), it)).collect();
            inputs.notices.extend(notices);
        }
        inputs.errors.extend(files.refusals());
        Remark::sort_and_dedup(&mut inputs.errors);
        Remark::sort_and_dedup(&mut inputs.notices);
        Ok(inputs)
    }

    /// Keeps the next load from using anything that was rendered from the canonical `path`.
    pub(crate) fn forget(&mut self, path: &Path) {
        self.kept.renderers.forget(path);
    }

    /// Removes what was fetched into a temporary folder.
    pub(crate) fn drop_fetched(&mut self) {
        self.kept.renderers = Renderers::default();
        self.earlier = None;
    }

    /// Makes the next load run every renderer and ask the cluster again.
    pub(crate) fn forget_all(&mut self) {
        self.kept = Kept::default();
    }

    /// The objects, with the nodes and the live objects that they do not replace.
    pub(crate) fn index(&self, environment: &Environment) -> Index {
        let mut index: Index =
            environment.objects.iter().chain(&environment.lookups).cloned().collect();
        let live = self.kept.live.iter().flat_map(|live| &live.objects);
        for object in self.nodes.iter().chain(&environment.nodes).chain(live) {
            if index.get(object.id()).is_none() {
                index.insert(object.clone());
            }
        }
        self.unread.add_to(&mut index, environment);
        index
    }

    /// What an object of a render is judged under. `None` for a node of `--nodes` or a live object.
    pub(crate) fn settings_of(&self, object: &Object) -> Option<&EffectiveSettings> {
        let origin = self.manifests.origin(object).filter(|it| it.render.role != Role::Nodes)?;
        Some(&self.effective[origin.number])
    }

    /// The settings that stand for an environment as a whole.
    pub(crate) fn settings_for(&self, environment: &Environment) -> &EffectiveSettings {
        environment.leading_render.map_or(&self.fallback, |number| &self.effective[number])
    }

    pub(crate) fn context<'a>(
        &'a self,
        environment: &'a Environment,
        index: &'a Index,
    ) -> Context<'a> {
        let settings = self.settings_for(environment);
        let mut context = settings.apply_to(Context::new(index, settings.config()));
        context.profiles = Some(&self.profiles);
        set_host(&mut context, self);
        if let Some(live) = &self.kept.live {
            context.views = live.views(index);
        }
        if environment.name.as_ref().is_some_and(|name| name.is_cluster) {
            apply_together(&mut context);
        }
        context
    }

    /// Whether the user asked for this object to be checked, rather than only looked up.
    pub(crate) fn is_linted(&self, object: &Object) -> bool {
        match self.manifests.origin(object) {
            Some(origin) => origin.render.role.is_linted(),
            None => self.is_cluster_alone,
        }
    }

    pub(crate) fn linted_objects(&self) -> impl Iterator<Item = &Arc<Object>> + Clone {
        let objects = self.environments.iter().flat_map(Environment::subjects);
        objects.filter(|object| self.is_linted(object))
    }

    /// Whether some objects may be absent because their source could not be rendered.
    pub(crate) fn lacks_sources(&self) -> bool {
        self.unchecked.iter().any(|entry| entry.reason != Reason::Kind)
    }

    /// How many of the files being linted gave objects, directly or through a renderer.
    pub(crate) fn count_files(&self) -> usize {
        let mut names = HashSet::with_capacity(self.manifests.all().len());
        for loaded in self.manifests.all() {
            if !loaded.render.role.is_linted() || loaded.parsed.objects.is_empty() {
                continue;
            }
            if loaded.render.is_plain() {
                names.insert(&loaded.render.file.name);
            } else {
                names.extend(loaded.render.file_names());
            }
        }
        names.len()
    }
}
