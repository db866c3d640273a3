//! Writes the schemas of the built-in kinds, from what real API servers say and do.

mod openapi;
mod probe;
mod table;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use seaworthy_tests::control_plane::{ControlPlane, Options};
use seaworthy_tests::programs::workspace_dir;

use self::openapi::Release;

const OUTPUT: &str = "policies/src/behavior/apiserver/schema/built_in.txt";

/// Starts each API server in turn, and merges their schemas into one table. Needs `etcd` on PATH.
#[derive(Parser)]
struct Args {
    /// A kube-apiserver program of each release, from 1.24 on
    #[arg(required = true)]
    servers: Vec<PathBuf>,
    /// Where to write the table, in place of the one that is compiled in
    #[arg(long)]
    output: Option<PathBuf>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let mut releases = Vec::new();
    for server in &args.servers {
        let release = read(&server.canonicalize()?);
        releases.push(release.with_context(|| format!("cannot read {}", server.display()))?);
    }
    releases.sort_by_key(|release| release.minor);
    let output = args.output.unwrap_or_else(|| workspace_dir().join(OUTPUT));
    Ok(fs::write(output, table::write(&releases))?)
}

fn read(server: &Path) -> Result<Release> {
    let start = |api_server_flags| {
        let api_server = Some(server.to_owned());
        ControlPlane::start_with(Options { api_server_only: true, api_server_flags, api_server })
    };
    let audit = probe::AuditLog::new()?;
    let mut flags = audit.flags();
    flags.push("--runtime-config=api/all=true".to_owned());
    flags.push("--feature-gates=AllAlpha=true,AllBeta=true".to_owned());
    let everything_on = start(flags);
    let mut release = Release::read(everything_on.api())?;
    probe::find_empty_values(everything_on.api(), &audit, &mut release)?;
    drop(everything_on);

    // A field behind a gate that is off is dropped before it is validated.
    probe::keep_enforced_enums(start(Vec::new()).api(), &mut release)?;
    Ok(release)
}
