//! Measured startup peaks and steady use: the profiles file and the `seaworthy/startup` annotation.

pub(crate) mod unmatched;
pub(crate) mod write;

use serde::{Deserialize, Serialize};

use crate::model::Container;
pub use crate::model::{Resource, Startup};
use crate::{Object, Quantity};

/// What a recommended limit adds to a measured peak, unless the config says otherwise.
#[doc(hidden)]
pub const HEADROOM_PERCENT: u32 = 20;

/// The profiles file, kept sorted by namespace, name and container.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(try_from = "File")]
pub struct Profiles(Vec<Profile>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Option<VersionOne>,
    #[serde(default)]
    workloads: Vec<Profile>,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct VersionOne(#[serde(deserialize_with = "crate::model::version_one")] ());

impl TryFrom<File> for Profiles {
    type Error = String;

    fn try_from(File { version, mut workloads }: File) -> Result<Self, String> {
        // What a failed export leaves must not silence the rules.
        if version.is_none() && workloads.is_empty() {
            return Err("the file is empty; a profiles file begins with `version: 1`".to_owned());
        }
        workloads.sort_by(|left, right| left.lookup_key().cmp(&right.lookup_key()));
        if let Some(pair) = workloads.windows(2).find(|pair| pair[0].key() == pair[1].key()) {
            let [namespace, kind, name, container] = pair[0].key();
            return Err(format!(
                "container {container} of {kind} {namespace}/{name} is listed twice"
            ));
        }
        Ok(Self(workloads))
    }
}

/// What was measured of one container of one workload.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Profile {
    pub namespace: String,
    pub kind: String,
    pub name: String,
    pub container: String,
    #[serde(default)]
    pub startup: Startup,
    #[serde(default)]
    pub steady: Amounts,
    #[serde(default)]
    pub measured: Measured,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Amounts {
    pub cpu: Option<Quantity>,
    pub memory: Option<Quantity>,
}

/// The conditions of the measurement.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Measured {
    pub image: Option<String>,
    pub limits: Amounts,
    pub scrape_seconds: Option<u32>,
    pub starts: Option<u32>,
    pub restarts: Option<u32>,
    pub oom_kills: Option<u32>,
}

impl Profile {
    fn key(&self) -> [&str; 4] {
        [&self.namespace, &self.kind, &self.name, &self.container].map(String::as_str)
    }

    /// The kind comes last, so that the entries which spell it in different cases are neighbours.
    fn lookup_key(&self) -> [&str; 4] {
        [&self.namespace, &self.name, &self.container, &self.kind].map(String::as_str)
    }

    fn has_kind_of(&self, workload: &Object) -> bool {
        self.kind.eq_ignore_ascii_case(workload.id().kind())
    }
}

impl Profiles {
    /// A kind matches in any case, as it does for kubectl. The exact spelling is preferred.
    pub(crate) fn get(&self, workload: &Object, container: &Container) -> Option<&Profile> {
        let id = workload.id();
        let entries = self.starting_with(&[id.namespace(), id.name(), &container.name]);
        let exact = entries.iter().find(|profile| profile.kind == id.kind());
        exact.or_else(|| entries.iter().find(|profile| profile.has_kind_of(workload)))
    }

    /// The entries whose lookup key begins with these parts.
    fn starting_with(&self, parts: &[&str]) -> &[Profile] {
        let order = |profile: &Profile| profile.lookup_key()[..parts.len()].cmp(parts);
        let start = self.0.partition_point(|profile| order(profile).is_lt());
        let end = self.0.partition_point(|profile| order(profile).is_le());
        &self.0[start..end]
    }
}
