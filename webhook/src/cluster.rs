//! The connection to the API server, and this installation's own objects there.

use std::fmt::Debug;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use k8s_openapi::NamespaceResourceScope;
use kube::api::{Patch, PatchParams, PostParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config, Resource};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(crate) const FIELD_MANAGER: &str = "seaworthy-webhook";
/// This label lets an operator find the objects that an uninstall leaves behind.
pub(crate) const MANAGED_BY: (&str, &str) = ("app.kubernetes.io/managed-by", "seaworthy");

/// A watch is renewed this often, which is how a connection that died silently is noticed.
pub(crate) const WATCH_SECONDS: u32 = 60;
const CONNECT_TIME: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);

/// Uses the kubeconfig if there is one, else the pod's ServiceAccount. It never falls back to
/// `~/.kube/config`: a server started by hand must not write to whatever cluster that names.
pub(crate) async fn connect(kubeconfig: Option<&Path>) -> Result<Client> {
    let mut config = match kubeconfig {
        Some(path) => from_file(path)
            .await
            .with_context(|| format!("cannot use the kubeconfig {}", path.display()))?,
        None => Config::incluster()
            .context("not running in a cluster; pass --kubeconfig FILE or --no-cluster")?,
    };
    config.connect_timeout = Some(CONNECT_TIME);
    config.read_timeout = Some(Duration::from_secs(WATCH_SECONDS.into()) + REQUEST_TIMEOUT);
    Ok(Client::try_from(config)?)
}

async fn from_file(path: &Path) -> Result<Config> {
    let kubeconfig = Kubeconfig::read_from(path)?;
    Ok(Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?)
}

/// The Service, Lease and webhook configurations of one installation share its name.
#[derive(Clone)]
pub(crate) struct Installation {
    pub(crate) client: Client,
    pub(crate) namespace: String,
    pub(crate) name: String,
}

impl Installation {
    pub(crate) fn service_host(&self) -> String {
        format!("{}.{}.svc", self.name, self.namespace)
    }

    pub(crate) fn api<K>(&self) -> Api<K>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
    {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    /// A missing object is created by a server-side apply of an empty one. Any number of replicas
    /// can do that at once, and RBAC can limit it to one name, which it cannot do for a plain
    /// create.
    pub(crate) async fn get_or_create<K>(&self, name: &str) -> kube::Result<K>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
        K: Clone + DeserializeOwned + Debug,
    {
        let api = self.api::<K>();
        if let Some(found) = api.get_opt(name).await? {
            return Ok(found);
        }
        let params = PatchParams::apply(FIELD_MANAGER);
        api.patch(name, &params, &Patch::Apply(empty::<K>(name))).await
    }
}

/// An object of ours with nothing in it yet.
pub(crate) fn empty<K: Resource<DynamicType = ()>>(name: &str) -> Value {
    json!({"apiVersion": K::api_version(&()), "kind": K::kind(&()), "metadata": metadata(name)})
}

pub(crate) fn metadata(name: &str) -> Value {
    json!({"name": name, "labels": {MANAGED_BY.0: MANAGED_BY.1}})
}

pub(crate) fn post_params() -> PostParams {
    PostParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PostParams::default() }
}

pub(crate) async fn with_timeout<T>(calls: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(REQUEST_TIMEOUT, calls).await.context("the API server did not answer")?
}

/// The HTTP status that the API server refused with.
pub(crate) fn status_of(error: &anyhow::Error) -> Option<u16> {
    error.chain().find_map(|cause| match cause.downcast_ref() {
        Some(kube::Error::Api(status)) => Some(status.code),
        _ => None,
    })
}

pub(crate) fn is_conflict(error: &anyhow::Error) -> bool {
    status_of(error) == Some(409)
}
