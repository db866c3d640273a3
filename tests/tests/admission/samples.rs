//! Objects to try: our own, and other people's.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use seaworthy_document::yaml::read_documents;
use seaworthy_tests::shared_dir;
use serde_json::Value;

use crate::linter::objects_in;

/// They set the fields that real manifests seldom have.
pub(crate) fn own() -> Vec<Value> {
    objects_in(include_str!("samples.yaml"))
}

/// Each distinct object of the corpus, as it would be sent to the namespace `default`.
pub(crate) fn of_corpus() -> Vec<Value> {
    let mut objects = Vec::new();
    add_folder(&shared_dir().join("corpus"), &mut objects);
    for object in &mut objects {
        let metadata = object["metadata"].as_object_mut().unwrap();
        for key in ["namespace", "resourceVersion", "uid"] {
            metadata.shift_remove(key);
        }
    }
    let mut seen = HashSet::new();
    objects.retain(|object| seen.insert(object.to_string()));
    objects
}

fn add_folder(folder: &Path, objects: &mut Vec<Value>) {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    for path in paths {
        if path.is_dir() {
            add_folder(&path, objects);
        } else if path.extension().is_some_and(|it| it == "yaml" || it == "yml") {
            let documents = read_documents(&fs::read(&path).unwrap()).unwrap_or_default();
            let all = documents.iter().map(|document| document.root().to_json());
            objects.extend(all.filter(|it| it["kind"].is_string() && it["metadata"].is_object()));
        }
    }
}
