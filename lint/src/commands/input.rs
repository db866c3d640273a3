//! The flags that `lint` and `simulate` share: how manifests are read.

use std::path::PathBuf;

use seaworthy_policies::KubeVersion;

use super::cluster::ClusterArgs;
use crate::options::Options;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(super) struct InputArgs {
    /// Settings for everything [default: the nearest seaworthy.yaml of each file, chart and overlay]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The Kubernetes version to judge against [default: 1.34, or the cluster's]
    #[arg(long, value_name = "X.Y")]
    kube_version: Option<KubeVersion>,
    /// The namespace of objects that name none; with --cluster, also the one to read
    #[arg(short, long, value_name = "NS")]
    namespace: Option<String>,
    /// The cluster's nodes, as `kubectl get nodes -o yaml` prints them
    #[arg(long, value_name = "FILE")]
    nodes: Option<PathBuf>,
    /// Startup measurements from `seaworthy profile`
    #[arg(long, value_name = "FILE")]
    profiles: Option<PathBuf>,
    /// A values file for each Helm chart; may be repeated
    #[arg(long, value_name = "FILE")]
    values: Vec<PathBuf>,
    /// A value for each Helm chart; may be repeated
    #[arg(long, value_name = "K=V")]
    set: Vec<String>,
    /// Further APIs that charts may test for, as GROUP/VERSION or GROUP/VERSION/KIND
    #[arg(long, value_name = "APIS", value_delimiter = ',')]
    api_versions: Vec<String>,
    /// Only what this environment receives
    #[arg(long, value_name = "NAME")]
    environment: Option<String>,
    /// Pull remote charts and repositories into the cache
    #[arg(long)]
    fetch: bool,
    /// Neither read nor write the cache, which is in the user's cache folder or $SEAWORTHY_CACHE_DIR
    #[arg(long)]
    no_cache: bool,
    /// For a stranger's repository: ignore what its config permits, and read nothing outside it
    #[arg(long, overrides_with = "untrusted")]
    untrusted: bool,
    #[command(flatten)]
    cluster: ClusterArgs,
}

impl InputArgs {
    pub(super) fn options(&self, paths: &[PathBuf]) -> Options {
        Options {
            config: self.config.clone(),
            kube_version: self.kube_version,
            namespace: self.namespace.clone(),
            nodes: self.nodes.clone(),
            profiles: self.profiles.clone(),
            values: self.values.clone(),
            set: self.set.clone(),
            api_versions: self.api_versions.clone(),
            environment: self.environment.clone(),
            fetch: self.fetch,
            untrusted: self.untrusted,
            // The cache holds what trusted runs fetched, and they must not meet what a stranger left.
            cache: if self.no_cache || self.untrusted { None } else { cache_folder() },
            cluster: self.cluster.connection(),
            ..Options::new(paths)
        }
    }
}

pub(super) fn cache_folder() -> Option<PathBuf> {
    match std::env::var_os("SEAWORTHY_CACHE_DIR") {
        Some(folder) if !folder.is_empty() => std::path::absolute(folder).ok(),
        _ => Some(dirs::cache_dir()?.join("seaworthy")),
    }
}
