//! The command line of `simulate`.

use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use clap::ValueEnum;
use seaworthy_policies::Quantity;
use seaworthy_policies::simulate::{Event, Grid, Request};
use seaworthy_policies::unstable::{add_node_label, add_node_taint};

use crate::commands::input::InputArgs;
use crate::options::Options;

const NODES: &str = "Made-up nodes";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// What happens
    event: EventName,
    /// The node, workload or zone that it happens to
    pub(super) target: Option<String>,
    /// Files, folders, charts and overlays, or - for standard input
    #[arg(short = 'f', long = "filename", value_name = "PATH", num_args = 1.., required_unless_present = "cluster")]
    files: Vec<PathBuf>,
    /// Make a workload's pods crash-loop; may be repeated
    #[arg(long, value_name = "NAME")]
    unhealthy: Vec<String>,
    /// For an upgrade, how many spare nodes join first [default: 0]
    #[arg(long, value_name = "N")]
    surge: Option<u16>,
    /// The input is all that the cluster has, so a ServiceAccount, class or claim that it lacks is missing
    #[arg(long)]
    pub(super) complete: bool,
    /// Also exit 1 on this
    #[arg(long, value_enum, value_name = "WHAT")]
    pub(super) fail_on: Option<FailOn>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    pub(super) format: Format,
    /// Also write the result as one self-contained page
    #[arg(long, value_name = "FILE")]
    pub(super) html: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    grid: GridArgs,
}

#[derive(Debug, clap::Args)]
#[group(id = "grid", multiple = true, conflicts_with_all = ["nodes", "cluster"])]
struct GridArgs {
    /// Use equal nodes in this many zones: zone-a, zone-b, ... [default: 1]
    #[arg(long, value_name = "N", help_heading = NODES, value_parser = clap::value_parser!(u8).range(1..=26))]
    zones: Option<u8>,
    /// How many nodes each zone has: node-a1, node-a2, ... [default: 1]
    #[arg(long, value_name = "N", help_heading = NODES, value_parser = clap::value_parser!(u16).range(1..))]
    nodes_per_zone: Option<u16>,
    /// The CPU that each node can allocate [default: 4]
    #[arg(long, value_name = "CORES", help_heading = NODES, value_parser = positive)]
    node_cpu: Option<Quantity>,
    /// The memory that each node can allocate [default: 16Gi]
    #[arg(long, value_name = "BYTES", help_heading = NODES, value_parser = positive)]
    node_memory: Option<Quantity>,
    /// The most pods on each node [default: 110]
    #[arg(long, value_name = "N", help_heading = NODES)]
    node_pods: Option<u16>,
    /// A label for each node; may be repeated
    #[arg(long, value_name = "K=V", help_heading = NODES, value_parser = label)]
    node_label: Vec<(String, String)>,
    /// A taint for each node, whose value may be left out; may be repeated
    #[arg(long, value_name = "K=V:EFFECT", help_heading = NODES, value_parser = taint)]
    node_taint: Vec<[String; 3]>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, ValueEnum)]
pub(super) enum FailOn {
    /// A workload is left with no ready pod
    Outage,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, ValueEnum)]
enum EventName {
    /// Create the workloads
    Apply,
    /// Cordon the node TARGET and evict its pods
    Drain,
    /// Replace the pods of the workload TARGET
    Rollout,
    /// Lose every node of the zone TARGET
    ZoneLoss,
    /// Ask which nodes the cluster autoscaler could remove
    ScaleDown,
    /// Drain every node in turn
    Upgrade,
    /// Every zone's loss, drain and rollout, and an upgrade, by workload
    All,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub(super) enum Format {
    #[default]
    Pretty,
    Json,
}

impl Args {
    pub(super) fn options(&self) -> Options {
        Options { whole_cluster: true, ..self.input.options(&self.files) }
    }

    pub(super) fn request(&self) -> anyhow::Result<Request> {
        ensure!(
            self.surge.is_none() || matches!(self.event, EventName::Upgrade | EventName::All),
            "--surge is for an upgrade"
        );
        // A missing target is an unknown one, whose error lists the choices.
        let target = self.target.clone().unwrap_or_default();
        let event = match (self.event, &self.target) {
            (EventName::Drain, _) => Event::Drain(target),
            (EventName::Rollout, _) => Event::Rollout(target),
            (EventName::ZoneLoss, _) => Event::ZoneLoss(target),
            (_, Some(_)) => bail!(
                "{} takes no target; give {target:?} with -f if it is a path",
                self.event_name()
            ),
            (EventName::Apply, None) => Event::Apply,
            (EventName::ScaleDown, None) => Event::ScaleDown,
            (EventName::Upgrade | EventName::All, None) => {
                Event::Upgrade { surge: self.surge.unwrap_or(0).into() }
            }
        };
        let mut request = Request::new(event);
        request.unhealthy.clone_from(&self.unhealthy);
        request.namespace = self.options().namespace;
        request.grid = self.grid.grid()?;
        for (key, value) in &self.grid.node_label {
            add_node_label(&mut request, key, value);
        }
        for [key, value, effect] in &self.grid.node_taint {
            add_node_taint(&mut request, key, value, effect);
        }
        Ok(request)
    }

    pub(super) fn is_all(&self) -> bool {
        self.event == EventName::All
    }

    pub(super) fn event_name(&self) -> String {
        self.event.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// `drain node-a1`.
    pub(super) fn title(&self) -> String {
        let surge = self.surge.map(|surge| format!("--surge {surge}"));
        [Some(self.event_name()), self.target.clone(), surge]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ")
    }
}

impl GridArgs {
    fn grid(&self) -> anyhow::Result<Option<Grid>> {
        if self.zones.is_none() && self.nodes_per_zone.is_none() {
            let is_sized =
                self.node_cpu.is_some() || self.node_memory.is_some() || self.node_pods.is_some();
            ensure!(!is_sized, "a node size needs --zones or --nodes-per-zone");
            ensure!(
                self.node_label.is_empty() && self.node_taint.is_empty(),
                "--node-label and --node-taint need --zones or --nodes-per-zone"
            );
            return Ok(None);
        }
        let mut grid =
            Grid::new(self.zones.unwrap_or(1).into(), self.nodes_per_zone.unwrap_or(1).into());
        grid.cpu = self.node_cpu.unwrap_or(grid.cpu);
        grid.memory = self.node_memory.unwrap_or(grid.memory);
        grid.pods = self.node_pods.map_or(grid.pods, u32::from);
        Ok(Some(grid))
    }
}

fn positive(text: &str) -> anyhow::Result<Quantity> {
    let amount: Quantity = text.parse()?;
    ensure!(amount > Quantity::ZERO, "it must be more than 0");
    Ok(amount)
}

fn label(text: &str) -> anyhow::Result<(String, String)> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    let (key, value) = pair.context("write it like pool=main")?;
    Ok((key.to_owned(), value.to_owned()))
}

fn taint(text: &str) -> anyhow::Result<[String; 3]> {
    let (pair, effect) = text.rsplit_once(':').unwrap_or((text, ""));
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    ensure!(
        !key.is_empty() && ["NoSchedule", "PreferNoSchedule", "NoExecute"].contains(&effect),
        "write it like team=data:NoSchedule, or with PreferNoSchedule or NoExecute"
    );
    Ok([key, value, effect].map(str::to_owned))
}
