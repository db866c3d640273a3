//! The chart, installed unchanged, with local processes in place of its pods.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;
use tempfile::TempDir;

use super::{Peer, Replica};
use crate::control_plane::{Api, ControlPlane, succeed};
use crate::workspace_dir;

/// The namespace of the Helm release, which is also its name.
pub const NAMESPACE: &str = "seaworthy";
const MOUNT: &str = "/etc/seaworthy/config";
const REGISTRATION: &str =
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/seaworthy";

pub fn chart_dir() -> PathBuf {
    workspace_dir().join("deploy/chart")
}

pub struct Installed {
    api: Api,
    kubeconfig: PathBuf,
    volume: TempDir,
}

impl Installed {
    pub fn new(cluster: &ControlPlane, flags: &[&str]) -> Self {
        succeed(helm(cluster, "install").arg("--create-namespace").args(flags));
        let installed = Self {
            api: cluster.api().clone(),
            kubeconfig: cluster.kubeconfig_for(NAMESPACE, NAMESPACE),
            volume: TempDir::new().expect("a folder"),
        };
        installed.mount_config();
        installed
    }

    pub fn upgrade(&self, cluster: &ControlPlane, flags: &[&str]) {
        succeed(helm(cluster, "upgrade").args(flags));
        self.mount_config();
    }

    /// Replaces a file of the ConfigMap's volume in one step, as the kubelet does.
    pub fn write_file(&self, name: &str, text: &str) {
        let draft = self.volume.path().join("..draft");
        fs::write(&draft, text).expect("a file");
        fs::rename(draft, self.volume.path().join(name)).expect("a rename");
    }

    fn mount_config(&self) {
        let map = self.api.get("/api/v1/namespaces/seaworthy/configmaps/seaworthy");
        for (name, text) in map["data"].as_object().expect("data") {
            self.write_file(name, text.as_str().expect("text"));
        }
    }

    /// Runs `program` with the Deployment's arguments, as the chart's ServiceAccount.
    pub fn spawn(&self, program: Command) -> Replica {
        self.spawn_with(program, &self.kubeconfig)
    }

    pub fn spawn_with(&self, mut program: Command, kubeconfig: &Path) -> Replica {
        let deployment = self.api.get("/apis/apps/v1/namespaces/seaworthy/deployments/seaworthy");
        let args = &deployment["spec"]["template"]["spec"]["containers"][0]["args"];
        let args = args.as_array().expect("arguments").iter().filter_map(|arg| arg.as_str());
        let volume = self.volume.path().to_string_lossy();
        program
            .args(args.filter(|arg| !arg.contains("listen=")).map(|it| it.replace(MOUNT, &volume)));
        Replica::spawn(program.arg("--kubeconfig").arg(kubeconfig))
    }

    /// Makes the replica an endpoint of the Service, once it is ready.
    pub fn route_to(&self, replica: &Replica) {
        replica.wait_until_ready();
        add_endpoint(&self.api, NAMESPACE, NAMESPACE, replica);
    }

    pub fn remove_route_to(&self, replica: &Replica) {
        self.api.delete(&format!("{}/local-{}", slices(NAMESPACE), replica.address.port()));
    }

    /// The certificates that the API server trusts for the webhook now.
    pub fn ca_bundle(&self) -> Vec<u8> {
        let registration = self.api.get(REGISTRATION);
        let bundle = registration["webhooks"][0]["clientConfig"]["caBundle"].as_str();
        STANDARD.decode(bundle.unwrap_or_default()).expect("base64")
    }

    /// A client that calls the replica by the name, and with the trust, that the API server has now.
    pub fn peer(&self, replica: &Replica) -> Peer {
        Peer::new(replica.address, "seaworthy.seaworthy.svc", &self.ca_bundle())
    }
}

/// Sends a Service's port `https` to the replica.
pub fn add_endpoint(api: &Api, namespace: &str, service: &str, replica: &Replica) {
    let port = replica.address.port();
    // Only a slice of this type may hold a loopback address.
    let slice = json!({
        "metadata": {
            "name": format!("local-{port}"),
            "labels": {"kubernetes.io/service-name": service},
        },
        "addressType": "FQDN",
        "ports": [{"name": "https", "port": port}],
        "endpoints": [{"addresses": ["127.0.0.1"]}],
    });
    api.create(&slices(namespace), &slice);
}

fn slices(namespace: &str) -> String {
    format!("/apis/discovery.k8s.io/v1/namespaces/{namespace}/endpointslices")
}

fn helm(cluster: &ControlPlane, verb: &str) -> Command {
    let mut helm = cluster.helm();
    helm.args([verb, NAMESPACE]).arg(chart_dir()).args(["--namespace", NAMESPACE]);
    helm
}
