//! Replaces a target by others where only a renderer can tell that it stands for several.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::{RenderError, Renderer, helmfile};
use crate::discover::{Helmfile, Release, Target};
use crate::report::Reason;

/// A chart that a helmfile deploys is not checked again with its defaults.
pub(crate) fn drop_charts_of_helmfiles(targets: &mut Vec<Target>) {
    let mut deployed = HashSet::new();
    for target in targets.iter() {
        if let Target::Helmfile(helmfile) = target {
            deployed.extend(helmfile.release.clone().and_then(|release| release.chart));
        }
    }
    targets.retain(|target| match target {
        Target::Release(release) => !release.is_standalone() || !deployed.contains(&release.chart),
        _ => true,
    });
}

impl Renderer<'_> {
    /// What to render in a target's place: for a chart that needs values those of its tests, and for
    /// a helmfile its releases. It is empty for any other target.
    pub(crate) fn expand(&self, target: &Target) -> Vec<Target> {
        match target {
            Target::Release(release) => self.with_test_values(release),
            Target::Helmfile(helmfile) => self.releases_of(helmfile),
            _ => Vec::new(),
        }
    }

    /// If the chart cannot do without values, one release for each `ci/*-values.yaml` that renders.
    fn with_test_values(&self, release: &Arc<Release>) -> Vec<Target> {
        if !release.is_standalone() {
            return Vec::new();
        }
        let folder = release.chart.join("ci");
        let mut candidates = Vec::new();
        for path in self.files.all_under(&folder).unwrap_or_default() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if path.parent() == Some(&folder) && name.ends_with("-values.yaml") {
                let mut tested = Release::clone(release);
                tested.environment = Some(format!("ci/{name}"));
                tested.values.insert(0, path);
                candidates.push(Target::Release(tested.into()));
            }
        }
        if candidates.is_empty() {
            return candidates;
        }
        // The outputs are kept, so none of these runs a second time.
        match self.render(&Target::Release(release.clone())) {
            Err(RenderError { reason: Some(Reason::Values), .. }) => {
                candidates.into_par_iter().filter(|target| self.render(target).is_ok()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// If they cannot be listed, rendering the helmfile itself then says why.
    fn releases_of(&self, helmfile: &Helmfile) -> Vec<Target> {
        let mut targets = Vec::new();
        for release in helmfile::list(self, helmfile).unwrap_or_default() {
            let one = Helmfile { release: Some(release), ..helmfile.clone() };
            targets.push(Target::Helmfile(one.into()));
        }
        targets
    }
}
