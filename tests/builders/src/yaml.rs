//! The same objects as YAML text, for tests that assert on lines or edit the text.

use serde_json::Value;

use crate::parse;

/// [`crate::budget`] in block style. `setting` stands at line 6, and may be a template or have a comment.
pub fn budget(name: &str, setting: &str) -> String {
    format!(
        "apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {name}
spec:
  {setting}
  selector:
    matchLabels: {{app: {name}}}
"
    )
}

/// A budget that blocks eviction even with no workload in view. It is reported at 6:19.
pub fn blocking(name: &str) -> String {
    budget(name, "maxUnavailable: 0")
}

/// [`crate::deployment`] in block style. The replica count stands at 6:13, and the container at 14:11.
pub fn deployment(name: &str, replicas: u32) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  replicas: {replicas}
  selector:
    matchLabels: {{app: {name}}}
  template:
    metadata:
      labels: {{app: {name}}}
    spec:
      containers:
        - name: app
          image: registry.example/{name}:1.4
"
    )
}

/// Adds one line under `metadata`, which moves the rest down.
pub fn with_metadata(manifest: &str, line: &str) -> String {
    manifest.replacen("metadata:\n", &format!("metadata:\n  {line}\n"), 1)
}

/// Any object, with a line in flow style for each of its top-level fields.
pub fn flow(object: &Value) -> String {
    entries(object).join("\n")
}

fn entries(map: &Value) -> Vec<String> {
    let fields = map.as_object().expect("a map").iter();
    fields.map(|(key, value)| format!("{}: {}", scalar(key), flow_value(value))).collect()
}

fn flow_value(value: &Value) -> String {
    match value {
        Value::Object(_) => format!("{{{}}}", entries(value).join(", ")),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(flow_value).collect::<Vec<_>>().join(", "))
        }
        Value::String(text) => scalar(text),
        other => other.to_string(),
    }
}

/// Quotes the text only if YAML could read it as something else.
fn scalar(text: &str) -> String {
    let is_word = text.starts_with(char::is_alphanumeric)
        && text.chars().all(|letter| letter.is_alphanumeric() || "-./%".contains(letter));
    if is_word && parse(text) == text { text.to_owned() } else { Value::from(text).to_string() }
}

/// The YAML blocks under a heading of a rule's page, such as `Bad`: manifests, then perhaps profiles.
#[track_caller]
pub fn blocks_under<'a>(page: &'a str, heading: &str) -> Vec<&'a str> {
    let mut sections = page.split("\n## ");
    let section = sections.find(|section| section.starts_with(heading)).expect("the heading");
    section.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next()).collect()
}

/// What the cluster holds in the example of a rule that needs one.
pub fn stored_block(page: &str) -> Option<&str> {
    page.split_once("```yaml stored\n")?.1.split("```").next()
}

/// What the files were in the example of a rule that compares two revisions.
pub fn earlier_block(page: &str) -> Option<&str> {
    page.split_once("```yaml earlier\n")?.1.split("```").next()
}

#[cfg(test)]
mod tests {
    use seaworthy_document::yaml::read_documents;

    use super::*;
    use crate::With;

    fn read(text: &str) -> Value {
        read_documents(text.as_bytes()).unwrap()[0].root().to_json()
    }

    #[test]
    fn the_text_means_the_same_as_the_value() {
        assert_eq!(read(&deployment("web", 3)), crate::deployment("web", 3));
        assert_eq!(read(&blocking("web")), crate::budget("web", "maxUnavailable: 0"));
        let odd = crate::deployment("web", 3).container("args", "['1', 'no', '', 'a: b', 5%, 2]");
        assert_eq!(read(&flow(&odd)), odd);
    }
}
