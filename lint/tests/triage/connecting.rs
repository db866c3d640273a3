//! Finding a cluster, and failing to. Every server here is a socket that the test itself opened on loopback.

use std::fs;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::thread;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{seaworthy, text};

struct Home {
    folder: TempDir,
    server: TcpListener,
}

impl Home {
    fn new() -> Self {
        let folder = TempDir::new().expect("a folder");
        Self { folder, server: TcpListener::bind("127.0.0.1:0").expect("a port") }
    }

    fn url(&self) -> String {
        format!("http://{}", self.server.local_addr().expect("an address"))
    }

    fn write(&self, name: &str, content: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().expect("a parent")).expect("the folder can be made");
        fs::write(&path, content).expect("the file can be written");
        path
    }

    fn kubeconfig(&self, name: &str, user: &str) -> PathBuf {
        let content = format!(
            "current-context: test\nclusters: [{{name: c, cluster: {{server: '{}'}}}}]\nusers: [{{name: u, user: {user}}}]\n\
             contexts: [{{name: test, context: {{cluster: c, user: u}}}}]\n",
            self.url(),
        );
        self.write(name, &content)
    }

    /// The command gets none of the real user's environment, so that it cannot find a real cluster.
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = seaworthy();
        command
            .env_clear()
            .env(if cfg!(windows) { "USERPROFILE" } else { "HOME" }, self.folder.path())
            .current_dir(self.folder.path())
            .args(arguments);
        // Windows cannot open a socket without this variable.
        if let Some(root) = std::env::var_os("SystemRoot") {
            command.env("SystemRoot", root);
        }
        command
    }

    /// Answers each request's path with a status and a body, for failures that a real server will not give on demand.
    fn serve(&self, mut answer: impl FnMut(&str) -> (u16, String) + Send + 'static) {
        let server = self.server.try_clone().expect("the socket can be shared");
        thread::spawn(move || {
            for mut stream in server.incoming().flatten() {
                let head = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = head.take_while(|line| !line.is_empty()).collect();
                let (status, body) = answer(
                    head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default(),
                );
                let length = body.len();
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}"
                );
            }
        });
    }
}

#[track_caller]
fn trouble(command: &mut Command, expected: &str) -> String {
    let output = command.output().expect("the program runs");
    let said = text(&output.stderr);
    assert!(
        output.status.code() == Some(2) && said.contains(expected),
        "{}: {said}",
        output.status
    );
    said
}

#[test]
fn no_cluster_is_contacted_without_the_flag() {
    let home = Home::new();
    home.kubeconfig(".kube/config", "{}");
    home.write("app.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}}");
    for arguments in [&["triage", "OOMKilled"][..], &["lint", "app.yaml"]] {
        assert_eq!(home.command(arguments).output().unwrap().status.code(), Some(0));
    }
    trouble(&mut home.command(&["lint", "--context", "test"]), "--cluster");
    home.server.set_nonblocking(true).unwrap();
    assert_eq!(home.server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_silent_server_is_given_up_on_and_the_message_is_still_explained() {
    let home = Home::new();
    home.kubeconfig(".kube/config", "{}");
    let mut command =
        home.command(&["triage", "OOMKilled", "--cluster", "--request-timeout", "200ms"]);
    trouble(
        &mut command,
        &format!("cannot read the cluster at {}: no answer within 200ms", home.url()),
    );
    assert!(text(&command.output().unwrap().stdout).starts_with("oom-killed"));
}

#[test]
fn a_server_that_is_not_kubernetes_is_said_to_be_so() {
    let home = Home::new();
    home.serve(|_| (200, "<html>Please sign in</html>".to_owned()));
    let kubeconfig = home.kubeconfig("config", "{}");
    trouble(
        home.command(&["lint", "--cluster", "--kubeconfig"]).arg(kubeconfig),
        "not a Kubernetes API server's",
    );
}

#[test]
fn the_files_in_kubeconfig_are_merged_and_missing_ones_passed_over() {
    let home = Home::new();
    home.serve(|_| (401, String::new()));
    let files = [
        home.folder.path().join("absent"),
        home.write("first", "current-context: ''"),
        home.kubeconfig("second", "{}"),
    ];
    let mut command = home.command(&["triage", "--cluster"]);
    // As in kubectl, loopback is reached directly; through the proxy the answer would be silence.
    let proxy = Home::new();
    command.env("KUBECONFIG", std::env::join_paths(files).unwrap()).env("HTTPS_PROXY", proxy.url());
    trouble(&mut command, "refused the credentials (401)");
}

#[test]
fn a_missing_kubeconfig_or_context_is_named() {
    let home = Home::new();
    trouble(&mut home.command(&["triage", "--cluster"]), "no kubeconfig at");
    trouble(
        &mut home.command(&["triage", "--cluster", "--kubeconfig", "absent"]),
        "absent: cannot read this kubeconfig",
    );
    home.kubeconfig(".kube/config", "{}");
    trouble(
        &mut home.command(&["triage", "--cluster", "--context", "prod"]),
        "no context \"prod\"; it has test",
    );
}

#[test]
fn errors_do_not_quote_credentials() {
    let home = Home::new();
    home.write("broken", "users:\n- name: u\n  user: {token: hunter2\ncontexts: [\n");
    let said =
        trouble(&mut home.command(&["triage", "--cluster", "--kubeconfig", "broken"]), "broken: ");
    assert!(said.contains("line") && !said.contains("hunter2"), "{said}");
}

#[cfg(unix)]
#[test]
fn a_failed_credential_plugin_is_quoted_without_its_output() {
    let home = Home::new();
    let plugin = "{exec: {apiVersion: client.authentication.k8s.io/v1, command: /bin/sh, interactiveMode: Never, \
                  args: [-c, 'echo hunter2; echo please sign in >&2; exit 3']}}";
    home.kubeconfig(".kube/config", plugin);
    let said = trouble(&mut home.command(&["triage", "--cluster"]), "credential plugin failed");
    assert!(said.contains("please sign in") && !said.contains("hunter2"), "{said}");
}

#[test]
fn a_list_survives_a_busy_server_and_an_expired_page_and_a_broken_kind_is_trouble() {
    let home = Home::new();
    home.kubeconfig(".kube/config", "{}");
    let page = |name: &str, next: &str| {
        let pod = json!({"metadata": {"name": name, "namespace": "shop"}, "spec": {"containers": [{"name": "app"}]}});
        json!({"metadata": {"continue": next}, "items": [pod]}).to_string()
    };
    let mut pods = [
        ("", 429, String::new()),
        ("", 200, page("first", "a+b")),
        ("&continue=a%2Bb", 410, String::new()),
        ("", 200, page("first", "c")),
        ("&continue=c", 200, page("second", "")),
    ]
    .into_iter();
    home.serve(move |path| {
        let served = |name, kind| json!({"name": name, "kind": kind, "namespaced": true});
        match (path, path.strip_prefix("/api/v1/namespaces/shop/pods?limit=500")) {
            ("/version", _) => (200, json!({"gitVersion": "v1.30.3-gke.100"}).to_string()),
            ("/apis", _) => (200, json!({"groups": []}).to_string()),
            ("/api/v1", _) => {
                let resources = [
                    served("pods", "Pod"),
                    served("services", "Service"),
                    served("namespaces", "Namespace"),
                ];
                (200, json!({"resources": resources}).to_string())
            }
            _ if path.contains("/namespaces?") => (403, String::new()),
            (_, Some(rest)) => pods
                .next()
                .filter(|next| next.0 == rest)
                .map_or((400, path.to_owned()), |next| (next.1, next.2)),
            _ => (500, "etcd is unwell".to_owned()),
        }
    });
    let arguments =
        ["lint", "--cluster", "--request-timeout=0", "--format=json", "--select=requests-missing"];
    let output = home.command(&arguments).args(["-n", "shop"]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", text(&output.stderr)));
    let findings = report["findings"].as_array().unwrap().iter();
    assert_eq!(
        findings.map(|finding| &finding["object"]["name"]).collect::<Vec<_>>(),
        ["first", "second"]
    );
    assert_eq!(
        report["errors"][0]["message"],
        "cannot list services: the server answered 500: etcd is unwell"
    );
    assert_eq!(output.status.code(), Some(2));
}
