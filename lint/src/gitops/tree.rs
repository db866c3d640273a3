//! Follows one group of root objects to everything that they deploy, round by round.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use seaworthy_policies::ObjectId;

use super::catalog::{Catalog, DeployerKind, LazyCatalog, Listed};
use super::failures::Failures;
use super::job::Follower;
use super::pending::{Pending, patience_after};
use super::repository::Repository;
use super::step::{Round, Tree, TreeRender};
use crate::discover::Target;
use crate::load::{Deployer, DocumentRef, Hook, Loaded};
use crate::render::origin_path;
use crate::settings::EnvironmentEntry;

/// How many deployers may stand in one chain.
const MAX_DEPTH: usize = 32;
/// How many deployers one group of roots may lead to. Each has one render for each of its sources.
const MAX_DEPLOYERS: usize = 10_000;

pub(super) struct Expansion<'a> {
    follower: Follower<'a>,
    repository: &'a Repository,
    entry: &'a EnvironmentEntry,
    catalog: Catalog,
    undeployed: &'a LazyCatalog<'a>,
    pending: Vec<Pending>,
    /// The identity, cluster and spec of each deployer met so far.
    seen: HashSet<(ObjectId, Option<String>, String)>,
    tree: Tree,
}

impl<'a> Expansion<'a> {
    pub(super) fn new(
        follower: Follower<'a>,
        repository: &'a Repository,
        undeployed: &'a LazyCatalog<'a>,
        entry: &'a EnvironmentEntry,
    ) -> Self {
        Self {
            follower,
            repository,
            entry,
            catalog: Catalog::default(),
            undeployed,
            pending: Vec::new(),
            seen: HashSet::new(),
            tree: Tree::default(),
        }
    }

    /// `later` are roots that the others may well deploy, and perhaps patch, as a bootstrap does its
    /// neighbours. Those for which `is_deployed` then holds are left to that.
    pub(super) fn run(
        mut self,
        first: Vec<TreeRender>,
        later: Vec<TreeRender>,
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
        // How many rounds in a row every deployer has waited.
        let mut stalls = 0;
        while !self.pending.is_empty() && self.seen.len() <= MAX_DEPLOYERS {
            let round = std::mem::take(&mut self.pending);
            let shared = Round {
                follower: self.follower,
                repository: self.repository,
                entry: self.entry,
                catalog: &self.catalog,
                undeployed: self.undeployed,
            };
            let follow = |(pending, patience)| shared.follow(pending, patience);
            let steps: Vec<_> =
                round.par_iter().zip(patience_after(stalls, &round)).map(follow).collect();
            stalls = if steps.iter().all(Option::is_none) { stalls + 1 } else { 0 };
            for (pending, step) in round.into_iter().zip(steps) {
                let Some(step) = step else {
                    self.pending.push(pending);
                    continue;
                };
                self.tree.remarks.append(step.rest.remarks);
                self.tree.deployed.extend(step.rest.deployed);
                self.tree.failed.extend(step.rest.failed);
                self.tree.of_plugins.extend(step.rest.of_plugins);
                for (member, is_linted) in step.renders {
                    self.add(member, is_linted);
                }
                for generated in step.generated {
                    self.enqueue(generated);
                }
            }
        }
    }

    /// Takes note of the deployers in a render, and of the objects that they may refer to.
    fn add(&mut self, member: TreeRender, is_parent_linted: bool) {
        let Loaded { render, parsed, settings } = &member.loaded;
        for (index, object) in parsed.objects.iter().enumerate() {
            let (id, kind) = (object.id(), DeployerKind::of(object.id()));
            if (kind.is_none() && !Catalog::takes(id)) || parsed.hook(index) == Some(Hook::Skipped)
            {
                continue;
            }
            let place = parsed.places[index];
            let provenance = member.provenance.clone();
            let document = DocumentRef { render: render.clone(), provenance, place };
            let is_linted = is_parent_linted || self.is_from_linted_file(&member, &document);
            let namespace = match id.namespace() {
                "" => member.namespace.clone().unwrap_or_default(),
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
                parent: member.provenance.as_ref().map(|it| it.deployer.clone()),
            });
            let (cluster, settings) = (member.cluster.clone(), settings.clone());
            self.enqueue(Pending { deployer, kind, object, cluster, settings, is_linted });
        }
        self.tree.renders.push(member);
    }

    /// A change to one resource of an overlay leaves the overlay's other objects as they were.
    fn is_from_linted_file(&self, member: &TreeRender, document: &DocumentRef) -> bool {
        if !member.loaded.render.role.is_linted() {
            return false;
        }
        let Target::Overlay(overlay) = &member.target else { return true };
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
            format!("{MAX_DEPTH} objects that deploy one another")
        } else if self.seen.len() == MAX_DEPLOYERS + 1 {
            format!("{MAX_DEPLOYERS} objects that deploy something, so no more were followed")
        } else {
            self.pending.push(pending);
            return;
        };
        let mut failures = Failures::new(self.follower, deployer, true, &mut self.tree.remarks);
        failures.invalid(&format!("it is past the limit of {limit}"));
    }
}
