//! The objects that a pod names: its ServiceAccount, its ConfigMaps and its Secrets.

use super::{CompactString, Field, Setting};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ServiceAccount {
    pub(crate) has_pull_secret: bool,
}

impl ServiceAccount {
    pub(crate) fn read(root: Field<'_>) -> Self {
        Self { has_pull_secret: root.get("imagePullSecrets").items().next().is_some() }
    }
}

/// A ConfigMap's values, sorted by key. A value that is too long to be a setting is `None`, so that
/// the files that people embed in ConfigMaps do not stay in memory.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ConfigMap(Box<[(CompactString, Option<CompactString>)]>);

const LONGEST_SETTING: usize = 2048;

impl ConfigMap {
    pub(crate) fn read(root: Field<'_>) -> Self {
        let short = |value: Field<'_>| {
            Some(value.str().unwrap_or(""))
                .filter(|text| text.len() <= LONGEST_SETTING)
                .map(CompactString::from)
        };
        let texts = root.get("data").entries().map(|(key, value)| (key.into(), short(value)));
        let binary = root.lenient().get("binaryData").entries().map(|(key, _)| (key.into(), None));
        let mut values: Box<[(CompactString, _)]> = texts.chain(binary).collect();
        values.sort();
        Self(values)
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(|(key, _)| key.as_str())
    }

    pub(crate) fn get(&self, key: &str) -> Setting<&str> {
        match self.0.binary_search_by(|(known, _)| known.as_str().cmp(key)) {
            Ok(at) => self.0[at].1.as_deref().map_or(Setting::Unknown, Setting::Is),
            Err(_) => Setting::Unset,
        }
    }
}

/// Only the keys of a Secret are kept.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Secret {
    /// Sorted. It is empty when a controller adds keys, and for a live Secret, whose data is not
    /// read.
    pub(crate) keys: Box<[CompactString]>,
}

impl Secret {
    pub(crate) fn read(root: Field<'_>) -> Self {
        let mut annotations = root.at("/metadata/annotations").entries();
        let is_filled_in = annotations.any(|(key, _)| {
            key.starts_with("secret-generator.")
                || key.ends_with("/replicate-from")
                || key.ends_with("/reflects")
                || key == "kubernetes.io/service-account.name"
        });
        if is_filled_in {
            return Self { keys: Box::default() };
        }
        let entries = root.get("data").entries().chain(root.get("stringData").entries());
        let mut keys: Box<[CompactString]> = entries.map(|(key, _)| key.into()).collect();
        keys.sort();
        Self { keys }
    }
}
