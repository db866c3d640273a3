//! Renders and parses what discovery finds, in parallel rounds, until a round reveals nothing more.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use seaworthy_policies::KubeVersion;

use crate::discover::{Discovery, Remarks, Role, Target};
use crate::fetch::Fetcher;
use crate::files::{Files, SourceFile};
use crate::load::{Loaded, Manifests, Parsed};
use crate::render::{Outputs, Producer, RenderError, Renderer};
use crate::settings::Settings;

/// The parses of the check before, by the name of their text.
#[derive(Debug, Default)]
pub(super) struct EarlierParses(Mutex<HashMap<Arc<str>, Loaded>>);

impl EarlierParses {
    pub(super) fn new(manifests: Manifests) -> Self {
        let all = manifests.into_all().into_iter();
        Self(Mutex::new(all.map(|loaded| (loaded.render.file.name.clone(), loaded)).collect()))
    }

    /// The earlier parse of this file, if its text is still the same.
    fn take(&self, file: &Arc<SourceFile>) -> Option<Parsed> {
        let earlier = self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(&file.name)?;
        let before = &earlier.render.file;
        let is_same =
            Arc::ptr_eq(before, file) || (before.path == file.path && before.text() == file.text());
        is_same.then_some(earlier.parsed)
    }
}

pub(super) struct Work<'a> {
    pub(super) files: &'a Files,
    pub(super) settings: &'a Settings,
    pub(super) version: KubeVersion,
    pub(super) outputs: &'a Outputs,
    pub(super) cache: Option<&'a Path>,
}

impl Work<'_> {
    pub(super) fn run(
        &self,
        mut discovery: Discovery,
        earlier: &EarlierParses,
        remarks: &mut Remarks,
    ) -> Vec<Loaded> {
        let mut all = Vec::new();
        let fetcher = Fetcher::new(self.files, self.settings, self.cache);
        loop {
            let targets = discovery.take_pending();
            if targets.is_empty() {
                break;
            }
            let renderer = Renderer {
                files: self.files,
                names: &discovery.names,
                settings: &self.settings.config.render,
                version: self.version,
                outputs: self.outputs,
                cache: self.cache,
                fetcher: &fetcher,
            };
            let load = |target| self.load(&renderer, target, earlier);
            let results: Vec<_> = targets.par_iter().map(load).collect();

            let mut failed = Vec::new();
            for (target, result) in targets.iter().zip(results) {
                let role = if let Target::File(file) = target { file.role } else { Role::Named };
                match result {
                    Ok(Some(loaded)) => {
                        discovery.succeeded(target);
                        all.push(loaded);
                    }
                    Ok(None) => remarks.skip_silently(role),
                    Err(RenderError { errors, .. }) => {
                        failed.push(target);
                        for error in errors {
                            remarks.fail(role, error);
                        }
                    }
                }
            }
            for target in failed {
                discovery.failed(target);
            }
        }
        discovery.finish(remarks);
        all.sort_by(|a, b| order(a).cmp(&order(b)));
        all
    }

    fn load(
        &self,
        renderer: &Renderer<'_>,
        target: &Target,
        earlier: &EarlierParses,
    ) -> Result<Option<Loaded>, RenderError> {
        let Some(render) = renderer.render(target)? else { return Ok(None) };
        let parsed = earlier.take(&render.file);
        let parsed = parsed.unwrap_or_else(|| Parsed::new(&render.file, &self.settings.config));
        Ok(Some(Loaded { render, parsed }))
    }
}

/// Overlays and releases as they were found, then files by path, whichever round revealed them, and
/// last standard input.
fn order(loaded: &Loaded) -> (u8, Option<&Path>) {
    match (&loaded.render.producer, &loaded.render.file.path) {
        (Producer::File, Some(path)) => (1, Some(path)),
        (Producer::File, None) => (2, None),
        _ => (0, None),
    }
}
