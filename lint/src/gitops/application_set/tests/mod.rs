mod generators;
mod templates;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Generated, Surroundings, expand, read_yaml};
use crate::files::Files;
use crate::report::{NotChecked, Reason};

fn yaml(text: &str) -> Value {
    read_yaml(text.as_bytes()).unwrap()
}

/// Expands a set with this `spec` in a repository of these files.
fn expand_in(
    spec: Value,
    content: &[(&str, &str)],
    clusters: &[Value],
) -> Result<Vec<Generated>, NotChecked> {
    let mut files = Files::in_memory("repository");
    for (path, text) in content {
        files.set(path, *text);
    }
    let repository = |url: &str, _: &str| match url {
        "elsewhere" => Err(NotChecked::new(Reason::Remote, "it is elsewhere")),
        _ => Ok(PathBuf::from(files.current())),
    };
    let set = json!({"metadata": {"name": "shop", "namespace": "argocd"}, "spec": spec});
    expand(&set, &Surroundings { files: &files, repository: &repository, clusters })
}

/// A `spec` with one generator, whose Applications are named by `name`.
fn spec(is_go: bool, generator: &str, name: &str) -> Value {
    json!({
        "goTemplate": is_go,
        "generators": [yaml(generator)],
        "template": {"metadata": {"name": name}, "spec": {}},
    })
}

fn names(expanded: Result<Vec<Generated>, NotChecked>) -> Vec<String> {
    let name = |one: &Generated| one.application["metadata"]["name"].as_str().unwrap().to_owned();
    expanded.unwrap().iter().map(name).collect()
}

#[track_caller]
fn assert_refused(expanded: Result<Vec<Generated>, NotChecked>, reason: Reason, words: &str) {
    let refusal = expanded.unwrap_err();
    assert!(refusal.message.contains(words), "{}", refusal.message);
    assert_eq!(refusal.reason, reason, "{}", refusal.message);
}
