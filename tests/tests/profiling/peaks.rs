//! Whether the peak is right, and says so when it cannot be.

use seaworthy_tests::prometheus::{History, MEBIBYTE, Prometheus, Run, Usage, profile};
use serde_json::json;

use crate::{Profiled, cores};

/// Each scrape interval, with the container's age at its first scrape.
fn scrapes() -> impl Iterator<Item = (f64, f64)> {
    let shares = [0.04, 0.2, 0.37, 0.5, 0.75, 0.98];
    [15.0, 30.0, 60.0]
        .into_iter()
        .flat_map(move |scrape| shares.map(|share| (scrape, share * scrape)))
}

fn profiled(runs: impl IntoIterator<Item = Run>) -> Profiled {
    let server = Prometheus::start(&History::of(runs), &[]).unwrap();
    Profiled::by(&mut profile(&server.url(), 3600))
}

/// Tomcat's recorded start, and the age at which it was serving.
pub(crate) fn tomcat() -> (Usage, f64) {
    let mut reader = csv::Reader::from_reader(include_str!("tomcat/start.csv").as_bytes());
    let rows: Vec<[f64; 4]> = reader.deserialize().map(Result::unwrap).collect();
    let readings = rows.iter().map(|[age, cpu, bytes, _]| [age / 1000.0, cpu / 1000.0, *bytes]);
    let ready = rows.iter().find(|row| row[3] == 1.0).unwrap()[0] / 1000.0;
    (Usage([[0.0; 3]].into_iter().chain(readings).collect()), ready)
}

#[test]
#[ignore = "needs prometheus"]
fn a_burst_that_outlasts_a_scrape_is_within_a_tenth_and_a_shorter_one_is_a_lower_bound() {
    let bursts = [5.0, 12.0, 20.0, 28.0, 36.0, 45.0, 58.0, 70.0, 100.0];
    let cases: Vec<_> =
        scrapes().flat_map(|scrape| bursts.map(|seconds| (scrape, seconds))).collect();
    let runs = cases.iter().enumerate().map(|(index, &((scrape, offset), seconds))| Run {
        scrape,
        offset,
        // Start times are exported as whole seconds, which the real ones are not.
        began: 60.0 + index as f64 * 7.3,
        usage: Usage::burst(2.0, seconds, 0.2),
        ..Run::new("shop", &format!("case-{index:03}"))
    });
    let entries = profiled(runs).entries();
    assert_eq!(entries.len(), cases.len());
    for (entry, case @ ((scrape, _), seconds)) in entries.iter().zip(cases) {
        let (peak, is_bound) =
            (cores(&entry["startup"]["cpu"]), entry["startup"]["atLeast"] == json!(["cpu"]));
        if seconds > scrape {
            assert!(
                (1.8..=2.2).contains(&peak) && (!is_bound || seconds < scrape + 15.0),
                "{case:?}: {entry}"
            );
            assert!(
                (entry["startup"]["burstSeconds"].as_f64().unwrap() - seconds).abs() <= 5.0,
                "{case:?}: {entry}"
            );
        } else {
            assert!(peak <= 2.0 && is_bound, "{case:?}: {entry}");
        }
        assert_eq!(entry["measured"]["scrapeSeconds"].as_f64(), Some(scrape));
        assert_eq!(entry["steady"], json!({"cpu": "200m", "memory": "600Mi"}));
    }
}

#[test]
#[ignore = "needs prometheus"]
fn a_real_tomcat_start_is_measured_at_15_seconds_and_is_a_lower_bound_at_30_and_60() {
    let (usage, ready) = tomcat();
    let true_cores = usage.at(ready).0 / ready;
    let true_memory = usage
        .0
        .iter()
        .filter(|reading| reading[0] <= 120.0)
        .map(|reading| reading[2])
        .fold(0.0, f64::max);
    let runs = scrapes().enumerate().map(|(index, (scrape, offset))| Run {
        scrape,
        offset,
        usage: usage.clone(),
        lifetime: usage.0.last().unwrap()[0],
        ready_after: Some(ready),
        ..Run::new("shop", &format!("tomcat-{index:02}"))
    });
    let entries = profiled(runs).entries();
    assert_eq!(entries.len(), scrapes().count());
    for (entry, (scrape, _)) in entries.iter().zip(scrapes()) {
        let startup = &entry["startup"];
        let share = cores(&startup["cpu"]) / true_cores;
        assert!(share <= 1.1 && (scrape > ready || share >= 0.9), "{entry}");
        assert!(scrape < ready || startup["atLeast"] == json!(["cpu"]), "{entry}");
        let mebibytes: f64 =
            startup["memory"].as_str().unwrap().trim_end_matches("Mi").parse().unwrap();
        assert!((0.9..=1.01).contains(&(mebibytes * MEBIBYTE / true_memory)), "{entry}");
        assert_eq!(startup["readySeconds"].as_f64(), Some(ready.round()));
        assert!(cores(&entry["steady"]["cpu"]) < 0.05, "{entry}");
    }
}

pub(crate) fn throttled(name: &str) -> Run {
    Run {
        usage: Usage::burst(0.5, 180.0, 0.2),
        throttled_for: 180.0,
        ready_after: Some(180.0),
        requests: (0.25, 1024.0 * MEBIBYTE),
        limits: (Some(0.5), 2048.0 * MEBIBYTE),
        ..Run::new("shop", name)
    }
}

/// Three starts that each die within 40 s, and a fourth that has just begun.
pub(crate) fn crash_loop(name: &str) -> impl Iterator<Item = Run> {
    (0..4).map(move |restarts| Run {
        restarts,
        began: 3300.0 + 70.0 * f64::from(restarts),
        lifetime: 38.0,
        ready_after: None,
        requests: (0.5, 512.0 * MEBIBYTE),
        limits: (None, 512.0 * MEBIBYTE),
        follows_oom_kill: true,
        ..Run::new("shop", name)
    })
}

#[test]
#[ignore = "needs prometheus"]
fn a_start_that_met_its_limit_is_a_lower_bound_until_a_later_one_shows_more() {
    let later = |name| Run { revision: 2, began: 3500.0, lifetime: 99.0, ..Run::new("shop", name) };
    let killed_late = Run::new("shop", "leak");
    let restarted =
        Run { began: 1270.0, restarts: 1, follows_oom_kill: true, ..killed_late.clone() };
    let runs = [
        throttled("slow"),
        throttled("freed"),
        later("freed"),
        later("grown"),
        killed_late,
        restarted,
    ];
    let profiled = profiled(runs.into_iter().chain(crash_loop("dying")).chain(crash_loop("grown")));

    let slow = json!({"cpu": "500m", "memory": "900Mi", "burstSeconds": 180, "readySeconds": 180, "atLeast": ["cpu"]});
    assert_eq!(profiled.entry("slow")["startup"], slow);
    assert!(
        profiled.row("slow").contains("≥500m") && profiled.row("slow").contains("100%/0%"),
        "{}",
        profiled.table
    );
    let free = json!({"cpu": "2", "memory": "900Mi", "burstSeconds": 45, "readySeconds": 45});
    for name in ["freed", "grown", "leak"] {
        let mut startup = profiled.entry(name)["startup"].clone();
        startup["burstSeconds"] = free["burstSeconds"].clone();
        assert_eq!(startup, free, "{name}");
    }
    let dying = profiled.entry("dying");
    assert_eq!(dying["startup"]["memory"], "512Mi");
    assert!(dying["startup"]["atLeast"].as_array().unwrap().contains(&json!("memory")));
    for (name, count) in [("dying", 3), ("leak", 1), ("slow", 0)] {
        let measured = &profiled.entry(name)["measured"];
        assert_eq!(
            (&measured["restarts"], &measured["oomKills"]),
            (&json!(count), &json!(count)),
            "{name}"
        );
    }
}
