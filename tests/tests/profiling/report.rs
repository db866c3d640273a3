//! What the user sees: the page in a browser, and the findings that the file leads to.

use std::fs;
use std::path::Path;

use seaworthy_builders::{With, deployment};
use seaworthy_tests::programs::linter;
use seaworthy_tests::prometheus::{History, MEBIBYTE, Prometheus, Run, Usage, profile};
use seaworthy_tests::{browser, workspace_dir};
use serde_json::{Value, json};

use crate::Profiled;
use crate::peaks::{crash_loop, throttled, tomcat};

/// Forty over-sized replicas, a throttled service, a crash loop and the recorded Tomcat.
fn shop() -> History {
    let mut random = fastrand::Rng::with_seed(6);
    let cart = (0..40).map(|replica| Run {
        replica,
        began: 2000.0 + 6.0 * f64::from(replica),
        lifetime: 1700.0,
        scrape: 15.0,
        offset: 2.0 + 13.0 * random.f64(),
        usage: Usage::burst(
            if replica == 0 { 2.0 } else { 1.7 + 0.3 * random.f64() },
            40.0 + 14.0 * random.f64(),
            0.2,
        ),
        limits: (Some(3.0), 1536.0 * MEBIBYTE),
        ..Run::new("shop", "cart")
    });
    let (usage, ready) = tomcat();
    let catalog = (0..3).map(|replica| Run {
        replica,
        began: 2690.0,
        lifetime: 900.0,
        scrape: 15.0,
        offset: 3.0 + 5.0 * f64::from(replica),
        usage: usage.clone(),
        ready_after: Some(ready),
        requests: (0.5, 512.0 * MEBIBYTE),
        limits: (None, 768.0 * MEBIBYTE),
        ..Run::new("shop", "catalog")
    });
    let search = Run { lifetime: 3600.0, ..throttled("search") };
    History::of(cart.chain(catalog).chain([search]).chain(crash_loop("mailer")))
}

fn profile_with_page(history: &History, page: &Path) -> Profiled {
    let server = Prometheus::start(history, &[]).unwrap();
    Profiled::by(profile(&server.url(), 3600).arg("--html").arg(page))
}

/// `SEAWORTHY_PICTURES=1` renews the manual's picture.
#[test]
#[ignore = "needs prometheus and chromium"]
fn the_page_shows_every_start_the_levels_and_the_idle_cores() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("report.html");
    let profiled = profile_with_page(&shop(), &page);
    let dom = browser::dom(&page).unwrap();
    if std::env::var_os("SEAWORTHY_PICTURES").is_some() {
        browser::screenshot(&page, &workspace_dir().join("docs/profile.png"), 1200, 1410).unwrap();
    }

    let cart = dom.split("<section").find(|card| card.contains("<h2>shop/cart")).unwrap();
    assert_eq!(cart.split("</svg>").next().unwrap().matches("<polyline").count(), 40);
    for text in [
        "limit 3<",
        "request 2<",
        "steady 200m<",
        "limit 1536Mi<",
        "Idle cores: 72<",
        "none, or 2400m<",
        ">1080Mi<",
    ] {
        assert!(cart.contains(text), "no {text} in {cart}");
    }
    assert!(!["<script", "<link", "src=", "url("].iter().any(|load| dom.contains(load)));
    let manual = fs::read_to_string(workspace_dir().join("docs/profile.md")).unwrap();
    assert!(
        manual.contains(&profiled.table),
        "the manual should show this table:\n{}",
        profiled.table
    );
}

#[test]
#[ignore = "needs prometheus and chromium"]
fn label_values_stay_text_in_queries_the_table_the_file_and_the_page() {
    let (namespace, name) = ("a\"} or up{b=\"\\", "<img src=x>(.*\u{1b}[2J\n: {");
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("report.html");
    let profiled = profile_with_page(&History::of([Run::new(namespace, name)]), &page);

    let entry = profiled.entry(name);
    assert_eq!((&entry["namespace"], &entry["startup"]["cpu"]), (&json!(namespace), &json!("2")));
    assert!(!profiled.table.contains('\u{1b}'));
    let dom = browser::dom(&page).unwrap();
    assert!(dom.contains("&lt;img src=x&gt;") && !dom.contains("<img"));
}

#[test]
#[ignore = "needs prometheus"]
fn the_linter_holds_manifests_to_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let profiled = profile_with_page(&shop(), &folder.path().join("report.html"));
    fs::write(folder.path().join("profiles.yaml"), profiled.file).unwrap();
    let severities = |name: &str, limits: Value| {
        let workload = deployment(name, 1)
            .in_namespace("shop")
            .container("resources/limits", &limits.to_string());
        fs::write(folder.path().join("app.json"), workload.to_string()).unwrap();
        let flags = [
            "lint",
            "app.json",
            "--profiles=profiles.yaml",
            "--select=limit-below-startup-peak",
            "--format=json",
        ];
        let report: Value = serde_json::from_slice(
            &linter().current_dir(&folder).args(flags).output().unwrap().stdout,
        )
        .unwrap();
        assert_eq!(report["errors"], json!([]));
        Value::from_iter(
            report["findings"]
                .as_array()
                .unwrap()
                .iter()
                .map(|finding| finding["severity"].clone()),
        )
    };

    assert_eq!(severities("cart", json!({"cpu": "2400m", "memory": "1080Mi"})), json!([]));
    assert_eq!(severities("cart", json!({"memory": "800Mi"})), json!(["error"]));
    // These two were measured at the very limit that they still have.
    assert_eq!(severities("search", json!({"cpu": "500m"})), json!(["warning"]));
    assert_eq!(severities("mailer", json!({"memory": "512Mi"})), json!(["error"]));
}
