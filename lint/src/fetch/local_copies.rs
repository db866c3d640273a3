//! The folders and archives that `render.sources` gives in place of remote sources.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::remote::{Reference, Remote};
use super::url::identity;
use super::versions;
use crate::files::Files;
use crate::helm::CHART_FILE;
use crate::report::{NotChecked, Reason};
use crate::settings::Settings;

/// By the identity of each URL.
#[derive(Debug)]
pub(super) struct LocalCopies(HashMap<String, LocalCopy>);

#[derive(Debug)]
struct LocalCopy {
    /// The path as the config has it.
    written: String,
    path: PathBuf,
    content: Content,
}

#[derive(Debug)]
enum Content {
    Missing,
    Archive,
    Chart {
        name: String,
    },
    /// With the canonical path of each chart folder and archive in it, by file name.
    Folder {
        charts: BTreeMap<String, PathBuf>,
    },
}

impl LocalCopies {
    pub(super) fn new(files: &Files, settings: &Settings) -> Self {
        let mut copies = HashMap::new();
        for (url, written) in &settings.config.render.sources {
            let path = files.real(&settings.folder.join(written));
            let content = Content::of(files, &path);
            copies.insert(identity(url), LocalCopy { written: written.clone(), path, content });
        }
        Self(copies)
    }

    /// `None` if the config has no copy of this repository.
    pub(super) fn repository(&self, remote: &Remote) -> Option<Result<PathBuf, NotChecked>> {
        let copy = self.0.get(&identity(remote.url()))?;
        Some(match copy.content {
            Content::Missing => Err(copy.fault(remote, "does not exist")),
            Content::Archive => Err(copy.fault(remote, "is not a folder")),
            _ => Ok(copy.path.clone()),
        })
    }

    /// `None` if the config has no copy of this chart or of its Helm repository.
    pub(super) fn chart(&self, remote: &Remote) -> Option<Result<PathBuf, NotChecked>> {
        let url = identity(remote.url());
        let (url, range) = match remote {
            Remote::Chart { name, version, .. } => {
                (format!("{url}/{}", name.to_lowercase()), version.as_str())
            }
            Remote::OciChart { reference: Reference::Hash(_), .. } => (url, ""),
            Remote::OciChart { reference, .. } => {
                (url, reference.text().split('@').next().unwrap_or_default())
            }
            Remote::Git { .. } => return self.repository(remote),
        };
        let (repository, name) = url.rsplit_once('/').unwrap_or_default();
        let own = self.0.get(&url);
        let copy = own.or_else(|| self.0.get(repository))?;
        Some(match &copy.content {
            Content::Missing => Err(copy.fault(remote, "does not exist")),
            // One chart cannot stand for the others of its repository.
            Content::Chart { name: found }
                if own.is_none() && !found.eq_ignore_ascii_case(name) =>
            {
                return None;
            }
            Content::Archive if own.is_none() && !is_archive_of(&copy.path, name) => return None,
            Content::Archive | Content::Chart { .. } => Ok(copy.path.clone()),
            Content::Folder { charts } => {
                choose(charts, name, range).ok_or_else(|| copy.fault(remote, "holds no such chart"))
            }
        })
    }
}

impl LocalCopy {
    fn fault(&self, remote: &Remote, fault: &str) -> NotChecked {
        let message = format!("render.sources maps {remote} to {}, which {fault}", self.written);
        NotChecked::new(Reason::MissingFile, message)
    }
}

impl Content {
    fn of(files: &Files, path: &Path) -> Self {
        #[derive(serde::Deserialize)]
        struct Metadata {
            name: String,
        }

        if files.is_file(path) {
            return Self::Archive;
        }
        if !files.is_folder(path) {
            return Self::Missing;
        }
        let chart_file = path.join(CHART_FILE);
        if files.is_file(&chart_file) {
            // If this cannot be read, Helm says why.
            let name = files.read_typed(&chart_file).map(|Metadata { name }| name);
            return Self::Chart { name: name.unwrap_or_default() };
        }
        let mut charts = BTreeMap::new();
        for entry in path.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().to_lowercase();
            if name.ends_with(".tgz") || files.is_file(&entry.path().join(CHART_FILE)) {
                charts.insert(name, files.real(&entry.path()));
            }
        }
        Self::Folder { charts }
    }
}

/// The archive of the highest version in `range`, else the chart's folder.
fn choose(charts: &BTreeMap<String, PathBuf>, name: &str, range: &str) -> Option<PathBuf> {
    let found = charts.keys().filter_map(|file| archive_version(file, name));
    match versions::highest(&range.to_lowercase(), found) {
        Some(version) => charts.get(&format!("{name}-{version}.tgz")).cloned(),
        None => charts.get(name).cloned(),
    }
}

fn is_archive_of(path: &Path, name: &str) -> bool {
    let file = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    file == format!("{name}.tgz") || archive_version(&file, name).is_some()
}

/// Helm calls an archive `NAME-VERSION.tgz`.
fn archive_version<'a>(file: &'a str, name: &str) -> Option<&'a str> {
    let version = file.strip_prefix(name)?.strip_prefix('-')?.strip_suffix(".tgz")?;
    versions::is_exact(version).then_some(version)
}
