//! Turns paths, standard input, overlays, charts and a live cluster into scopes of model objects.
//!
//! [`load`] does everything slow or outside the process once. [`Inputs::read`] then parses, and can
//! be repeated after a fix.

mod charts;
mod comments;
mod exclusions;
mod file;
mod gather;
mod identity;
mod live;
mod namespaces;
mod overlays;
mod parse;
mod paths;
mod read;
mod render;
mod settings;
mod spot;
mod text;
mod walk;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use seaworthy_policies::{Config, Context, Index, KubeVersion, Object, Profiles};

pub(crate) use exclusions::Exclusions;
pub(crate) use file::{SourceFile, read_typed};
pub(crate) use read::{Loaded, Scope};
pub(crate) use spot::{Locator, Spot, Target};
pub(crate) use text::Text;

use crate::commands::cluster::ClusterArgs;
use crate::report::Remark;
use live::Live;
use settings::Settings;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    /// Settings [default: the nearest seaworthy.yaml, from the first path upward]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The Kubernetes version to judge against [default: 1.34, or the cluster's]
    #[arg(long, value_name = "X.Y")]
    kube_version: Option<KubeVersion>,
    /// The namespace of objects that name none; with --cluster, also the one to read
    #[arg(short, long, value_name = "NS")]
    pub(crate) namespace: Option<String>,
    /// The cluster's nodes, as `kubectl get nodes -o yaml` prints them
    #[arg(long, value_name = "FILE")]
    pub(crate) nodes: Option<PathBuf>,
    /// Startup measurements from `seaworthy profile`
    #[arg(long, value_name = "FILE")]
    profiles: Option<PathBuf>,
    /// A values file for each Helm chart; may be repeated
    #[arg(long, value_name = "FILE")]
    values: Vec<PathBuf>,
    /// A value for each Helm chart; may be repeated
    #[arg(long, value_name = "K=V")]
    set: Vec<String>,
    #[command(flatten)]
    pub(crate) cluster: ClusterArgs,
}

#[derive(Debug)]
pub(crate) struct Request<'a> {
    /// Files, folders and `-`.
    pub(crate) paths: &'a [PathBuf],
    /// Paths that serve only lookups.
    pub(crate) with: &'a [PathBuf],
    /// Whether to read every namespace of a cluster, whatever `--namespace` says.
    pub(crate) whole_cluster: bool,
}

#[derive(Debug)]
pub(crate) struct Inputs {
    pub(crate) config: Config,
    pub(crate) profiles: Profiles,
    pub(crate) version: KubeVersion,
    pub(crate) exclusions: Exclusions,
    pub(crate) texts: Vec<Text>,
    namespace: Option<String>,
    live: Option<Live>,
    /// Whether no path was given, so that the cluster is what gets checked.
    is_cluster_alone: bool,
    /// The canonical files and folders that the user named.
    roots: std::collections::HashSet<PathBuf>,
    remarks: Remarks,
}

/// What is said about the input, rather than about its objects.
#[derive(Clone, Debug, Default)]
struct Remarks {
    errors: Vec<Remark>,
    notices: Vec<Remark>,
    /// Errors in files that serve only lookups, which do not fail a run.
    lookup_errors: Vec<Remark>,
    skipped: usize,
}

pub(crate) fn load(args: &Args, request: &Request<'_>) -> anyhow::Result<Inputs> {
    let mut remarks = Remarks::default();
    let settings = Settings::find(args.config.as_deref(), request.paths, &mut remarks)?;
    let profiles = args.profiles.as_deref().map(read_typed).transpose()?.unwrap_or_default();
    let read_cluster = || Live::read(args, request, &settings.config, &mut remarks);
    let live = args.cluster.cluster.then(read_cluster).transpose()?;
    let version = args.kube_version.or(live.as_ref().map(|live| live.version));
    let version = version.or(settings.config.kube_version).unwrap_or_default();
    let texts = gather::gather(args, request, &settings, version, &mut remarks)?;
    Ok(Inputs {
        config: settings.config,
        exclusions: settings.exclusions,
        profiles,
        version,
        texts,
        namespace: args.namespace.clone(),
        live,
        is_cluster_alone: request.paths.is_empty(),
        roots: request.paths.iter().map(|path| paths::real(path)).collect(),
        remarks,
    })
}

/// The settings alone: `given`, else the nearest `seaworthy.yaml` from the current folder upward.
pub(crate) fn config(given: Option<&Path>) -> anyhow::Result<Config> {
    Ok(Settings::find(given, &[], &mut Remarks::default())?.config)
}

impl Inputs {
    /// A scope's objects, with the `--nodes` and the live objects that they do not replace.
    pub(crate) fn index(&self, loaded: &Loaded, scope: &Scope) -> Index {
        let mut index: Index = scope.objects.iter().cloned().collect();
        for object in loaded.nodes.iter().chain(self.live_objects()) {
            if index.get(object.id()).is_none() {
                index.insert(object.clone());
            }
        }
        index
    }

    pub(crate) fn context<'a>(&'a self, index: &'a Index) -> Context<'a> {
        let mut context = Context::new(index, &self.config);
        context.profiles = Some(&self.profiles);
        context.version = self.version;
        if let Some(live) = &self.live {
            context.views = live.views(index);
        }
        context
    }

    fn live_objects(&self) -> &[Arc<Object>] {
        self.live.as_ref().map_or(&[], |live| &live.objects)
    }

    /// Whether the user asked for this object to be checked, rather than only looked up.
    pub(crate) fn is_linted(&self, loaded: &Loaded, object: &Object) -> bool {
        loaded
            .origin(object)
            .map_or(self.is_cluster_alone, |origin| self.texts[origin.text].is_linted())
    }

    /// Whether the user named this file or a folder above it.
    fn was_named(&self, path: &Path) -> bool {
        path.ancestors().any(|root| self.roots.contains(root))
    }
}
