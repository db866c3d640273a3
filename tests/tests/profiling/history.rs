//! Histories as real clusters leave them: long, untidy or incomplete.

use seaworthy_tests::prometheus::{History, Prometheus, Run, Usage, profile};
use serde_json::json;

use crate::{Profiled, refusal};

/// Two replicas, rolled out once.
pub(crate) fn cart(offset: f64) -> History {
    let pods = [(1, 0), (1, 1), (2, 0), (2, 1)].map(|(revision, replica)| Run {
        revision,
        replica,
        offset,
        began: f64::from(revision * 1200 + replica * 50) - 1100.0,
        limits: (Some(4.0), Run::new("", "").limits.1),
        ..Run::new("shop", "cart")
    });
    History::of(pods)
}

pub(crate) const CART: &str = r#"# Written by `seaworthy profile`.
version: 1
workloads:
  - namespace: shop
    kind: Deployment
    name: cart
    container: app
    startup: {cpu: "2", memory: 900Mi, burstSeconds: 45, readySeconds: 45}
    steady: {cpu: 200m, memory: 600Mi}
    measured: {image: "registry.example/cart:1.2", limits: {cpu: "4", memory: 2Gi}, scrapeSeconds: 30, starts: 4, restarts: 0, oomKills: 0}
"#;

fn labelled(history: &History, label: &str) -> History {
    history.rewritten(|series| Some(series.replacen('{', &format!("{{{label},"), 1)))
}

#[test]
#[ignore = "needs prometheus"]
fn duplicates_pod_rows_nan_and_other_clusters_change_nothing() {
    let clean = cart(11.0);
    let second_job = cart(10.6).rewritten(|series| Some(series.replace("job=\"", "job=\"second-")));
    let huge = clean.revalued(|_, value| value * 9.0);
    let pod_rows = |container: &str| {
        let relabel = |series: &str| series.replace("container=\"app\"", container);
        huge.rewritten(|series| series.starts_with("container_").then(|| relabel(series)))
    };
    let all_nan = labelled(&clean.revalued(|_, _| f64::NAN), "copy=\"nan\"");
    let some_nan = labelled(
        &clean.revalued(|at, value| if at % 3 == 1 { f64::NAN } else { value }),
        "copy=\"gaps\"",
    );
    let untidy =
        [second_job, pod_rows("container=\"\""), pod_rows("container=\"POD\""), all_nan, some_nan];
    let never_ran = History::of([Run::new("shop", "pending")]);
    let never_ran =
        never_ran.rewritten(|series| series.starts_with("kube_").then(|| series.to_owned()));
    let untidy = untidy.into_iter().chain([never_ran]).fold(clean.clone(), History::and);
    let clusters =
        labelled(&clean, "cluster=\"clean\"").and(labelled(&untidy, "cluster=\"untidy\""));
    let server =
        Prometheus::start(&clusters.and(labelled(&huge, "cluster=\"other\"")), &[]).unwrap();

    let run = |cluster| Profiled::by(profile(&server.url(), 3600).args(["--match", cluster]));
    let (clean, untidy) = (run("cluster=clean"), run("cluster=\"untidy\""));
    assert_eq!(clean.file, CART);
    assert_eq!(untidy.file, CART);
    assert_eq!(untidy.table, clean.table);
}

#[test]
#[ignore = "needs prometheus"]
fn a_missing_metric_is_named_and_the_rest_is_still_measured() {
    let without = |cluster: &str, dropped: &[&str]| {
        let kept = |series: &str| {
            (!dropped.iter().any(|name| series.starts_with(name))).then(|| series.to_owned())
        };
        labelled(&cart(11.0).rewritten(kept), &format!("cluster=\"{cluster}\""))
    };
    let history = without("no-state", &["kube_"])
        .and(without("no-created", &["container_start"]))
        .and(without("no-age", &["container_start", "kube_"]))
        .and(without("no-cpu", &["container_cpu"]))
        .and(without("no-cadvisor", &["container_"]));
    let server = Prometheus::start(&history, &[]).unwrap();
    let command = |cluster: &str| {
        let mut command = profile(&server.url(), 3600);
        command.arg(format!("--match=cluster={cluster}"));
        command
    };

    let no_state = Profiled::by(&mut command("no-state"));
    assert!(
        no_state.said.contains("kube_pod_owner is missing; kube-state-metrics provides it"),
        "{}",
        no_state.said
    );
    assert_eq!(
        no_state.entry("cart")["startup"],
        json!({"cpu": "2", "memory": "900Mi", "burstSeconds": 45})
    );
    assert_eq!(no_state.entry("cart")["measured"].get("restarts"), None);
    assert_eq!(Profiled::by(&mut command("no-created")).file, CART);
    let no_age = Profiled::by(&mut command("no-age"));
    assert!(
        no_age.said.contains("container_start_time_seconds is missing; the kubelet's cAdvisor"),
        "{}",
        no_age.said
    );
    assert!(
        no_age.entry("cart").get("startup").is_none()
            && no_age.entry("cart").get("steady").is_some()
    );
    let no_cpu = Profiled::by(&mut command("no-cpu"));
    assert_eq!(no_cpu.entry("cart")["startup"], json!({"memory": "900Mi", "readySeconds": 45}));
    assert!(refusal(&mut command("no-cadvisor")).contains("the kubelet's cAdvisor provides them"));
}

#[test]
#[ignore = "needs prometheus"]
fn days_are_pooled_into_one_percentile_and_too_few_starts_are_said() {
    const DAY: f64 = 86_400.0;
    // One core for a share of three days, and 200m for the rest.
    let busy_for = |name, share: f64| {
        let (from, to) = (DAY, DAY + share * 3.0 * DAY);
        let usage = [0.0, from, to, 4.0 * DAY]
            .map(|age| [age, 0.2 * age + 0.8 * (age.clamp(from, to) - from), 1e8]);
        Run {
            began: -3000.0,
            lifetime: 3.1 * DAY,
            scrape: 60.0,
            usage: Usage(usage.to_vec()),
            ..Run::new("shop", name)
        }
    };
    let across_midnight = Run { began: DAY - 20.0, scrape: 15.0, ..Run::new("shop", "midnight") };
    let history = History::of([busy_for("rarely", 0.04), busy_for("often", 0.06), across_midnight]);
    let server = Prometheus::start(&history, &[]).unwrap();
    let profiled = Profiled::by(&mut profile(&server.url(), 3 * DAY as u32));

    assert_eq!(profiled.entry("rarely")["steady"]["cpu"], "200m");
    assert_eq!(profiled.entry("often")["steady"]["cpu"], "1");
    assert!(
        profiled.entry("often").get("startup").is_none()
            && profiled.row("often").ends_with("no start")
    );
    let start = json!({"cpu": "2", "memory": "900Mi", "burstSeconds": 45, "readySeconds": 45});
    assert_eq!(profiled.entry("midnight")["startup"], start);
    assert!(profiled.row("midnight").ends_with("few starts"));
}

#[test]
#[ignore = "needs prometheus"]
fn queries_do_not_grow_with_pods() {
    let pods = |namespace, workloads: u32, replicas: u32| {
        (0..workloads * replicas).map(move |pod| Run {
            replica: pod / workloads,
            began: 60.0 + 400.0 * f64::from(pod % 8),
            lifetime: 300.0,
            ..Run::new(namespace, &format!("service-{}", pod % workloads))
        })
    };
    let server =
        Prometheus::start(&History::of(pods("small", 8, 1).chain(pods("large", 100, 6))), &[])
            .unwrap();
    let run =
        |namespace| Profiled::by(profile(&server.url(), 3600).args(["--namespace", namespace]));
    let (small, large) = (run("small"), run("large"));
    assert_eq!(large.file.matches("starts: 6,").count(), 100);
    assert_eq!(large.queries(), small.queries());
}

#[test]
#[ignore = "needs prometheus"]
fn workloads_whose_pods_look_like_siblings_are_kept_apart() {
    let bare = |name: &str, steady| {
        let history =
            History::of([Run { usage: Usage::burst(2.0, 45.0, steady), ..Run::new("shop", "x") }]);
        history.rewritten(|series| {
            series.starts_with("container_").then(|| series.replace("x-5d9f7cbbbb-bbbbb", name))
        })
    };
    let server =
        Prometheus::start(&bare("tool-idle", 0.1).and(bare("tool-busy", 0.7)), &[]).unwrap();
    let profiled = Profiled::by(&mut profile(&server.url(), 3600));
    assert_eq!(profiled.entry("tool-idle")["steady"]["cpu"], "100m");
    assert_eq!(profiled.entry("tool-busy")["steady"]["cpu"], "700m");
}
