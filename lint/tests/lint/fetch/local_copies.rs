//! `render.sources`, which needs no network.

use seaworthy_builders::yaml::blocking;

use super::servers::package;
use super::{Cluster, application, assert_outcome, helm_release, oci_release};
use crate::project::assert_has;

fn with_sources(manifests: &[String], sources: &str) -> Cluster {
    let cluster = Cluster::of(manifests);
    cluster.project.write("seaworthy.yaml", format!("render:\n  sources: {{{sources}}}\n"));
    cluster
}

#[test]
#[ignore = "needs helm"]
fn a_chart_is_mapped_by_its_own_url_or_by_its_repositorys() {
    let cluster = with_sources(
        &[
            helm_release("archive", "url: 'https://a.example.com/'", "1.0.0"),
            helm_release("exact", "url: 'https://b.example.com'", "1.0.0"),
            helm_release("range", "url: 'https://b.example.com'", "1.x"),
            oci_release("folder", "oci://registry.example.com/charts/web", "tag: 2.0.0"),
            application(
                "argo",
                "repoURL: registry.example.com/charts, chart: web, targetRevision: 2.0.0",
            ),
        ],
        "'https://a.example.com/web': web-1.0.0.tgz, 'https://b.example.com/': ., \
         'oci://registry.example.com/charts/web': web",
    );
    for version in ["1.0.0", "1.1.0", "2.0.0"] {
        package(&cluster.project, version);
    }
    let found = ["archive-1.0.0", "argo-2.0.0", "exact-1.0.0", "folder-2.0.0", "range-1.1.0"];
    assert_outcome(&cluster.lint(""), &found, &[]);
}

#[test]
fn a_repository_is_mapped_in_any_form_of_its_url() {
    let urls = [
        "https://example.com/Team/Platform.git/",
        "ssh://git@example.com:2222/team/platform",
        "git@example.com:team/platform.git",
        "https://example.com/other-team/platform",
    ];
    for (url, is_mapped) in urls.into_iter().zip([true, true, true, false]) {
        let manifests = [application("app", &format!("repoURL: '{url}', path: deploy"))];
        let cluster = with_sources(&manifests, "'https://example.com/team/platform': copy");
        cluster.project.write("copy/deploy/pdb.yaml", blocking("copied"));
        let (found, unchecked): (&[_], &[_]) =
            if is_mapped { (&["copied"], &[]) } else { (&[], &["remote"]) };
        assert_outcome(&cluster.lint(""), found, unchecked);
    }
}

#[test]
fn a_copy_that_is_not_there_is_a_missing_file() {
    let cluster = with_sources(
        &[
            helm_release("absent", "url: 'https://a.example.com'", "1.0.0"),
            helm_release("empty", "url: 'https://b.example.com'", "1.0.0"),
        ],
        "'https://a.example.com/web': vendor/web, 'https://b.example.com': cluster",
    );
    let run = cluster.lint("");
    assert_outcome(&run, &[], &["missing-file"; 2]);
    assert_has(&run.remarks("unchecked"), "to vendor/web, which does not exist");
    assert_has(&run.remarks("unchecked"), "to cluster, which holds no such chart");
}
