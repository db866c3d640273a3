//! The targets that may hold root deployers: the environment that each would start, and how likely
//! it is to be a root.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::job::Follower;
use super::mentions::{Mentions, mentions};
use super::repository::Repository;
use super::targets::{configured_environment, main_path, own_environment};
use crate::discover::{Role, Target};
use crate::files::{STDIN, with_slashes};
use crate::settings::{EnvironmentId, Settings};

/// A target that nothing has been seen to deploy.
pub(super) struct Candidate {
    pub(super) target: Target,
    /// `None` if it holds no deployer, and is a root only if it stands beside one.
    pub(super) mentions: Option<Mentions>,
    /// Set for a target that serves only lookups.
    pub(super) role: Option<Role>,
    /// The environment that it would start.
    pub(super) name: Arc<str>,
    /// The same from the top of the repository, so that `--environment` can name it from
    /// whichever folder the linter is run in.
    pub(super) short_name: Arc<str>,
    pub(super) folder: PathBuf,
    pub(super) id: EnvironmentId,
    pub(super) settings: Arc<Settings>,
}

/// The likelier a group is to hold true roots, the lower its rank, and the sooner it is followed.
pub(super) fn rank(candidates: &[Candidate], members: &[usize]) -> u8 {
    let rank_of = |candidate: &Candidate| match &candidate.mentions {
        _ if candidate.id.is_configured => 0,
        Some(mentions) if mentions.has_parents && !mentions.is_mentioned => 1,
        Some(mentions) if mentions.has_parents => 2,
        _ => 3,
    };
    members.iter().map(|index| rank_of(&candidates[*index])).min().unwrap_or_default()
}

pub(super) fn candidates(
    follower: Follower<'_>,
    own: &[Target],
    around: Vec<Target>,
) -> Vec<Candidate> {
    let (files, names) = (follower.files, follower.names);
    let mut found: Vec<_> = own.par_iter().map(|target| mentions(files, names, target)).collect();
    if around.is_empty() && found.iter().all(Option::is_none) {
        return Vec::new();
    }
    let mut own_by_path: HashMap<&Path, Vec<&Target>> = HashMap::new();
    for target in own {
        own_by_path.entry(main_path(target)).or_default().push(target);
    }
    let mut targets: Vec<_> = own.iter().map(|target| (target.clone(), None)).collect();
    for target in around {
        let mut same_path = own_by_path.get(main_path(&target)).into_iter().flatten();
        if !same_path.any(|known| known.is_same(&target)) {
            targets.push((target, Some(Role::Lookup)));
        }
    }
    found.par_extend(
        targets[own.len()..].par_iter().map(|(target, _)| mentions(files, names, target)),
    );

    let folder_of = |target: &Target| match target {
        Target::File(file) if file.path == Path::new(STDIN) => files.current().to_owned(),
        Target::File(file) => file.path.parent().unwrap_or(&file.path).to_owned(),
        other => main_path(other).to_owned(),
    };
    // The folders that each candidate's deployers name, with the folders of those candidates.
    let mut mentioned: HashMap<PathBuf, HashSet<PathBuf>> = HashMap::new();
    let mut homes: Vec<_> = targets.iter().map(|(target, _)| folder_of(target)).collect();
    for (home, mentions) in homes.iter_mut().zip(&found) {
        let Some(mentions) = mentions else { continue };
        let top = Repository::tops(files, follower.options, home).swap_remove(0);
        let own = home.clone();
        for path in &mentions.paths {
            let folder = files.real(&top.join(path.trim_start_matches('/')));
            // Flux's bootstrap is kept in a subfolder of the cluster's folder, which it deploys.
            if own.ends_with("flux-system") && own.parent() == Some(&folder) {
                home.clone_from(&folder);
            }
            mentioned.entry(folder).or_default().insert(own.clone());
        }
    }

    let mut candidates = Vec::new();
    for (((target, role), home), mentions) in targets.into_iter().zip(homes).zip(&mut found) {
        if matches!(&target, Target::File(file) if file.role == Role::Nodes) {
            continue;
        }
        let settings = follower.settings_of(&target);
        if !settings.config.render.gitops {
            continue;
        }
        let folder = folder_of(&target);
        if let Some(mentions) = mentions {
            let mut by = folder.ancestors().filter_map(|above| mentioned.get(above)).flatten();
            mentions.is_mentioned = by.any(|other| *other != folder);
        }
        let configured = configured_environment(&settings, &target);
        let name = match (&configured, &target) {
            (Some(name), _) => name.clone(),
            (None, Target::File(file)) if file.path == Path::new(STDIN) => "<stdin>".into(),
            (None, Target::Release(release)) => release.label(names),
            (None, _) => names.of(&home),
        };
        let id = match (&configured, &target) {
            (Some(name), _) => EnvironmentId::configured(&settings, name),
            (None, Target::File(file)) if file.path == Path::new(STDIN) => own_environment(&target),
            (None, Target::Release(_)) => own_environment(&target),
            (None, _) => EnvironmentId::at(&home),
        };
        let mut short_name = name.clone();
        if mentions.is_some() && !id.is_configured && !matches!(target, Target::Release(_)) {
            let top = Repository::tops(files, follower.options, &home).swap_remove(0);
            if let Ok(inner) = home.strip_prefix(top)
                && inner != Path::new("")
            {
                short_name = with_slashes(inner).into();
            }
        }
        candidates.push(Candidate {
            target,
            mentions: mentions.take(),
            role,
            name,
            short_name,
            folder,
            id,
            settings,
        });
    }
    candidates
}
