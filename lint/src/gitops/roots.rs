//! Finds the deployers that nothing else deploys, and follows each group of them.
//!
//! Which objects are roots is known for sure only after everything is rendered. So the likeliest go
//! first, and a group that a later one turns out to deploy is dropped again.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::iter::Either;
use rayon::prelude::*;

use super::candidates::{Candidate, candidates, rank};
use super::catalog::{DeployerKind, LazyCatalog};
use super::job::Follower;
use super::repository::Repository;
use super::step::{Tree, TreeRender};
use super::targets::{main_path, paths_of};
use super::tree::Expansion;
use super::undeployed::Undeployed;
use crate::discover::{Remarks, Role, Target};
use crate::load::{Destination, EnvironmentName, Loaded};
use crate::settings::EnvironmentEntry;

/// All that Flux and Argo CD deploy.
#[derive(Debug, Default)]
pub(crate) struct Followed {
    pub(crate) renders: Vec<(Loaded, Destination)>,
    pub(crate) remarks: Remarks,
    pub(crate) succeeded: Vec<Target>,
    pub(crate) failed: Vec<Target>,
    /// The folders that an Argo CD plugin renders. Helm or Kustomize alone may well fail on them.
    pub(crate) of_plugins: Vec<PathBuf>,
    /// The files and chart folders that deployers use.
    deployed: HashSet<PathBuf>,
    /// The targets that hold the roots, by their main path.
    roots: HashMap<PathBuf, Vec<Target>>,
}

impl Followed {
    /// Whether a target has been checked as it is deployed, so that it is not checked again by itself.
    pub(crate) fn covers(&self, target: &Target) -> bool {
        let roots = self.roots.get(main_path(target));
        roots.is_some_and(|roots| roots.iter().any(|root| root.is_same(target)))
            || is_deployed(target, &self.deployed)
    }
}

fn is_deployed(target: &Target, deployed: &HashSet<PathBuf>) -> bool {
    match target {
        Target::File(file) => file.role != Role::Nodes && deployed.contains(&file.path),
        Target::Overlay(overlay) => overlay
            .root()
            .and_then(|file| file.path.as_ref())
            .is_some_and(|path| deployed.contains(path)),
        // Values that the user gave are checked, whatever else deploys the chart.
        Target::Release(release) => {
            release.declared_in.is_none()
                && release.set.is_empty()
                && deployed.contains(&release.chart)
                && release.values.iter().all(|path| deployed.contains(path))
        }
        Target::Helmfile(_) => false,
    }
}

/// The candidates of one name, and all that they deploy.
struct Group {
    name: Arc<str>,
    short_name: Arc<str>,
    entry: Arc<EnvironmentEntry>,
    members: Vec<usize>,
    tree: Tree,
}

/// `own` are the targets being linted, and `around` those of the rest of the repository.
pub(crate) fn follow(
    follower: Follower<'_>,
    own: &[Target],
    around: Vec<Target>,
    only: Option<&str>,
) -> Followed {
    let candidates = candidates(follower, own, around);
    let undeployed = Undeployed::new(follower, &candidates);
    let mut groups: Vec<Group> = Vec::new();
    let mut tried = HashSet::new();
    loop {
        let deployed: HashSet<_> =
            groups.iter().flat_map(|it| &it.tree.deployed).cloned().collect();
        let mut open: BTreeMap<&Arc<str>, Vec<usize>> = BTreeMap::new();
        for (index, candidate) in candidates.iter().enumerate() {
            if !tried.contains(&candidate.name) && !is_deployed(&candidate.target, &deployed) {
                open.entry(&candidate.name).or_default().push(index);
            }
        }
        if let Some(only) = only {
            // The name asked for may have a destination after it.
            let is_wanted = |name: &str| only == name || only.starts_with(&format!("{name} ("));
            open.retain(|name, members| {
                is_wanted(name) || is_wanted(&first_root(&candidates, members).short_name)
            });
        }
        open.retain(|_, members| members.iter().any(|index| candidates[*index].mentions.is_some()));
        let Some(first) = open.values().map(|members| rank(&candidates, members)).min() else {
            break;
        };
        open.retain(|_, members| rank(&candidates, members) == first);
        tried.extend(open.keys().map(|name| Arc::clone(name)));
        let expand =
            |(name, members)| expand(follower, &candidates, &undeployed, Arc::clone(name), members);
        groups.extend(open.into_par_iter().filter_map(expand).collect::<Vec<_>>());
        drop_deployed(&candidates, &mut groups);
    }
    groups.sort_by(|a, b| a.name.cmp(&b.name));
    let mut followed = Followed::default();
    for group in groups {
        add_group(group, &mut followed);
    }
    followed
}

/// The member that gives its name and its config to the group, whatever order they were found in.
fn first_root<'c>(candidates: &'c [Candidate], members: &[usize]) -> &'c Candidate {
    let all = members.iter().map(|member| &candidates[*member]);
    let first = all.min_by_key(|it| (it.mentions.is_none(), &it.folder));
    first.unwrap_or(&candidates[members[0]])
}

/// `None` if the members turn out to hold no deployer.
fn expand(
    follower: Follower<'_>,
    candidates: &[Candidate],
    undeployed: &Undeployed<'_>,
    name: Arc<str>,
    members: Vec<usize>,
) -> Option<Group> {
    let files = follower.files;
    let Candidate { short_name, id, settings, .. } = first_root(candidates, &members);
    let entry = EnvironmentEntry::new(files, follower.configs, settings.clone(), id.clone());
    let in_cluster = entry.at_destination(None);
    // A member that cannot be rendered is left to be reported with the targets that nothing deploys.
    let load = |index: &usize| {
        let Candidate { target, role, mentions, settings, .. } = &candidates[*index];
        let loaded = follower.load(target, settings, Some(&in_cluster), *role).ok()??;
        if loaded.may_be_template(target) {
            return None;
        }
        let namespace = match target {
            Target::Release(release) => release.namespace.clone(),
            _ => None,
        };
        let root = TreeRender {
            target: target.clone(),
            loaded,
            provenance: None,
            namespace,
            cluster: None,
        };
        Some(if mentions.as_ref().is_some_and(|it| it.is_mentioned) {
            Either::Right(root)
        } else {
            Either::Left(root)
        })
    };
    let (first, later): (Vec<_>, Vec<_>) = members.par_iter().filter_map(load).collect();
    let mut objects =
        first.iter().chain(&later).flat_map(|root: &TreeRender| &root.loaded.parsed.objects);
    if !objects.any(|object| DeployerKind::of(object.id()).is_some()) {
        return None;
    }
    let tops = Repository::tops(files, follower.options, &candidates[members[0]].folder);
    // The top folder is above every cluster's, so nothing is near it.
    let folder = Some(&*candidates[members[0]].folder).filter(|folder| *folder != tops[0]);
    let gather = || undeployed.catalog_for(folder);
    let undeployed = LazyCatalog::new(&gather);
    let repository = Repository::new(files, tops);
    let expansion = Expansion::new(follower, &repository, &undeployed, &entry);
    let tree = expansion.run(first, later, is_deployed);
    Some(Group { name, short_name: short_name.clone(), entry, members, tree })
}

/// Drops each group whose roots another group deploys. Of two that deploy each other the larger stays.
fn drop_deployed(candidates: &[Candidate], groups: &mut Vec<Group>) {
    groups.sort_by_key(|group| group.tree.deployed.len());
    let mut index = 0;
    while let Some(group) = groups.get(index) {
        let members = group.members.iter().map(|member| &candidates[*member]);
        let roots = members.filter(|member| member.mentions.is_some());
        let mut others = groups.iter().filter(|other| other.name != group.name);
        let deploys_all = |other: &Group| {
            roots.clone().all(|root| {
                !root.id.is_configured && is_deployed(&root.target, &other.tree.deployed)
            })
        };
        if others.any(deploys_all) {
            groups.remove(index);
        } else {
            index += 1;
        }
    }
}

fn add_group(Group { name, short_name, entry, tree, .. }: Group, followed: &mut Followed) {
    // The deployers themselves do not make their cluster a destination.
    let receives = |member: &&TreeRender| {
        let mut objects = member.loaded.parsed.objects.iter();
        member.provenance.is_some() && objects.any(|it| DeployerKind::of(it.id()).is_none())
            || member.loaded.parsed.has_workloads()
    };
    let clusters: HashSet<_> =
        tree.renders.iter().filter(receives).map(|it| it.cluster.clone()).collect();
    let succeeded: HashSet<_> = tree
        .renders
        .iter()
        .filter(|it| it.provenance.is_some())
        .flat_map(|it| paths_of(&it.target))
        .map(Path::to_owned)
        .collect();
    for member in tree.renders {
        if member.provenance.is_none() {
            let roots = followed.roots.entry(main_path(&member.target).to_owned()).or_default();
            roots.push(member.target.clone());
            // A bootstrap's own files are checked as it deploys them.
            if is_deployed(&member.target, &succeeded) {
                continue;
            }
        }
        let full = match &member.cluster {
            _ if clusters.len() < 2 || !clusters.contains(&member.cluster) => name.clone(),
            cluster => format!("{name} ({})", cluster.as_deref().unwrap_or("in-cluster")).into(),
        };
        let environment =
            Some(EnvironmentName { full, short: short_name.clone(), is_cluster: true });
        let entry = Some(entry.at_destination(member.cluster.as_deref()));
        let TreeRender { loaded, provenance, namespace, target, .. } = member;
        let destination =
            Destination { environment, entry, is_followed: true, namespace, provenance };
        followed.renders.push((loaded, destination));
        followed.succeeded.push(target);
    }
    followed.remarks.append(tree.remarks);
    followed.deployed.extend(tree.deployed);
    followed.failed.extend(tree.failed);
    followed.of_plugins.extend(tree.of_plugins);
}
