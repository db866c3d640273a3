//! Finds helmfiles, and takes them from among the plain files.

use std::path::{Path, PathBuf};

use super::listing::Listing;
use super::remarks::Role;
use crate::files::Files;

const EXTENSIONS: [&str; 4] = [".yaml", ".yml", ".yaml.gotmpl", ".yml.gotmpl"];

#[derive(Clone, Debug, Eq, PartialEq)]
pub(crate) struct Helmfile {
    pub(crate) path: PathBuf,
    /// Its repository, or else its folder. Only Helmfile knows which files it reads, so any file
    /// under here may be one.
    pub(crate) root: PathBuf,
    /// Each release is rendered by itself, once Helmfile has listed them.
    pub(crate) release: Option<HelmfileRelease>,
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub(crate) struct HelmfileRelease {
    pub(crate) name: String,
    pub(crate) namespace: Option<String>,
    /// Helmfile's `--selector` for this release alone.
    pub(crate) selector: String,
    /// The chart's folder, if it is a local one.
    pub(crate) chart: Option<PathBuf>,
}

/// Returns the helmfiles that are being linted.
pub(super) fn claim(files: &Files, listing: &mut Listing) -> Vec<Helmfile> {
    let mut helmfiles = Vec::new();
    listing.retain(|path, role| {
        if !is_helmfile(files, path) {
            // What else a walk finds with this extension holds values for a helmfile.
            let is_template = path.extension().is_some_and(|found| found == "gotmpl");
            return !is_template || *role == Role::Named;
        }
        if role.is_linted() {
            let root = files.repository(path).or(path.parent()).unwrap_or(path).to_owned();
            helmfiles.push(Helmfile { path: path.clone(), root, release: None });
        }
        false
    });
    helmfiles
}

/// Whether it is named like `helmfile.yaml` or `helmfile-prod.yaml`, or is under `helmfile.d`.
pub(super) fn is_named_for_helmfile(path: &Path) -> bool {
    // Nearly every path lacks the word, which is far quicker to see than its folders' names.
    path.to_string_lossy().contains("helmfile")
        && (path.file_name().unwrap_or_default().to_string_lossy().starts_with("helmfile")
            || path.ancestors().any(|folder| folder.ends_with("helmfile.d")))
}

/// `helmfile.yaml` is one unless it is a manifest. `helmfile-prod.yaml` or a file in `helmfile.d`
/// must show it, since values and shared settings are kept under such names too.
fn is_helmfile(files: &Files, path: &Path) -> bool {
    if !is_named_for_helmfile(path) {
        return false;
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some(stem) = EXTENSIONS.iter().find_map(|extension| name.strip_suffix(extension)) else {
        return false;
    };
    let content = files.content(path).unwrap_or_default();
    let text = String::from_utf8_lossy(&content);
    let has = |key: &str| text.lines().any(|line| line.starts_with(key));
    has("releases:") || has("helmfiles:") || (stem == "helmfile" && !has("kind:"))
}
