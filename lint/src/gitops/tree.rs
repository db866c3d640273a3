//! Follows one group of root objects to everything that they deploy, round by round.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use seaworthy_document::yaml::Place;
use seaworthy_policies::unstable::EnvironmentSettings;
use seaworthy_policies::{KubeVersion, ObjectId};
use serde_json::Value;

use super::catalog::{Catalog, DeployerKind, Listed};
use super::failures::Failures;
use super::job::{Follower, paths_of};
use super::json::{items, some_text, text};
use super::plan::{Job, NoPlan, Plan, Planner};
use super::repository::Repository;
use super::{argo, flux};
use crate::discover::{Remarks, Target};
use crate::load::{Deployer, DocumentRef, Hook, Loaded, Provenance};
use crate::render::origin_path;

/// How many deployers may stand in one chain.
const MAX_DEPTH: usize = 32;
/// How many deployers one group of roots may lead to. Each has one render for each of its sources.
const MAX_DEPLOYERS: usize = 10_000;

/// One render of a tree.
#[derive(Debug)]
pub(super) struct Branch {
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
    pub(super) branches: Vec<Branch>,
    pub(super) remarks: Remarks,
    /// The files and chart folders that its deployers use.
    pub(super) deployed: HashSet<PathBuf>,
    /// The targets that could not be rendered.
    pub(super) failed: Vec<Target>,
    /// The folders that an Argo CD plugin renders.
    pub(super) of_plugins: Vec<PathBuf>,
}

/// A deployer that has not been followed yet.
struct Pending {
    deployer: Arc<Deployer>,
    kind: DeployerKind,
    object: Value,
    cluster: Option<String>,
    /// Whether a file that it comes from is being linted, and so all that it deploys is.
    is_linted: bool,
}

/// What came of following one deployer.
#[derive(Default)]
struct Step {
    /// Each render, and whether it is linted for its deployer's sake.
    branches: Vec<(Branch, bool)>,
    generated: Vec<Pending>,
    rest: Tree,
}

pub(super) struct Expansion<'a> {
    follower: Follower<'a>,
    repository: &'a Repository,
    variables: BTreeMap<String, String>,
    version: Option<KubeVersion>,
    catalog: Catalog,
    pending: Vec<Pending>,
    /// The identity, cluster and spec of each deployer met so far.
    seen: HashSet<(ObjectId, Option<String>, String)>,
    tree: Tree,
}

impl<'a> Expansion<'a> {
    pub(super) fn new(
        follower: Follower<'a>,
        repository: &'a Repository,
        settings: Option<&EnvironmentSettings>,
    ) -> Self {
        Self {
            follower,
            repository,
            variables: settings.map(|it| it.variables.clone()).unwrap_or_default(),
            version: follower.options.kube_version.or(settings.and_then(|it| it.kube_version)),
            catalog: Catalog::default(),
            pending: Vec::new(),
            seen: HashSet::new(),
            tree: Tree::default(),
        }
    }

    /// `later` are roots that the others may well deploy, and perhaps patch, as a bootstrap does its
    /// neighbours. Those for which `is_deployed` then holds are left to that.
    pub(super) fn run(
        mut self,
        first: Vec<Branch>,
        later: Vec<Branch>,
        is_deployed: impl Fn(&Target, &HashSet<PathBuf>) -> bool,
    ) -> Tree {
        for root in first {
            self.add(root, false);
        }
        self.follow_pending();
        for root in later {
            if !is_deployed(&root.target, &self.tree.deployed) {
                self.add(root, false);
            }
        }
        self.follow_pending();
        self.tree
    }

    fn follow_pending(&mut self) {
        let mut is_stalled = false;
        while !self.pending.is_empty() {
            let round = std::mem::take(&mut self.pending);
            let hurried = if is_stalled { first_to_go(&round) } else { vec![false; round.len()] };
            let follow =
                |(pending, is_hurried): (&Pending, bool)| self.follow(pending, !is_hurried);
            let steps: Vec<_> = round.par_iter().zip(hurried).map(follow).collect();
            is_stalled = steps.iter().all(Option::is_none);
            for (pending, step) in round.into_iter().zip(steps) {
                let Some(step) = step else {
                    self.pending.push(pending);
                    continue;
                };
                self.tree.remarks.append(step.rest.remarks);
                self.tree.deployed.extend(step.rest.deployed);
                self.tree.failed.extend(step.rest.failed);
                self.tree.of_plugins.extend(step.rest.of_plugins);
                for (branch, is_linted) in step.branches {
                    self.add(branch, is_linted);
                }
                for generated in step.generated {
                    self.enqueue(generated);
                }
            }
        }
    }

    /// Takes note of the deployers in a render, and of the objects that they may refer to.
    fn add(&mut self, branch: Branch, is_parent_linted: bool) {
        let Loaded { render, parsed } = &branch.loaded;
        for (index, object) in parsed.objects.iter().enumerate() {
            let (id, kind) = (object.id(), DeployerKind::of(object.id()));
            if (kind.is_none() && !Catalog::takes(id)) || parsed.hook(index) == Some(Hook::Skipped)
            {
                continue;
            }
            let place: Place = parsed.places[index];
            let provenance = branch.provenance.clone();
            let document = DocumentRef { render: render.clone(), provenance, place };
            let is_linted = is_parent_linted || self.is_from_linted_file(&branch, &document);
            let namespace = match id.namespace() {
                "" => branch.namespace.clone().unwrap_or_default(),
                namespace => namespace.to_owned(),
            };
            let Some(kind) = kind else {
                self.catalog.add(id, Listed { namespace, document, is_linted });
                continue;
            };
            let Some(object) = document.located().map(|it| it.document().root().to_json()) else {
                continue;
            };
            let deployer = Arc::new(Deployer {
                id: ObjectId::new(id.api_version(), id.kind(), &namespace, id.name()),
                written: document.field(""),
                parent: branch.provenance.as_ref().map(|it| it.deployer.clone()),
            });
            let cluster = branch.cluster.clone();
            self.enqueue(Pending { deployer, kind, object, cluster, is_linted });
        }
        self.tree.branches.push(branch);
    }

    /// A change to one resource of an overlay leaves the overlay's other objects as they were.
    fn is_from_linted_file(&self, branch: &Branch, document: &DocumentRef) -> bool {
        if !branch.loaded.render.role.is_linted() {
            return false;
        }
        let Target::Overlay(overlay) = &branch.target else { return true };
        let is_named = |path: &Path| self.follower.is_named(path);
        if is_named(&overlay.folder) {
            return true;
        }
        let origin = document.located().and_then(|it| origin_path(overlay, it.document().root()));
        origin.is_none_or(|path| is_named(&path))
            || overlay.inputs.iter().any(|path| is_named(path) && !overlay.resources.contains(path))
    }

    fn enqueue(&mut self, pending: Pending) {
        let deployer = &pending.deployer;
        // A bootstrap deploys itself, perhaps patched.
        if deployer.chain().skip(1).any(|parent| parent.id.is_same(&deployer.id)) {
            return;
        }
        let mut spec = pending.object["spec"].clone();
        spec.sort_all_objects();
        let spec = spec.to_string();
        if !self.seen.insert((deployer.id.clone(), pending.cluster.clone(), spec)) {
            return;
        }
        let limit = if deployer.chain().count() > MAX_DEPTH {
            format!("the limit of {MAX_DEPTH} objects that deploy one another")
        } else if self.seen.len() == MAX_DEPLOYERS + 1 {
            self.pending.clear();
            format!(
                "the limit of {MAX_DEPLOYERS} objects that deploy something, so the rest were not followed"
            )
        } else {
            if self.seen.len() <= MAX_DEPLOYERS {
                self.pending.push(pending);
            }
            return;
        };
        let mut failures = Failures::new(self.follower, deployer, true, &mut self.tree.remarks);
        failures.invalid(&format!("it is past {limit}"));
    }

    /// `None` if the deployer waits for an object that a later round may bring.
    fn follow(&self, pending: &Pending, may_wait: bool) -> Option<Step> {
        let mut step = Step::default();
        if self.seen.len() > MAX_DEPLOYERS {
            return Some(step);
        }
        let Follower { renderer, settings, .. } = self.follower;
        let planner = Planner {
            files: renderer.files,
            names: renderer.names,
            settings,
            fetcher: renderer.fetcher,
            repository: self.repository,
            catalog: &self.catalog,
            variables: &self.variables,
            deployer: &pending.deployer,
            object: &pending.object,
            may_wait,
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
            step.generated.push(Pending { deployer, kind, object, cluster, is_linted });
        }
        Ok(plan)
    }

    fn run_plan(&self, pending: &Pending, plan: Plan, is_linted: bool, step: &mut Step) {
        let follower = self.follower;
        let is_for_deployer = is_linted || plan.read.iter().any(|path| follower.is_named(path));
        let is_excluded = |job: &Job| {
            follower.settings.exclusions.cover(super::candidates::main_path(&job.target))
        };
        let jobs: Vec<_> = plan.jobs.into_iter().filter(|job| !is_excluded(job)).collect();
        let run = |job: &Job| {
            let is_linted = is_for_deployer || follower.is_linted(&job.target);
            (follower.run(job, self.version, is_linted), is_linted)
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
            for cause in plan.unchecked {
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
            let branch = Branch {
                target: job.target,
                loaded,
                provenance: Some(Arc::new(provenance)),
                namespace,
                cluster: plan.cluster.clone().or(pending.cluster.clone()),
            };
            step.branches.push((branch, is_for_deployer));
        }
    }
}

/// What would only fail again if it were rendered by itself. The files that a failed build lists are
/// left to be read as plain files.
fn failed_path(target: &Target) -> Option<&Path> {
    match target {
        Target::Overlay(overlay) => overlay.root()?.path.as_deref(),
        other => Some(super::candidates::main_path(other)),
    }
}

/// When every deployer waits for an object that is not in view, some must go on without it. Those
/// that may bring other objects go first, in the order that `dependsOn` gives.
fn first_to_go(round: &[Pending]) -> Vec<bool> {
    let is_parent = |pending: &Pending| pending.kind != DeployerKind::HelmRelease;
    let parents: HashSet<_> =
        round.iter().filter(|it| is_parent(it)).map(|it| it.deployer.id.name()).collect();
    let is_ready = |pending: &Pending| {
        let mut needs = items(&pending.object, "/spec/dependsOn").iter();
        is_parent(pending) && !needs.any(|needed| parents.contains(text(needed, "/name")))
    };
    for choose in [&is_ready as &dyn Fn(&Pending) -> bool, &is_parent] {
        if round.iter().any(choose) {
            return round.iter().map(choose).collect();
        }
    }
    vec![true; round.len()]
}
