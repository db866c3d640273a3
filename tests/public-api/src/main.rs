//! Compares each crate's public API with its committed listings. The script `check` runs this.

mod listing;
mod names;

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

type Lines = BTreeSet<String>;

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (docs, listings, update) = match &arguments[..] {
        [docs, listings] => (Path::new(docs), Path::new(listings), false),
        [docs, listings, flag] if flag == "--update" => {
            (Path::new(docs), Path::new(listings), true)
        }
        _ => bail!("usage: seaworthy-public-api JSON_FOLDER LISTINGS_FOLDER [--update]"),
    };

    let mut crates = Lines::new();
    for folder in ["released", "added"] {
        for entry in fs::read_dir(listings.join(folder))? {
            let path = entry?.path();
            crates.insert(path.file_stem().context("a file name")?.display().to_string());
        }
    }
    ensure!(!crates.is_empty(), "{} has no listings", listings.display());

    let mut faults = Vec::new();
    for name in crates {
        let released = read_lines(&listings.join(format!("released/{name}.txt")))?;
        let current = listing::read(&docs.join(format!("{name}.json")), &released)?;
        let added_file = listings.join(format!("added/{name}.txt"));
        if update {
            let added = current.difference(&released).map(|line| format!("{line}\n"));
            fs::write(&added_file, added.collect::<String>())?;
        }
        let added = read_lines(&added_file)?;
        println!("{name}: {} released lines, {} added", released.len(), added.len());
        faults.extend(compare(&released, &added, &current));
    }
    ensure!(
        faults.is_empty(),
        "\n{}\n\nA released line must come back. If the other changes are meant, \
         run tests/public-api/check --update",
        faults.join("\n")
    );
    Ok(())
}

/// A crate that has never been released has no file, which reads as no lines.
fn read_lines(path: &Path) -> Result<Lines> {
    if !path.exists() {
        return Ok(Lines::new());
    }
    Ok(fs::read_to_string(path)?.lines().map(str::to_owned).collect())
}

fn compare(released: &Lines, added: &Lines, current: &Lines) -> Vec<String> {
    let mut faults = Vec::new();
    for line in released.difference(current) {
        // A function may become `const`, which breaks no caller.
        if !current.contains(&line.replacen("pub fn ", "pub const fn ", 1)) {
            faults.push(format!("released, but gone or changed: {line}"));
        }
    }
    for line in added.difference(current) {
        faults.push(format!("listed as added, but gone: {line}"));
    }
    for line in current.difference(released) {
        if !added.contains(line) {
            faults.push(format!("new, and not listed: {line}"));
        }
    }
    faults
}

#[cfg(test)]
mod tests;
