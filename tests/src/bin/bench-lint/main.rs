//! Measures the linter beside its release, beside its peers, beside its parser, as a hook, in an editor, on a change, at scale
//! and past its limits.
#![allow(clippy::print_stdout)]

mod bare;
mod corpus;
mod crowds;
mod editor;
mod hook;
mod limits;
mod release;
mod renders;
mod scale;
mod since;
mod timing;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

// The linter's allocator, so that the bare pass of the parser has the same advantage.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Prints Markdown tables. Needs ../shared, and helm, kustomize, conftest, checkov and GNU time on PATH.
#[derive(Parser)]
struct Args {
    /// Small inputs and few runs, to see that it works
    #[arg(long)]
    quick: bool,
    /// The linter as it was released, for the table `release`
    #[arg(long, env = "SEAWORTHY_RELEASED")]
    released: Option<PathBuf>,
    /// The tables to print [default: all]
    tables: Vec<Table>,
    /// Only run the parser over this folder, as the baseline's own process
    #[arg(long, hide = true)]
    bare_parse: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Table {
    Release,
    Peers,
    Parser,
    Hook,
    Editor,
    Since,
    Scale,
    Crowds,
    Limits,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    if let Some(folder) = &args.bare_parse {
        return bare::parse_folder(folder).map(|events| println!("{events}"));
    }
    let tables = if args.tables.is_empty() { Table::value_variants() } else { &args.tables };
    for table in tables {
        match table {
            Table::Release => release::compare(args.released.as_deref(), args.quick)?,
            Table::Peers => corpus::beside_peers(args.quick)?,
            Table::Parser => corpus::beside_parser(args.quick)?,
            Table::Hook => hook::one_file(args.quick)?,
            Table::Editor => editor::edits(args.quick)?,
            Table::Since => since::one_change(args.quick)?,
            Table::Scale => scale::growth(args.quick)?,
            Table::Limits => limits::refusals(args.quick)?,
            Table::Crowds => crowds::growth(args.quick)?,
        }
    }
    Ok(())
}
