//! The flags that `lint` and `simulate` share: how manifests are read.

use std::path::PathBuf;

use seaworthy_policies::KubeVersion;

use super::cluster::ClusterArgs;
use crate::options::Options;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(super) struct InputArgs {
    /// Settings [default: the nearest seaworthy.yaml, from the first path upward]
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
            cluster: self.cluster.connection(),
            ..Options::new(paths)
        }
    }
}
