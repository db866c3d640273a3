//! Sorts renders into the sets whose objects see each other.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use seaworthy_policies::unstable::is_workload;
use seaworthy_policies::{Kind, Object};

use crate::discover::Role;
use crate::load::{Destination, EnvironmentName, Hook, Loaded, Manifests};

/// All that one cluster receives, from any number of renders.
#[derive(Debug, Default)]
pub(crate) struct Environment {
    /// The plain files that nothing deploys, or a cluster alone, have no name.
    pub(crate) name: Option<EnvironmentName>,
    /// Indexes into [`Manifests::all`].
    pub(crate) renders: Vec<usize>,
    /// What is checked, and what the checked objects see.
    pub(crate) objects: Vec<Arc<Object>>,
    /// Jobs and pods that run only during a sync. They are checked, and no other object sees them.
    pub(crate) hooks: Vec<Arc<Object>>,
    /// What its objects see, and what is checked elsewhere.
    pub(crate) lookups: Vec<Arc<Object>>,
    /// The render whose settings hold for the whole, such as for a simulation or a live object.
    pub(super) leading_render: Option<usize>,
    pub(super) nodes: Vec<Arc<Object>>,
}

impl Environment {
    pub(crate) fn subjects(&self) -> impl Iterator<Item = &Arc<Object>> + Clone {
        self.objects.iter().chain(&self.hooks)
    }

    /// One with the same settings and nodes, and no objects.
    pub(crate) fn settings_only(&self) -> Self {
        Self { leading_render: self.leading_render, nodes: self.nodes.clone(), ..Self::default() }
    }

    fn add(&mut self, manifests: &Manifests, number: usize) {
        self.renders.push(number);
        let parsed = &manifests.all()[number].parsed;
        if manifests.destination(number).provenance.is_none() {
            self.objects.extend_from_slice(&parsed.objects);
            return;
        }
        for (index, object) in parsed.objects.iter().enumerate() {
            match parsed.hook(index) {
                Some(Hook::Skipped) => {}
                Some(Hook::Runs) if is_workload(object.kind()) => self.hooks.push(object.clone()),
                _ => self.objects.push(object.clone()),
            }
        }
    }

    /// Where several sources of one Application have an object, Argo CD applies the last copy.
    fn drop_replaced(&mut self, manifests: &Manifests) {
        let mut last = HashMap::new();
        let key = |object: &Object| {
            let origin = manifests.origin(object)?;
            Some(((Arc::as_ptr(&origin.provenance?.deployer), object.id().clone()), origin.number))
        };
        last.extend(self.objects.iter().filter_map(|object| key(object)));
        self.objects.retain(|object| key(object).is_none_or(|(key, number)| last[&key] == number));
    }
}

/// Drops the renders of each environment that is not the one asked for, or that has nothing to lint.
pub(super) fn keep_wanted(renders: &mut Vec<(Loaded, Destination)>, only: Option<&str>) {
    let mut wanted = HashSet::new();
    for (loaded, destination) in renders.iter() {
        if let Some(name) = &destination.environment
            && loaded.render.role.is_linted()
            && only.is_none_or(|only| name.is(only))
        {
            wanted.insert(name.full.clone());
        }
    }
    renders.retain(|(loaded, destination)| {
        let Some(name) = &destination.environment else { return true };
        let is_of_use = loaded.render.role != Role::Lookup || !loaded.parsed.objects.is_empty();
        loaded.render.role == Role::Nodes || (wanted.contains(&name.full) && is_of_use)
    });
}

/// The plain files that nothing deploys together with `live`, and then each named environment.
pub(super) fn group(manifests: &Manifests, live: &[Arc<Object>]) -> Vec<Environment> {
    let mut environments = vec![Environment { objects: live.to_vec(), ..Environment::default() }];
    let mut by_name = HashMap::new();
    for (number, loaded) in manifests.all().iter().enumerate() {
        let mut index = environments.len();
        match &manifests.destination(number).environment {
            _ if loaded.render.role == Role::Nodes => continue,
            None => index = 0,
            Some(name) => {
                if name.is_cluster {
                    index = *by_name.entry(&name.full).or_insert(index);
                }
                if index == environments.len() {
                    environments
                        .push(Environment { name: Some(name.clone()), ..Environment::default() });
                }
            }
        }
        environments[index].add(manifests, number);
    }
    for environment in &mut environments[1..] {
        if environment.renders.len() > 1 {
            environment.drop_replaced(manifests);
        }
    }
    let near_nodes = split_at_nodes(manifests, &mut environments[0]);
    environments.extend(near_nodes);
    environments.retain(|environment| environment.subjects().next().is_some());
    environments
}

/// A Node that a walk came upon is often a fixture, so only the files in its folder and below take
/// it for their cluster. Returns an environment for each such folder. All still see each other.
fn split_at_nodes(manifests: &Manifests, plain: &mut Environment) -> Vec<Environment> {
    let path_of = |object: &Object| manifests.origin(object)?.render.file.path.as_deref();
    let is_stray = |object: &Object| {
        object.kind() == Kind::Node
            && manifests.origin(object).is_some_and(|it| it.render.role != Role::Named)
    };
    let strays = plain.objects.iter().filter(|object| is_stray(object));
    let folders: BTreeSet<&Path> = strays.filter_map(|node| path_of(node)?.parent()).collect();
    if folders.is_empty() {
        return Vec::new();
    }
    let all = std::mem::take(&mut plain.objects);
    let mut by_folder: HashMap<&Path, Environment> = HashMap::new();
    for object in &all {
        match path_of(object)
            .and_then(|path| path.ancestors().find(|above| folders.contains(above)))
        {
            Some(folder) => by_folder.entry(folder).or_default().objects.push(object.clone()),
            None => plain.objects.push(object.clone()),
        }
    }
    let mut split: Vec<_> = folders.iter().filter_map(|folder| by_folder.remove(folder)).collect();
    // Lookups cost each folder a copy of the index, which is not worth it for Nodes alone.
    for environment in split.iter_mut().chain([plain]) {
        if environment.objects.iter().all(|object| object.kind() == Kind::Node) {
            continue;
        }
        let own: HashSet<_> = environment.objects.iter().map(Arc::as_ptr).collect();
        let others =
            all.iter().filter(|object| !own.contains(&Arc::as_ptr(object)) && !is_stray(object));
        environment.lookups = others.cloned().collect();
    }
    split
}
