//! A repository of Kustomize overlays and Helm charts.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::scale::workload_with_budget;

pub(crate) const ENVIRONMENTS: [&str; 3] = ["dev", "staging", "prod"];
const WORKLOADS_EACH: usize = 10;

/// Each app has a base, an overlay for each environment, and a chart. Every budget blocks eviction,
/// so each finding has to be traced to its source, and those of the overlays merged.
pub(crate) fn write_repository(root: &Path, apps: usize) -> Result<()> {
    for app in 0..apps {
        let write = |name: &str, text: &str| -> Result<()> {
            let path = root.join(format!("app-{app}")).join(name);
            fs::create_dir_all(path.parent().context("a file has a folder")?)?;
            Ok(fs::write(path, text)?)
        };
        let first = app * WORKLOADS_EACH;
        let manifests: String = (first..first + WORKLOADS_EACH).map(workload_with_budget).collect();
        write("base/app.yaml", &manifests)?;
        write("base/kustomization.yaml", "resources: [app.yaml]\n")?;
        for environment in ENVIRONMENTS {
            let overlay = format!(
                "namespace: {environment}\nresources: [../../base]\n\
                 patches: [{{path: replicas.yaml, target: {{name: app-{first}, kind: Deployment}}}}]\n"
            );
            write(&format!("overlays/{environment}/kustomization.yaml"), &overlay)?;
            let patch = "- {op: replace, path: /spec/replicas, value: 2}\n";
            write(&format!("overlays/{environment}/replicas.yaml"), patch)?;
        }
        write("chart/Chart.yaml", &format!("apiVersion: v2\nname: app-{app}\nversion: 1.0.0\n"))?;
        write("chart/values.yaml", "replicas: 3\n")?;
        let template = manifests.replace("replicas: 3", "replicas: {{ .Values.replicas }}");
        write("chart/templates/app.yaml", &template)?;
    }
    Ok(())
}
