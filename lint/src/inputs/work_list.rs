//! Renders and parses what discovery finds. What Flux and Argo CD deploy comes first, and then the
//! rest in parallel rounds, until a round reveals nothing more.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use seaworthy_policies::unstable::environments;

use crate::discover::{Discovery, Remarks, Role, Target, leave_out_template};
use crate::gitops::{self, Followed, Follower};
use crate::load::{Destination, EnvironmentName, Loaded, unrendered};
use crate::render::{Producer, RenderError, drop_charts_of_helmfiles};
use crate::report::{Remark, Unchecked};
use crate::settings::{EnvironmentEntry, EnvironmentId, Settings};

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
        targets.retain(|target| !followed.covers(target));
        targets = expand(&follower, targets);
        let load = |target: &Target| {
            let settings = follower.settings_of(target);
            let destination = destination_of(&follower, target, &settings);
            let is_wanted = |only| destination.environment.as_ref().is_some_and(|it| it.is(only));
            if role_of(target) != Role::Nodes && !only.is_none_or(is_wanted) {
                return None;
            }
            let result = follower.load(target, &settings, destination.entry.as_deref(), None);
            Some((destination, result))
        };
        let results: Vec<_> = targets.par_iter().map(load).collect();

        all.reserve(results.len());
        let mut failed = Vec::new();
        for (target, outcome) in targets.iter().zip(results) {
            let Some((destination, result)) = outcome else { continue };
            // What nothing deploys is an environment by itself, and fails among the plain files.
            let cluster = destination.environment.as_ref().filter(|name| name.is_cluster);
            let cluster = cluster.map(|name| name.full.clone());
            match result {
                Ok(Some(loaded)) => {
                    let (file, config) = (&loaded.render.file, &loaded.settings.config);
                    if loaded.may_be_template(target)
                        && leave_out_template(
                            file,
                            role_of(target),
                            config,
                            &discovery.names,
                            remarks,
                        )
                    {
                        let unread = loaded.all_unread().into_iter();
                        remarks.unread.extend(unread.map(|unread| (cluster.clone(), unread)));
                        continue;
                    }
                    discovery.succeeded(target);
                    all.push((loaded, destination));
                }
                Ok(None) => remarks.skip_silently(role_of(target)),
                Err(error) => {
                    failed.push(target);
                    remarks.unread.push((cluster.clone(), unrendered(target, cluster.is_some())));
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
    let Follower { files, names, options, configs, .. } = follower;
    let is_followed = |target| follower.settings_of(target).config.render.gitops;
    if !configs.first().config.render.gitops && !targets.iter().any(is_followed) {
        return Followed::default();
    }
    // A simulation plays what it is given, where the linter asks how each file is deployed.
    let mut around = Vec::new();
    if !options.whole_cluster {
        around = gitops::project_targets(files, options, configs, names, listed);
    }
    gitops::follow(follower, targets, around, only)
}

fn role_of(target: &Target) -> Role {
    if let Target::File(file) = target { file.role } else { Role::Named }
}

/// Replaces each chart or helmfile that stands for several releases by those.
fn expand(follower: &Follower<'_>, targets: Vec<Target>) -> Vec<Target> {
    let expand_one = |target: Target| {
        let mut others = Vec::new();
        if matches!(target, Target::Release(_) | Target::Helmfile(_)) {
            let settings = follower.settings_of(&target);
            let entry = destination_of(follower, &target, &settings).entry;
            others = follower.with_renderer(&settings, entry.as_deref(), |it| it.expand(&target));
        }
        if others.is_empty() { vec![target] } else { others }
    };
    let mut targets = targets.into_par_iter().flat_map_iter(expand_one).collect();
    drop_charts_of_helmfiles(&mut targets);
    targets
}

/// The environment of a target that nothing deploys.
fn destination_of(
    follower: &Follower<'_>,
    target: &Target,
    settings: &Arc<Settings>,
) -> Destination {
    let Follower { files, names, configs, .. } = follower;
    let (name, id) = match gitops::configured_environment(settings, target) {
        Some(name) if environments(&settings.config).contains_key(&*name) => {
            let id = EnvironmentId::configured(settings, &name);
            (EnvironmentName { full: name.clone(), short: name, is_cluster: true }, id)
        }
        of_chart => {
            let full = match target {
                Target::File(_) => return Destination::default(),
                Target::Release(release) => release.label(names),
                other => names.of(gitops::main_path(other)),
            };
            let short = of_chart.unwrap_or_else(|| full.clone());
            (EnvironmentName { full, short, is_cluster: false }, gitops::own_environment(target))
        }
    };
    let entry = EnvironmentEntry::new(files, configs, settings.clone(), id);
    Destination { environment: Some(name), entry: Some(entry), ..Destination::default() }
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
