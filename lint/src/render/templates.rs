//! Which template gave each part of a chart's output, by the comments that Helm leaves in it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::discover::CHART_FILE;
use crate::files::{Files, Names};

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
    pub(super) fn new(files: &Files, output: &str, chart: &Path, names: &Names) -> Self {
        const MARK: &str = "\n# Source: ";
        let named = |path: PathBuf| FileName { name: names.of(&path), path: Some(path) };
        let mut starts = vec![(0, named(chart.join(CHART_FILE)))];
        for (offset, _) in output.match_indices(MARK) {
            let source = output[offset + MARK.len()..].lines().next().unwrap_or_default();
            let path = chart.join(source.split_once('/').map_or(source, |(_chart, inner)| inner));
            // A packed subchart's template is no file here.
            let path = if files.is_file(&path) { path } else { chart.join(CHART_FILE) };
            starts.push((offset, named(path)));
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
