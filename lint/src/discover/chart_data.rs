//! Tells which files in a chart's folder are its data, as opposed to manifests kept beside it.

use std::path::Path;

use crate::files::{Files, with_slashes};

/// Data for templates, values for chart-testing, and suites for helm-unittest.
const DATA_FOLDERS: [&str; 3] = ["files/", "ci/", "tests/"];

/// The starts of the paths of a chart's data files.
#[derive(Debug)]
pub(super) struct ChartData(Vec<String>);

impl ChartData {
    pub(super) fn of(files: &Files, chart: &Path) -> Self {
        let mut starts = Vec::from(DATA_FOLDERS.map(str::to_owned));
        for template in files.all_under(&chart.join("templates")).unwrap_or_default() {
            let content = files.content(&template).unwrap_or_default();
            for line in String::from_utf8_lossy(&content).lines() {
                starts.extend(paths_read_in(line).map(str::to_owned));
            }
        }
        Self(starts)
    }

    /// `path` starts at the chart's folder.
    pub(super) fn holds(&self, path: &Path) -> bool {
        let path = with_slashes(path);
        self.0.iter().any(|start| path.starts_with(start))
    }
}

/// The string after each `.Files`, up to its first wildcard or `printf` verb. So
/// `.Files.Glob "rules/*.yaml"` gives `rules/`.
fn paths_read_in(line: &str) -> impl Iterator<Item = &str> {
    let calls = line.split(".Files.").skip(1);
    let strings = calls.filter_map(|call| call.split(['|', '}']).next()?.split('"').nth(1));
    let starts = strings.filter_map(|text| text.split(['*', '?', '[', '{', '%']).next());
    starts.filter(|start| !start.is_empty())
}
