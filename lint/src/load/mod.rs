//! Turns rendered text into model objects, and remembers which document each came from.

mod identity;
mod namespaces;
mod parse;

use std::collections::HashMap;

use seaworthy_document::yaml::Place;
use seaworthy_policies::{Config, Object};

pub(crate) use parse::{Fault, Parsed};

use crate::render::Render;

#[derive(Debug)]
pub(crate) struct Loaded {
    pub(crate) render: Render,
    pub(crate) parsed: Parsed,
}

/// Every render of a run, with its objects.
#[derive(Debug, Default)]
pub(crate) struct Manifests {
    all: Vec<Loaded>,
    /// Indexes into `all`, by the serial number of the parse.
    by_serial: HashMap<u32, usize>,
}

/// The document that an object was read from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin<'a> {
    /// An index into [`Manifests::all`].
    pub(crate) number: usize,
    pub(crate) render: &'a Render,
    pub(crate) place: Place,
}

impl Manifests {
    /// An object with no namespace is put in `namespace`, else in the one that its neighbours name,
    /// else in `fallback`.
    pub(crate) fn new(
        mut all: Vec<Loaded>,
        config: &Config,
        namespace: Option<&str>,
        fallback: &str,
    ) -> Self {
        let renders: Vec<_> = all.iter().map(|it| (&it.render, &it.parsed.namespaces)).collect();
        let assumed = namespaces::assume(&renders, namespace, fallback);
        for (loaded, namespace) in all.iter_mut().zip(assumed) {
            loaded.parsed.default_namespace(namespace, &loaded.render.file, config);
        }
        let by_serial = all.iter().map(|loaded| loaded.parsed.serial).zip(0..).collect();
        Self { all, by_serial }
    }

    pub(crate) fn all(&self) -> &[Loaded] {
        &self.all
    }

    pub(crate) fn into_all(self) -> Vec<Loaded> {
        self.all
    }

    /// `None` for a live object.
    pub(crate) fn origin(&self, object: &Object) -> Option<Origin<'_>> {
        let (serial, index) = parse::split_tag(object.tag());
        let number = *self.by_serial.get(&serial)?;
        let Loaded { render, parsed } = &self.all[number];
        Some(Origin { number, render, place: *parsed.places.get(index)? })
    }
}
