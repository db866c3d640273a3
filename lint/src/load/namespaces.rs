//! Chooses a namespace for the objects that omit theirs.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::sync::Arc;

use seaworthy_policies::Object;
use seaworthy_policies::unstable::{
    infer_namespaces, mark_namespace_assumed, may_infer_namespace, set_inferred_namespace,
};

use super::{Destination, Loaded};
use crate::render::{Producer, Render};

/// What Helm is told for a release that has no namespace.
const HELM_DEFAULT: &str = "default";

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
        let of_folder = || in_folder.get(folder(render)?)?.only();
        let namespace = of_release(render).or(given).or(own.only()).or_else(of_folder);
        assumed.push(namespace.unwrap_or(fallback).to_owned());
    }
    assumed
}

/// Where neighbours name several namespaces, moves each budget, Service, autoscaler or Ingress that
/// names none to the one in which it finds its target. Its neighbours are the objects of its own
/// render, or of its folder if that render names no namespace at all.
pub(super) fn infer(all: &mut [Loaded], destinations: &[Destination]) {
    let mut unsure = Vec::new();
    for (number, (loaded, destination)) in all.iter_mut().zip(destinations).enumerate() {
        if destination.namespace.is_some() || of_release(&loaded.render).is_some() {
            continue;
        }
        // A template that writes `.Release.Namespace` has only repeated a guess.
        if matches!(loaded.render.producer, Producer::Helm { .. }) {
            let objects = loaded.parsed.objects.iter_mut();
            objects
                .filter(|it| it.id().namespace() == HELM_DEFAULT)
                .for_each(mark_namespace_assumed);
        }
        let is_settled = matches!(loaded.parsed.namespaces, Named::One(_));
        if !is_settled && loaded.parsed.objects.iter().any(|object| may_infer_namespace(object)) {
            unsure.push(number);
        }
    }

    let mut inferred = Vec::new();
    // For each folder, the renders that need its help and all those that can give it.
    let mut by_folder: HashMap<&OsStr, [Vec<usize>; 2]> = HashMap::new();
    for number in unsure {
        if matches!(all[number].parsed.namespaces, Named::Several) {
            inferred.extend(infer_among(all, &[number], &[number]));
        } else if let Some(folder) = folder(&all[number].render) {
            by_folder.entry(folder).or_default()[0].push(number);
        }
    }
    if !by_folder.is_empty() {
        for (number, loaded) in all.iter().enumerate() {
            if let Some([_, neighbours]) =
                folder(&loaded.render).and_then(|it| by_folder.get_mut(it))
            {
                neighbours.push(number);
            }
        }
    }
    for [unsure, neighbours] in by_folder.into_values() {
        let mut named = Named::None;
        for number in &neighbours {
            named.add_all(&all[*number].parsed.namespaces);
        }
        if matches!(named, Named::Several) {
            inferred.extend(infer_among(all, &unsure, &neighbours));
        }
    }
    for (number, index, namespace) in inferred {
        let parsed = &mut all[number].parsed;
        set_inferred_namespace(&mut parsed.objects[index], &namespace);
        parsed.has_inferred_namespace = true;
    }
}

/// The render, index and new namespace of each object that moves.
fn infer_among(
    all: &[Loaded],
    unsure: &[usize],
    neighbours: &[usize],
) -> Vec<(usize, usize, String)> {
    let objects = |numbers: &[usize]| -> Vec<&Object> {
        numbers.iter().flat_map(|number| &all[*number].parsed.objects).map(Arc::as_ref).collect()
    };
    let places = unsure.iter().flat_map(|&number| {
        (0..all[number].parsed.objects.len()).map(move |index| (number, index))
    });
    let namespaces = infer_namespaces(&objects(unsure), &objects(neighbours));
    places.zip(namespaces).filter_map(|((number, index), it)| Some((number, index, it?))).collect()
}

fn of_release(render: &Render) -> Option<&str> {
    match &render.producer {
        Producer::Helm { release, .. } => release.namespace.as_deref(),
        _ => None,
    }
}

fn folder(render: &Render) -> Option<&OsStr> {
    Some(render.file.path.as_deref()?.parent()?.as_os_str())
}
