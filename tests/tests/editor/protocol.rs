//! What an editor is told.

use std::net::TcpListener;

use seaworthy_builders::yaml::{blocking, budget, deployment};
use seaworthy_tests::language_client::LanguageClient;
use seaworthy_tests::programs::linter;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::folder_of;

const BLOCKS: &str = "pdb-blocks-eviction";

fn serving(files: &[(&str, &str)]) -> (LanguageClient, TempDir) {
    let folder = folder_of(files);
    let mut linter = linter();
    linter.env("SEAWORTHY_CACHE_DIR", folder.path().join(".git/cache"));
    (LanguageClient::start(linter, folder.path()).unwrap(), folder)
}

/// The diagnostic of a rule among the file's newest.
#[track_caller]
fn of_rule(client: &mut LanguageClient, name: &str, rule: &str) -> Option<Value> {
    let published = client.diagnostics(name).unwrap().expect("diagnostics are published");
    published.into_iter().find(|diagnostic| diagnostic["code"] == rule)
}

/// The text after an action whose one edit replaces whole lines.
fn applied(text: &str, action: &Value) -> String {
    let edit = &action["edit"]["changes"].as_object().unwrap().values().next().unwrap()[0];
    let line = |end: &str| edit["range"][end]["line"].as_u64().unwrap() as usize;
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    lines.splice(line("start")..line("end"), [edit["newText"].as_str().unwrap()]);
    lines.concat()
}

#[test]
fn unsaved_text_is_judged_with_the_files_around_it() {
    let (web, pdb) = (deployment("web", 3), budget("web", "minAvailable: 2"));
    let (mut client, _folder) = serving(&[("web.yaml", &web), ("pdb.yaml", &pdb)]);
    client.open("web.yaml", &web).unwrap();
    assert_eq!(of_rule(&mut client, "web.yaml", BLOCKS), None);

    client.change("web.yaml", &deployment("web", 2)).unwrap();
    let here = of_rule(&mut client, "web.yaml", BLOCKS).unwrap();
    assert_eq!(here["range"]["start"], json!({"line": 5, "character": 12}));
    assert_eq!(here["relatedInformation"][0]["location"]["uri"], client.uri("pdb.yaml"));
    assert!(of_rule(&mut client, "pdb.yaml", BLOCKS).is_some());
    let page = client.ask("hover", "web.yaml", 5).unwrap()["contents"]["value"].take();
    assert!(page.as_str().unwrap().starts_with("# pdb-blocks-eviction"), "{page}");

    let closed = json!({"textDocument": {"uri": client.uri("web.yaml")}});
    client.notify("textDocument/didClose", closed).unwrap();
    for name in ["web.yaml", "pdb.yaml"] {
        assert_eq!(client.diagnostics(name).unwrap(), Some(Vec::new()));
    }
    assert_eq!(client.shut_down().unwrap(), Some(0));
}

#[test]
fn columns_count_utf_16_units() {
    let before = "spec: {selector: {matchLabels: {app: é𝄞}}, maxUnavailable: ";
    let text = format!(
        "apiVersion: policy/v1\r\nkind: PodDisruptionBudget\r\nmetadata: {{name: a}}\r\n{before}0}}"
    );
    let (mut client, _folder) = serving(&[]);
    client.open("new.yaml", &text).unwrap();
    let at = |line, character| json!({"line": line, "character": character});
    let start = before.chars().count() + 1;
    let range = of_rule(&mut client, "new.yaml", BLOCKS).unwrap()["range"].take();
    assert_eq!(range, json!({"start": at(3, start), "end": at(3, start + 1)}));
    let actions = client.ask("codeAction", "new.yaml", 3).unwrap();
    let edit = &actions[0]["edit"]["changes"][client.uri("new.yaml")][0];
    assert_eq!(edit["range"], json!({"start": at(3, 0), "end": at(3, start + 2)}));
}

#[test]
fn a_fix_and_a_suppression_each_end_the_finding() {
    let (mut client, _folder) = serving(&[]);
    for text in [blocking("web"), blocking("web").replace('\n', "\r\n")] {
        client.open("pdb.yaml", &text).unwrap();
        let actions = client.ask("codeAction", "pdb.yaml", 5).unwrap();
        for (number, title, wanted) in [
            (0, "Fix", "maxUnavailable: 1"),
            (1, "Ignore", "  # seaworthy: ignore[pdb-blocks-eviction]"),
        ] {
            assert!(actions[number]["title"].as_str().unwrap().starts_with(title), "{actions:#}");
            let changed = applied(&text, &actions[number]);
            assert!(changed.contains(wanted), "{changed}");
            client.change("pdb.yaml", &changed).unwrap();
            assert_eq!(of_rule(&mut client, "pdb.yaml", BLOCKS), None);
        }
    }
}

#[test]
fn half_typed_text_and_odd_messages_never_stop_it() {
    let whole = format!("# é𝄞\n{}---\n{}", blocking("web"), deployment("web", 2));
    let (mut client, _folder) = serving(&[]);
    client.open("app.yaml", "").unwrap();
    let mut faults = 0;
    for (end, _) in whole.char_indices() {
        client.change("app.yaml", &whole[..end]).unwrap();
        let published = client.diagnostics("app.yaml").unwrap().unwrap();
        faults += published.iter().filter(|it| it["code"].is_null() && it["severity"] == 1).count();
    }
    assert_ne!(faults, 0);
    client.notify("textDocument/didChange", json!({"textDocument": 1})).unwrap();
    client.notify("textDocument/didOpen", json!({"textDocument": {"uri": "untitled:1"}})).unwrap();
    assert!(client.request("textDocument/hover", json!({})).is_err());
    assert!(client.request("textDocument/rename", json!({})).is_err());
    client.change("app.yaml", &format!("{whole}---\nkind: [")).unwrap();
    assert!(of_rule(&mut client, "app.yaml", BLOCKS).is_some());
}

#[test]
fn a_broken_config_is_shown_and_no_file_looks_clean() {
    let (mut client, _folder) = serving(&[("seaworthy.yaml", "version: 1\nrulez: {}")]);
    client.open("pdb.yaml", &blocking("web")).unwrap();
    let own = client.diagnostics("pdb.yaml").unwrap().unwrap();
    assert!(own[0]["message"].as_str().unwrap().starts_with("not checked"), "{own:?}");
    assert_eq!(
        client.diagnostics("seaworthy.yaml").unwrap().unwrap()[0]["range"]["start"]["line"],
        1
    );
    client.open("seaworthy.yaml", "version: 1").unwrap();
    assert!(of_rule(&mut client, "pdb.yaml", BLOCKS).is_some());
    assert_eq!(client.diagnostics("seaworthy.yaml").unwrap(), Some(Vec::new()));
}

#[test]
#[ignore = "needs kustomize"]
fn an_overlay_is_built_again_on_save() {
    let overlay =
        |count| format!("resources: [../base]\nreplicas: [{{name: web, count: {count}}}]\n");
    let (mut client, folder) = serving(&[
        ("base/kustomization.yaml", "resources: [web.yaml, pdb.yaml]"),
        ("base/web.yaml", &deployment("web", 3)),
        ("base/pdb.yaml", &budget("web", "minAvailable: 2")),
        ("prod/kustomization.yaml", &overlay(3)),
    ]);
    client.open("prod/kustomization.yaml", &overlay(3)).unwrap();
    client.diagnostics("base/pdb.yaml").unwrap();
    client.change("prod/kustomization.yaml", &overlay(2)).unwrap();
    assert_eq!(client.diagnostics("base/pdb.yaml").unwrap(), None);
    std::fs::write(folder.path().join("prod/kustomization.yaml"), overlay(2)).unwrap();
    let saved = json!({"textDocument": {"uri": client.uri("prod/kustomization.yaml")}});
    client.notify("textDocument/didSave", saved).unwrap();
    assert!(of_rule(&mut client, "base/pdb.yaml", BLOCKS).is_some());
}

#[test]
#[ignore = "needs kustomize"]
fn it_fetches_nothing_whatever_the_config_permits() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let overlay = format!("resources: ['http://{}/app.yaml']", listener.local_addr().unwrap());
    let config = "render: {fetch: true, allowRemote: true, timeoutSeconds: 2}";
    let (mut client, _folder) =
        serving(&[("seaworthy.yaml", config), ("kustomization.yaml", &overlay)]);
    client.open("kustomization.yaml", &overlay).unwrap();
    assert_ne!(client.diagnostics("kustomization.yaml").unwrap().unwrap(), Vec::<Value>::new());
    assert!(listener.accept().is_err());
}
