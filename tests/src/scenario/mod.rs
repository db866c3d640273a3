//! Plays random scenarios through `seaworthy simulate` and through a real control plane.

mod generator;
mod play;
mod references;
mod settle;
mod workloads;

use std::ffi::OsStr;
use std::fs;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::play::play;
use crate::control_plane::ControlPlane;
use crate::programs::linter;

/// Nodes and manifests, in the order in which they are applied, and the event that then happens.
#[derive(Debug)]
pub struct Scenario {
    pub namespace: String,
    pub objects: Vec<Value>,
    pub operation: Operation,
}

#[derive(Debug)]
pub enum Operation {
    Apply,
    Drain(String),
    /// Names a workload as `kind/name`.
    Rollout(String),
    ZoneLoss(String),
    Upgrade,
}

/// What the control plane did.
#[derive(Debug, Deserialize, Serialize)]
pub struct Observed {
    pub outcome: String,
    pub pending: usize,
    pub missing: usize,
    /// Each pod as `name@node`, before and after the operation, for reading a disagreement.
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// What the simulator said.
#[derive(Debug, Deserialize)]
pub struct Predicted {
    pub outcome: String,
    pub tried: Vec<Tried>,
}

/// One result among the placements that the simulator tried.
#[derive(Debug, Deserialize)]
pub struct Tried {
    pub outcome: String,
    pub pending: usize,
    pub missing: usize,
}

impl Operation {
    /// The event and its target, as `seaworthy simulate` takes them.
    pub fn arguments(&self) -> Vec<&str> {
        match self {
            Self::Apply => vec!["apply"],
            Self::Drain(node) => vec!["drain", node],
            Self::Rollout(workload) => vec!["rollout", workload],
            Self::ZoneLoss(zone) => vec!["zone-loss", zone],
            Self::Upgrade => vec!["upgrade"],
        }
    }
}

impl Scenario {
    pub fn manifest(&self) -> String {
        format!("{:#}\n", json!({"apiVersion": "v1", "kind": "List", "items": self.objects}))
    }

    /// Simulates from the manifests alone.
    pub fn predict(&self) -> Result<Predicted> {
        let file = tempfile::Builder::new().suffix(".json").tempfile()?;
        fs::write(&file, self.manifest())?;
        self.simulate(&["--complete".as_ref(), "-f".as_ref(), file.path().as_ref()])
    }

    /// Simulates with `--cluster`, once the manifests have been applied to it.
    pub fn predict_live(&self, cluster: &ControlPlane) -> Result<Predicted> {
        self.simulate(&[
            "--cluster".as_ref(),
            "--kubeconfig".as_ref(),
            cluster.kubeconfig().as_ref(),
        ])
    }

    fn simulate(&self, source: &[&OsStr]) -> Result<Predicted> {
        let mut command = linter();
        command.arg("simulate").args(self.operation.arguments()).args(["--format", "json"]);
        let output = command.args(source).output()?;
        serde_json::from_slice(&output.stdout)
            .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
    }
}

impl Predicted {
    pub fn is_definite(&self) -> bool {
        self.outcome != "depends"
    }

    /// Whether some placement tried gave both the observed outcome and its counts of Pending and missing pods.
    pub fn covers(&self, observed: &Observed) -> bool {
        let counts = (observed.pending, observed.missing);
        self.tried
            .iter()
            .any(|it| it.outcome == observed.outcome && (it.pending, it.missing) == counts)
    }
}
