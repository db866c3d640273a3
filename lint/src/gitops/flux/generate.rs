//! The resources that Flux lists for a path that has no kustomization.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use seaworthy_document::unstable::text_at;

use super::source::Source;
use crate::discover::kustomization_in;
use crate::files::with_slashes;
use crate::gitops::plan::{NoPlan, Planner};

/// What Flux leaves out of a source with no patterns of its own, as far as it can be YAML.
const DEFAULT_PATTERNS: &str = ".github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n\
    .drone.yml\ncloudbuild.yaml\ncodeship-services.yml\ncodeship-steps.yml\n.goreleaser.yml\n\
    .sops.yaml\n.flux.yaml";

/// Every YAML file of manifests under `folder`, and each subfolder with a kustomization as a whole.
/// They are relative to `folder`.
pub(super) fn resources(
    planner: &Planner<'_>,
    source: &Source,
    folder: &Path,
) -> Result<Vec<String>, NoPlan> {
    let files = planner.files;
    let mut patterns = Patterns::new(planner, source);
    let mut listed = BTreeSet::new();
    for path in planner.all_under(folder)? {
        let is_yaml = path.extension().is_some_and(|it| it == "yaml" || it == "yml");
        if !(is_yaml || path.ends_with("Kustomization")) || patterns.ignore(&path) {
            continue;
        }
        let between = path.ancestors().skip(1).take_while(|above| *above != folder);
        match between.filter(|above| kustomization_in(files, above).is_some()).last() {
            Some(outermost) => drop(listed.insert(outermost.to_owned())),
            None if holds_only_manifests(planner, &path) => drop(listed.insert(path)),
            None => {}
        }
    }
    let relative = listed.iter().filter_map(|path| path.strip_prefix(folder).ok());
    Ok(relative.map(|path| format!("./{}", with_slashes(path))).collect())
}

/// Flux fails on any other file, but one may be ignored by a source that is not in view. It is left
/// to be read as a plain file, which reports it if it is a broken manifest.
fn holds_only_manifests(planner: &Planner<'_>, path: &Path) -> bool {
    let path = planner.files.real(path);
    let Ok(file) = planner.files.open(&path, planner.names.of(&path)) else { return false };
    let mut documents = file.source.documents().peekable();
    documents.peek().is_some()
        && documents.all(|(_, document)| {
            document.is_ok_and(|document| {
                let has = |pointer| !text_at(document.root(), pointer).is_empty();
                has("/apiVersion") && has("/kind") && has("/metadata/name")
            })
        })
}

/// The source's `spec.ignore` and its `.sourceignore` files.
struct Patterns<'a> {
    planner: &'a Planner<'a>,
    root: &'a Path,
    of_spec: Gitignore,
    by_folder: HashMap<PathBuf, Gitignore>,
}

impl<'a> Patterns<'a> {
    fn new(planner: &'a Planner<'a>, source: &'a Source) -> Self {
        let root = &source.root.folder;
        let has_own =
            !source.ignore.is_empty() || planner.files.exists(&root.join(".sourceignore"));
        let of_spec = compile(root, if has_own { &source.ignore } else { DEFAULT_PATTERNS });
        Self { planner, root, of_spec, by_folder: HashMap::new() }
    }

    /// The spec decides first, then each file from the nearest one upward.
    fn ignore(&mut self, path: &Path) -> bool {
        let by_spec = self.of_spec.matched_path_or_any_parents(path, false);
        if !by_spec.is_none() {
            return by_spec.is_ignore();
        }
        for folder in path.ancestors().skip(1).take_while(|above| above.starts_with(self.root)) {
            let patterns = self.by_folder.entry(folder.to_owned()).or_insert_with(|| {
                let bytes = self.planner.files.content(&folder.join(".sourceignore"));
                compile(folder, &String::from_utf8_lossy(&bytes.unwrap_or_default()))
            });
            let by_file = patterns.matched_path_or_any_parents(path, false);
            if !by_file.is_none() {
                return by_file.is_ignore();
            }
        }
        false
    }
}

fn compile(folder: &Path, text: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    for line in text.trim_start_matches('\u{feff}').lines() {
        // As in Git, a malformed pattern matches nothing.
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
