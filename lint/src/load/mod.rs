//! Turns rendered text into model objects, and remembers which document each came from.

mod hooks;
mod identity;
mod loader;
mod namespaces;
mod parse;
mod provenance;
mod unread;

use std::sync::Arc;

use rayon::prelude::*;
use seaworthy_document::yaml::Place;
use seaworthy_policies::Object;

pub(crate) use hooks::Hook;
pub(crate) use loader::Loader;
pub(crate) use parse::{Fault, Parsed};
pub(crate) use provenance::{
    Deployer, DeployerInputs, DocumentRef, FieldRef, Provenance, ValuesLayer, ValuesWritten,
};
pub(crate) use unread::unrendered;

use crate::discover::Target;
use crate::render::Render;
use crate::settings::{EnvironmentEntry, Settings};

#[derive(Debug)]
pub(crate) struct Loaded {
    pub(crate) render: Arc<Render>,
    /// Boxed, because a run can have a hundred thousand of these, and moves them several times.
    pub(crate) parsed: Box<Parsed>,
    /// The config that it is rendered, parsed and checked under.
    pub(crate) settings: Arc<Settings>,
}

impl Loaded {
    /// Whether it has faults that may mean that it is another tool's template.
    pub(crate) fn may_be_template(&self, target: &Target) -> bool {
        let has_faults = !self.parsed.syntax_errors.is_empty() || !self.parsed.faults.is_empty();
        has_faults && matches!(target, Target::File(file) if file.may_be_template)
    }
}

/// Where a render goes, and what sends it there.
#[derive(Clone, Debug, Default)]
pub(crate) struct Destination {
    /// `None` for a plain file that is in no environment of its own.
    pub(crate) environment: Option<EnvironmentName>,
    /// What the config says about that environment.
    pub(crate) entry: Option<Arc<EnvironmentEntry>>,
    /// Whether the deployers in it have been followed.
    pub(crate) is_followed: bool,
    /// For the objects that name none.
    pub(crate) namespace: Option<String>,
    pub(crate) provenance: Option<Arc<Provenance>>,
}

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(crate) struct EnvironmentName {
    /// As it is shown, such as `apps (eu-west)` or `charts/shop (prod)`.
    pub(crate) full: Arc<str>,
    /// The name that it shares with others: `apps`, or `prod`.
    pub(crate) short: Arc<str>,
    /// Whether it stands for a whole cluster, and not for one overlay or chart that nothing deploys.
    pub(crate) is_cluster: bool,
}

impl EnvironmentName {
    pub(crate) fn is(&self, name: &str) -> bool {
        // A name without its destination stands for every destination.
        let rest = self.full.strip_prefix(name);
        *self.short == *name || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(" ("))
    }
}

/// Every render of a run, with its objects.
#[derive(Debug, Default)]
pub(crate) struct Manifests {
    all: Vec<Loaded>,
    /// One for each of `all`.
    destinations: Vec<Destination>,
    /// Indexes into `all`, by the serial number of the parse less `first_serial`.
    by_serial: Vec<Option<u32>>,
    first_serial: u32,
}

/// The document that an object was read from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin<'a> {
    /// An index into [`Manifests::all`].
    pub(crate) number: usize,
    pub(crate) render: &'a Render,
    pub(crate) provenance: Option<&'a Provenance>,
    pub(crate) place: Place,
}

impl Manifests {
    /// An object with no namespace is put in its destination's, else in `namespace`, else in the one
    /// that its neighbours name. If they name several, it is put in the one where it finds what it
    /// selects. Otherwise it is put in `fallback`.
    pub(crate) fn new(
        renders: Vec<(Loaded, Destination)>,
        namespace: Option<&str>,
        fallback: &str,
    ) -> Self {
        let (mut all, destinations): (Vec<_>, Vec<_>) = renders.into_iter().unzip();
        let named: Vec<_> = all.iter().map(|it| (&*it.render, &it.parsed.namespaces)).collect();
        let assumed = namespaces::assume(&named, namespace, fallback);
        (&mut all, &destinations, assumed).into_par_iter().for_each(
            |(loaded, destination, assumed)| {
                let namespace = destination.namespace.clone().unwrap_or(assumed);
                loaded.parsed.default_namespace(namespace, &loaded.render.file, &loaded.settings);
            },
        );
        if namespace.is_none() {
            namespaces::infer(&mut all, &destinations);
        }
        let first_serial = all.iter().map(|loaded| loaded.parsed.serial).min().unwrap_or_default();
        let mut by_serial = Vec::new();
        for (loaded, number) in all.iter().zip(0..) {
            let slot = (loaded.parsed.serial - first_serial) as usize;
            by_serial.resize(by_serial.len().max(slot + 1), None);
            by_serial[slot] = Some(number);
        }
        Self { all, destinations, by_serial, first_serial }
    }

    pub(crate) fn all(&self) -> &[Loaded] {
        &self.all
    }

    pub(crate) fn destination(&self, number: usize) -> &Destination {
        &self.destinations[number]
    }

    /// `None` for a live object.
    pub(crate) fn origin(&self, object: &Object) -> Option<Origin<'_>> {
        let (serial, index) = parse::split_tag(object.tag());
        let slot = serial.checked_sub(self.first_serial)? as usize;
        let number = (*self.by_serial.get(slot)?)? as usize;
        let Loaded { render, parsed, .. } = &self.all[number];
        let provenance = self.destinations[number].provenance.as_deref();
        Some(Origin { number, render, provenance, place: *parsed.places.get(index)? })
    }
}
