//! Measures a cold and a warm run of the linter beside Helm and Kustomize alone.
#![allow(clippy::print_stdout)]

use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use seaworthy_tests::programs::{linter, tool};
use serde_json::Value;

/// Prints a Markdown table. Needs helm and kustomize on PATH.
#[derive(Parser)]
struct Args {
    /// Small inputs and one round, to see that it works
    #[arg(long)]
    quick: bool,
}

/// The files of one application. Its budget blocks eviction, so each render gives a finding.
const MANIFESTS: [(&str, &str); 4] = [
    (
        "deployment.yaml",
        "apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
spec:
  replicas: REPLICAS
  selector:
    matchLabels: {app: NAME}
  template:
    metadata:
      labels: {app: NAME}
    spec:
      containers:
        - name: app
          image: registry.example.com/NAME:1.4
          ports: [{name: http, containerPort: 8080}]
          envFrom: [{configMapRef: {name: NAME}}]
          readinessProbe: {httpGet: {path: /ready, port: http}}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 128Mi}
",
    ),
    (
        "service.yaml",
        "apiVersion: v1\nkind: Service\nmetadata:\n  name: NAME\nspec:\n  selector: {app: NAME}\n  \
         ports: [{port: 80, targetPort: http}]\n",
    ),
    (
        "config.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: NAME\ndata: {MODE: fast}\n",
    ),
    (
        "pdb.yaml",
        "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata:\n  name: NAME\nspec:\n  \
         maxUnavailable: 0\n  selector:\n    matchLabels: {app: NAME}\n",
    ),
];

fn main() -> Result<()> {
    let (apps, rounds) = if Args::parse().quick { (5, 1) } else { (100, 5) };
    let threads = thread::available_parallelism()?.get();
    let repository = tempfile::tempdir()?;
    let root = repository.path();
    for app in 0..apps {
        write_app(root, &format!("app-{app}"))?;
    }

    // The three take turns, so that a busy moment slows them all alike.
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..rounds {
        let cache = tempfile::tempdir()?;
        times[0].push(renderers_alone(root, apps, threads)?);
        let (cold, cold_report) = lint(root, cache.path(), threads)?;
        let (warm, warm_report) = lint(root, cache.path(), threads)?;
        ensure!(cold_report == warm_report, "the cache changed the report");
        let findings = cold_report["findings"].as_array().context("the report has no findings")?;
        let budgets = findings.iter().filter(|found| found["rule"] == "pdb-blocks-eviction");
        ensure!(budgets.count() == 2 * apps, "not every chart and overlay was checked");
        times[1].push(cold);
        times[2].push(warm);
    }
    let [alone, cold, warm] = times.map(|mut times| {
        times.sort();
        times[times.len() / 2].as_secs_f64()
    });

    println!("{apps} charts and {apps} overlays on {threads} threads, median of {rounds}\n");
    println!("| Run | Time | Ratio | Target |\n|---|---|---|---|");
    println!("| Helm and Kustomize alone | {alone:.3} s | | |");
    println!("| Cold | {cold:.3} s | {:.2} times the renderers | at most 1.15 |", cold / alone);
    println!("| Warm | {warm:.3} s | {:.1} times faster than cold | at least 20 |", cold / warm);
    Ok(())
}

/// Writes a chart, and an overlay with its base.
fn write_app(root: &Path, name: &str) -> Result<()> {
    let write = |path: &str, text: &str| -> Result<()> {
        let path = root.join(name).join(path);
        fs::create_dir_all(path.parent().context("a file has a folder")?)?;
        Ok(fs::write(path, text)?)
    };
    for (file, text) in MANIFESTS {
        write(&format!("base/{file}"), &text.replace("NAME", name).replace("REPLICAS", "1"))?;
        let template = text
            .replace("NAME", "{{ .Values.name }}")
            .replace("REPLICAS", "{{ .Values.replicas }}");
        write(&format!("chart/templates/{file}"), &template)?;
    }
    let resources = MANIFESTS.map(|(file, _)| file).join(", ");
    write("base/kustomization.yaml", &format!("resources: [{resources}]\n"))?;
    write(
        "overlay/kustomization.yaml",
        "namespace: prod\nresources: [../base]\n\
         patches: [{path: replicas.yaml, target: {kind: Deployment}}]\n",
    )?;
    write("overlay/replicas.yaml", "- {op: replace, path: /spec/replicas, value: 3}\n")?;
    write("chart/Chart.yaml", &format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"))?;
    write("chart/values.yaml", &format!("name: {name}-chart\nreplicas: 3\n"))
}

/// Runs each renderer as a user would by hand, and reads its output.
fn renderers_alone(root: &Path, apps: usize, threads: usize) -> Result<Duration> {
    let mut commands = Vec::new();
    for app in 0..apps {
        for (program, verb, folder) in
            [("helm", "template", "chart"), ("kustomize", "build", "overlay")]
        {
            let mut command = tool(program);
            command.arg(verb).arg(root.join(format!("app-{app}")).join(folder));
            commands.push(command);
        }
    }
    let commands = Mutex::new(commands);
    let next = || -> Option<Command> { commands.lock().ok()?.pop() };
    let work = || -> Result<()> {
        while let Some(mut command) = next() {
            ensure!(command.output()?.status.success(), "{command:?} failed");
        }
        Ok(())
    };
    let began = Instant::now();
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panics"))
    })?;
    Ok(began.elapsed())
}

fn lint(root: &Path, cache: &Path, threads: usize) -> Result<(Duration, Value)> {
    let mut command = linter();
    command.current_dir(root).args(["lint", "--ruleset=latest", "--format=json", "."]);
    command.env("SEAWORTHY_CACHE_DIR", cache).env("RAYON_NUM_THREADS", threads.to_string());
    let began = Instant::now();
    let output = command.output()?;
    let time = began.elapsed();
    // Exit code 1 means findings.
    ensure!(output.status.code() == Some(1), "{}", String::from_utf8_lossy(&output.stdout));
    Ok((time, serde_json::from_slice(&output.stdout)?))
}
