//! What a run would write.

use seaworthy_builders::yaml::{budget, deployment};

use super::{CANARY, Stranger};
use crate::project::assert_has;

#[test]
fn no_output_goes_through_a_link() {
    for (link, target, path) in [
        ("out", "outside/name.txt", "out"),
        ("out", "outside", "out/name.txt"),
        ("out", "outside/new.txt", "out"),
        ("out", "repo/.git/HEAD", "out"),
    ] {
        let stranger = Stranger::with(&[("a.yaml", &deployment("a", 2))]).link(link, target);
        for line in [
            "lint a.yaml -o",
            "lint a.yaml --write-baseline",
            "simulate apply -f a.yaml --zones 1 --html",
        ] {
            assert_has(&stranger.is_refused(&format!("{line} {path}")), "out is a link");
        }
        assert_eq!(stranger.0.read("outside/name.txt"), CANARY);
        assert!(!stranger.0.path("outside/new.txt").exists());
    }
}

#[test]
fn output_goes_where_the_user_says() {
    let stranger = Stranger::with(&[("a.yaml", &deployment("a", 2))]);
    for (given, path) in [("report", "repo/report"), ("../report", "report")] {
        stranger.run(&format!("lint --untrusted -o {given}"));
        assert_has(&stranger.0.read(path), "Checked 1 workload");
    }
}

#[test]
fn with_or_without_the_flag_no_fix_follows_a_link_out() {
    let (broken, fixed) = (budget("a", "maxUnavailable: '1'"), budget("a", "maxUnavailable: 1"));
    for flag in ["", "--untrusted"] {
        for (link, target, paths) in [
            ("a.yaml", "other/a.yaml", "."),
            ("a.yaml", "other/a.yaml", "a.yaml own.yaml"),
            ("deploy", "other", "."),
            ("deploy", "other", "deploy own.yaml"),
            ("deploy", "other", "deploy/a.yaml own.yaml"),
        ] {
            let own = broken.replace(" a", " b");
            let stranger = Stranger::with(&[("own.yaml", &own)]).link(link, target);
            stranger.0.write("other/a.yaml", &broken);
            let run = stranger.run(&format!("lint --fix {flag} {paths}"));
            assert_eq!(stranger.0.read("other/a.yaml"), broken, "{flag} {paths}");
            assert_eq!(stranger.0.read("repo/own.yaml"), fixed.replace(" a", " b"));
            assert_has(&run.stderr, if flag.is_empty() { "was not fixed" } else { "refused" });
        }
    }
}

#[test]
fn an_untrusted_file_with_another_hard_link_is_not_written() {
    let broken = budget("a", "maxUnavailable: '1'");
    let stranger = Stranger::with(&[("a.yaml", &broken)]);
    std::fs::hard_link(stranger.0.path("repo/a.yaml"), stranger.0.path("a.yaml")).unwrap();
    assert_has(&stranger.run("lint --untrusted --fix").stderr, "was not fixed");
    assert_has(&stranger.is_refused("lint -o a.yaml"), "other hard links");
    assert_eq!(stranger.0.read("a.yaml"), broken);
}
