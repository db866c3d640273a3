//! Tells each environment's index which of its input gave no objects.

use std::collections::HashMap;
use std::sync::Arc;

use seaworthy_policies::unstable::{Unread, add_unread};
use seaworthy_policies::{Index, ObjectId};

use super::Environment;
use crate::discover::Remarks;
use crate::load::Manifests;

#[derive(Debug, Default)]
pub(super) struct UnreadInputs {
    /// By the environment's name. The plain files that nothing deploys have none.
    by_environment: HashMap<Option<Arc<str>>, Vec<Unread>>,
    /// The Flux and Argo CD objects whose sources could not be rendered.
    deployers: Vec<ObjectId>,
}

impl UnreadInputs {
    pub(super) fn new(manifests: &Manifests, remarks: &mut Remarks) -> Self {
        let mut all = std::mem::take(&mut remarks.unread);
        for (number, loaded) in manifests.all().iter().enumerate() {
            let name = || Some(manifests.destination(number).environment.as_ref()?.full.clone());
            all.extend(loaded.unread().into_iter().map(|unread| (name(), unread)));
        }
        let mut by_environment: HashMap<_, Vec<_>> = HashMap::new();
        for (name, unread) in all {
            by_environment.entry(name).or_default().push(unread);
        }
        let mut deployers = std::mem::take(&mut remarks.unrendered);
        deployers.sort();
        deployers.dedup();
        Self { by_environment, deployers }
    }

    pub(super) fn add_to(&self, index: &mut Index, environment: &Environment) {
        let name = environment.name.as_ref().map(|name| name.full.clone());
        for unread in self.by_environment.get(&name).into_iter().flatten() {
            add_unread(index, unread.clone());
        }
        let is_cluster = environment.name.as_ref().is_some_and(|name| name.is_cluster);
        if is_cluster && self.deployers.iter().any(|deployer| index.get(deployer).is_some()) {
            add_unread(index, Unread::Folder(String::new()));
        }
    }
}
