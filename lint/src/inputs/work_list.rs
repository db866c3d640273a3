//! Renders and parses what discovery finds. What Flux and Argo CD deploy comes first, and then the
//! rest in parallel rounds, until a round reveals nothing more.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use seaworthy_policies::unstable::environments;

use crate::discover::{Discovery, Remarks, Role, Target, leave_out_template};
use crate::gitops::{self, Followed, Follower};
use crate::load::{Destination, EnvironmentName, Loaded};
use crate::render::{Producer, RenderError};
use crate::report::{Remark, Unchecked};

/// With `only`, nothing is rendered that belongs to another environment.
pub(super) fn run(
    follower: Follower<'_>,
    mut discovery: Discovery,
    only: Option<&str>,
    remarks: &mut Remarks,
) -> Vec<(Loaded, Destination)> {
    let mut targets = discovery.take_pending();
    let mut followed = follow(follower, &targets, &discovery.listed_with_lookups, only);
    for target in &followed.succeeded {
        discovery.succeeded(target);
    }
    for target in &followed.failed {
        discovery.failed(target);
    }
    targets.extend(discovery.take_pending());

    let mut all = Vec::new();
    let mut is_in_order = followed.failed.is_empty();
    while !targets.is_empty() {
        targets.retain(|target| !followed.covers(&follower, target));
        targets = follower.renderer.expand(targets);
        let mut round: Vec<_> =
            targets.iter().map(|it| (it, environment_of(&follower, it))).collect();
        if let Some(only) = only {
            round.retain(|(target, name)| {
                role_of(target) == Role::Nodes || name.as_ref().is_some_and(|name| name.is(only))
            });
        }
        let load = |(target, name): &(&Target, Option<EnvironmentName>)| {
            let settings = name
                .as_ref()
                .and_then(|name| environments(&follower.settings.config).get(&*name.short));
            let version = follower.options.kube_version.or(settings.and_then(|it| it.kube_version));
            follower.load(target, version, None)
        };
        let results: Vec<_> = round.par_iter().map(load).collect();

        all.reserve(results.len());
        let mut failed = Vec::new();
        for ((target, environment), result) in round.into_iter().zip(results) {
            match result {
                Ok(Some(loaded)) => {
                    let (file, config) = (&loaded.render.file, &follower.settings.config);
                    if loaded.may_be_template(target)
                        && leave_out_template(
                            file,
                            role_of(target),
                            config,
                            &discovery.names,
                            remarks,
                        )
                    {
                        continue;
                    }
                    discovery.succeeded(target);
                    all.push((loaded, Destination { environment, ..Destination::default() }));
                }
                Ok(None) => remarks.skip_silently(role_of(target)),
                Err(error) => {
                    failed.push(target);
                    // The Application that names the plugin is already listed as unchecked.
                    let path = gitops::main_path(target);
                    if !followed.of_plugins.iter().any(|folder| folder == path) {
                        report(role_of(target), error, remarks);
                    }
                }
            }
        }
        for target in failed {
            discovery.failed(target);
        }
        targets = discovery.take_pending();
        is_in_order &= targets.is_empty();
    }
    if only.is_none() {
        discovery.finish(remarks);
    }
    if !is_in_order {
        all.sort_by(|(a, _), (b, _)| order(a).cmp(&order(b)));
    }
    remarks.append(std::mem::take(&mut followed.remarks));
    all.splice(..0, followed.renders);
    all
}

fn follow(
    follower: Follower<'_>,
    targets: &[Target],
    listed: &[PathBuf],
    only: Option<&str>,
) -> Followed {
    let Follower { renderer, options, settings, .. } = follower;
    if !settings.config.render.gitops {
        return Followed::default();
    }
    // A simulation plays what it is given, where the linter asks how each file is deployed.
    let mut around = Vec::new();
    if !options.whole_cluster {
        around = gitops::project_targets(renderer.files, options, settings, renderer.names, listed);
    }
    gitops::follow(follower, targets, around, only)
}

fn role_of(target: &Target) -> Role {
    if let Target::File(file) = target { file.role } else { Role::Named }
}

/// The environment of a target that nothing deploys.
fn environment_of(follower: &Follower<'_>, target: &Target) -> Option<EnvironmentName> {
    let (files, names) = (follower.renderer.files, follower.renderer.names);
    let configured = gitops::configured_environment(follower.settings, files, target);
    if let Some(name) = &configured
        && environments(&follower.settings.config).contains_key(&**name)
    {
        return Some(EnvironmentName { full: name.clone(), short: name.clone(), is_cluster: true });
    }
    let full = match target {
        Target::File(_) => return None,
        Target::Release(release) => release.label(names),
        other => names.of(gitops::main_path(other)),
    };
    Some(EnvironmentName {
        short: configured.unwrap_or_else(|| full.clone()),
        full,
        is_cluster: false,
    })
}

fn report(role: Role, error: RenderError, remarks: &mut Remarks) {
    let RenderError { errors, reason, fails_by_default } = error;
    for error in errors {
        let Some(reason) = reason else {
            remarks.fail(role, error);
            continue;
        };
        let Remark { location, message } = error;
        remarks.unchecked.push(Unchecked {
            location,
            object: None,
            message,
            reason,
            fails_by_default,
        });
    }
}

/// Overlays and releases as they were found, then files by path, whichever round revealed them, and
/// last standard input.
fn order(loaded: &Loaded) -> (u8, Option<&Path>) {
    match (&loaded.render.producer, &loaded.render.file.path) {
        (Producer::File, Some(path)) => (1, Some(path)),
        (Producer::File, None) => (2, None),
        _ => (0, None),
    }
}
