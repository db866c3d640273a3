//! What one deployer would render, and what it needs to know to work that out.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::catalog::{Catalog, LazyCatalog, Listed};
use super::repository::{Repository, SourceRoot};
use crate::discover::{Overlay, Target};
use crate::fetch::{Fetcher, Reference, Remote};
use crate::files::{Files, Names};
use crate::load::{Deployer, DeployerInputs};
use crate::render::Scratch;
use crate::report::{NotChecked, ObjectName, Reason};
use crate::settings::Settings;

/// One render that a deployer asks for.
pub(super) struct Job {
    pub(super) target: Target,
    pub(super) inputs: DeployerInputs,
    /// For the objects that name none.
    pub(super) namespace: Option<String>,
    pub(super) variables: Option<Variables>,
    /// Whether a failure may be due to values that are not in view.
    pub(super) lacks_values: bool,
}

impl Job {
    pub(super) fn new(target: Target, inputs: DeployerInputs) -> Self {
        Self { target, inputs, namespace: None, variables: None, lacks_values: false }
    }
}

/// What Flux substitutes in a build.
#[derive(Debug, Default)]
pub(super) struct Variables {
    /// An encrypted one has no value.
    pub(super) values: HashMap<String, Option<String>>,
    /// Whether an object that is not in view may set others.
    pub(super) has_others: bool,
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) jobs: Vec<Job>,
    /// The cluster that gets the jobs' objects, unless it is the deployer's own.
    pub(super) cluster: Option<String>,
    /// The parts of the source that the jobs leave out.
    pub(super) unchecked: Vec<NotChecked>,
    /// Files that the plan rests on and that no job reads.
    pub(super) read: Vec<PathBuf>,
    /// The folders that an Argo CD plugin renders.
    pub(super) of_plugins: Vec<PathBuf>,
    /// Holds files that were put together for the jobs.
    pub(super) scratch: Option<Scratch>,
}

/// Why there is no plan.
pub(super) enum NoPlan {
    /// It refers to an object that a render still to come may hold.
    Waiting,
    NotChecked(NotChecked),
    /// The controller would refuse it.
    Invalid(String),
}

impl NoPlan {
    pub(super) fn because(reason: Reason, message: impl Into<String>) -> Self {
        Self::NotChecked(NotChecked::new(reason, message))
    }
}

impl From<NotChecked> for NoPlan {
    fn from(cause: NotChecked) -> Self {
        Self::NotChecked(cause)
    }
}

/// What a deployer does about an object that is not in view, which a later render may still bring.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Patience {
    Waits,
    /// It takes a GitRepository for this repository if that has its path, and waits for all else.
    AssumesSource,
    GoesOn,
}

pub(super) struct Planner<'a> {
    pub(super) files: &'a Files,
    pub(super) names: &'a Names,
    pub(super) settings: &'a Settings,
    pub(super) fetcher: &'a Fetcher,
    pub(super) repository: &'a Repository,
    pub(super) catalog: &'a Catalog,
    /// What no render of this tree holds. It is gathered only if it is needed.
    pub(super) undeployed: &'a LazyCatalog<'a>,
    /// The environment's `variables` in the config.
    pub(super) variables: &'a BTreeMap<String, String>,
    pub(super) deployer: &'a Deployer,
    pub(super) object: &'a Value,
    pub(super) patience: Patience,
    /// Set once the plan rests on an object whose file is being linted.
    pub(super) uses_linted: Cell<bool>,
}

impl<'a> Planner<'a> {
    pub(super) fn namespace(&self) -> &'a str {
        self.deployer.id.namespace()
    }

    pub(super) fn may_wait(&self) -> bool {
        self.patience != Patience::GoesOn
    }

    pub(super) fn undeployed(&self) -> &'a Catalog {
        self.undeployed.get()
    }

    /// `HelmRelease shop/api`.
    pub(super) fn label(&self) -> Arc<str> {
        ObjectName(self.deployer.id.clone()).to_string().into()
    }

    /// `None` if the object is not in view and no render is left that could hold it.
    pub(super) fn find(
        &self,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<&'a Listed>, NoPlan> {
        let mut found = self.catalog.find(kind, namespace, name);
        if found.is_none() {
            if self.may_wait() {
                return Err(NoPlan::Waiting);
            }
            found = self.undeployed().find_only(kind, namespace, name);
        }
        Ok(found.inspect(|listed| self.rests_on(listed)))
    }

    /// What a plan deploys is linted if an object that it uses is.
    pub(super) fn rests_on(&self, listed: &Listed) {
        if listed.is_linted {
            self.uses_linted.set(true);
        }
    }

    /// A remote chart, or the local copy that the config gives for it.
    pub(super) fn chart_source(&self, remote: &Remote) -> Result<SourceRoot, NotChecked> {
        let path = self.fetcher.chart(remote)?;
        let is_copy = self.fetcher.is_fetched(&path) || !self.files.is_folder(&path);
        Ok(SourceRoot { folder: self.files.real(&path), is_copy })
    }

    pub(super) fn git_source(
        &self,
        url: &str,
        reference: Reference,
        path: &str,
    ) -> Result<SourceRoot, NotChecked> {
        self.repository.source((self.files, self.settings, self.fetcher), url, reference, path)
    }

    /// Every file under a folder of a source. A part of them must not pass for the whole.
    pub(super) fn all_under(&self, folder: &Path) -> Result<BTreeSet<PathBuf>, NoPlan> {
        self.files.all_under(folder).map_err(|cause| {
            let message = format!("{} cannot be listed: {cause}", self.names.of(folder));
            NoPlan::because(Reason::MissingFile, message)
        })
    }

    /// The canonical form of a path that the source must have. `what` names it in a message.
    pub(super) fn existing(
        &self,
        root: &SourceRoot,
        path: impl AsRef<Path>,
        what: &str,
    ) -> Result<PathBuf, NoPlan> {
        let path = path.as_ref();
        if path.to_string_lossy().contains("${") {
            let message =
                format!("its {what} `{}` has a variable that is not known", path.display());
            return Err(NoPlan::because(Reason::Values, message));
        }
        let cause = match root.resolve(self.files, path) {
            Some(real) if self.files.exists(&real) => return Ok(real),
            Some(_) => "is not in",
            None => "leads out of",
        };
        let message = format!("its {what} `{}` {cause} its repository", path.display());
        Err(NoPlan::because(Reason::MissingFile, message))
    }

    /// The kustomization in `folder` after `edit`, which may read nothing outside its source.
    pub(super) fn overlay(
        &self,
        root: &SourceRoot,
        folder: &Path,
        edit: &dyn Fn(&mut Map<String, Value>),
    ) -> Result<Overlay, NoPlan> {
        let Some(mut overlay) = Overlay::edited(self.files, self.names, folder, edit) else {
            let folder = self.names.of(folder);
            return Err(NoPlan::Invalid(format!("the kustomization in {folder} cannot be read")));
        };
        if let Some(outside) = overlay.inputs.iter().find(|path| !path.starts_with(&root.folder)) {
            let message = format!("it needs {}, outside its repository", self.names.of(outside));
            return Err(NoPlan::because(Reason::MissingFile, message));
        }
        overlay.label = Some(self.label());
        Ok(overlay)
    }
}
