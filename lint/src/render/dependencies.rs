//! Gives a chart in memory the dependencies that `helm dependency build` would.
//!
//! Helm refuses a chart that lacks a dependency, even one that is switched off. An absent one is
//! therefore replaced by a placeholder chart that fails if it is rendered, which leaves it to Helm
//! to evaluate conditions and tags.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::Renderer;
use super::chart::Chart;
use super::failure::Failure;
use crate::discover::Dependency;
use crate::fetch::Remote;
use crate::helm::CHART_FILE;
use crate::report::Reason;

const MAX_DEPENDENCIES: usize = 500;
const PLACEHOLDER_VERSION: &str = "0.0.0";

pub(super) struct Dependencies<'a> {
    renderer: &'a Renderer<'a>,
    /// What to say about each placeholder if it turns out to be switched on.
    absent: Vec<String>,
    /// The folders of the charts that are being completed, from the outermost.
    parents: Vec<PathBuf>,
    count: usize,
}

impl<'a> Dependencies<'a> {
    pub(super) fn new(renderer: &'a Renderer<'a>) -> Self {
        Self { renderer, absent: Vec::new(), parents: Vec::new(), count: 0 }
    }

    pub(super) fn add_to(&mut self, chart: &mut Chart) -> Result<(), Failure> {
        self.complete(chart, true)
    }

    /// The absent dependency that is to blame for a renderer's message, if one is.
    pub(super) fn blame(&self, message: &str) -> Option<Failure> {
        let mut number = (0..self.absent.len()).find(|number| message.contains(&marker(*number)));
        // Another subchart can fail first, for want of a template that the absent one defines.
        if number.is_none() && message.contains("no template \"") {
            number = Some(0);
        }
        Some(Failure::new(Reason::Dependency, self.absent.get(number?)?))
    }

    /// `is_needed` is set if no values can switch this chart off.
    fn complete(&mut self, chart: &mut Chart, is_needed: bool) -> Result<(), Failure> {
        let mut chart_file = chart.chart_file();
        if chart_file.dependencies.is_empty() {
            return Ok(());
        }
        let present = chart.subchart_names();
        let mut added = BTreeSet::new();
        let mut has_placeholder = false;
        for (index, dependency) in chart_file.dependencies.iter().enumerate() {
            if dependency.name.is_empty() || present.contains(&dependency.name) {
                continue;
            }
            let is_needed = is_needed && !dependency.is_optional;
            let mut version = dependency.version.as_str();
            let subchart = match self.find(chart.folder.as_deref(), dependency, is_needed) {
                Err(failure) if failure.reason.is_some() && !is_needed => {
                    version = PLACEHOLDER_VERSION;
                    chart_file.list.1["dependencies"][index]["version"] = version.into();
                    has_placeholder = true;
                    self.placeholder(dependency, failure.message)
                }
                found => found?,
            };
            // One chart can be listed several times, under different aliases.
            if added.insert((&dependency.name, version)) {
                let folder = Path::new("charts").join(format!("dependency-{index}"));
                let files = subchart.files.into_iter();
                chart.files.extend(files.map(|(path, content)| (folder.join(path), content)));
            }
        }
        if has_placeholder {
            let (name, list) = chart_file.list;
            chart.files.insert(name.into(), list.to_string().into());
        }
        Ok(())
    }

    fn find(
        &mut self,
        parent: Option<&Path>,
        dependency: &Dependency,
        is_needed: bool,
    ) -> Result<Chart, Failure> {
        self.count += 1;
        if self.count > MAX_DEPENDENCIES {
            return Err(Failure::broken(format!("it has over {MAX_DEPENDENCIES} dependencies")));
        }
        let absent = |cause: &str| {
            let message =
                format!("its dependency `{}` is not in charts/: {cause}", dependency.name);
            Failure::new(Reason::Dependency, message)
        };
        let files = self.renderer.files;
        let path = match parent.and_then(|parent| dependency.local_folder(files, parent)) {
            Some(folder) => folder,
            None => self.fetch(dependency).map_err(|cause| absent(&cause))?,
        };
        if self.parents.contains(&path) {
            let message = format!("its dependency `{}` depends on itself", dependency.name);
            return Err(Failure::broken(message));
        }
        let mut subchart = Chart::read(files, &path).map_err(|failure| absent(&failure.message))?;
        self.parents.push(path);
        let completed = self.complete(&mut subchart, is_needed);
        self.parents.pop();
        completed.map(|()| subchart)
    }

    fn fetch(&self, dependency: &Dependency) -> Result<PathBuf, String> {
        let Dependency { name, version, repository, .. } = dependency;
        if !["http://", "https://", "oci://"].iter().any(|scheme| repository.starts_with(scheme)) {
            return Err("run `helm dependency build`".to_owned());
        }
        let remote = Remote::Chart {
            repository: repository.clone(),
            name: name.clone(),
            version: version.clone(),
            is_plain_http: false,
        };
        self.renderer.fetcher.chart(&remote).map_err(|cause| cause.message)
    }

    fn placeholder(&mut self, dependency: &Dependency, message: String) -> Chart {
        let chart_file =
            json!({"apiVersion": "v2", "name": dependency.name, "version": PLACEHOLDER_VERSION});
        let template = format!("{{{{ fail \"{}\" }}}}", marker(self.absent.len()));
        self.absent.push(message);
        let files = [(CHART_FILE, chart_file.to_string()), ("templates/absent.yaml", template)];
        Chart { files: files.map(|(path, text)| (path.into(), text.into())).into(), folder: None }
    }
}

fn marker(number: usize) -> String {
    format!("absent dependency {number} is switched on")
}
