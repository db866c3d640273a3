//! Turns the paths that the user gave into a list of files.

mod fixtures;
mod fragments;
mod left_out;
mod templates;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

pub(super) use self::fixtures::Fixtures;
use self::left_out::Walks;
pub(crate) use self::left_out::leave_out_template;
use super::remarks::{Remarks, Role};
use crate::files::{FileType, Files, Names, STDIN, relative, walk};
use crate::options::Options;
use crate::report::Remark;
use crate::settings::Configs;

/// Canonical files, each with the way in which it came into the run.
pub(super) type Listing = BTreeMap<PathBuf, Role>;

/// Also returns those of the files that may turn out to be templates.
pub(super) fn list(
    files: &Files,
    options: &Options,
    configs: &Configs,
    names: &mut Names,
    remarks: &mut Remarks,
) -> (Listing, HashSet<PathBuf>) {
    let mut listing = Listing::new();
    let mut walks = Walks::default();
    let is_excluded = |path: &Path| configs.excludes(files, path);
    for (named, found) in [(Role::Named, Role::Found), (Role::Lookup, Role::Lookup)] {
        // The first walk has found the configs, so their `with` is known for the second.
        let paths = if named == Role::Named {
            options.paths.clone()
        } else {
            lookup_paths(files, options, configs)
        };
        let mut folders = Vec::new();
        for given in &paths {
            if named == Role::Named && given == Path::new(STDIN) {
                continue;
            }
            let path = names.learn(files, given);
            match files.file_type(given) {
                Err(error) => {
                    let message = format!("cannot read: {error}");
                    remarks.errors.push(Remark::about(names.of(&path), message));
                }
                Ok(_) if is_excluded(&path) => {
                    remarks.skip(named, names.of(&path), "excluded by the config");
                }
                Ok(FileType::Folder) => folders.push(path),
                Ok(_) => drop(listing.entry(path).or_insert(named)),
            }
        }
        let walked = walk(files, &folders, &is_excluded, names);
        for error in walked.errors {
            remarks.fail(found, error);
        }
        if walked.files.is_empty() && found == Role::Lookup {
            continue;
        }
        // What is listed already keeps its role.
        let earlier = std::mem::replace(
            &mut listing,
            walked.files.into_iter().map(|path| (path, found)).collect(),
        );
        for (path, role) in earlier {
            if role == Role::Named && found == Role::Lookup && listing.contains_key(&path) {
                walks.named_for_hook.insert(path.clone());
            }
            listing.insert(path, role);
        }
        if found == Role::Found {
            walks.linted = folders;
        } else {
            walks.lookup = folders;
        }
    }
    if let Some(nodes) = &options.nodes {
        listing.insert(names.learn(files, nodes), Role::Nodes);
    }
    let possible_templates = left_out::remove(files, &mut listing, &walks, configs, names, remarks);
    (listing, possible_templates)
}

fn lookup_paths(files: &Files, options: &Options, configs: &Configs) -> Vec<PathBuf> {
    let mut paths = options.with.clone();
    for settings in configs.found() {
        paths.extend(settings.lookup_paths().map(|path| relative(files.current(), &path)));
    }
    paths
}
