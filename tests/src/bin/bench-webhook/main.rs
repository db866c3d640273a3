//! Measures the webhook beside its release and beside answering "allowed" unread, on a real API server.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod apply;
mod crowding;
mod load;
mod memory;
mod population;
mod scale;
mod throughput;

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use seaworthy_tests::control_plane::{ControlPlane, Options};
use seaworthy_tests::programs::{example, webhook};
use seaworthy_tests::webhook::{Installed, Replica, SelfSigned};

use self::population::Population;
use self::throughput::Contest;

/// The webhook does not run the rules of a set that its config has not opted into.
const EVERY_RULE: &str = "--set=config.ruleset=2";

/// Prints Markdown tables. Needs etcd, kube-apiserver, kubectl and helm on PATH.
#[derive(Parser)]
struct Args {
    /// A small cluster and short runs, to see that it works
    #[arg(long)]
    quick: bool,
    /// The webhook as it was released, for the part `speed`
    #[arg(long, env = "SEAWORTHY_RELEASED_WEBHOOK")]
    released: Option<PathBuf>,
    /// Run only this part
    #[arg(long)]
    only: Option<Part>,
    /// Workloads, each with a budget [default: 10000, 1000 for crowding, 15000 for scale]
    #[arg(long)]
    workloads: Option<usize>,
    /// The length of the soak [default: 600]
    #[arg(long, value_name = "SECONDS")]
    soak: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Reviews a second, the cost of an apply, and memory through a soak
    Speed,
    /// Denials in one namespace while another is crowded
    Crowding,
    /// Peak memory with 150,000 pods
    Scale,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let runs = |part| args.only.is_none_or(|only| only == part);
    let workloads = |quick, full| args.workloads.unwrap_or(if args.quick { quick } else { full });
    if runs(Part::Crowding) {
        crowding::compare(workloads(50, 1000), if args.quick { 50 } else { 1000 })?;
    }
    if runs(Part::Scale) {
        scale::measure(workloads(150, 15_000))?;
    }
    if runs(Part::Speed) {
        speed(&args, workloads(200, 10_000))?;
    }
    Ok(())
}

fn speed(args: &Args, workloads: usize) -> Result<()> {
    let (soak, round, applies) = if args.quick { (5, 200, 5) } else { (600, 2000, 101) };
    let soak = Duration::from_secs(args.soak.unwrap_or(soak));
    let released = args.released.as_ref();
    let released =
        released.context("name the released webhook with --released; .ci/bench builds it")?;

    let certificate = SelfSigned::default();
    let unread =
        Replica::start(example("allow_unread").arg("--no-cluster").args(certificate.flags()));
    let mut cluster =
        ControlPlane::start_with(Options { api_server_only: true, ..Options::default() });
    let installed = Installed::new(&cluster, &[EVERY_RULE]);
    let mut population = Population::new(cluster.api());
    let mut contest = Contest::new(certificate.peer(&unread), Duration::from_millis(round));

    let mut measure = |workloads| -> Result<Replica> {
        population.grow_to(workloads);
        let replica = installed.spawn(webhook());
        replica.wait_until_ready();
        population.wait_until_audited(&replica);
        let mut release = Command::new(released);
        release.args(certificate.flags()).arg("--kubeconfig").arg(cluster.kubeconfig());
        let release = Replica::start(&mut release);
        release.wait_until_current();
        contest.run(workloads, &certificate.peer(&release), &installed.peer(&replica))?;
        Ok(replica)
    };
    let mut small = measure(100)?;
    // A clean stop hands the audit's Lease to the next replica at once.
    small.process.terminate()?;
    let replica = measure(workloads)?;
    small.process.wait()?;
    contest.print();

    installed.route_to(&replica);
    apply::compare(&cluster, &replica, (&unread, &certificate), applies)?;
    memory::follow(&mut cluster, &replica, &installed.peer(&replica), &population, soak)
}

/// The value that this share of the sample is at or under.
fn quantile<T: Copy + PartialOrd>(mut sample: Vec<T>, share: f64) -> T {
    sample.sort_by(|one, other| one.partial_cmp(other).expect("no NaN"));
    sample[((sample.len() - 1) as f64 * share).round() as usize]
}

fn milliseconds(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1000.0)
}
