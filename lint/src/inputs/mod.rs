//! Everything that a check needs: the settings, the objects of each environment, and what went wrong
//! in getting them.

mod environment;
mod live;
mod remarks;
mod work_list;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seaworthy_policies::{Context, Index, KubeVersion, Object, Profiles};

pub(crate) use environment::Environment;

use self::live::Live;
use self::work_list::EarlierParses;
use crate::discover::{Discovery, Remarks, Role};
use crate::files::{Files, Names};
use crate::load::Manifests;
use crate::options::Options;
use crate::render::Outputs;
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
    live: Option<Live>,
    /// Whether no path was given, so that the cluster is what gets checked.
    is_cluster_alone: bool,
    /// The canonical files and folders that the user named.
    named: HashSet<PathBuf>,
    outputs: Outputs,
}

impl Inputs {
    /// Takes from the `earlier` inputs whatever still holds, and reads the rest.
    pub(crate) fn load(
        files: &Files,
        options: &Options,
        earlier: Option<Self>,
    ) -> anyhow::Result<Self> {
        let mut settings = Settings::find(files, options.config.as_deref(), &options.paths)?;
        let render = &mut settings.config.render;
        render.api_versions.extend_from_slice(&options.api_versions);
        render.fetch |= options.fetch;
        render.allow_remote |= render.fetch;
        let profiles = match &options.profiles {
            Some(path) => files.read_typed(path)?,
            None => Profiles::default(),
        };
        let (mut live, outputs, parses) = match earlier {
            Some(earlier) if earlier.settings.is_same(&settings) => {
                (earlier.live, earlier.outputs, EarlierParses::new(earlier.manifests))
            }
            _ => Default::default(),
        };
        if let (None, Some(connection)) = (&live, &options.cluster) {
            live = Some(Live::read(connection, options, &settings.config)?);
        }
        let version = options.kube_version.or(live.as_ref().map(|live| live.version));
        let version = version.or(settings.config.kube_version).unwrap_or_default();

        let mut remarks = Remarks { notices: settings.notices.clone(), ..Remarks::default() };
        if let Some(live) = &live {
            remarks.errors.extend_from_slice(&live.errors);
            remarks.notices.extend_from_slice(&live.notices);
        }
        let discovery =
            Discovery::start(files, options, &settings, Names::new(files), &mut remarks)?;
        let work = work_list::Work {
            files,
            settings: &settings,
            version,
            outputs: &outputs,
            cache: options.cache.as_deref(),
        };
        let loaded = work.run(discovery, &parses, &mut remarks);
        let fallback = live.as_ref().map_or("default", |live| &live.default_namespace);
        let manifests =
            Manifests::new(loaded, &settings.config, options.namespace.as_deref(), fallback);
        remarks::add_for(files, &manifests, &mut remarks);

        let is_cluster_alone = options.paths.is_empty();
        let checked_live = match &live {
            Some(live) if is_cluster_alone => live.objects.as_slice(),
            _ => &[],
        };
        let nodes = manifests.all().iter().filter(|loaded| loaded.render.role == Role::Nodes);
        let mut inputs = Self {
            environments: environment::group(&manifests, checked_live),
            nodes: nodes.flat_map(|loaded| loaded.parsed.objects.iter().cloned()).collect(),
            named: options.paths.iter().map(|path| files.real(path)).collect(),
            errors: remarks.errors,
            notices: remarks.notices,
            skipped: remarks.skipped,
            left_out: remarks.left_out,
            unchecked: remarks.unchecked,
            settings,
            manifests,
            profiles,
            version,
            live,
            is_cluster_alone,
            outputs,
        };
        inputs.notices.extend(remarks::unchecked_sources(inputs.linted_objects()));
        Remark::sort_and_dedup(&mut inputs.errors);
        Remark::sort_and_dedup(&mut inputs.notices);
        Ok(inputs)
    }

    /// Keeps the next load from using anything that was rendered from the canonical `path`.
    pub(crate) fn forget(&mut self, path: &Path) {
        self.outputs.forget(path);
    }

    /// Makes the next load run every renderer and ask the cluster again.
    pub(crate) fn forget_all(&mut self) {
        self.outputs = Outputs::default();
        self.live = None;
    }

    /// The objects, with the `--nodes` and the live objects that they do not replace.
    pub(crate) fn index(&self, objects: &[Arc<Object>]) -> Index {
        let mut index: Index = objects.iter().cloned().collect();
        let live = self.live.iter().flat_map(|live| &live.objects);
        for object in self.nodes.iter().chain(live) {
            if index.get(object.id()).is_none() {
                index.insert(object.clone());
            }
        }
        index
    }

    pub(crate) fn context<'a>(&'a self, index: &'a Index) -> Context<'a> {
        let mut context = Context::new(index, &self.settings.config);
        context.profiles = Some(&self.profiles);
        context.version = self.version;
        if let Some(live) = &self.live {
            context.views = live.views(index);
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
        let objects = self.environments.iter().flat_map(|environment| &environment.objects);
        objects.filter(|object| self.is_linted(object))
    }

    /// How many of the files being linted gave objects, directly or through a renderer.
    pub(crate) fn count_files(&self) -> usize {
        let mut names = HashSet::new();
        for loaded in self.manifests.all() {
            if loaded.render.role.is_linted() && !loaded.parsed.objects.is_empty() {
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
