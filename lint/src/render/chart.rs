//! A chart's files in memory, where dependencies and other default values can be added to them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use seaworthy_document::yaml;
use serde_json::Value;

use super::failure::Failure;
use super::tree::{Tree, copy_of};
use crate::discover::{ChartFile, MAX_CHART_FILES, ValuesFile, is_archive, unpack};
use crate::files::{Files, join_lexically};
use crate::helm::{CHART_FILE, MAX_CHART_BYTES, merge};
use crate::report::Reason;

pub(super) const SCHEMA_FILE: &str = "values.schema.json";

#[derive(Debug, Default)]
pub(super) struct Chart {
    /// By their path in the chart.
    pub(super) files: BTreeMap<PathBuf, Vec<u8>>,
    /// Where it was read from, unless it was packed.
    pub(super) folder: Option<PathBuf>,
}

impl Chart {
    /// Reads a folder or an archive. A folder that is too large to copy fails with `Reason::Tool`.
    pub(super) fn read(files: &Files, path: &Path) -> Result<Self, Failure> {
        if files.is_file(path) {
            let archive = read_file(files, path)?;
            // Helm applied this file when it packed the chart, and would apply it again to a folder.
            let unpacked = unpack(&archive, |inner| inner != Path::new(".helmignore"));
            let unreadable = |error| Failure::broken(format!("cannot unpack the chart: {error}"));
            return Ok(Self { files: unpacked.map_err(unreadable)?, folder: None });
        }
        if !files.is_file(&path.join(CHART_FILE)) {
            let message = format!("{} has no {CHART_FILE}", path.display());
            return Err(Failure::new(Reason::MissingFile, message));
        }
        let uncopied =
            |cause: &str| Failure::new(Reason::Tool, format!("the chart's folder {cause}"));
        let too_large = || uncopied("holds more than 10,000 files or 100 MiB");
        let paths = files
            .all_under(path)
            .map_err(|cause| uncopied(&format!("cannot be listed: {cause}")))?;
        if paths.len() > MAX_CHART_FILES {
            return Err(too_large());
        }
        let mut chart = Self { folder: Some(path.to_owned()), ..Self::default() };
        let mut room = MAX_CHART_BYTES;
        for file in &paths {
            let content = files.content(file).ok_or_else(|| uncopied("cannot be read"))?;
            room = room.checked_sub(content.len() as u64).ok_or_else(too_large)?;
            chart.files.insert(file.strip_prefix(path).unwrap_or(file).to_owned(), content);
        }
        Ok(chart)
    }

    /// Only the files that say how to run Helm, for a chart that it reads in place.
    pub(super) fn outline(files: &Files, folder: &Path) -> Self {
        let read = |name: &str| Some((name.into(), read_file(files, &folder.join(name)).ok()?));
        Self {
            files: [CHART_FILE, SCHEMA_FILE].into_iter().filter_map(read).collect(),
            folder: None,
        }
    }

    pub(super) fn chart_file(&self) -> ChartFile {
        ChartFile::read(|name| self.files.get(Path::new(name)).cloned())
    }

    /// The names of the charts that are in its `charts` folder.
    pub(super) fn subchart_names(&self) -> BTreeSet<String> {
        let name = |content: &Vec<u8>| {
            ChartFile::read(|name| (name == CHART_FILE).then(|| content.clone())).name
        };
        let charts = Some(Path::new("charts"));
        let mut names = BTreeSet::new();
        for (path, content) in &self.files {
            if path.ends_with(CHART_FILE) && path.ancestors().nth(2) == charts {
                names.insert(name(content));
            } else if path.parent() == charts && is_archive(path) {
                let unpacked = unpack(content, |inner| inner == Path::new(CHART_FILE));
                names.extend(unpacked.unwrap_or_default().values().map(name));
            }
        }
        names
    }

    /// Merges `sources` in order, and puts the result in place of `values.yaml`.
    pub(super) fn replace_default_values(
        &mut self,
        files: &Files,
        sources: &[ValuesFile],
    ) -> Result<(), Failure> {
        let mut merged = None;
        for ValuesFile { path, may_be_missing } in sources {
            let content = if path.is_absolute() {
                read_file(files, path)
            } else {
                let inner = self.files.get(&join_lexically(PathBuf::new(), path));
                inner.cloned().ok_or_else(|| missing(path))
            };
            let content = match content {
                Err(_) if *may_be_missing => continue,
                content => content?,
            };
            let documents = yaml::read_documents(&content).map_err(|error| {
                Failure::broken(format!("cannot parse {}: {}", path.display(), error.message))
            })?;
            let merged = merged.get_or_insert_with(|| Value::Object(serde_json::Map::new()));
            for values in documents.iter().map(|document| document.root().to_json()) {
                if values.is_object() {
                    merge(merged, &values);
                }
            }
        }
        if let Some(merged) = merged {
            self.files.insert("values.yaml".into(), merged.to_string().into());
        }
        Ok(())
    }

    /// Puts it where the copy of the absolute `folder` is.
    pub(super) fn add_to(self, tree: &mut Tree, folder: &Path) {
        let folder = copy_of(folder);
        for (path, content) in self.files {
            tree.insert(folder.join(path), content);
        }
    }
}

pub(super) fn read_file(files: &Files, path: &Path) -> Result<Vec<u8>, Failure> {
    files.read(path, &path.to_string_lossy().into()).map_err(|error| {
        if files.exists(path) { Failure::broken(error.to_string()) } else { missing(path) }
    })
}

fn missing(path: &Path) -> Failure {
    Failure::new(Reason::MissingFile, format!("{}: no such file or directory", path.display()))
}
