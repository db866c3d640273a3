//! The objects that a pod names: its ServiceAccount and its ConfigMaps.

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
        let mut values: Box<[(CompactString, _)]> =
            root.get("data").entries().map(|(key, value)| (key.into(), short(value))).collect();
        values.sort();
        Self(values)
    }

    pub(crate) fn get(&self, key: &str) -> Setting<&str> {
        match self.0.binary_search_by(|(known, _)| known.as_str().cmp(key)) {
            Ok(at) => self.0[at].1.as_deref().map_or(Setting::Unknown, Setting::Is),
            Err(_) => Setting::Unset,
        }
    }
}
