//! Runs one job: renders it, substitutes its variables and parses it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seaworthy_policies::KubeVersion;

use super::plan::{Job, Variables};
use super::sops::with_placeholders;
use super::substitution::{Variable, substitute};
use super::targets::paths_of;
use crate::discover::{Role, Target};
use crate::files::{SourceFile, text_at};
use crate::load::{Loaded, Loader};
use crate::options::Options;
use crate::render::{RenderError, Renderer};
use crate::report::{Reason, Remark};
use crate::settings::Settings;

/// What following needs, whatever is followed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Follower<'a> {
    pub(crate) renderer: Renderer<'a>,
    pub(crate) loader: &'a Loader<'a>,
    pub(crate) options: &'a Options,
    pub(crate) settings: &'a Settings,
    /// The canonical files and folders that the user named.
    pub(crate) named: &'a HashSet<PathBuf>,
}

impl Follower<'_> {
    pub(super) fn is_named(&self, path: &Path) -> bool {
        path.ancestors().any(|root| self.named.contains(root))
    }

    /// Whether any file of the target is being linted.
    pub(super) fn is_linted(&self, target: &Target) -> bool {
        paths_of(target).iter().any(|path| self.is_named(path))
            || self.named.iter().any(|path| target.uses(path))
    }

    /// Renders and parses a target for a cluster of this version.
    pub(crate) fn load(
        &self,
        target: &Target,
        version: Option<KubeVersion>,
        role: Option<Role>,
    ) -> Result<Option<Loaded>, RenderError> {
        let version = version.unwrap_or(self.renderer.version);
        let Some(mut render) = Renderer { version, ..self.renderer }.render(target)? else {
            return Ok(None);
        };
        render.role = role.unwrap_or(render.role);
        Ok(Some(self.loader.load(render)))
    }

    pub(super) fn run(
        &self,
        job: &Job,
        version: Option<KubeVersion>,
        is_linted: bool,
    ) -> Result<Option<Loaded>, RenderError> {
        let version = version.unwrap_or(self.renderer.version);
        let Some(mut render) = Renderer { version, ..self.renderer }.render(&job.target)? else {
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
        Ok(Some(self.loader.load(render)))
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
