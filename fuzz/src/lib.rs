//! What several fuzz targets share.

use std::sync::{Arc, LazyLock};

use seaworthy_document::Document;
use seaworthy_policies::{Config, Context, Index, Object, Severity};
use serde_json::{Value, json};

/// Runs every rule on the documents, as one application. Each fix must fit its object.
pub fn check(documents: &[Document]) {
    static CONFIG: LazyLock<Config> = LazyLock::new(Config::default);
    let read = |document: &Document| {
        let mut object = Object::read(document.root(), &CONFIG).object?;
        object.default_namespace("default");
        Some((Arc::new(object), document.root().to_json()))
    };
    let objects: Vec<_> = documents.iter().filter_map(read).collect();
    let index: Index = objects.iter().map(|(object, _)| Arc::clone(object)).collect();
    let mut context = Context::new(&index, &CONFIG);
    context.min_severity = Severity::Note;
    for (object, written) in &objects {
        for finding in context.check(object) {
            if let Some(fix) = &finding.fix {
                let result = json_patch::patch(&mut written.clone(), &fix.patch);
                assert!(result.is_ok(), "{}: {result:?} on {written}", finding.rule.id());
            }
        }
    }
}

/// A Deployment of three replicas.
pub fn deployment(labels: &Value, pod: &Value) -> Document {
    Document::from_json(&json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "app"},
        "spec": {
            "replicas": 3,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
    }))
}
