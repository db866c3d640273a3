//! Kubernetes' arithmetic at its edges, where a rule or a simulation shows only the verdict.

mod disruption;
mod flow_control;
mod launch;
mod pod_labels;
mod resources;
mod startup;

use std::sync::Arc;

use seaworthy_document::yaml::read_documents;

use crate::model::{Container, Of, Workload};
use crate::scope::Scope;
use crate::{Config, Context, Index, Object, Quantity};

/// `fields` is the inside of a map in flow style. The object is called `web` unless it says
/// otherwise.
pub(super) fn object(api_version: &str, kind: &str, fields: &str) -> Object {
    let text = format!(
        "--- \n{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: web}}, {fields}}}"
    );
    let documents = read_documents(text.as_bytes()).unwrap();
    let reading = Object::read(documents[0].root(), &Config::default());
    assert_eq!(reading.problems, []);
    let mut object = reading.object.unwrap();
    object.default_namespace("default");
    object
}

pub(super) fn pod(spec: &str) -> Object {
    object("v1", "Pod", &format!("spec: {{{spec}}}"))
}

pub(super) fn workload(object: &Object) -> Of<'_, Workload> {
    object.downcast().unwrap()
}

fn quantity(text: &str) -> Quantity {
    text.parse().unwrap()
}

/// Asks about a pod's last container, with `others` in view.
fn ask<T>(
    pod: &Object,
    others: Vec<Object>,
    question: impl for<'a> FnOnce(&Scope<'a>, Of<'a, Workload>, &'a Container) -> T,
) -> T {
    let index: Index = others.into_iter().map(Arc::new).collect();
    let config = Config::default();
    let scope = Scope::new(Context::new(&index, &config), pod, None);
    let workload = workload(pod);
    question(&scope, workload, workload.spec.pod.containers.last().unwrap())
}

fn container(fields: &str) -> Object {
    pod(&format!("containers: [{{name: app, {fields}}}]"))
}
