//! The objects of one environment that deploy something, and those that they refer to by name.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use json_patch::jsonptr::PointerBuf;
use seaworthy_policies::ObjectId;
use seaworthy_policies::unstable::api_group;
use serde_json::Value;

use super::json::{entries, scalar};
use super::sops::is_encrypted;
use crate::load::{DocumentRef, FieldRef};
use crate::text::is_near;

/// The label by which Argo CD knows what a Secret declares.
pub(super) const SECRET_TYPE: &str = "/metadata/labels/argocd.argoproj.io~1secret-type";

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum DeployerKind {
    Kustomization,
    HelmRelease,
    Application,
    ApplicationSet,
}

const DEPLOYERS: [(DeployerKind, &str, &str); 4] = [
    (DeployerKind::Kustomization, "kustomize.toolkit.fluxcd.io", "Kustomization"),
    (DeployerKind::HelmRelease, "helm.toolkit.fluxcd.io", "HelmRelease"),
    (DeployerKind::Application, "argoproj.io", "Application"),
    (DeployerKind::ApplicationSet, "argoproj.io", "ApplicationSet"),
];

impl DeployerKind {
    pub(crate) fn of(id: &ObjectId) -> Option<Self> {
        Self::named(id.api_version(), id.kind())
    }

    pub(super) fn named(api_version: &str, kind: &str) -> Option<Self> {
        let mut all = DEPLOYERS.iter();
        Some(all.find(|(_, group, name)| *name == kind && *group == api_group(api_version))?.0)
    }

    /// The deployer's kind that this one is a slip of the keys away from, in the same API group.
    pub(crate) fn meant_by(id: &ObjectId) -> Option<&'static str> {
        let mut of_group =
            DEPLOYERS.iter().filter(|(_, group, _)| *group == api_group(id.api_version()));
        Some(of_group.find(|(_, _, name)| is_near(name, id.kind()))?.2)
    }
}

/// An object that a deployer may refer to.
#[derive(Clone, Debug)]
pub(super) struct Listed {
    /// Empty if it is not known where the object lands.
    pub(super) namespace: String,
    pub(super) document: DocumentRef,
    /// Whether a file that it comes from is being linted.
    pub(super) is_linted: bool,
}

/// One key of a ConfigMap or Secret.
pub(super) struct DataValue {
    /// `None` if it is encrypted.
    pub(super) text: Option<String>,
    /// `None` in a Secret, whose lines are never shown.
    pub(super) written: Option<FieldRef>,
}

impl Listed {
    pub(super) fn json(&self) -> Value {
        self.document.located().map_or(Value::Null, |it| it.document().root().to_json())
    }

    pub(super) fn data(&self) -> BTreeMap<String, DataValue> {
        let object = self.json();
        let mut data = BTreeMap::new();
        for field in ["data", "stringData"] {
            for (key, value) in entries(&object[field], "") {
                let written = scalar(value);
                let text = if field == "data" && object["kind"] == "Secret" {
                    let encoded: String = written.split_whitespace().collect();
                    BASE64.decode(encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok())
                } else {
                    Some(written)
                };
                let text = text.filter(|text| !is_encrypted(text));
                let pointer = PointerBuf::from_tokens([field, key]);
                let written =
                    (object["kind"] != "Secret").then(|| self.document.field(pointer.as_str()));
                data.insert(key.clone(), DataValue { text, written });
            }
        }
        data
    }
}

/// By kind, and then by name.
#[derive(Debug, Default)]
pub(super) struct Catalog(HashMap<String, BTreeMap<String, Vec<Listed>>>);

impl Catalog {
    pub(super) fn takes(id: &ObjectId) -> bool {
        match api_group(id.api_version()) {
            "" => matches!(id.kind(), "ConfigMap" | "Secret"),
            "source.toolkit.fluxcd.io" | "source.extensions.fluxcd.io" => true,
            _ => matches!(id.kind(), "ExternalSecret" | "SealedSecret"),
        }
    }

    pub(super) fn add(&mut self, id: &ObjectId, listed: Listed) {
        let of_kind = self.0.entry(id.kind().to_owned()).or_default();
        of_kind.entry(id.name().to_owned()).or_default().push(listed);
    }

    /// Of several copies the last wins, since a deployed one comes after its file as it is written.
    pub(super) fn find(&self, kind: &str, namespace: &str, name: &str) -> Option<&Listed> {
        let mut named = self.0.get(kind)?.get(name)?.iter().rev();
        let exact = named.clone().find(|listed| listed.namespace == namespace);
        exact.or_else(|| named.find(|listed| namespace.is_empty() || listed.namespace.is_empty()))
    }

    /// The object, if there is exactly one that could be meant.
    pub(super) fn find_only(&self, kind: &str, namespace: &str, name: &str) -> Option<&Listed> {
        let named = self.0.get(kind)?.get(name)?.iter();
        let mut near = named
            .filter(|it| namespace.is_empty() || ["", namespace].contains(&it.namespace.as_str()));
        let first = near.next()?;
        near.next().is_none().then_some(first)
    }

    pub(super) fn all(&self, kind: &str) -> impl DoubleEndedIterator<Item = &Listed> {
        self.0.get(kind).into_iter().flat_map(BTreeMap::values).flatten()
    }
}

/// A catalog that is gathered when it is first asked for.
pub(super) struct LazyCatalog<'a> {
    gather: &'a (dyn Fn() -> Catalog + Sync),
    gathered: OnceLock<Catalog>,
}

impl<'a> LazyCatalog<'a> {
    pub(super) fn new(gather: &'a (dyn Fn() -> Catalog + Sync)) -> Self {
        Self { gather, gathered: OnceLock::new() }
    }

    pub(super) fn get(&self) -> &Catalog {
        self.gathered.get_or_init(self.gather)
    }
}
