//! Works out which files, charts and overlays there are. It runs no program and reads no object.

mod archive;
mod chart_data;
mod chart_file;
mod charts;
mod helm_charts;
mod helmfile;
mod keys;
mod kustomization;
mod listing;
mod overlay;
mod overlays;
mod packed_charts;
mod references;
mod release;
mod remarks;

use std::collections::HashSet;
use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use archive::{MAX_CHART_FILES, is_archive, unpack};
pub(crate) use chart_file::{ChartFile, Dependency};
pub(crate) use charts::is_values_file;
pub(crate) use helm_charts::HelmChart;
pub(crate) use helmfile::{Helmfile, HelmfileRelease};
pub(crate) use kustomization::{
    API_GROUP as KUSTOMIZE_GROUP, FILE_NAMES as KUSTOMIZATION_FILES, file_in as kustomization_in,
    is_kustomization,
};
pub(crate) use listing::leave_out_template;
pub(crate) use overlay::{Layer, Overlay};
pub(crate) use release::{Release, ValuesFile};
pub(crate) use remarks::{Remarks, Role};

use self::charts::Charts;
use self::listing::Listing;
use crate::files::{Files, Names, STDIN, has_extension};
use crate::options::Options;
use crate::settings::{Configs, shared_paths};

/// Whether a manifest, a chart or an overlay can be made of a file of this name.
pub(crate) fn is_input(path: &Path) -> bool {
    const EXTENSIONS: [&str; 8] =
        ["yaml", "yml", "json", "tpl", "tgz", "gotmpl", "env", "properties"];
    let is_template = path.iter().any(|name| name == "templates");
    EXTENSIONS.into_iter().any(|wanted| has_extension(path, wanted))
        || is_kustomization(path)
        || (is_template && has_extension(path, "txt"))
}

/// Something that gives one text of manifests.
#[derive(Clone, Debug)]
pub(crate) enum Target {
    Overlay(Arc<Overlay>),
    Release(Arc<Release>),
    Helmfile(Arc<Helmfile>),
    File(PlainFile),
}

impl Target {
    /// Whether both give the same text, as long as none of their files changes.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Overlay(one), Self::Overlay(other)) => {
                one.folder == other.folder
                    && one.edited == other.edited
                    && one.reads_outside_files == other.reads_outside_files
            }
            (Self::Release(one), Self::Release(other)) => one == other,
            (Self::Helmfile(one), Self::Helmfile(other)) => one == other,
            (Self::File(one), Self::File(other)) => one.path == other.path,
            _ => false,
        }
    }

    /// Whether its text depends on the canonical `path`.
    pub(crate) fn uses(&self, path: &Path) -> bool {
        match self {
            Self::Overlay(overlay) => overlay.uses(path),
            Self::Release(release) => release.uses(path),
            Self::Helmfile(helmfile) => path.starts_with(&helmfile.root),
            Self::File(file) => file.path == path,
        }
    }
}

/// A file, or standard input, that is applied as it is written.
#[derive(Clone, Debug)]
pub(crate) struct PlainFile {
    pub(crate) path: PathBuf,
    pub(crate) role: Role,
    /// In a chart's folder, a file with `{{` in it is a template and no manifest.
    pub(crate) is_in_chart: bool,
    /// Whether it is left out if its faults show it to be another tool's template.
    pub(crate) may_be_template: bool,
}

/// The work list. What becomes of one target can add others.
#[derive(Debug)]
pub(crate) struct Discovery {
    pub(crate) names: Names,
    pending: Vec<Target>,
    /// Files that belong to a kustomization, and that no build has used yet.
    unbuilt: Listing,
    charts: Charts,
    possible_templates: HashSet<PathBuf>,
    /// Under `--with`, every file that was listed, whatever became of it.
    pub(crate) listed_with_lookups: Vec<PathBuf>,
}

impl Discovery {
    pub(crate) fn start(
        files: &Files,
        options: &Options,
        configs: &Configs,
        mut names: Names,
        remarks: &mut Remarks,
    ) -> anyhow::Result<Self> {
        let (mut listing, possible_templates) =
            listing::list(files, options, configs, &mut names, remarks);
        let mut listed_with_lookups = Vec::new();
        if !options.with.is_empty() {
            listed_with_lookups.extend(listing.keys().cloned());
        }
        let charts = Charts::find(files, &listing, &options.paths);
        let (mut releases, named_in_charts) =
            charts.claim(files, &mut listing, options, configs, &names, remarks)?;
        // A file of a chart is also an input of each overlay that inflates that chart.
        listing.extend(named_in_charts.iter().map(|path| (path.clone(), Role::Named)));
        let shared = shared_paths(files, options, &configs.found());
        let (overlays, mut unbuilt) =
            overlays::claim(files, &mut listing, configs, &shared, &mut names);
        for path in &named_in_charts {
            listing.remove(path);
            unbuilt.remove(path);
        }
        let inflated = overlays.iter().flat_map(Overlay::helm_charts);
        let inflated: HashSet<_> = inflated.map(|chart| &chart.folder).collect();
        releases.retain(|release| !release.is_standalone() || !inflated.contains(&release.chart));
        charts.leave_out_data(files, &mut listing, configs, remarks);
        let helmfiles = helmfile::claim(files, &mut listing);

        let mut discovery = Self {
            names,
            pending: Vec::new(),
            unbuilt,
            charts,
            possible_templates,
            listed_with_lookups,
        };
        discovery.pending.extend(overlays.into_iter().map(Arc::new).map(Target::Overlay));
        discovery.pending.extend(releases.into_iter().map(Arc::new).map(Target::Release));
        discovery.pending.extend(helmfiles.into_iter().map(Arc::new).map(Target::Helmfile));
        for (path, role) in listing {
            discovery.add_file(path, role);
        }
        if options.paths.iter().any(|path| path == Path::new(STDIN)) {
            discovery.add_file(STDIN.into(), Role::Named);
        }
        Ok(discovery)
    }

    fn add_file(&mut self, path: PathBuf, role: Role) {
        let is_in_chart = self.charts.holding(&path).is_some();
        let may_be_template = self.possible_templates.contains(&path);
        self.pending.push(Target::File(PlainFile { path, role, is_in_chart, may_be_template }));
    }

    /// The targets that are known now. They do not depend on each other.
    pub(crate) fn take_pending(&mut self) -> Vec<Target> {
        take(&mut self.pending)
    }

    pub(crate) fn succeeded(&mut self, target: &Target) {
        let Target::Overlay(overlay) = target else { return };
        for path in &overlay.inputs {
            self.unbuilt.remove(path);
        }
    }

    /// A build that only lists files would not have changed them, so they are checked as they are.
    /// Call this after [`succeeded`](Self::succeeded), so that no file is checked twice.
    pub(crate) fn failed(&mut self, target: &Target) {
        let Target::Overlay(overlay) = target else { return };
        if !overlay.only_lists_files() {
            return;
        }
        for path in &overlay.resources {
            if let Some((path, role)) = self.unbuilt.remove_entry(path) {
                self.add_file(path, role);
            }
        }
    }

    /// Accounts for the files that nothing used.
    pub(crate) fn finish(self, remarks: &mut Remarks) {
        for (path, role) in self.unbuilt {
            let reason = "not checked: it is part of no overlay that was built";
            remarks.skip(role, self.names.of(&path), reason);
        }
    }
}
