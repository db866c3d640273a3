//! Gives an ApplicationSet what it needs from its environment: repositories and cluster Secrets.

use serde_json::{Map, Value};

use super::source::revision;
use crate::gitops::application_set::{Generated, Surroundings, expand};
use crate::gitops::catalog::{Catalog, SECRET_TYPE};
use crate::gitops::json::{entries, items, text};
use crate::gitops::plan::{NoPlan, Planner};

pub(in crate::gitops) fn applications(planner: &Planner<'_>) -> Result<Vec<Generated>, NoPlan> {
    let mut generators = Vec::new();
    collect_generators(&planner.object["spec"], &mut generators);
    let mut clusters = Vec::new();
    if generators.iter().any(|generator| generator.get("clusters").is_some()) {
        // Any render still to come may hold another cluster's Secret.
        if planner.may_wait() {
            return Err(NoPlan::Waiting);
        }
        clusters = cluster_secrets(planner);
    }
    let repository = |url: &str, written: &str| {
        let root =
            planner.git_source(url, revision(&written.into()), fixed_start(&generators, url))?;
        Ok(root.folder)
    };
    let surroundings =
        Surroundings { files: planner.files, repository: &repository, clusters: &clusters };
    Ok(expand(planner.object, &surroundings)?)
}

fn collect_generators<'a>(holder: &'a Value, found: &mut Vec<&'a Value>) {
    for generator in items(holder, "/generators") {
        found.push(generator);
        for (_, inner) in entries(generator, "") {
            collect_generators(inner, found);
        }
    }
}

/// The folders before the first wildcard in a Git generator's first pattern. If there is no remote
/// to compare its URL with, they show whether the generator means this repository.
fn fixed_start<'a>(generators: &[&'a Value], url: &str) -> &'a str {
    for generator in generators.iter().filter(|generator| generator["git"]["repoURL"] == url) {
        let patterns =
            items(generator, "/git/directories").iter().chain(items(generator, "/git/files"));
        if let Some(pattern) = patterns.map(|entry| text(entry, "/path")).next() {
            let fixed = &pattern[..pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len())];
            return fixed.rsplit_once('/').map_or("", |(folders, _)| folders);
        }
    }
    ""
}

/// The Secrets that declare a cluster, each with its readable values under `stringData`.
pub(super) fn cluster_secrets(planner: &Planner<'_>) -> Vec<Value> {
    let own = cluster_secrets_in(planner, planner.catalog);
    if own.is_empty() { cluster_secrets_in(planner, planner.undeployed()) } else { own }
}

fn cluster_secrets_in(planner: &Planner<'_>, catalog: &Catalog) -> Vec<Value> {
    let mut secrets: Vec<Value> = Vec::new();
    for listed in catalog.all("Secret") {
        let root = listed.document.located().map(|located| located.document().root());
        if root.and_then(|root| root.at(SECRET_TYPE)?.as_str()) != Some("cluster") {
            continue;
        }
        planner.rests_on(listed);
        let readable =
            listed.data().into_iter().filter_map(|(key, value)| Some((key, value.text?.into())));
        let mut secret = listed.json();
        secret["stringData"] = Map::from_iter(readable).into();
        // A file is listed once as it is written, and again if something deploys it.
        secrets.retain(|earlier| earlier["metadata"]["name"] != secret["metadata"]["name"]);
        secrets.push(secret);
    }
    secrets
}
