//! Gives a namespace to objects that omit theirs.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use seaworthy_policies::Object;

use super::text::{Form, Text};

/// The namespaces that some objects name.
#[derive(Clone, Debug, Default)]
enum Named {
    #[default]
    None,
    One(String),
    Several,
}

impl Named {
    fn add(&mut self, namespace: &str) {
        match self {
            _ if namespace.is_empty() => {}
            Self::None => *self = Self::One(namespace.to_owned()),
            Self::One(only) if only != namespace => *self = Self::Several,
            _ => {}
        }
    }

    fn only(&self) -> Option<&str> {
        if let Self::One(namespace) = self { Some(namespace) } else { None }
    }
}

/// Uses `given`, else the one namespace named in the file, else in its folder, else `fallback`.
/// `objects` has one list for each text.
pub(super) fn fill(
    texts: &[Text],
    objects: &mut [Vec<Arc<Object>>],
    given: Option<&str>,
    fallback: &str,
) {
    let mut in_folder: HashMap<&Path, Named> = HashMap::new();
    let mut in_file = vec![Named::None; texts.len()];
    for ((text, objects), own) in texts.iter().zip(&*objects).zip(&mut in_file) {
        let mut around = folder(text).map(|folder| in_folder.entry(folder).or_default());
        for namespace in objects.iter().map(|object| object.id().namespace()) {
            own.add(namespace);
            around.iter_mut().for_each(|around| around.add(namespace));
        }
    }
    for ((text, objects), own) in texts.iter().zip(objects).zip(&in_file) {
        let release = match &text.form {
            Form::Chart { namespace, .. } => namespace.as_deref(),
            _ => None,
        };
        let around = || in_folder.get(folder(text)?)?.only();
        let namespace = release.or(given).or(own.only()).or_else(around).unwrap_or(fallback);
        objects
            .iter_mut()
            .map(Arc::make_mut)
            .for_each(|object| object.default_namespace(namespace));
    }
}

fn folder(text: &Text) -> Option<&Path> {
    text.file.path.as_deref()?.parent()
}
