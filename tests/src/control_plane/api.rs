//! A small blocking client for the API server.

use std::io::{BufRead, BufReader};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use ureq::http::{HeaderMap, Request, Response};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::TIMEOUT;

/// Clones share their connections.
#[derive(Clone)]
pub struct Api {
    agent: Arc<Mutex<Agent>>,
    url: String,
    token: String,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Reply {
    /// The body, or null if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }
}

impl Api {
    pub(super) fn new(url: String, ca_pem: &str, token: &str) -> Self {
        let authority = Certificate::from_pem(ca_pem.as_bytes()).expect("a certificate");
        let tls = TlsConfig::builder().root_certs(RootCerts::new_with_certs(&[authority])).build();
        let config = Agent::config_builder()
            .tls_config(tls)
            .proxy(None)
            .http_status_as_error(false)
            .timeout_global(Some(TIMEOUT))
            .build();
        Self { agent: Arc::new(Mutex::new(config.new_agent())), url, token: token.to_owned() }
    }

    /// The same server, as another user.
    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.to_owned(), ..self.clone() }
    }

    /// Any answer is `Ok`, whatever its status. `PATCH` sends a JSON merge patch.
    pub fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Reply> {
        let kind = if method == "PATCH" { "merge-patch+json" } else { "json" };
        self.call_as(kind, method, path, body)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.must("GET", path, None)
    }

    #[track_caller]
    pub fn items(&self, path: &str) -> Vec<Value> {
        match self.get(path)["items"].take() {
            Value::Array(items) => items,
            _ => Vec::new(),
        }
    }

    #[track_caller]
    pub fn create(&self, collection: &str, object: &Value) -> Value {
        self.must("POST", collection, Some(object))
    }

    #[track_caller]
    pub fn patch(&self, path: &str, merge_patch: &Value) -> Value {
        self.must("PATCH", path, Some(merge_patch))
    }

    #[track_caller]
    pub fn delete(&self, path: &str) {
        self.must("DELETE", path, None);
    }

    /// A strategic merge patch, which merges conditions by type where a plain one replaces them.
    pub(super) fn merge(&self, path: &str, patch: &Value) -> Result<Reply> {
        self.call_as("strategic-merge-patch+json", "PATCH", path, Some(patch))
    }

    /// The events of a watch, until the server ends it.
    pub(super) fn watch(&self, path: &str) -> Result<impl Iterator<Item = Value> + use<>> {
        let response = self.send("json", "GET", path, None)?;
        ensure!(response.status().is_success(), "GET {path}: {}", response.status());
        let lines = BufReader::new(response.into_body().into_reader()).lines();
        Ok(lines.map_while(|line| serde_json::from_str(&line.ok()?).ok()))
    }

    /// Drops idle connections to a server that has since been replaced.
    pub(super) fn forget_connections(&self) {
        let mut agent = self.agent();
        *agent = agent.config().new_agent();
    }

    #[track_caller]
    fn must(&self, method: &str, path: &str, body: Option<&Value>) -> Value {
        match self.call(method, path, body) {
            Ok(reply) if reply.status < 300 => reply.json(),
            Ok(reply) => panic!("{method} {path}: {} {}", reply.status, reply.text),
            Err(error) => panic!("{error:#}"),
        }
    }

    fn call_as(&self, kind: &str, method: &str, path: &str, body: Option<&Value>) -> Result<Reply> {
        let (head, mut body) = self.send(kind, method, path, body)?.into_parts();
        let text = body.with_config().limit(u64::MAX).read_to_string()?;
        Ok(Reply { status: head.status.as_u16(), headers: head.headers, text })
    }

    fn send(
        &self,
        kind: &str,
        method: &str,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Response<Body>> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("Authorization", format!("Bearer {}", self.token))
            .header("Content-Type", format!("application/{kind}"));
        let agent = self.agent().clone();
        let response = match body {
            Some(body) => agent.run(request.body(body.to_string())?),
            None => agent.run(request.body(())?),
        };
        response.with_context(|| format!("{method} {path}"))
    }

    fn agent(&self) -> MutexGuard<'_, Agent> {
        self.agent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
