//! The program with `--no-cluster`, which needs nothing but Rust.

use std::fs;
use std::process::Command;

use seaworthy_tests::control_plane::wait_until;
use seaworthy_tests::programs::webhook;
use seaworthy_tests::webhook::{Replica, SelfSigned, review_of};

use crate::manifests::{With, deployment};

pub(crate) fn without_cluster(certificate: &SelfSigned) -> Command {
    let mut command = webhook();
    command.args(["--no-cluster", "--mode=enforce"]).args(certificate.flags());
    command
}

#[test]
fn profiles_reload_and_a_broken_file_keeps_the_last_good_one() {
    let (certificate, folder) = (SelfSigned::default(), tempfile::tempdir().unwrap());
    let profiles = folder.path().join("profiles.yaml");
    fs::write(&profiles, "version: 1\nworkloads: []\n").unwrap();
    let replica = Replica::start(without_cluster(&certificate).arg("--profiles").arg(&profiles));
    let cart = deployment("cart", 2)
        .in_namespace("shop")
        .requests("10m", "64Mi")
        .container("resources/limits/memory", "512Mi");
    let verdict = || certificate.peer(&replica).validate(&review_of(&cart)).unwrap();
    assert_eq!(verdict()["allowed"], true);

    let peak =
        "{namespace: shop, kind: Deployment, name: cart, container: app, startup: {memory: 900Mi}}";
    fs::write(&profiles, format!("\u{feff}version: 1\r\nworkloads:\r\n- {peak}\r\n")).unwrap();
    wait_until("the profile", || verdict().to_string().contains("limit-below-startup-peak"));
    fs::remove_file(&profiles).unwrap();
    replica.wait_for_metric(r#"load_success{source="profiles"}"#, 0.0);
    assert_eq!(verdict()["allowed"], false);
}

#[test]
fn a_bad_file_at_the_start_is_named_with_its_line_and_cause() {
    let (certificate, folder) = (SelfSigned::default(), tempfile::tempdir().unwrap());
    let file = folder.path().join("settings.yaml");
    fs::write(&file, "version: 1\nwebhook:\n  mutates: []\n").unwrap();
    for (flag, causes) in
        [("--config", &["line 3", "did you mean"][..]), ("--client-ca", &["no certificate"])]
    {
        let mut command = without_cluster(&certificate);
        command.args(["--listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0", flag]).arg(&file);
        let output = command.output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(causes.iter().chain(&["settings.yaml"]).all(|it| log.contains(it)), "{log}");
    }
}
