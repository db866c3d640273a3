//! Starts etcd and the Kubernetes servers, and waits until they serve.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, anyhow};

use super::credentials::Credentials;
use super::{Api, Options, TIMEOUT};
use crate::process::{Running, wait_for};
use crate::programs::tool;

/// etcd listens on Unix sockets in the cluster's folder, so no other process can take its ports. It
/// requires an address of the form `host:port`, and uses that text as the socket's file name.
const ETCD_CLIENTS: &str = "unix://localhost:1";
const ETCD_PEERS: &str = "unix://localhost:2";

pub(super) struct Server {
    process: Running,
    log: PathBuf,
}

impl Server {
    fn spawn(dir: &Path, name: &str, flags: &str, further: &[String]) -> Self {
        Self::spawn_program(tool(name), dir, name, flags, further)
    }

    fn spawn_program(
        mut command: Command,
        dir: &Path,
        name: &str,
        flags: &str,
        further: &[String],
    ) -> Self {
        let log = dir.join(format!("{name}.log"));
        let file = || File::options().create(true).append(true).open(&log).expect("a log file");
        command.args(flags.split_whitespace()).args(further).current_dir(dir);
        command.stdin(Stdio::null()).stdout(file()).stderr(file());
        let process = Running::spawn(&mut command).unwrap_or_else(|error| panic!("{error:#}"));
        Self { process, log }
    }

    /// Fails with the end of the log if the server exits or is never ready.
    fn wait(mut self, mut ready: impl FnMut() -> bool) -> Result<Self> {
        let waited = wait_for("it to serve", TIMEOUT, || match self.process.try_wait() {
            Ok(Some(status)) => Some(Err(anyhow!("it ended with {status}"))),
            _ => ready().then_some(Ok(())),
        });
        let Err(error) = waited.flatten() else { return Ok(self) };
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        let tail = lines[lines.len().saturating_sub(20)..].join("\n");
        Err(anyhow!("{}: {error}\n{tail}", self.log.display()))
    }
}

pub(super) fn etcd(dir: &Path) -> Server {
    let flags = format!(
        "--data-dir=etcd --listen-client-urls={ETCD_CLIENTS} --advertise-client-urls={ETCD_CLIENTS}
         --listen-peer-urls={ETCD_PEERS} --initial-advertise-peer-urls={ETCD_PEERS}
         --initial-cluster=default={ETCD_PEERS} --unsafe-no-fsync"
    );
    let socket = dir.join(ETCD_CLIENTS.trim_start_matches("unix://"));
    let started = Server::spawn(dir, "etcd", &flags, &[]).wait(|| socket.exists());
    started.unwrap_or_else(|error| panic!("{error:#}"))
}

/// Ports come from below the range that the kernel hands out, so that no outgoing connection takes
/// the API server's while it restarts.
pub(super) fn api_server_on_any_port(
    dir: &Path,
    credentials: &Credentials,
    options: &Options,
) -> (Server, u16) {
    let mut attempts = 0;
    loop {
        let port = fastrand::u16(15_000..30_000);
        if TcpListener::bind(("127.0.0.1", port)).is_err() {
            continue;
        }
        attempts += 1;
        match api_server(dir, credentials, options, port) {
            Ok(server) => return (server, port),
            Err(error) if attempts < 3 && error.to_string().contains("already in use") => {}
            Err(error) => panic!("{error:#}"),
        }
    }
}

pub(super) fn api_server(
    dir: &Path,
    credentials: &Credentials,
    options: &Options,
    port: u16,
) -> Result<Server> {
    let mut flags = format!(
        "--etcd-servers={ETCD_CLIENTS} --bind-address=127.0.0.1 --secure-port={port}
         --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --enable-aggregator-routing
         --tls-cert-file=serving.crt --tls-private-key-file=serving.key --token-auth-file=tokens.csv
         --authorization-mode=Node,RBAC --service-cluster-ip-range=10.96.0.0/16 --allow-privileged
         --service-account-issuer=https://kubernetes.default.svc
         --service-account-key-file=sa.pub --service-account-signing-key-file=sa.key"
    );
    let chooses_plugins =
        options.api_server_flags.iter().any(|it| it.contains("admission-plugins"));
    if options.api_server_only && !chooses_plugins {
        // No controller would create the `default` ServiceAccount that this plugin requires.
        flags.push_str(" --disable-admission-plugins=ServiceAccount");
    }
    let api = credentials.admin(port);
    let program = options.api_server.as_ref().map_or_else(|| tool("kube-apiserver"), Command::new);
    Server::spawn_program(program, dir, "kube-apiserver", &flags, &options.api_server_flags)
        .wait(|| serves(&api, "/readyz") && serves(&api, "/api/v1/namespaces/default"))
}

/// The scheduler and the controller manager.
pub(super) fn controllers(dir: &Path, api: &Api) -> Vec<Server> {
    let common = "--secure-port=0 --leader-elect=false --kube-api-qps=200 --kube-api-burst=400";
    let scheduler_flags = format!("{common} --kubeconfig=scheduler.conf");
    let manager_flags = format!(
        "{common} --kubeconfig=controller-manager.conf --root-ca-file=ca.crt
         --use-service-account-credentials --service-account-private-key-file=sa.key
         --flex-volume-plugin-dir=flex --node-monitor-period=1s"
    );
    let scheduler = Server::spawn(dir, "kube-scheduler", &scheduler_flags, &[]);
    let manager = Server::spawn(dir, "kube-controller-manager", &manager_flags, &[])
        .wait(|| serves(api, "/api/v1/namespaces/default/serviceaccounts/default"));
    let servers = [manager, scheduler.wait(|| true)];
    servers.map(|server| server.unwrap_or_else(|error| panic!("{error:#}"))).into()
}

fn serves(api: &Api, path: &str) -> bool {
    api.call("GET", path, None).is_ok_and(|reply| reply.status == 200)
}
