//! Chooses a namespace for the objects that omit theirs.

use std::collections::HashMap;
use std::ffi::OsStr;

use crate::render::{Producer, Render};

/// The namespaces that some objects name.
#[derive(Clone, Debug, Default)]
pub(super) enum Named {
    #[default]
    None,
    One(String),
    Several,
}

impl Named {
    pub(super) fn add(&mut self, namespace: &str) {
        match self {
            _ if namespace.is_empty() => {}
            Self::None => *self = Self::One(namespace.to_owned()),
            Self::One(only) if only != namespace => *self = Self::Several,
            _ => {}
        }
    }

    fn add_all(&mut self, other: &Self) {
        match other {
            Self::None => {}
            Self::One(namespace) => self.add(namespace),
            Self::Several => *self = Self::Several,
        }
    }

    fn only(&self) -> Option<&str> {
        if let Self::One(namespace) = self { Some(namespace) } else { None }
    }
}

/// For each render: its release's namespace, else `given`, else the one namespace that its own
/// objects name, else the one that its folder's name, else `fallback`.
pub(super) fn assume(
    renders: &[(&Render, &Named)],
    given: Option<&str>,
    fallback: &str,
) -> Vec<String> {
    let mut in_folder: HashMap<&OsStr, Named> = HashMap::new();
    for (render, own) in renders {
        if !matches!(own, Named::None)
            && let Some(folder) = folder(render)
        {
            in_folder.entry(folder).or_default().add_all(own);
        }
    }
    let mut assumed = Vec::new();
    for (render, own) in renders {
        let of_release = match &render.producer {
            Producer::Helm { release, .. } => release.namespace.as_deref(),
            _ => None,
        };
        let of_folder = || in_folder.get(folder(render)?)?.only();
        let namespace = of_release.or(given).or(own.only()).or_else(of_folder);
        assumed.push(namespace.unwrap_or(fallback).to_owned());
    }
    assumed
}

fn folder(render: &Render) -> Option<&OsStr> {
    Some(render.file.path.as_deref()?.parent()?.as_os_str())
}
