//! A run that is killed, or that runs out of disk, while it pulls and renders.

use std::process::{Command, Stdio};
use std::time::Instant;

use super::servers::{ChartRepository, GitRemote};
use super::{Cluster, assert_outcome, helm_release, kustomization};
use crate::project::Run;

const FOUND: [&str; 2] = ["shop-1.0.0", "tag-first"];

/// A chart and a Git folder, both pinned. The servers run for as long as they are kept.
fn with_two_sources() -> (Cluster, ChartRepository, GitRemote) {
    let (charts, remote) = (ChartRepository::new(&["1.0.0"], None), GitRemote::new());
    remote.folder.write("platform/large.txt", "text\n".repeat(10_000));
    remote.commit("first");
    remote.git("tag v1.0.0");
    let cluster = Cluster::of(&[
        helm_release("shop", &format!("url: '{}'", charts.url()), "1.0.0"),
        kustomization("tag", &remote.url(), "tag: v1.0.0"),
    ]);
    (cluster, charts, remote)
}

/// What is left in the cache is whole or counts for nothing, and the next pull mends it.
#[track_caller]
fn assert_recovers(cluster: &Cluster) {
    let offline = cluster.lint("");
    let counts = ["findings", "unchecked", "errors"].map(|list| offline.list(list).len());
    assert_eq!((counts[0] + counts[1], counts[2]), (2, 0), "{}", offline.screen());
    assert_outcome(&cluster.lint("--fetch"), &FOUND, &[]);
    assert_outcome(&cluster.lint(""), &FOUND, &[]);
}

/// The children of a killed run may still be writing, so the old folder is only moved aside.
fn empty_cache(cluster: &Cluster, round: u32) {
    let _ = std::fs::rename(cluster.user.path("cache"), cluster.user.path(&format!("old-{round}")));
}

#[test]
#[ignore = "needs git, helm and kustomize"]
fn a_kill_at_any_moment_changes_no_later_result() {
    const MOMENTS: u32 = 12;
    let (cluster, _charts, _remote) = with_two_sources();
    let began = Instant::now();
    assert_outcome(&cluster.lint("--fetch"), &FOUND, &[]);
    let whole = began.elapsed();
    for moment in 1..MOMENTS {
        empty_cache(&cluster, moment);
        let mut command = cluster.command("--fetch");
        // A killed run leaves its temporary folders, which then go with the test's own.
        command.env("TMPDIR", cluster.user.path("")).stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        std::thread::sleep(whole * moment / MOMENTS);
        child.kill().unwrap();
        child.wait().unwrap();
        assert_recovers(&cluster);
    }
}

/// Past the limit on a file's size, a write is cut short and fails, as it does on a full disk.
#[test]
#[ignore = "needs git, helm and kustomize"]
fn writes_that_fail_part_way_change_no_later_result() {
    let (cluster, _charts, _remote) = with_two_sources();
    for blocks in [0, 1, 2, 8, 32] {
        empty_cache(&cluster, blocks);
        let linter = cluster.command("--fetch");
        let mut limited = Command::new("sh");
        limited.args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""), "sh"]);
        limited
            .arg(linter.get_program())
            .args(linter.get_args())
            .current_dir(cluster.project.path(""));
        limited.envs(linter.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let run = Run::of(&mut limited);
        assert!(!run.list("unchecked").is_empty(), "{blocks} blocks: {}", run.screen());
        assert_recovers(&cluster);
    }
}
