//! Remote sources, pulled by the real Helm and Git from real servers on loopback.
#![cfg(unix)]

mod charts;
mod interruptions;
mod local_copies;
mod refusals;
mod repositories;
mod servers;

use std::process::Command;

use self::servers::isolated;
use crate::project::{Project, Run};

/// A repository that refers to remote sources, and the home of the user who lints it.
struct Cluster {
    project: Project,
    user: Project,
}

impl Cluster {
    fn of(manifests: &[String]) -> Self {
        Self {
            project: Project::of(&[("cluster/apps.yaml", &manifests.concat())]),
            user: Project::of(&[]),
        }
    }

    fn command(&self, flags: &str) -> Command {
        let line = format!(
            "lint --format json --select pdb-blocks-eviction --unchecked warn {flags} cluster"
        );
        let mut command = self.project.command(&line);
        isolated(&mut command, &self.user).env("SEAWORTHY_CACHE_DIR", self.user.path("cache"));
        command
    }

    fn lint(&self, flags: &str) -> Run {
        Run::of(&mut self.command(flags))
    }

    /// The folder of each entry in the store.
    fn stored(&self) -> Vec<std::path::PathBuf> {
        let entries = self.user.path("cache/sources").read_dir().into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }
}

/// Asserts the names of the objects that have findings, and the reasons for all that is unchecked.
#[track_caller]
fn assert_outcome(run: &Run, found: &[&str], unchecked: &[&str]) {
    let sorted = |list: &str, pointer: &str| {
        let text =
            |item: &serde_json::Value| item.pointer(pointer).unwrap().as_str().unwrap().to_owned();
        let mut texts: Vec<String> = run.list(list).iter().map(text).collect();
        texts.sort();
        texts
    };
    assert_eq!(sorted("findings", "/object/name"), found, "{}", run.screen());
    assert_eq!(sorted("unchecked", "/reason"), unchecked, "{}", run.screen());
    assert_eq!(run.remarks("errors"), "");
}

fn object(api_version: &str, kind: &str, name: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: apps}}\nspec: {{{spec}}}\n"
    )
}

fn source(kind: &str, name: &str, spec: &str) -> String {
    object("source.toolkit.fluxcd.io/v1", kind, name, spec)
}

fn release(name: &str, spec: &str) -> String {
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec)
}

/// A release of the chart `web` from a HelmRepository with these fields.
fn helm_release(name: &str, repository: &str, version: &str) -> String {
    let from = format!("sourceRef: {{kind: HelmRepository, name: {name}}}");
    source("HelmRepository", name, repository)
        + &release(name, &format!("chart: {{spec: {{chart: web, version: '{version}', {from}}}}}"))
}

fn oci_release(name: &str, url: &str, reference: &str) -> String {
    source("OCIRepository", name, &format!("url: '{url}', insecure: true, ref: {{{reference}}}"))
        + &release(name, &format!("chartRef: {{kind: OCIRepository, name: {name}}}"))
}

/// A Flux Kustomization of the folder `deploy`, which puts its own name before each object's.
fn kustomization(name: &str, url: &str, reference: &str) -> String {
    let spec = format!(
        "path: ./deploy, namePrefix: {name}-, sourceRef: {{kind: GitRepository, name: {name}}}"
    );
    source("GitRepository", name, &format!("url: '{url}', ref: {{{reference}}}"))
        + &object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, &spec)
}

fn application(name: &str, source: &str) -> String {
    let destination = format!("destination: {{name: in-cluster, namespace: {name}}}");
    object(
        "argoproj.io/v1alpha1",
        "Application",
        name,
        &format!("{destination}, source: {{{source}}}"),
    )
}
