//! Native sidecars, which kube-state-metrics lists as init containers.

use seaworthy_tests::prometheus::{History, MEBIBYTE, Prometheus, Run, profile};
use serde_json::{Value, json};

use crate::Profiled;

/// A container that is OOM-killed as it starts, and then runs.
fn killed_once(namespace: &str) -> History {
    let run = Run { limits: (Some(4.0), 512.0 * MEBIBYTE), ..Run::new(namespace, "cart") };
    History::of([
        Run { lifetime: 50.0, ready_after: None, ..run.clone() },
        Run { began: 120.0, restarts: 1, follows_oom_kill: true, ..run },
    ])
}

fn as_sidecar(history: &History) -> History {
    history.rewritten(|series| {
        let series = series.replace("kube_pod_container_", "kube_pod_init_container_");
        Some(series.replace("\"app\"", "\"proxy\"").replace("/kubepods/", "/kubepods/proxy/"))
    })
}

fn without(history: &History, prefix: &str) -> History {
    history.rewritten(|series| (!series.starts_with(prefix)).then(|| series.to_owned()))
}

#[test]
#[ignore = "needs prometheus"]
fn a_native_sidecar_is_measured_as_any_container_is() {
    let pod = |namespace| {
        History::of([Run::new(namespace, "cart")]).and(as_sidecar(&killed_once(namespace)))
    };
    let history = killed_once("plain")
        .and(pod("sidecar"))
        .and(without(&pod("no-start-time"), "container_start_time"))
        .and(without(&pod("uncounted"), "kube_pod_init_"));
    let server = Prometheus::start(&history, &[]).unwrap();
    // With --match, only the metrics of that namespace are present.
    let entry = |namespace: &str, container: &str| -> Value {
        let mut command = profile(&server.url(), 3600);
        let entries = Profiled::by(command.arg(format!("--match=namespace={namespace}"))).entries();
        entries.into_iter().find(|entry| entry["container"] == container).unwrap()
    };

    let (plain, sidecar) = (entry("plain", "app"), entry("sidecar", "proxy"));
    let measured = &sidecar["measured"];
    assert_eq!(measured["limits"], json!({"cpu": "4", "memory": "512Mi"}));
    assert_eq!([&measured["restarts"], &measured["oomKills"]], [1, 1]);
    assert_eq!((measured, &sidecar["steady"]), (&plain["measured"], &plain["steady"]));
    assert!(sidecar["startup"]["atLeast"].as_array().unwrap().contains(&json!("memory")));
    assert_eq!(entry("sidecar", "app")["measured"]["oomKills"], 0);
    assert_eq!(entry("no-start-time", "proxy")["measured"], *measured);
    assert_eq!(entry("uncounted", "proxy")["measured"].get("restarts"), None);
}
