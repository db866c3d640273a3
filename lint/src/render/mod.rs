//! Gets the text of a target: a plain file is opened, and the real Kustomize and Helm do the rest.

mod cache;
mod capabilities;
mod chart;
mod dependencies;
mod encrypted;
mod expand;
mod failure;
mod helm;
mod helmfile;
mod job;
mod kustomize;
mod outputs;
mod overlay_copy;
mod post_render;
mod process;
mod programs;
mod schemas;
mod scratch;
mod templates;
mod tree;
mod vetting;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use seaworthy_policies::KubeVersion;
use seaworthy_policies::config::render::Render as RenderSettings;

pub use cache::{decode as decode_cache_entry, encode as encode_cache_entry};
pub(crate) use expand::drop_charts_of_helmfiles;
pub(crate) use kustomize::origin_path;
pub(crate) use outputs::Outputs;
pub(crate) use scratch::Scratch;
pub(crate) use templates::{FileName, Templates};

use self::outputs::Output;
use crate::discover::{Overlay, PlainFile, Release, Role, Target};
use crate::fetch::Fetcher;
use crate::files::{Files, Names, SourceFile, has_extension};
use crate::report::{Reason, Remark};

/// One text of manifests, and how it came to be.
#[derive(Debug)]
pub(crate) struct Render {
    /// A renderer's output is named after its overlay or release.
    pub(crate) file: Arc<SourceFile>,
    pub(crate) role: Role,
    pub(crate) producer: Producer,
}

#[derive(Debug)]
pub(crate) enum Producer {
    /// The text is a file as it is written.
    File,
    Helm {
        release: Arc<Release>,
        templates: Templates,
    },
    Kustomize(Arc<Overlay>),
}

/// Why a target gave no text.
#[derive(Clone, Debug)]
pub(crate) struct RenderError {
    pub(crate) errors: Vec<Remark>,
    /// Set if the input may be sound and only lacks something. Otherwise the input is broken.
    pub(crate) reason: Option<Reason>,
    /// Whether it fails a run in which the user has chosen no policy for what is unchecked.
    pub(crate) fails_by_default: bool,
}

impl From<Vec<Remark>> for RenderError {
    fn from(errors: Vec<Remark>) -> Self {
        Self { errors, reason: None, fails_by_default: true }
    }
}

impl Render {
    pub(crate) fn is_plain(&self) -> bool {
        matches!(self.producer, Producer::File)
    }

    /// The files in which a field of this text can be traced to a line. A chart has none.
    pub(crate) fn written_files(&self) -> Vec<&Arc<SourceFile>> {
        match &self.producer {
            Producer::File => vec![&self.file],
            Producer::Helm { .. } => Vec::new(),
            Producer::Kustomize(overlay) => overlay.files.values().collect(),
        }
    }

    /// The files that gave this text.
    pub(crate) fn file_names(&self) -> BTreeSet<&Arc<str>> {
        match &self.producer {
            Producer::Helm { templates, .. } => templates.files().map(|file| &file.name).collect(),
            _ => self.written_files().into_iter().map(|file| &file.name).collect(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Renderer<'a> {
    pub(crate) files: &'a Files,
    pub(crate) names: &'a Names,
    pub(crate) settings: &'a RenderSettings,
    pub(crate) version: KubeVersion,
    pub(crate) outputs: &'a Outputs,
    /// The folder that keeps renders from one run to the next.
    pub(crate) cache: Option<&'a Path>,
    pub(crate) fetcher: &'a Fetcher,
}

impl Renderer<'_> {
    /// `None` for a file that is plainly no manifest.
    pub(crate) fn render(&self, target: &Target) -> Result<Option<Render>, RenderError> {
        let (file, producer) = match target {
            Target::File(plain) => {
                return self
                    .open(plain)
                    .map_err(|error| encrypted::explain(self.files, plain, error));
            }
            Target::Overlay(overlay) => {
                let name = overlay.label.clone().unwrap_or_else(|| self.names.of(&overlay.folder));
                let file = self.output(name, target, || kustomize::build(self, overlay))?;
                (file, Producer::Kustomize(overlay.clone()))
            }
            Target::Release(release) => {
                self.chart_output(release.clone(), target, || helm::template(self, release))?
            }
            Target::Helmfile(file) => {
                let release = helmfile::as_release(self, file).into();
                self.chart_output(release, target, || helmfile::template(self, file))?
            }
        };
        Ok(Some(Render { file, role: Role::Named, producer }))
    }

    fn chart_output(
        &self,
        release: Arc<Release>,
        target: &Target,
        run: impl FnOnce() -> Result<Vec<u8>, RenderError>,
    ) -> Result<(Arc<SourceFile>, Producer), RenderError> {
        let file = self.output(release.label(self.names), target, run)?;
        let templates = Templates::new(self.files, file.text(), &release, self.names);
        Ok((file, Producer::Helm { release, templates }))
    }

    fn output(
        &self,
        name: Arc<str>,
        target: &Target,
        run: impl FnOnce() -> Result<Vec<u8>, RenderError>,
    ) -> Output {
        self.outputs.get_or_run(&name, target, self.version, || {
            Ok(SourceFile::decode(run()?, name.clone(), None).map_err(|error| vec![error])?)
        })
    }

    fn open(&self, plain: &PlainFile) -> Result<Option<Render>, Remark> {
        let PlainFile { path, role, is_in_chart, .. } = plain;
        let was_walked = matches!(role, Role::Found | Role::Lookup);
        let is_json = has_extension(path, "json");
        if was_walked && is_json && !self.json_may_be_manifest(path) {
            return Ok(None);
        }
        let file = self.files.open_as_named(path, self.names)?;
        if *is_in_chart && file.text().contains("{{") {
            return Ok(None);
        }
        Ok(Some(Render { file, role: *role, producer: Producer::File }))
    }

    /// Most JSON in a repository is something else, and some of it is large, so only its start is read.
    fn json_may_be_manifest(&self, path: &Path) -> bool {
        const WINDOW: u64 = 1 << 20;
        // Opening the file properly then reports why it cannot be read.
        let Ok(mut start) = self.files.read_start(path, WINDOW) else { return true };
        // Without its zero bytes, UTF-16 spells the key as UTF-8 does.
        start.retain(|byte| *byte != 0);
        memchr::memmem::find(&start, b"apiVersion").is_some()
    }
}
