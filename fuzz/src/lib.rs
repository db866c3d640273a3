//! What several fuzz targets share.

use std::sync::{Arc, LazyLock};

use seaworthy_document::Document;
use seaworthy_policies::{Config, Context, Index, Object, Severity};
use serde_json::Value;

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

/// A Deployment of three replicas of this pod, with the label `app: a`.
pub fn with_pod(pod: Value) -> Document {
    let mut deployment = seaworthy_builders::deployment("a", 3);
    deployment["spec"]["template"]["spec"] = pod;
    Document::from_json(&deployment)
}

/// Lints one file with every rule. Nothing is read from the disk, rendered or fetched.
#[cfg(feature = "linter")]
pub fn lint(text: &[u8]) -> seaworthy::Report {
    let mut files = seaworthy::Files::in_memory("/repository");
    files.set("seaworthy.yaml", "version: 1\nruleset: 2\nrender: {gitops: false}");
    files.set("a.yaml", text);
    let mut options = seaworthy::Options::new(["a.yaml"]);
    options.min_severity = Some(Severity::Note);
    seaworthy::Linter::new(files, options).check().expect("the config is valid")
}
