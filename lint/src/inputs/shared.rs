//! What `with` gives to every environment: the policies, definitions and limits of the cluster.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use seaworthy_policies::{Kind, Object};

use super::Environment;
use crate::files::Files;
use crate::load::{Loaded, Manifests};
use crate::options::Options;
use crate::render::Producer;
use crate::settings::shared_paths;

pub(super) fn add_lookups(
    files: &Files,
    options: &Options,
    manifests: &Manifests,
    environments: &mut [Environment],
) {
    // Most environments have one config, and so the same paths.
    let mut last = (Vec::new(), Vec::new());
    for environment in environments {
        let Some(&first) = environment.renders.first() else { continue };
        let paths = shared_paths(files, options, [&manifests.all()[first].settings]);
        if paths != last.0 {
            let objects = objects_under(&paths, manifests);
            last = (paths, objects);
        }
        if last.1.is_empty() {
            continue;
        }
        let own = environment.objects.iter().chain(&environment.lookups);
        let own: HashSet<_> = own.map(|object| object.id().clone()).collect();
        environment.lookups.extend(last.1.iter().filter(|it| !own.contains(it.id())).cloned());
    }
}

fn objects_under(paths: &[impl AsRef<Path>], manifests: &Manifests) -> Vec<Arc<Object>> {
    let mut objects = Vec::new();
    for (number, loaded) in manifests.all().iter().enumerate().take_while(|_| !paths.is_empty()) {
        // What Flux or Argo CD deploys goes to the cluster that they name, and to no other.
        let is_deployed = manifests.destination(number).provenance.is_some();
        let is_under =
            source_of(loaded).is_some_and(|it| paths.iter().any(|path| it.starts_with(path)));
        if is_under && !is_deployed {
            objects.extend_from_slice(&loaded.parsed.objects);
        }
    }
    let has_policies = objects.iter().any(|it| it.kind() == Kind::ValidatingAdmissionPolicy);
    objects.retain(|object| match object.kind() {
        Kind::CustomResourceDefinition
        | Kind::LimitRange
        | Kind::Namespace
        | Kind::ResourceQuota
        | Kind::ValidatingAdmissionPolicy
        | Kind::ValidatingAdmissionPolicyBinding => true,
        // These may be a policy's params.
        Kind::ConfigMap | Kind::Other => has_policies,
        _ => false,
    });
    objects
}

fn source_of(loaded: &Loaded) -> Option<&Path> {
    match &loaded.render.producer {
        Producer::File => loaded.render.file.path.as_deref(),
        Producer::Helm { release, .. } => Some(&release.chart),
        Producer::Kustomize(overlay) => Some(&overlay.folder),
    }
}
