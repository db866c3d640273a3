//! Folders, overlays, charts and revisions that are too large.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::thread;

use anyhow::Result;
use serde_json::json;

use super::gitops::application;
use super::{Case, run, write};
use crate::scale::workload_with_budget;

pub(super) const CASES: &[Case] = &[
    Case {
        name: "A source whose folders link twice to the next, 30 deep",
        make: linked_folders,
        words: "2000 links",
    },
    Case { name: "Kustomizations 600 deep", make: |folder| nested(folder, 600, 1), words: "500" },
    Case {
        name: "Kustomizations that include the next twice, 30 deep",
        make: |folder| nested(folder, 30, 2),
        words: "10,000",
    },
    Case { name: "A packed chart that unpacks to 600 MiB", make: packed_zeros, words: "100 MiB" },
    Case { name: "A packed chart of 20,000 files", make: packed_files, words: "10,000 files" },
    Case { name: "A chart with 600 dependencies", make: dependencies, words: "500" },
    Case {
        name: "An inflated chart with 600 packed subcharts",
        make: packed_subcharts,
        words: "limit of 500",
    },
    Case {
        name: "An overlay whose build reveals 60 inputs",
        make: revealed_inputs,
        words: "over 50 inputs",
    },
    Case {
        name: "A Helm repository whose index never ends",
        make: endless_download,
        words: "256 MiB",
    },
    Case { name: "A fetched commit of 520 MiB", make: large_remote, words: "512 MiB" },
    Case {
        name: "`--since` over 520 MiB of deleted files",
        make: large_revision,
        words: "512 MiB",
    },
];

const CHART: &str = "apiVersion: v2\nname: app\nversion: 1.0.0\n";
const COMMIT: &str = "-c user.name=a -c user.email=a@example.com commit -qm a";

/// Each folder links twice to the next, which makes a thousand million paths.
fn linked_folders(folder: &Path) -> Result<&'static str> {
    for level in (0..30).rev() {
        let own = folder.join(level.to_string());
        fs::create_dir_all(folder.join((level + 1).to_string()))?;
        fs::create_dir_all(&own)?;
        for name in ["a", "b"] {
            run(&own, "ln", &format!("-s ../{} {name}", level + 1))?;
        }
    }
    write(folder, "cluster/app.yaml", application("app", "0"))?;
    Ok("cluster")
}

fn nested(folder: &Path, depth: usize, times: usize) -> Result<&'static str> {
    for level in 0..depth {
        let next = vec![format!("../{}", level + 1); times];
        write(folder, &format!("{level}/kustomization.yaml"), format!("resources: {next:?}"))?;
    }
    write(folder, &format!("{depth}/kustomization.yaml"), "resources: [app.yaml]")?;
    write(folder, &format!("{depth}/app.yaml"), workload_with_budget(0))
}

fn packed_zeros(folder: &Path) -> Result<&'static str> {
    write(folder, "app/Chart.yaml", CHART)?;
    File::create(folder.join("app/zeros"))?.set_len(600 << 20)?;
    pack(folder)
}

fn packed_files(folder: &Path) -> Result<&'static str> {
    write(folder, "app/Chart.yaml", CHART)?;
    for number in 0..20_000 {
        write(folder, &format!("app/templates/{number}.yaml"), "")?;
    }
    pack(folder)
}

fn pack(folder: &Path) -> Result<&'static str> {
    run(folder, "tar", "-czf app.tgz app")?;
    fs::remove_dir_all(folder.join("app"))?;
    Ok("app.tgz")
}

fn dependencies(folder: &Path) -> Result<&'static str> {
    let mut chart = format!("{CHART}dependencies:\n");
    for number in 0..600 {
        write(
            folder,
            &format!("{number}/Chart.yaml"),
            CHART.replace("app", &format!("c{number}")),
        )?;
        chart +=
            &format!("- {{name: c{number}, version: 1.0.0, repository: 'file://../{number}'}}\n");
    }
    write(folder, "app/Chart.yaml", chart)?;
    Ok("app")
}

fn packed_subcharts(folder: &Path) -> Result<&'static str> {
    write(folder, "app/Chart.yaml", CHART)?;
    let archive = folder.join(pack(folder)?);
    write(folder, "charts/app/Chart.yaml", CHART)?;
    fs::create_dir(folder.join("charts/app/charts"))?;
    for number in 0..600 {
        fs::copy(&archive, folder.join(format!("charts/app/charts/{number}.tgz")))?;
    }
    write(folder, "kustomization.yaml", "helmCharts: [{name: app}]")?;
    Ok("kustomization.yaml")
}

/// Each transformer is itself built, so only the build tells where its patch is.
fn revealed_inputs(folder: &Path) -> Result<&'static str> {
    let mut transformers = String::new();
    for number in 0..60 {
        let transformer = json!({
            "apiVersion": "builtin", "kind": "PatchTransformer",
            "metadata": {"name": format!("t{number}")}, "path": format!("patch-{number}"),
        });
        transformers += &format!("---\n{transformer}\n");
        write(
            folder,
            &format!("app/patch-{number}"),
            "{apiVersion: v1, kind: Service, metadata: {name: a}}",
        )?;
    }
    write(folder, "app/plugins/all.yaml", transformers)?;
    write(folder, "app/plugins/kustomization.yaml", "resources: [all.yaml]")?;
    write(folder, "app/kustomization.yaml", "transformers: [plugins]")?;
    write(folder, "cluster/app.yaml", application("app", "app"))?;
    Ok("cluster")
}

fn endless_download(folder: &Path) -> Result<&'static str> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || -> io::Result<u64> {
        let (mut stream, _) = listener.accept()?;
        BufReader::new(&stream).read_line(&mut String::new())?;
        stream.write_all(b"HTTP/1.0 200 OK\r\n\r\n")?;
        io::copy(&mut io::repeat(b'#'), &mut stream)
    });
    let mut application = application("app", "");
    application["spec"]["source"] =
        json!({"repoURL": url, "chart": "app", "targetRevision": "1.0.0"});
    write(folder, "app.yaml", application)?;
    Ok("--fetch")
}

/// Commits 65 manifests of 8 MiB.
fn commit_large(folder: &Path) -> Result<()> {
    write(folder, "0.yaml", "# A comment.\n".repeat((8 << 20) / 13))?;
    for number in 1..65 {
        fs::hard_link(folder.join("0.yaml"), folder.join(format!("{number}.yaml")))?;
    }
    for line in ["init -q", "add .", COMMIT] {
        run(folder, "git", line)?;
    }
    Ok(())
}

fn large_remote(folder: &Path) -> Result<&'static str> {
    let remote = folder.join("remote");
    commit_large(&remote)?;
    let source = format!("{{repoURL: 'file://{}', path: elsewhere}}", remote.display());
    let application = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: app}}\n\
         spec: {{source: {source}}}\n"
    );
    write(folder, "cluster/app.yaml", application)?;
    Ok("--fetch cluster")
}

fn large_revision(folder: &Path) -> Result<&'static str> {
    commit_large(folder)?;
    run(folder, "git", "rm -qr .")?;
    write(folder, "app.yaml", workload_with_budget(0))?;
    Ok("--since=HEAD")
}
