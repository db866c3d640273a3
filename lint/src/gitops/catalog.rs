//! The objects of one environment that deploy something, and those that they refer to by name.

use std::collections::{BTreeMap, HashMap};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use json_patch::jsonptr::PointerBuf;
use seaworthy_policies::ObjectId;
use seaworthy_policies::unstable::api_group;
use serde_json::Value;

use super::json::{entries, scalar};
use crate::load::{DocumentRef, FieldRef};

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum DeployerKind {
    Kustomization,
    HelmRelease,
    Application,
    ApplicationSet,
}

impl DeployerKind {
    pub(crate) fn of(id: &ObjectId) -> Option<Self> {
        Self::named(id.api_version(), id.kind())
    }

    pub(super) fn named(api_version: &str, kind: &str) -> Option<Self> {
        match (kind, api_group(api_version)) {
            ("Kustomization", "kustomize.toolkit.fluxcd.io") => Some(Self::Kustomization),
            ("HelmRelease", "helm.toolkit.fluxcd.io") => Some(Self::HelmRelease),
            ("Application", "argoproj.io") => Some(Self::Application),
            ("ApplicationSet", "argoproj.io") => Some(Self::ApplicationSet),
            _ => None,
        }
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
                // SOPS leaves the keys readable and replaces each value.
                let text = if written.starts_with("ENC[") {
                    None
                } else if field == "data" && object["kind"] == "Secret" {
                    let encoded: String = written.split_whitespace().collect();
                    BASE64.decode(encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok())
                } else {
                    Some(written)
                };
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

    pub(super) fn all(&self, kind: &str) -> impl DoubleEndedIterator<Item = &Listed> {
        self.0.get(kind).into_iter().flat_map(BTreeMap::values).flatten()
    }
}
