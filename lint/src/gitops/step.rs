//! Follows one deployer: plans what it would render, renders that, and reports what fails.

use std::cell::Cell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use seaworthy_policies::ObjectId;

use super::catalog::{Catalog, DeployerKind, LazyCatalog};
use super::failures::Failures;
use super::job::Follower;
use super::json::{some_text, text};
use super::pending::Pending;
use super::plan::{Job, NoPlan, Patience, Plan, Planner};
use super::repository::Repository;
use super::targets::{main_path, paths_of};
use super::{argo, flux};
use crate::discover::{Remarks, Target};
use crate::load::{Deployer, Loaded, Provenance};
use crate::report::{NotChecked, Reason};
use crate::settings::{EnvironmentEntry, Settings};

/// One render of a tree.
#[derive(Debug)]
pub(super) struct TreeRender {
    pub(super) target: Target,
    pub(super) loaded: Loaded,
    /// `None` for a root.
    pub(super) provenance: Option<Arc<Provenance>>,
    pub(super) namespace: Option<String>,
    /// `None` for the cluster that has the roots.
    pub(super) cluster: Option<String>,
}

#[derive(Debug, Default)]
pub(super) struct Tree {
    pub(super) renders: Vec<TreeRender>,
    pub(super) remarks: Remarks,
    /// The files and chart folders that its deployers use.
    pub(super) deployed: HashSet<PathBuf>,
    /// The targets that could not be rendered.
    pub(super) failed: Vec<Target>,
    /// The folders that an Argo CD plugin renders.
    pub(super) of_plugins: Vec<PathBuf>,
}

/// What came of following one deployer.
#[derive(Default)]
pub(super) struct Step {
    /// Each render, and whether it is linted for its deployer's sake.
    pub(super) renders: Vec<(TreeRender, bool)>,
    pub(super) generated: Vec<Pending>,
    pub(super) rest: Tree,
}

/// What the deployers of one tree have in common, as of one round.
pub(super) struct Round<'a> {
    pub(super) follower: Follower<'a>,
    pub(super) repository: &'a Repository,
    pub(super) entry: &'a EnvironmentEntry,
    pub(super) catalog: &'a Catalog,
    pub(super) undeployed: &'a LazyCatalog<'a>,
}

impl Round<'_> {
    /// `None` if the deployer waits for an object that a later round may bring.
    pub(super) fn follow(&self, pending: &Pending, patience: Patience) -> Option<Step> {
        let mut step = Step::default();
        let Follower { files, names, options, renderers, .. } = self.follower;
        let state = renderers.under(files, &pending.settings, options.cache.as_deref());
        // Only Flux has variables, and its objects show their destination before they are planned.
        let cluster = flux::cluster(&pending.object).or(pending.cluster.clone());
        let variables = self.entry.at_destination(cluster.as_deref()).variables();
        let planner = Planner {
            files,
            names,
            settings: &pending.settings,
            fetcher: &state.fetcher,
            repository: self.repository,
            catalog: self.catalog,
            undeployed: self.undeployed,
            variables: &variables,
            deployer: &pending.deployer,
            object: &pending.object,
            patience,
            uses_linted: Cell::new(pending.is_linted),
        };
        let plan = match pending.kind {
            DeployerKind::Kustomization => flux::plan_kustomization(&planner),
            DeployerKind::HelmRelease => flux::plan_helm_release(&planner),
            DeployerKind::Application => argo::plan_application(&planner),
            DeployerKind::ApplicationSet => self.generate(&planner, pending, &mut step),
        };
        let is_linted = planner.uses_linted.get();
        let mut failures =
            Failures::new(self.follower, &pending.deployer, is_linted, &mut step.rest.remarks);
        match plan {
            Ok(plan) => self.run_plan(pending, plan, is_linted, &mut step),
            Err(NoPlan::Waiting) => return None,
            Err(NoPlan::NotChecked(cause)) => failures.unchecked(cause),
            Err(NoPlan::Invalid(cause)) => failures.invalid(&cause),
        }
        Some(step)
    }

    fn generate(
        &self,
        planner: &Planner<'_>,
        set: &Pending,
        step: &mut Step,
    ) -> Result<Plan, NoPlan> {
        let mut plan = Plan::default();
        for generated in argo::applications(planner)? {
            let object = generated.application;
            let namespace =
                some_text(&object, "/metadata/namespace").unwrap_or(planner.namespace());
            let name = text(&object, "/metadata/name");
            let deployer = Arc::new(Deployer {
                id: ObjectId::new(set.deployer.id.api_version(), "Application", namespace, name),
                written: set.deployer.field("/spec/template"),
                parent: Some(set.deployer.clone()),
            });
            let is_linted = planner.uses_linted.get()
                || generated.inputs.iter().any(|path| self.follower.is_named(path));
            plan.read.extend(generated.inputs);
            let (kind, cluster) = (DeployerKind::Application, set.cluster.clone());
            let settings = set.settings.clone();
            step.generated.push(Pending { deployer, kind, object, cluster, settings, is_linted });
        }
        Ok(plan)
    }

    /// A source's nearest config, or else its deployer's. A fetched source is somebody else's, so a
    /// config in it is never read.
    fn settings_of(&self, job: &Job, pending: &Pending) -> Arc<Settings> {
        if job.inputs.is_copy {
            return pending.settings.clone();
        }
        let own = self.follower.settings_of(&job.target);
        if own.is_default() { pending.settings.clone() } else { own }
    }

    fn run_plan(&self, pending: &Pending, plan: Plan, is_linted: bool, step: &mut Step) {
        let follower = self.follower;
        let is_for_deployer = is_linted || plan.read.iter().any(|path| follower.is_named(path));
        let (mut jobs, mut unchecked) = (Vec::new(), plan.unchecked);
        for job in plan.jobs {
            let settings = self.settings_of(&job, pending);
            let render = &settings.config.render;
            let switched_off =
                |key| NotChecked::new(Reason::Tool, format!("render.{key} is false"));
            let is_excluded = |target| follower.configs.excludes(follower.files, main_path(target));
            match &job.target {
                // What its own config keeps from being followed is checked by itself.
                _ if !render.gitops => {}
                target if !job.inputs.is_copy && is_excluded(target) => {}
                Target::Release(_) if !render.helm => unchecked.push(switched_off("helm")),
                Target::Overlay(_) if !render.kustomize => {
                    unchecked.push(switched_off("kustomize"))
                }
                _ => jobs.push(job),
            }
        }
        let cluster = plan.cluster.or(pending.cluster.clone());
        let entry = self.entry.at_destination(cluster.as_deref());
        let run = |job: &Job| {
            let is_linted = is_for_deployer || follower.is_linted(&job.target);
            (follower.run(job, &self.settings_of(job, pending), &entry, is_linted), is_linted)
        };
        let results: Vec<_> = jobs.par_iter().map(run).collect();

        let rest = &mut step.rest;
        rest.deployed.extend(plan.read);
        rest.of_plugins.extend(plan.of_plugins);
        let is_any_linted = is_for_deployer || results.iter().any(|(_, is_linted)| *is_linted);
        let mut failures =
            Failures::new(follower, &pending.deployer, is_any_linted, &mut rest.remarks);
        // A failure below says more than that some values are unknown.
        if results.iter().all(|(result, _)| result.is_ok())
            || jobs.iter().all(|job| !job.lacks_values)
        {
            for cause in unchecked {
                failures.unchecked(cause);
            }
        }
        for (job, (result, _)) in jobs.into_iter().zip(results) {
            let loaded = match result {
                Ok(loaded) => loaded,
                Err(error) => {
                    failures.not_rendered(&job, error);
                    rest.deployed.extend(failed_path(&job.target).map(Path::to_owned));
                    rest.failed.push(job.target);
                    continue;
                }
            };
            rest.deployed.extend(paths_of(&job.target).into_iter().map(Path::to_owned));
            let Some(loaded) = loaded else { continue };
            let namespace = match &job.target {
                Target::Release(release) => job.namespace.or(release.namespace.clone()),
                _ => job.namespace,
            };
            let provenance = Provenance { deployer: pending.deployer.clone(), inputs: job.inputs };
            let member = TreeRender {
                target: job.target,
                loaded,
                provenance: Some(Arc::new(provenance)),
                namespace,
                cluster: cluster.clone(),
            };
            step.renders.push((member, is_for_deployer));
        }
    }
}

/// What would only fail again if it were rendered by itself. The files that a failed build lists are
/// left to be read as plain files.
fn failed_path(target: &Target) -> Option<&Path> {
    match target {
        Target::Overlay(overlay) => overlay.root()?.path.as_deref(),
        other => Some(main_path(other)),
    }
}
