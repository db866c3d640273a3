//! A host that holds its documents in memory.

use std::sync::Mutex;

use seaworthy_document::Document;
use seaworthy_policies::unstable::{Earlier, Host};
use seaworthy_policies::{Config, Index, Object};
use serde_json::Value;

#[derive(Debug, Default)]
pub(crate) struct Documents {
    /// By the tag of their objects.
    pub(crate) files: Vec<Value>,
    /// What a cluster holds.
    pub(crate) stored: Vec<Value>,
    /// The objects at an earlier revision.
    pub(crate) earlier: (Index, Config),
    pub(crate) unchecked: Mutex<Vec<String>>,
}

impl Host for Documents {
    fn document(&self, object: &Object) -> Option<Document> {
        self.files.get(object.tag() as usize).map(Document::from_json)
    }

    fn stored(&self, object: &Object) -> Option<Document> {
        let id = object.id();
        let is_it = |it: &&Value| it["kind"] == id.kind() && it["metadata"]["name"] == id.name();
        self.stored.iter().find(is_it).map(Document::from_json)
    }

    fn earlier(&self, object: &Object) -> Option<Earlier<'_>> {
        let (index, config) = &self.earlier;
        Some(Earlier { object: index.get(object.id())?, index, config, host: None })
    }

    fn report_unchecked(&self, _: &Object, _: &Object, pointer: &str, reason: &str) {
        self.unchecked.lock().unwrap().push(format!("{pointer}: {reason}"));
    }
}
