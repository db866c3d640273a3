//! Runs one job: renders it, substitutes its variables and parses it.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use seaworthy_document::unstable::text_at;

use super::plan::{Job, Variables};
use super::renderers::Renderers;
use super::sops::with_placeholders;
use super::substitution::{Variable, substitute};
use super::targets::{main_path, paths_of};
use crate::discover::{Role, Target};
use crate::files::{Files, Names, SourceFile};
use crate::load::{Loaded, Loader};
use crate::options::Options;
use crate::render::{Render, RenderError, Renderer};
use crate::report::{Reason, Remark};
use crate::settings::{Configs, EnvironmentEntry, Overrides, Settings};

/// What following needs, whatever is followed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Follower<'a> {
    pub(crate) files: &'a Files,
    pub(crate) names: &'a Names,
    pub(crate) loader: &'a Loader,
    pub(crate) options: &'a Options,
    pub(crate) configs: &'a Configs,
    pub(crate) overrides: Overrides,
    pub(crate) renderers: &'a Renderers,
}

impl Follower<'_> {
    pub(super) fn is_named(&self, path: &Path) -> bool {
        self.configs.is_named(path)
    }

    /// Whether any file of the target is being linted.
    pub(super) fn is_linted(&self, target: &Target) -> bool {
        paths_of(target).iter().any(|path| self.is_named(path))
            || self.configs.named().iter().any(|path| target.uses(path))
    }

    /// The config that governs a target of the user's own.
    pub(crate) fn settings_of(&self, target: &Target) -> Arc<Settings> {
        let Self { files, names, configs, .. } = self;
        if let Target::Release(release) = target
            && let Some(config) = &release.declared_in
        {
            return configs.of_config(files, config);
        }
        let path = main_path(target);
        let nearest = match target {
            Target::File(_) => configs.of_file(files, path),
            _ => configs.nearest(files, path),
        };
        configs.or_of_link(files, names, path, nearest)
    }

    /// Calls `work` with the renderer for this config and this environment.
    pub(crate) fn with_renderer<T>(
        &self,
        settings: &Settings,
        entry: Option<&EnvironmentEntry>,
        work: impl FnOnce(Renderer<'_>) -> T,
    ) -> T {
        let cache = self.options.cache.as_deref();
        let state = self.renderers.under(self.files, settings, cache);
        work(Renderer {
            files: self.files,
            names: self.names,
            settings: &settings.config.render,
            version: self.overrides.version(settings, entry),
            outputs: &state.outputs,
            cache,
            fetcher: &state.fetcher,
        })
    }

    fn render(
        &self,
        target: &Target,
        settings: &Settings,
        entry: Option<&EnvironmentEntry>,
    ) -> Result<Option<Render>, RenderError> {
        if let Some(fault) = &settings.fault {
            return Err(vec![fault.clone()].into());
        }
        self.with_renderer(settings, entry, |renderer| renderer.render(target))
    }

    /// Renders and parses a target for this environment.
    pub(crate) fn load(
        &self,
        target: &Target,
        settings: &Arc<Settings>,
        entry: Option<&EnvironmentEntry>,
        role: Option<Role>,
    ) -> Result<Option<Loaded>, RenderError> {
        let Some(mut render) = self.render(target, settings, entry)? else { return Ok(None) };
        render.role = role.unwrap_or(render.role);
        Ok(Some(self.loader.load(render, settings)))
    }

    pub(super) fn run(
        &self,
        job: &Job,
        settings: &Arc<Settings>,
        entry: &EnvironmentEntry,
        is_linted: bool,
    ) -> Result<Option<Loaded>, RenderError> {
        let Some(mut render) = self.render(&job.target, settings, Some(entry))? else {
            return Ok(None);
        };
        if !is_linted {
            render.role = Role::Lookup;
        }
        if let Some(variables) = &job.variables
            && render.file.text().contains('$')
        {
            render.file = substituted(&render.file, variables)?;
        }
        if !render.is_plain()
            && let Cow::Owned(text) = with_placeholders(render.file.text())
        {
            let file = SourceFile::decode(text.into(), render.file.name.clone(), None);
            render.file = file.map_err(|error| vec![error])?;
        }
        Ok(Some(self.loader.load(render, settings)))
    }
}

/// Flux substitutes in the text of each built object, unless the object opts out.
fn substituted(file: &SourceFile, variables: &Variables) -> Result<Arc<SourceFile>, RenderError> {
    const SWITCH: &str = "kustomize.toolkit.fluxcd.io~1substitute";
    let lookup = |name: &str| match variables.values.get(name) {
        Some(Some(value)) => Variable::Known(value),
        Some(None) => Variable::Unknown,
        None if variables.has_others => Variable::Unknown,
        None => Variable::Unset,
    };
    let (mut text, mut copied) = (String::new(), 0);
    for part in file.source.parts() {
        let range = file.source.part_range(part);
        let written = &file.text()[range.clone()];
        if !written.contains('$') {
            continue;
        }
        let Some((_, Ok(document))) = file.source.parse(part).pop() else { continue };
        let root = document.root();
        let is_off = |map| text_at(root, &format!("/metadata/{map}/{SWITCH}")) == "disabled";
        if is_off("labels") || is_off("annotations") {
            continue;
        }
        let result = substitute(written, &lookup).map_err(|cause| {
            let object = format!("{} {}", text_at(root, "/kind"), text_at(root, "/metadata/name"));
            let message = format!("Flux cannot substitute the variables of {object}: {cause}");
            // With no variables at all Flux substitutes nothing, and we may not know that it has any.
            let reason = variables.values.is_empty().then_some(Reason::Values);
            RenderError { errors: vec![Remark::general(message)], reason, fails_by_default: false }
        })?;
        text.push_str(&file.text()[copied..range.start]);
        text.push_str(&result);
        copied = range.end;
    }
    text.push_str(&file.text()[copied..]);
    Ok(SourceFile::decode(text.into(), file.name.clone(), None).map_err(|error| vec![error])?)
}
