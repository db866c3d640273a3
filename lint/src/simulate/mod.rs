//! Runs the simulator on what the linter reads, and words its result.

pub(crate) mod all_page;
pub(crate) mod all_text;
pub(crate) mod page;
mod table;
pub(crate) mod text;
mod wording;
mod workloads;

use std::sync::Arc;

use anyhow::{anyhow, bail};
use seaworthy_policies::simulate::Error;
use seaworthy_policies::unstable::{apply_together, is_workload};
use seaworthy_policies::{Context, Kind, Object, View};

pub(crate) use self::workloads::Workload;
use crate::inputs::{Environment, Inputs};
use crate::report::counted;

/// Without any of these, a simulation on a live cluster could pass for the wrong reason.
const NEEDED: [Kind; 8] = [
    Kind::Node,
    Kind::Pod,
    Kind::PodDisruptionBudget,
    Kind::Deployment,
    Kind::ReplicaSet,
    Kind::StatefulSet,
    Kind::DaemonSet,
    Kind::Job,
];

/// What pods refer to. With `--complete`, one that is not in the input does not exist.
const REFERENCED: [Kind; 6] = [
    Kind::ServiceAccount,
    Kind::PriorityClass,
    Kind::RuntimeClass,
    Kind::StorageClass,
    Kind::PersistentVolume,
    Kind::PersistentVolumeClaim,
];

/// Calls `simulate` on the one cluster that the input describes.
pub(crate) fn run<R>(
    inputs: &Inputs,
    is_complete: bool,
    simulate: impl FnOnce(Context<'_>) -> Result<R, Error>,
) -> anyhow::Result<R> {
    let environment = one_cluster(inputs)?;
    let index = inputs.index(&environment);
    let mut context = inputs.context(&environment, &index);
    if is_complete {
        apply_together(&mut context);
        for kind in REFERENCED {
            if context.views.of(kind) == View::Partial {
                context.views.set(kind, View::Complete);
            }
        }
    }
    if let Some(kind) = NEEDED.iter().find(|kind| context.views.of(**kind) == View::Absent) {
        bail!("a simulation needs every {kind:?} in the cluster, and they could not be listed");
    }
    simulate(context).map_err(|error| match error {
        Error::NoNodes => anyhow!(
            "{error}; choose from --nodes FILE (the output of `kubectl get nodes -o yaml`), \
             --zones N --nodes-per-zone N, --cluster, or Node objects with a status.allocatable \
             in the input"
        ),
        error => error.into(),
    })
}

/// What the simulator cannot know to be lacking in its input.
pub(crate) fn gaps(inputs: &Inputs) -> Vec<String> {
    let mut gaps = Vec::new();
    if !inputs.unchecked.is_empty() {
        let sources = counted(inputs.unchecked.len(), "source");
        gaps.push(format!(
            "The pods of {sources} could not be seen, so the answer rests on only part of the cluster."
        ));
    }
    if !inputs.errors.is_empty() {
        let errors = counted(inputs.errors.len(), "error");
        gaps.push(format!("The input has {errors}, so the answer may rest on only part of it."));
    }
    gaps
}

/// Files, charts and overlays all go to one cluster, but what two clusters receive is never added up.
fn one_cluster(inputs: &Inputs) -> anyhow::Result<Environment> {
    let is_cluster = |it: &&Environment| it.name.as_ref().is_some_and(|name| name.is_cluster);
    let has_workloads =
        |it: &&Environment| it.objects.iter().any(|object| is_workload(object.kind()));
    let clusters: Vec<_> =
        inputs.environments.iter().filter(is_cluster).filter(has_workloads).collect();
    if clusters.len() > 1 {
        let names: Vec<_> =
            clusters.iter().filter_map(|it| Some(&*it.name.as_ref()?.full)).collect();
        bail!(
            "the input deploys to several clusters; choose one with --environment: {}",
            names.join(", ")
        );
    }
    let only = if let [only] = &inputs.environments[..] { Some(only) } else { None };
    let mut environment =
        clusters.first().copied().or(only).map(Environment::settings_only).unwrap_or_default();
    environment.objects = all_objects(inputs);
    Ok(environment)
}

/// The result quotes where an object is kept, so each gets the name of its source as the user knows
/// it, in place of the canonical path.
fn all_objects(inputs: &Inputs) -> Vec<Arc<Object>> {
    let mut objects = Vec::new();
    for object in inputs.environments.iter().flat_map(|environment| &environment.objects) {
        let mut object = Arc::clone(object);
        if let Some(origin) = inputs.manifests.origin(&object) {
            let tag = object.tag();
            Arc::make_mut(&mut object).set_origin(origin.render.file.name.clone(), tag);
        }
        objects.push(object);
    }
    objects
}
