//! What a chart says about itself and its dependencies.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use seaworthy_document::yaml;
use serde_json::Value;

use crate::files::Files;
use crate::helm::CHART_FILE;

/// Where a chart of `apiVersion: v1` lists its dependencies.
const REQUIREMENTS_FILE: &str = "requirements.yaml";

/// Whatever cannot be parsed is empty here, and Helm then says what is wrong with it.
#[derive(Debug, Default)]
pub(crate) struct ChartFile {
    pub(crate) name: String,
    pub(crate) is_library: bool,
    pub(crate) dependencies: Vec<Dependency>,
    /// The name and the content of the file that lists the dependencies.
    pub(crate) list: (&'static str, Value),
}

#[derive(Debug)]
pub(crate) struct Dependency {
    pub(crate) name: String,
    pub(crate) alias: String,
    pub(crate) version: String,
    pub(crate) repository: String,
    /// Whether it has a condition or a tag, by which values can switch it off.
    pub(crate) is_optional: bool,
}

impl ChartFile {
    pub(crate) fn in_folder(files: &Files, chart: &Path) -> Self {
        Self::read(|name| files.content(&chart.join(name)))
    }

    /// `content` gives a file of the chart by its name.
    pub(crate) fn read(content: impl Fn(&str) -> Option<Vec<u8>>) -> Self {
        let parse =
            |name| Some(yaml::read_documents(&content(name)?).ok()?.pop()?.root().to_json());
        let chart = parse(CHART_FILE).unwrap_or_default();
        let (name, is_library) = (text(&chart["name"]), chart["type"] == "library");
        let (list, lock) = match parse(REQUIREMENTS_FILE) {
            Some(requirements) if requirements["dependencies"].is_array() => {
                ((REQUIREMENTS_FILE, requirements), "requirements.lock")
            }
            _ => ((CHART_FILE, chart), "Chart.lock"),
        };
        let mut dependencies: Vec<_> = dependencies_in(&list.1).collect();
        if !dependencies.is_empty() {
            // A lock file lists the same dependencies in the same order, with exact versions.
            let lock = parse(lock).unwrap_or_default();
            for (dependency, locked) in dependencies.iter_mut().zip(dependencies_in(&lock)) {
                let is_range = dependency.version.is_empty()
                    || dependency.version.contains(['x', 'X', '*', '^', '~', '<', '>', '|', ' ']);
                if is_range && locked.name == dependency.name {
                    dependency.version = locked.version;
                }
            }
        }
        Self { name, is_library, dependencies, list }
    }
}

impl Dependency {
    /// The folder that a `file://` repository names.
    pub(crate) fn local_folder(&self, files: &Files, chart: &Path) -> Option<PathBuf> {
        Some(files.real(&chart.join(self.repository.strip_prefix("file://")?)))
    }
}

/// The folders of a chart's `file://` dependencies, and of theirs.
pub(super) fn local_dependencies(files: &Files, chart: &Path) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    let mut pending = vec![chart.to_owned()];
    while let Some(chart) = pending.pop() {
        for dependency in ChartFile::in_folder(files, &chart).dependencies {
            if let Some(folder) = dependency.local_folder(files, &chart)
                && found.insert(folder.clone())
            {
                pending.push(folder);
            }
        }
    }
    found
}

fn dependencies_in(list: &Value) -> impl Iterator<Item = Dependency> {
    list["dependencies"].as_array().into_iter().flatten().map(|entry| Dependency {
        name: text(&entry["name"]),
        alias: text(&entry["alias"]),
        version: text(&entry["version"]),
        repository: text(&entry["repository"]),
        is_optional: !entry["condition"].is_null() || !entry["tags"].is_null(),
    })
}

/// Helm also takes a number, as in `version: 2`, for a string.
fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}
