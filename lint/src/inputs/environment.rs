//! Sorts renders into the sets whose objects see each other.

use std::sync::Arc;

use seaworthy_policies::Object;

use crate::discover::Role;
use crate::load::Manifests;

/// All that one cluster receives, from any number of renders.
#[derive(Debug, Default)]
pub(crate) struct Environment {
    /// That of an overlay or a release. The plain files, or a cluster alone, have no name.
    pub(crate) name: Option<Arc<str>>,
    /// Indexes into [`Manifests::all`].
    pub(crate) renders: Vec<usize>,
    pub(crate) objects: Vec<Arc<Object>>,
}

/// The plain files together with `live`, and then each overlay and each release by itself.
pub(super) fn group(manifests: &Manifests, live: &[Arc<Object>]) -> Vec<Environment> {
    let mut environments = vec![Environment { objects: live.to_vec(), ..Environment::default() }];
    for (number, loaded) in manifests.all().iter().enumerate() {
        let environment = match &loaded.render {
            render if render.role == Role::Nodes => continue,
            render if render.is_plain() => &mut environments[0],
            render => environments.push_mut(Environment {
                name: Some(render.file.name.clone()),
                ..Environment::default()
            }),
        };
        environment.renders.push(number);
        environment.objects.extend_from_slice(&loaded.parsed.objects);
    }
    environments.retain(|environment| !environment.objects.is_empty());
    environments
}
