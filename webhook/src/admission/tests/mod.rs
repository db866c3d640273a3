//! The router, in process.

mod cut_short;
mod decisions;
mod mutation;
mod neighbours;
mod protocol;
mod recovery;

use axum::body::Body;
use axum::response::Response;
use http::StatusCode;
use http_body_util::BodyExt;
use seaworthy_builders::{With, deployment};
use seaworthy_document::yaml::read_typed;
use serde_json::{Value, json};
use tower::ServiceExt;

use super::*;
use crate::settings::Settings;

struct Hook(Arc<Reviewer>);

impl Hook {
    fn new(mode: Mode, config: &str, cache: Option<Cache>) -> Self {
        let mut settings = Settings::default();
        settings.config = Arc::new(read_typed(config.as_bytes()).unwrap());
        Self(Arc::new(Reviewer {
            mode,
            own_namespace: Some("guard".to_owned()),
            settings: tokio::sync::watch::channel(settings).1,
            cache: cache.map(Arc::new),
            history: Arc::default(),
            metrics: Arc::new(Metrics::new()),
        }))
    }

    fn enforcing() -> Self {
        Self::new(Mode::Enforce, "", None)
    }

    /// Enforcing, in a cluster with these objects and their namespace.
    fn among(config: &str, objects: &[Value]) -> Self {
        let objects = [&[namespace(None)], objects].concat();
        Self::new(Mode::Enforce, config, Some(Cache::holding(&objects)))
    }

    fn post(&self, path: &str, body: impl Into<Body>) -> (StatusCode, String) {
        let request = http::Request::post(path).body(body.into()).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        runtime.block_on(async {
            text_of(router(Arc::clone(&self.0)).oneshot(request).await.unwrap()).await
        })
    }

    fn ask(&self, path: &str, review: &Value) -> Reply {
        // The budget is a share of the timeout, and a busy machine must not use it up.
        let (status, text) = self.post(&format!("{path}?timeout=30s"), review.to_string());
        assert_eq!(status, StatusCode::OK, "{text}");
        Reply(serde_json::from_str::<Value>(&text).unwrap()["response"].take())
    }

    fn create(&self, object: &Value) -> Reply {
        self.ask("/validate", &review("CREATE", &Value::Null, object))
    }

    fn update(&self, old: &Value, new: &Value) -> Reply {
        self.ask("/validate", &review("UPDATE", old, new))
    }

    fn reports(&self, sample: &str) -> bool {
        self.0.metrics.to_text(Vec::new()).unwrap().lines().any(|line| line == sample)
    }
}

async fn text_of(response: Response) -> (StatusCode, String) {
    let status = response.status();
    let bytes = response.into_body().collect().await.unwrap().to_bytes();
    (status, String::from_utf8(bytes.to_vec()).unwrap())
}

struct Reply(Value);

impl Reply {
    fn warnings(&self) -> Vec<&str> {
        self.0["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }

    fn denial(&self) -> &str {
        self.0["status"]["message"].as_str().unwrap_or_default()
    }

    /// Such as `denied rule-a; warned rule-b`; empty when admitted without a word.
    fn outcome(&self) -> String {
        assert_eq!(self.0["allowed"], self.denial().is_empty());
        let denied = self.denial().lines().map(|line| ("denied", line));
        let lines = denied.chain(self.warnings().into_iter().map(|line| ("warned", line)));
        let named = lines.map(|(verb, line)| format!("{verb} {}", line.split(':').next().unwrap()));
        named.collect::<Vec<_>>().join("; ")
    }
}

fn review(operation: &str, old: &Value, new: &Value) -> Value {
    let metadata = &if new.is_null() { old } else { new }["metadata"];
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "one", "operation": operation, "namespace": metadata["namespace"],
        "name": metadata["name"], "object": new, "oldObject": old,
    }})
}

/// A review as a real API server sent it.
fn recorded(name: &str) -> Value {
    let path = format!("{}/fixtures/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn merged(mut object: Value, changes: Value) -> Value {
    json_patch::merge(&mut object, &changes);
    object
}

fn namespace(mode: Option<&str>) -> Value {
    seaworthy_builders::namespace("default", mode)
}

fn budget(spec: Value) -> Value {
    merged(seaworthy_builders::budget("web", "").in_namespace("default"), json!({"spec": spec}))
}

fn blocking_budget() -> Value {
    budget(json!({"maxUnavailable": 0}))
}

fn container(name: &str, memory: &str) -> Value {
    let requests = json!({"cpu": "100m", "memory": memory});
    json!({"name": name, "image": "example.com/web:1", "resources": {"requests": requests}})
}

fn deployment_of(replicas: u32, containers: &[Value]) -> Value {
    deployment("web", replicas)
        .in_namespace("default")
        .set("/spec/template/spec/containers", json!(containers))
}

fn sound_deployment(replicas: u32) -> Value {
    deployment_of(replicas, &[container("web", "64Mi")])
}

/// It asks for 0.4 bytes of memory, which is an error.
fn faulty_deployment(replicas: u32) -> Value {
    deployment_of(replicas, &[container("web", "400m")])
}

fn owned_by(kind: &str) -> Value {
    let owner =
        json!({"apiVersion": "example.com/v1", "kind": kind, "name": "x", "controller": true});
    json!({"metadata": {"ownerReferences": [owner]}})
}
