//! A real Kubernetes control plane on loopback, with a stand-in for the kubelets.
//!
//! It needs `etcd`, `kube-apiserver`, `kube-controller-manager`, `kube-scheduler` and `kubectl` on
//! `PATH`. A failure panics, as it would in the test that called.

mod api;
mod credentials;
mod kubelet;
mod servers;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

pub use self::api::{Api, Reply};
use self::credentials::Credentials;
use self::kubelet::StandIn;
use self::servers::Server;
use crate::process::wait_for;
use crate::programs::tool;

/// How long anything may take, on a machine that is busy with other work.
pub const TIMEOUT: Duration = Duration::from_secs(180);

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Start no controller manager, scheduler or stand-in kubelet.
    pub api_server_only: bool,
    /// These come after the harness's own flags, and so override them.
    pub api_server_flags: Vec<String>,
    /// The absolute path of a `kube-apiserver` to run in place of the one on `PATH`.
    pub api_server: Option<PathBuf>,
}

/// Everything stops when this is dropped, in the order of the fields.
pub struct ControlPlane {
    kubelet: Option<StandIn>,
    controllers: Vec<Server>,
    api_server: Option<Server>,
    _etcd: Server,
    api: Api,
    port: u16,
    options: Options,
    credentials: Credentials,
    dir: TempDir,
}

impl ControlPlane {
    pub fn start() -> Self {
        Self::start_with(Options::default())
    }

    pub fn start_with(options: Options) -> Self {
        let dir = tempfile::Builder::new().prefix("control-plane-").tempdir().expect("a folder");
        let credentials = Credentials::write(dir.path()).expect("credentials can be written");
        let etcd = servers::etcd(dir.path());
        let (api_server, port) =
            servers::api_server_on_any_port(dir.path(), &credentials, &options);
        credentials.write_kubeconfigs(port);
        let mut cluster = Self {
            kubelet: None,
            controllers: Vec::new(),
            api_server: Some(api_server),
            _etcd: etcd,
            api: credentials.admin(port),
            port,
            options,
            credentials,
            dir,
        };
        if !cluster.options.api_server_only {
            cluster.controllers = servers::controllers(cluster.dir.path(), &cluster.api);
            cluster.kubelet = Some(StandIn::start(cluster.api.clone()));
        }
        cluster
    }

    /// A client with every permission.
    pub fn api(&self) -> &Api {
        &self.api
    }

    /// Holds each server's log as `NAME.log`. Tests may keep their own files here.
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub fn url(&self) -> String {
        credentials::url(self.port)
    }

    pub fn ca_pem(&self) -> String {
        self.credentials.ca_pem.clone()
    }

    /// The administrator's kubeconfig.
    pub fn kubeconfig(&self) -> PathBuf {
        self.dir().join(credentials::ADMIN)
    }

    /// A kubeconfig that presents `token`.
    pub fn kubeconfig_with(&self, token: &str) -> PathBuf {
        let name = format!("user-{:016x}.conf", fastrand::u64(..));
        self.credentials.write_kubeconfig(&name, self.port, token)
    }

    /// A kubeconfig for a ServiceAccount that exists.
    pub fn kubeconfig_for(&self, namespace: &str, service_account: &str) -> PathBuf {
        self.kubeconfig_with(&self.token_for(namespace, service_account))
    }

    /// An hour's token for a ServiceAccount that exists.
    pub fn token_for(&self, namespace: &str, service_account: &str) -> String {
        let path =
            format!("/api/v1/namespaces/{namespace}/serviceaccounts/{service_account}/token");
        let answer = self.api.create(&path, &json!({"spec": {"expirationSeconds": 3600}}));
        answer["status"]["token"].as_str().expect("a token").to_owned()
    }

    pub fn kubectl(&self) -> Command {
        self.client("kubectl")
    }

    pub fn helm(&self) -> Command {
        let mut helm = self.client("helm");
        for variable in ["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"] {
            helm.env(variable, self.dir().join("helm"));
        }
        helm
    }

    fn client(&self, name: &str) -> Command {
        let mut command = tool(name);
        command.env("KUBECONFIG", self.kubeconfig()).env("KUBECACHEDIR", self.dir().join("cache"));
        command.stdin(Stdio::null());
        command
    }

    /// `kubectl apply`, which must succeed.
    pub fn apply(&self, manifests: &str) {
        let mut file = tempfile::NamedTempFile::new_in(self.dir()).expect("a file");
        file.write_all(manifests.as_bytes()).expect("the manifests can be written");
        succeed(self.kubectl().args(["apply", "--filename"]).arg(file.path()));
    }

    /// Creates `node-a1`, `node-a2`, ... in `zone-a`, and so on, and waits until they take pods.
    pub fn add_nodes(&self, zones: usize, per_zone: usize, cpu: &str, memory: &str) -> Vec<String> {
        let mut names = Vec::new();
        for zone in ('a'..='z').take(zones) {
            for name in (1..=per_zone).map(|number| format!("node-{zone}{number}")) {
                let labels = json!({
                    "kubernetes.io/hostname": name,
                    "kubernetes.io/os": "linux",
                    "topology.kubernetes.io/zone": format!("zone-{zone}"),
                });
                let node = json!({
                    "metadata": {"name": name, "labels": labels},
                    "status": {"capacity": {"cpu": cpu, "memory": memory, "pods": "110"}},
                });
                self.api.create("/api/v1/nodes", &node);
                names.push(name);
            }
        }
        for name in &names {
            self.wait_for_node(name);
        }
        names
    }

    /// Waits until the node is Ready and the node controller has lifted its not-ready taint.
    pub fn wait_for_node(&self, name: &str) {
        if self.kubelet.is_none() {
            return;
        }
        wait_until(&format!("node {name} to be usable"), || {
            let node = self.api.get(&format!("/api/v1/nodes/{name}"));
            let mut taints = node["spec"]["taints"].as_array().into_iter().flatten();
            has_condition(&node, "Ready", "True")
                && taints.all(|taint| taint["key"] != "node.kubernetes.io/not-ready")
        });
    }

    /// Kills the API server. etcd keeps the data.
    pub fn stop_api_server(&mut self) {
        self.api_server = None;
    }

    /// Starts the API server again, on the same port.
    pub fn start_api_server(&mut self) {
        assert!(self.api_server.is_none(), "the API server is running");
        let started = servers::api_server(self.dir(), &self.credentials, &self.options, self.port);
        self.api_server = Some(started.unwrap_or_else(|error| panic!("{error:#}")));
        self.api.forget_connections();
    }

    pub fn restart_api_server(&mut self) {
        self.stop_api_server();
        self.start_api_server();
    }
}

/// A lock for a test to hold while it runs a control plane. Several at once would starve a small machine.
pub fn one_at_a_time() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Polls until `done`, and panics after [`TIMEOUT`].
#[track_caller]
pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    if let Err(error) = wait_for(what, TIMEOUT, || done().then_some(())) {
        panic!("{error}");
    }
}

/// Runs a command that must succeed, and returns what it printed.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().expect("the command starts");
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Whether `status.conditions` holds one of this type and status.
pub fn has_condition(object: &Value, kind: &str, status: &str) -> bool {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.any(|condition| condition["type"] == kind && condition["status"] == status)
}
