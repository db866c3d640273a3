//! Charts in Helm repositories and OCI registries.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::time::SystemTime;

use super::servers::{ChartRepository, Registry, isolated, tool};
use super::{Cluster, application, assert_outcome, helm_release, oci_release};
use crate::project::{Run, assert_has};

/// `ci:hunter2-secret`.
const AUTHORIZATION: &str = "Basic Y2k6aHVudGVyMi1zZWNyZXQ=";

fn one_release(url: &str) -> Cluster {
    Cluster::of(&[helm_release("shop", &format!("url: '{url}'"), "1.0.0")])
}

#[test]
#[ignore = "needs helm"]
fn a_pinned_chart_is_pulled_once_and_then_works_offline() {
    let server = ChartRepository::new(&["1.0.0", "1.1.0"], None);
    let url = server.url();
    let cluster = Cluster::of(&[
        helm_release("cart", &format!("url: '{url}'"), "1.0.0"),
        helm_release("shop", &format!("url: '{url}'"), "1.0.0"),
        application("argo", &format!("repoURL: '{url}', chart: web, targetRevision: 1.0.0")),
    ]);
    let found = ["argo-1.0.0", "cart-1.0.0", "shop-1.0.0"];

    let run = cluster.lint("");
    assert_outcome(&run, &[], &["remote"; 3]);
    assert_has(&run.remarks("unchecked"), &format!("chart {url}/web at 1.0.0 is not fetched"));
    assert_eq!(server.listener.visits(), 0);

    assert_outcome(&cluster.lint("--fetch"), &found, &[]);
    assert_eq!(server.listener.visits(), 2, "one request for the index, and one for the chart");
    assert_outcome(&cluster.lint("--fetch"), &found, &[]);
    assert_eq!(server.listener.visits(), 2);
    drop(server);
    assert_outcome(&cluster.lint(""), &found, &[]);

    let store = cluster.user.path("cache/sources").metadata().unwrap();
    assert_eq!(store.permissions().mode() & 0o777, 0o700);
    assert_eq!(cluster.stored().len(), 1);
}

#[test]
#[ignore = "needs helm"]
fn a_range_is_resolved_again_and_is_never_taken_from_the_cache() {
    let server = ChartRepository::new(&["1.0.0"], None);
    let cluster = Cluster::of(&[helm_release("shop", &format!("url: '{}'", server.url()), "1.x")]);
    assert_outcome(&cluster.lint("--fetch"), &["shop-1.0.0"], &[]);
    assert_outcome(&cluster.lint(""), &[], &["remote"]);
    server.publish("1.1.0");
    assert_outcome(&cluster.lint("--fetch"), &["shop-1.1.0"], &[]);
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn a_registry_gives_charts_by_tag_digest_and_range() {
    let registry = Registry::new();
    let digest = registry.publish("1.0.0");
    registry.publish("1.1.0");
    let (url, published) = (registry.url(), registry.listener.visits());
    let cluster = Cluster::of(&[
        oci_release("both", &format!("{url}/web"), &format!("tag: '1.1.0@{digest}'")),
        oci_release("digest", &format!("{url}/web"), &format!("digest: '{digest}'")),
        oci_release("range", &format!("{url}/web"), "semver: '>=1.0.0 <2'"),
        oci_release("tag", &format!("{url}/web"), "tag: 1.0.0"),
        helm_release("typed", &format!("url: '{url}', type: oci, insecure: true"), "1.1.0"),
    ]);
    assert_outcome(&cluster.lint(""), &[], &["remote"; 5]);
    assert_eq!(registry.listener.visits(), published);

    let found = ["both-1.0.0", "digest-1.0.0", "range-1.1.0", "tag-1.0.0", "typed-1.1.0"];
    assert_outcome(&cluster.lint("--fetch"), &found, &[]);
    drop(registry);
    assert_outcome(
        &cluster.lint(""),
        &["both-1.0.0", "digest-1.0.0", "tag-1.0.0", "typed-1.1.0"],
        &["remote"],
    );
}

#[test]
#[ignore = "needs helm"]
fn the_users_own_credentials_open_a_private_repository() {
    let server = ChartRepository::new(&["1.0.0"], Some(AUTHORIZATION));
    let public = ChartRepository::new(&["1.0.0"], None);
    let cluster = Cluster::of(&[
        helm_release("shop", &format!("url: '{}'", server.url()), "1.0.0"),
        helm_release("cart", &format!("url: '{}'", public.url()), "1.x"),
    ]);
    let run = cluster.lint("--fetch");
    assert_outcome(&run, &["cart-1.0.0"], &["remote"]);
    assert_has(&run.remarks("unchecked"), "401");

    let credentials = "--username ci --password hunter2-secret";
    tool(&cluster.user, &format!("helm repo add private {} {credentials}", server.url()));
    assert_outcome(&cluster.lint("--fetch"), &["cart-1.0.0", "shop-1.0.0"], &[]);
}

#[test]
#[ignore = "needs helm"]
fn a_password_in_a_url_is_used_and_never_shown() {
    let server = ChartRepository::new(&["1.0.0"], Some(AUTHORIZATION));
    let address = &server.listener.address;
    let cluster = Cluster::of(&[
        helm_release("right", &format!("url: 'http://ci:hunter2-secret@{address}'"), "1.0.0"),
        helm_release("absent", &format!("url: 'http://ci:hunter2-secret@{address}'"), "9.0.0"),
        helm_release("wrong", &format!("url: 'http://ci:hunter2%21@{address}'"), "1.0.0"),
        helm_release("query", &format!("url: 'http://{address}/?token=hunter2'"), "1.0.0"),
    ]);
    let (offline, online) = (cluster.lint(""), cluster.lint("--fetch"));
    assert_outcome(&online, &["right-1.0.0"], &["remote"; 3]);
    let mut pretty = cluster.project.command("lint --fetch --no-cache");
    let pretty = Run::of(isolated(&mut pretty, &cluster.user));
    for screen in [offline.screen(), online.screen(), pretty.screen()] {
        assert_has(&screen, address);
        assert!(!screen.contains("hunter2"), "{screen}");
    }
}

#[test]
#[ignore = "needs helm"]
fn no_cache_pulls_into_a_folder_that_goes_with_the_run() {
    let server = ChartRepository::new(&["1.0.0"], None);
    let cluster = one_release(&server.url());
    let temporary = cluster.user.path("tmp");
    fs::create_dir(&temporary).unwrap();
    let run = Run::of(cluster.command("--fetch --no-cache").env("TMPDIR", &temporary));
    assert_outcome(&run, &["shop-1.0.0"], &[]);
    assert!(!cluster.user.path("cache").exists());
    assert_eq!(temporary.read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs helm"]
fn parallel_runs_agree_and_a_damaged_entry_is_a_miss() {
    let server = ChartRepository::new(&["1.0.0"], None);
    let cluster = one_release(&server.url());
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_outcome(&cluster.lint("--fetch"), &["shop-1.0.0"], &[]));
        }
    });
    let [entry] = &cluster.stored()[..] else { panic!("{:?}", cluster.stored()) };
    fs::write(entry.join("chart.tgz"), "cut short").unwrap();
    assert_outcome(&cluster.lint(""), &[], &["remote"]);
    assert_outcome(&cluster.lint("--fetch"), &["shop-1.0.0"], &[]);
    assert_outcome(&cluster.lint(""), &["shop-1.0.0"], &[]);
}

#[test]
#[ignore = "needs helm"]
fn a_pull_clears_out_abandoned_drafts_and_old_entries_of_a_full_store() {
    let server = ChartRepository::new(&["1.0.0"], None);
    let cluster = one_release(&server.url());
    let names =
        ["seaworthy-source-old", "seaworthy-source-in-use", "seaworthy-draft-killed", "other"];
    let record = |name: &str| format!("cache/sources/{name}/size.json");
    for name in names {
        cluster.user.write(&record(name), r#"{"bytes": 1500000000, "files": 1}"#);
        if !name.ends_with("in-use") {
            let file = File::open(cluster.user.path(&record(name))).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
    }
    assert_outcome(&cluster.lint("--fetch"), &["shop-1.0.0"], &[]);
    assert_eq!(
        names.map(|name| cluster.user.path(&record(name)).exists()),
        [false, true, false, true]
    );
}
