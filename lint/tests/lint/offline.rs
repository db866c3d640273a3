//! With remote access off no renderer reaches any address, and no odd input makes one wait.

use seaworthy_builders::yaml::blocking;

use crate::project::{Project, assert_has};
use crate::server::Server;

const CHART: &str = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";

/// The archive of a chart that has one further file.
pub(crate) fn packed(name: &str, path: &str, content: &[u8]) -> Vec<u8> {
    let gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let mut archive = tar::Builder::new(gzip);
    let chart = CHART.replace("shop", name);
    for (path, content) in [("Chart.yaml", chart.as_bytes()), (path, content)] {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, format!("{name}/{path}"), content).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

/// Lints with remote access off, and then with it on, which shows that the case is real.
#[track_caller]
fn offline_screen(project: &Project, server: &Server) -> String {
    let before = server.visits();
    let screen = project.run("lint").screen();
    assert_eq!(server.visits(), before, "{screen}");
    project.write("seaworthy.yaml", "render: {allowRemote: true}");
    let online = project.run("lint").screen();
    assert!(server.visits() > before, "{online}");
    screen
}

#[test]
#[ignore = "needs kustomize"]
fn a_remote_file_is_found_under_any_spelling_of_its_key() {
    let server = Server::serving(blocking("a"));
    for kustomization in [
        "Resources: [URL]",
        "re\u{17f}ources: [URL]",
        "RESOURCES: []\nResources: [URL]",
        "patches: [{Path: URL}]",
        "ConfigMapGenerator: [{name: a, Files: [b=URL]}]",
        "transformers: ['{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, Path: URL}']",
    ] {
        let url = format!("http://127.0.0.1:{}/a.yaml", server.port);
        let project = Project::of(&[("kustomization.yaml", &kustomization.replace("URL", &url))]);
        assert_has(&offline_screen(&project, &server), "is remote and was not fetched");
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_remote_schema_is_skipped_wherever_it_is() {
    let server = Server::serving("{}".to_owned());
    let url = format!("http://127.0.0.1:{}/a.json", server.port);
    let schema = format!("{{\"$ref\":\n  \"{url}\"}}");
    let subchart = packed("db", "values.schema.json", schema.as_bytes());
    for (path, content) in [
        ("values.schema.json", schema.clone().into_bytes()),
        ("values.schema.json", format!(r#"{{"$schema": "{url}"}}"#).into()),
        ("values.schema.json", format!(r#"{{"$id": "{url}", "$ref": "b.json"}}"#).into()),
        ("charts/db.tgz", subchart.clone()),
        ("charts/outer.tgz", packed("outer", "charts/db.tgz", &subchart)),
    ] {
        for is_inflated in [false, true] {
            let project = Project::of(&[
                ("charts/shop/Chart.yaml", CHART),
                ("charts/shop/values.yaml", "{}"),
                ("charts/shop/templates/pdb.yaml", &blocking("a")),
            ]);
            project.write(&format!("charts/shop/{path}"), &content);
            if is_inflated {
                project.write("kustomization.yaml", "helmCharts: [{name: shop}]");
            }
            assert_has(&offline_screen(&project, &server), "exit 1\n");
        }
    }
}

/// No file holds the URL as a path until Kustomize has built the transformer's settings.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs kustomize"]
fn the_kernel_stops_a_request_that_no_parsing_foresees() {
    let server = Server::serving(blocking("a"));
    let url = format!("http://127.0.0.1:{}/a.yaml", server.port);
    let patch = format!(r#"'[{{"op": "add", "path": "/path", "value": "{url}"}}]'"#);
    let built = format!("resources: [a.yaml]\npatches: [{{target: {{name: a}}, patch: {patch}}}]");
    let project = Project::of(&[
        ("kustomization.yaml", "transformers: [built]"),
        ("built/kustomization.yaml", &built),
        ("built/a.yaml", "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: a}\n"),
    ]);
    assert_has(&offline_screen(&project, &server), "1 remote source");
}

#[cfg(unix)]
#[test]
#[ignore = "needs kustomize and helm"]
fn a_pipe_that_nobody_named_is_refused_and_not_waited_for() {
    let values = "render: {charts: {.: {environments: {a: {values: [pipe]}}}}}";
    for files in [
        [("kustomization.yaml", "resources: [pipe]")].as_slice(),
        &[("kustomization.yaml", "configMapGenerator: [{name: a, envs: [pipe]}]")],
        &[("Chart.yaml", CHART), ("seaworthy.yaml", values)],
    ] {
        let project = Project::of(files);
        let made = std::process::Command::new("mkfifo").arg(project.path("pipe")).status();
        assert!(made.unwrap().success());
        let run = project.run("lint");
        assert_eq!(run.code, 2);
        assert_has(&run.stderr, "is a pipe or a device");
    }
}

#[test]
#[ignore = "needs kustomize"]
fn deep_kustomizations_are_no_loop() {
    let project = Project::of(&[("0/kustomization.yaml", "resources: [pdb.yaml]")]);
    project.write("0/pdb.yaml", blocking("a"));
    for (depth, code, message) in [(105, 1, ""), (505, 2, "past the limit of 500 levels")] {
        for level in 1..depth {
            let base = format!("resources: [../{}]", level - 1);
            project.write(&format!("{level}/kustomization.yaml"), base);
        }
        let run = project.run("lint");
        assert_eq!(run.code, code, "{run:?}");
        assert_has(&run.stderr, message);
    }
}
