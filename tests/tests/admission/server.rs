//! An API server that is asked about whole objects.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::MutexGuard;

use seaworthy_tests::control_plane::{ControlPlane, Options, Reply, one_at_a_time, wait_until};
use serde_json::{Value, json};

pub(crate) struct Server {
    pub(crate) cluster: ControlPlane,
    /// By `apiVersion`.
    resources: RefCell<HashMap<String, Vec<Value>>>,
    _lock: MutexGuard<'static, ()>,
}

impl Server {
    pub(crate) fn start() -> Self {
        Self::start_with(&["--enable-admission-plugins=ServiceAccount"])
    }

    pub(crate) fn start_with(flags: &[&str]) -> Self {
        let lock = one_at_a_time();
        let api_server_flags = flags.iter().map(|flag| (*flag).to_owned()).collect();
        let options = Options { api_server_only: true, api_server_flags, api_server: None };
        let server = Self {
            cluster: ControlPlane::start_with(options),
            resources: RefCell::default(),
            _lock: lock,
        };

        server.add_account("default");
        server
    }

    /// No controller runs, so nothing else makes the account that pods need.
    pub(crate) fn add_account(&self, namespace: &str) {
        let metadata = json!({"name": "default", "namespace": namespace});
        self.create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}));
    }

    pub(crate) fn add_namespace(&self, namespace: &Value) {
        self.create(namespace);
        self.add_account(namespace["metadata"]["name"].as_str().unwrap());
    }

    /// `None` if the server does not have the kind.
    pub(crate) fn collection(&self, object: &Value) -> Option<String> {
        let api_version = object["apiVersion"].as_str()?;
        let root =
            format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" });
        let mut known = self.resources.borrow_mut();
        let resources = known.entry(api_version.to_owned()).or_insert_with(|| {
            let listed =
                self.cluster.api().call("GET", &root, None).map(|it| it.json()).unwrap_or_default();
            listed["resources"].as_array().cloned().unwrap_or_default()
        });
        let is_it = |it: &&Value| {
            it["kind"] == object["kind"] && !it["name"].as_str().unwrap().contains('/')
        };
        let resource = resources.iter().find(is_it)?;
        let plural = resource["name"].as_str()?;
        if resource["namespaced"] == false {
            return Some(format!("{root}/{plural}"));
        }
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or("default");
        Some(format!("{root}/namespaces/{namespace}/{plural}"))
    }

    /// Waits until the kind is served, as it soon is once its CRD is there.
    pub(crate) fn wait_for_kind(&self, object: &Value) {
        wait_until("a kind to be served", || {
            self.resources.borrow_mut().clear();
            self.collection(object).is_some()
        });
    }

    #[track_caller]
    pub(crate) fn create(&self, object: &Value) -> Value {
        self.cluster.api().create(&self.collection(object).unwrap(), object)
    }

    /// As `kubectl create --dry-run=server` asks.
    pub(crate) fn dry_run(&self, object: &Value) -> Reply {
        self.dry_run_in(&self.collection(object).unwrap(), object)
    }

    pub(crate) fn dry_run_in(&self, collection: &str, object: &Value) -> Reply {
        let path = format!("{collection}?dryRun=All&fieldValidation=Strict");
        self.cluster.api().call("POST", &path, Some(object)).unwrap()
    }
}

pub(crate) fn refusal(reply: &Reply) -> Option<String> {
    (reply.status >= 300)
        .then(|| reply.json()["message"].as_str().unwrap_or(&reply.text).to_owned())
}

pub(crate) fn warnings(reply: &Reply) -> Vec<String> {
    let headers = reply.headers.get_all("warning");
    headers.iter().map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned()).collect()
}
