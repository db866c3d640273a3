//! Everything that a check needs: the settings, the objects of each environment, and what went wrong
//! in getting them.

mod configure;
mod environment;
mod live;
mod remarks;
mod unchecked;
mod work_list;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{bail, ensure};
use seaworthy_policies::unstable::{apply_together, environments, unchecked_policy};
use seaworthy_policies::{Context, Index, KubeVersion, Object, Profiles};

pub(crate) use environment::Environment;

use self::configure::configure;
use self::live::Live;
use crate::discover::{Discovery, Remarks, Role};
use crate::fetch::Fetcher;
use crate::files::{Files, Names};
use crate::gitops::Follower;
use crate::load::{Loader, Manifests};
use crate::options::Options;
use crate::render::{Outputs, Renderer};
use crate::report::{Remark, Unchecked};
use crate::settings::Settings;

#[derive(Debug)]
pub(crate) struct Inputs {
    pub(crate) settings: Settings,
    pub(crate) manifests: Manifests,
    pub(crate) environments: Vec<Environment>,
    pub(crate) errors: Vec<Remark>,
    pub(crate) notices: Vec<Remark>,
    /// Files that hold no manifest, or that were passed over.
    pub(crate) skipped: usize,
    pub(crate) left_out: usize,
    pub(crate) unchecked: Vec<Unchecked>,
    profiles: Profiles,
    version: KubeVersion,
    /// What `--nodes` gave.
    nodes: Vec<Arc<Object>>,
    /// Whether no path was given, so that the cluster is what gets checked.
    is_cluster_alone: bool,
    /// The canonical files and folders that the user named.
    named: HashSet<PathBuf>,
    kept: Kept,
}

/// What is slow to get, and is kept from one check to the next.
#[derive(Debug, Default)]
struct Kept {
    live: Option<Live>,
    outputs: Outputs,
    fetcher: Option<Fetcher>,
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
        if !options.with.is_empty() && environments(&all.settings.config).contains_key(only) {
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
        let settings = Settings::for_options(files, options)?;
        let profiles = match &options.profiles {
            Some(path) => files.read_typed(path)?,
            None => Profiles::default(),
        };
        let (mut kept, parses) = match earlier {
            Some(earlier) if earlier.settings.is_same(&settings) => {
                (earlier.kept, earlier.manifests)
            }
            _ => Default::default(),
        };
        if let (None, Some(connection)) = (&kept.live, &options.cluster) {
            kept.live = Some(Live::read(connection, options, &settings.config)?);
        }
        let live = kept.live.as_ref();
        let version = options.kube_version.or(live.map(|live| live.version));
        let version = version.or(settings.config.kube_version).unwrap_or_default();

        let mut remarks = Remarks::default();
        remarks
            .errors
            .extend(settings.errors.iter().chain(live.iter().flat_map(|it| &it.errors)).cloned());
        remarks
            .notices
            .extend(settings.notices.iter().chain(live.iter().flat_map(|it| &it.notices)).cloned());
        let discovery =
            Discovery::start(files, options, &settings, Names::new(files), &mut remarks)?;
        let names = discovery.names.clone();
        let cache = options.cache.as_deref();
        let fetcher: &Fetcher =
            kept.fetcher.get_or_insert_with(|| Fetcher::new(files, &settings, cache));
        let named = options.paths.iter().map(|path| files.real(path)).collect();
        let follower = Follower {
            renderer: Renderer {
                files,
                names: &names,
                settings: &settings.config.render,
                version,
                outputs: &kept.outputs,
                cache,
                fetcher,
            },
            loader: &Loader::new(&settings.config, parses),
            options,
            settings: &settings,
            named: &named,
        };
        let mut renders = work_list::run(follower, discovery, only, &mut remarks);
        environment::keep_wanted(&mut renders, only);
        let fallback = live.map_or("default", |live| &live.default_namespace);
        let manifests =
            Manifests::new(renders, &settings.config, options.namespace.as_deref(), fallback);
        remarks::add_for(files, &manifests, &mut remarks);
        if settings.config.render.gitops {
            unchecked::add_unfollowed(files, &manifests, &mut remarks);
        }
        let policy = options.unchecked.or(unchecked_policy(&settings.config));
        unchecked::apply(policy, &mut remarks);

        let is_cluster_alone = options.paths.is_empty();
        let checked_live = match live {
            Some(live) if is_cluster_alone && only.is_none() => live.objects.as_slice(),
            _ => &[],
        };
        let mut environments = environment::group(&manifests, checked_live);
        for environment in &mut environments {
            if let Err(error) = configure(files, options, &settings, &names, environment) {
                remarks.errors.push(error);
            }
        }
        let nodes = manifests.all().iter().filter(|loaded| loaded.render.role == Role::Nodes);
        let mut inputs = Self {
            nodes: nodes.flat_map(|loaded| loaded.parsed.objects.iter().cloned()).collect(),
            errors: remarks.errors,
            notices: remarks.notices,
            skipped: remarks.skipped,
            left_out: remarks.left_out,
            unchecked: remarks.unchecked,
            environments,
            named,
            settings,
            manifests,
            profiles,
            version,
            is_cluster_alone,
            kept,
        };
        if !inputs.settings.config.render.gitops {
            inputs.notices.extend(remarks::unchecked_sources(inputs.linted_objects()));
        }
        Remark::sort_and_dedup(&mut inputs.errors);
        Remark::sort_and_dedup(&mut inputs.notices);
        Ok(inputs)
    }

    /// Keeps the next load from using anything that was rendered from the canonical `path`.
    pub(crate) fn forget(&mut self, path: &Path) {
        self.kept.outputs.forget(path);
    }

    /// Removes what was fetched into a temporary folder.
    pub(crate) fn drop_fetched(&mut self) {
        self.kept.fetcher = None;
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
        index
    }

    pub(crate) fn context<'a>(
        &'a self,
        environment: &'a Environment,
        index: &'a Index,
    ) -> Context<'a> {
        let mut context =
            Context::new(index, environment.config.as_ref().unwrap_or(&self.settings.config));
        context.profiles = Some(&self.profiles);
        context.version = environment.version.unwrap_or(self.version);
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

    /// Whether the user named this file or a folder above it.
    pub(crate) fn was_named(&self, path: &Path) -> bool {
        path.ancestors().any(|root| self.named.contains(root))
    }
}
