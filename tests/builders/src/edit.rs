//! Changes one field of an object at a time.

use seaworthy_document::yaml::read_documents;
use serde_json::{Value, json};

/// Reads one YAML value, usually in flow style, such as `{cpu: 1}`.
#[track_caller]
pub fn parse(text: &str) -> Value {
    let documents = read_documents(format!("value: {text}").as_bytes());
    let documents = documents.unwrap_or_else(|error| panic!("{error}: {text}"));
    documents[0].root().to_json()["value"].take()
}

/// Methods that give the changed object back, so that calls can be chained.
pub trait With: Sized {
    /// Sets the field at a JSON Pointer, and creates the maps that lead to it.
    fn set(self, pointer: &str, value: Value) -> Value;

    /// Sets a field of the pod template, or of the object itself if it is a Pod, from YAML.
    fn pod(self, field: &str, yaml: &str) -> Value;

    /// Like [`With::set`], with the value written in YAML.
    fn with(self, pointer: &str, yaml: &str) -> Value {
        self.set(pointer, parse(yaml))
    }

    /// Sets a field of the first container, from YAML.
    fn container(self, field: &str, yaml: &str) -> Value {
        self.pod(&format!("spec/containers/0/{field}"), yaml)
    }

    fn in_namespace(self, namespace: &str) -> Value {
        self.set("/metadata/namespace", json!(namespace))
    }

    /// Sets the requests of the first container.
    fn requests(self, cpu: &str, memory: &str) -> Value {
        self.container("resources/requests", &json!({"cpu": cpu, "memory": memory}).to_string())
    }
}

impl With for Value {
    fn set(mut self, pointer: &str, value: Value) -> Value {
        let mut field = &mut self;
        for key in pointer.split('/').skip(1) {
            field = match key.parse::<usize>() {
                Ok(index) => &mut field[index],
                Err(_) => &mut field[key],
            };
        }
        *field = value;
        self
    }

    fn pod(self, field: &str, yaml: &str) -> Value {
        let mut templates = ["/spec/jobTemplate/spec/template", "/spec/template"].into_iter();
        let template = templates.find(|at| self.pointer(at).is_some()).unwrap_or_default();
        self.with(&format!("{template}/{field}"), yaml)
    }
}
