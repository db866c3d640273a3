//! Which template gave each part of a chart's output, by the comments that Helm leaves in it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::discover::{ChartFile, Release};
use crate::files::{Files, Names};
use crate::helm::CHART_FILE;

pub(super) const SOURCE_MARK: &str = "\n# Source: ";

#[derive(Clone, Debug)]
pub(crate) struct FileName {
    pub(crate) name: Arc<str>,
    pub(crate) path: Option<PathBuf>,
}

#[derive(Debug)]
pub(crate) struct Templates {
    /// Where each template's output starts, in order.
    starts: Vec<(usize, FileName)>,
}

impl Templates {
    pub(super) fn new(files: &Files, output: &str, release: &Release, names: &Names) -> Self {
        let named = |path: PathBuf| FileName { name: names.of(&path), path: Some(path) };
        let whole = named(release.chart_file(files));
        let mut finder = Finder { files, subcharts: HashMap::new() };
        let mut starts = vec![(0, whole.clone())];
        for (offset, _) in output.match_indices(SOURCE_MARK) {
            let source = output[offset + SOURCE_MARK.len()..].lines().next().unwrap_or_default();
            // A packed chart's template is no file here.
            let path = finder.find(&release.chart, source).filter(|path| files.is_file(path));
            starts.push((offset, path.map_or_else(|| whole.clone(), named)));
        }
        Self { starts }
    }

    pub(crate) fn at(&self, offset: usize) -> &FileName {
        &self.starts[self.starts.partition_point(|(start, _)| *start <= offset) - 1].1
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &FileName> {
        self.starts.iter().skip(1).map(|(_, file)| file)
    }
}

/// Helm calls a subchart by its name or alias, as in `shop/charts/cache/templates/pdb.yaml`, and
/// neither need be the name of its folder.
struct Finder<'a> {
    files: &'a Files,
    /// By the parent's folder and what Helm calls the subchart.
    subcharts: HashMap<(PathBuf, &'a str), Option<PathBuf>>,
}

impl<'a> Finder<'a> {
    fn find(&mut self, chart: &Path, source: &'a str) -> Option<PathBuf> {
        let mut folder = chart.to_owned();
        let (_, mut rest) = source.split_once('/')?;
        while let Some(inner) = rest.strip_prefix("charts/") {
            let (called, inner) = inner.split_once('/')?;
            let entry = self.subcharts.entry((folder, called));
            let found =
                entry.or_insert_with_key(|(parent, _)| subchart(self.files, parent, called));
            (folder, rest) = (found.clone()?, inner);
        }
        Some(folder.join(rest))
    }
}

fn subchart(files: &Files, parent: &Path, called: &str) -> Option<PathBuf> {
    let dependencies = ChartFile::in_folder(files, parent).dependencies;
    let aliased = dependencies.iter().find(|dependency| dependency.alias == called);
    let dependency = aliased.or(dependencies.iter().find(|dependency| dependency.name == called));
    let name = dependency.map_or(called, |dependency| &dependency.name);
    let charts = parent.join("charts");
    for path in files.all_under(&charts).unwrap_or_default() {
        if let Some(folder) = path.parent()
            && path.ends_with(CHART_FILE)
            && folder.parent() == Some(&charts)
            && ChartFile::in_folder(files, folder).name == name
        {
            return Some(folder.to_owned());
        }
    }
    dependency?.local_folder(files, parent)
}
