//! Sources that are too large, too slow or not what they claim to be.

use std::fs::File;
use std::io::{self, Read, Write};

use super::servers::{ChartRepository, GitRemote, Listener, tool};
use super::{Cluster, application, assert_outcome, helm_release, kustomization};
use crate::project::{Run, assert_has};

#[test]
#[ignore = "needs git and helm"]
fn a_manifests_text_is_never_an_option_or_a_command() {
    let server = Listener::new(drop);
    let (http, git) = (format!("http://{}", server.address), format!("git://{}/a", server.address));
    let cluster = Cluster::of(&[
        kustomization("transport", "ext::touch marker", "branch: main"),
        kustomization("option", "--upload-pack=touch marker", "branch: main"),
        kustomization("commit", &git, "commit: --upload-pack=touch"),
        application("flag", &format!("repoURL: '{http}', chart: --untar, targetRevision: 1.0.0")),
        application("path", &format!("repoURL: '{http}', chart: ../web, targetRevision: 1.0.0")),
    ]);
    let run = cluster.lint("--fetch");
    assert_outcome(&run, &[], &["remote"; 5]);
    let messages = run.remarks("unchecked");
    assert_eq!(messages.matches("its URL is not https").count(), 2, "{messages}");
    assert_eq!(messages.matches("not the name of a chart").count(), 2, "{messages}");
    assert_has(&messages, "not the hash of a commit");
    assert_eq!(server.visits(), 0);
}

#[test]
#[ignore = "needs git and helm"]
fn a_server_that_never_answers_is_given_up_on() {
    let (sender, hung_up) = std::sync::mpsc::channel();
    let server = Listener::new(move |mut stream| {
        let _ = io::copy(&mut stream, &mut io::sink());
        let _ = sender.send(());
    });
    let url = format!("http://ci:hunter2@{}/a", server.address);
    let cluster = Cluster::of(&[
        helm_release("chart", &format!("url: '{url}'"), "1.0.0"),
        kustomization("git", &url, "branch: main"),
    ]);
    cluster.project.write("seaworthy.yaml", "render: {timeoutSeconds: 2}\n");
    let run = cluster.lint("--fetch");
    assert_outcome(&run, &[], &["remote"; 2]);
    assert_eq!(run.remarks("unchecked").matches("it was stopped after 2 s").count(), 2);
    assert!(!run.screen().contains("hunter2"));
    for _ in 0..server.visits() {
        hung_up.recv_timeout(std::time::Duration::from_secs(10)).unwrap();
    }
    assert_eq!(cluster.stored().len(), 0);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_unpacks_large_is_refused() {
    let server = ChartRepository::new(&["1.0.0"], None);
    File::create(server.folder.path("web/zeros")).unwrap().set_len(101 << 20).unwrap();
    tool(&server.folder, "tar -czf web-1.0.0.tgz web");
    let cluster =
        Cluster::of(&[helm_release("shop", &format!("url: '{}'", server.url()), "1.0.0")]);
    let run = cluster.lint("--fetch");
    assert_outcome(&run, &[], &["remote"]);
    assert_has(&run.remarks("unchecked"), "over the limit of 100 MiB");
    assert_eq!(cluster.stored().len(), 0);
}

#[test]
#[ignore = "needs git"]
fn a_repository_that_unpacks_large_is_refused() {
    let remote = GitRemote::new();
    remote.folder.write("platform/zeros", vec![0; 8 << 20]);
    remote.commit("small");
    let blob = remote.git("rev-parse HEAD:zeros");
    let copies: String =
        (0..65).map(|number| format!("--cacheinfo 100644,{blob},copy{number} ")).collect();
    remote.git(&format!("update-index --add {copies}"));
    remote.git("commit --message=large");
    let cluster = Cluster::of(&[kustomization("large", &remote.url(), "branch: main")]);
    let run = cluster.lint("--fetch");
    assert_outcome(&run, &[], &["remote"]);
    assert_has(&run.remarks("unchecked"), "over the limit of 512 MiB");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs helm"]
fn a_download_past_the_limit_is_cut_off() {
    let server = Listener::new(|mut stream| {
        let _ = stream.read(&mut [0; 4096]);
        let _ = write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n");
        let _ = (0..260).try_for_each(|_| stream.write_all(&vec![b' '; 1 << 20]));
        let _ = io::copy(&mut stream, &mut io::sink());
    });
    let cluster =
        Cluster::of(&[helm_release("shop", &format!("url: 'http://{}'", server.address), "1.0.0")]);
    assert_has(&cluster.lint("--fetch").remarks("unchecked"), "over the limit of 256 MiB");
}

#[test]
fn a_missing_program_is_a_missing_tool() {
    let server = Listener::new(drop);
    let url = format!("http://{}/a", server.address);
    let cluster = Cluster::of(&[
        helm_release("chart", &format!("url: '{url}'"), "1.0.0"),
        kustomization("git", &url, "branch: main"),
    ]);
    let run = Run::of(cluster.command("--fetch").env("PATH", cluster.user.path("empty")));
    assert_outcome(&run, &[], &["tool"; 2]);
    assert_has(&run.remarks("unchecked"), "git is not on PATH");
    assert_has(&run.remarks("unchecked"), "helm is not on PATH");
}
