//! Finds the cluster and the credentials as kubectl does.

use std::env;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

use super::connection::Connection;

/// Uses the first of these that exists: the connection's kubeconfig, the files in `KUBECONFIG`,
/// `~/.kube/config`, and the pod's own ServiceAccount.
pub(super) async fn load(connection: &Connection) -> anyhow::Result<Config> {
    let candidates = connection.kubeconfig.clone().map_or_else(usual_places, |path| vec![path]);
    let files: Vec<&PathBuf> =
        candidates.iter().filter(|path| connection.kubeconfig.is_some() || path.exists()).collect();
    if files.is_empty() {
        if connection.context.is_none() && env::var_os("KUBERNETES_SERVICE_HOST").is_some() {
            return Config::incluster()
                .context("no kubeconfig, and this pod's ServiceAccount cannot be used");
        }
        let places: Vec<_> = candidates.iter().map(|path| path.display().to_string()).collect();
        bail!("no kubeconfig at {}: pass --kubeconfig or set KUBECONFIG", places.join(" or "));
    }
    let mut merged = Kubeconfig::default();
    for path in files {
        merged = read(path)
            .and_then(|next| Ok(merged.merge(next)?))
            .with_context(|| path.display().to_string())?;
    }
    let options = KubeConfigOptions {
        context: Some(choose_context(&merged, connection)?),
        ..KubeConfigOptions::default()
    };
    let names_proxy = names_proxy(&merged, options.context.as_deref());
    let mut config = Config::from_custom_kubeconfig(merged, &options)
        .await
        .map_err(|error| anyhow!("{error}"))?;
    if !names_proxy && config.cluster_url.host().is_some_and(is_loopback) {
        config.proxy_url = None;
    }
    Ok(config)
}

fn usual_places() -> Vec<PathBuf> {
    let listed = env::var_os("KUBECONFIG").unwrap_or_default();
    let paths: Vec<PathBuf> =
        env::split_paths(&listed).filter(|path| !path.as_os_str().is_empty()).collect();
    if paths.is_empty() {
        vec![env::home_dir().unwrap_or_else(|| "~".into()).join(".kube/config")]
    } else {
        paths
    }
}

fn read(path: &Path) -> anyhow::Result<Kubeconfig> {
    let mut kubeconfig = Kubeconfig::read_from(path).map_err(|error| match error {
        KubeconfigError::ReadConfig(cause, _) => anyhow!("cannot read this kubeconfig: {cause}"),
        // The lines after the first quote the file, which may hold credentials.
        other => anyhow!("{}", other.to_string().lines().next().unwrap_or_default()),
    })?;
    kubeconfig.current_context.take_if(|name| name.is_empty());
    Ok(kubeconfig)
}

fn choose_context(kubeconfig: &Kubeconfig, connection: &Connection) -> anyhow::Result<String> {
    let names: Vec<&str> =
        kubeconfig.contexts.iter().map(|context| context.name.as_str()).collect();
    let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    match connection.context.as_ref().or(kubeconfig.current_context.as_ref()) {
        Some(name) if names.contains(&name.as_str()) => Ok(name.clone()),
        Some(name) => bail!("the kubeconfig has no context {name:?}; it has {known}"),
        None => bail!(
            "the kubeconfig has no current context: choose one with --context; it has {known}"
        ),
    }
}

fn names_proxy(kubeconfig: &Kubeconfig, context: Option<&str>) -> bool {
    let context = kubeconfig.contexts.iter().find(|named| Some(named.name.as_str()) == context);
    let name = context.and_then(|named| named.context.as_ref()).map(|context| &context.cluster);
    let cluster = kubeconfig.clusters.iter().find(|named| Some(&named.name) == name);
    cluster
        .and_then(|named| named.cluster.as_ref())
        .is_some_and(|cluster| cluster.proxy_url.is_some())
}

/// kubectl never sends requests for a loopback address through `HTTPS_PROXY`.
fn is_loopback(host: &str) -> bool {
    host == "localhost"
        || host
            .trim_matches(['[', ']'])
            .parse::<IpAddr>()
            .is_ok_and(|address| address.is_loopback())
}
