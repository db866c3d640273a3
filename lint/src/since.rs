//! Loads and checks the revision that `--since` names.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;

use crate::check::{Checker, EarlierFindings};
use crate::discover::is_input;
use crate::files::{Files, relative};
use crate::inputs::{EarlierInputs, Inputs};
use crate::options::Options;
use crate::report::{Reason, Remark, counted};
use crate::revision;
use crate::settings::scope_files;

/// Past this many, the faults of the earlier revision are only counted.
const MOST_NAMED: usize = 3;

#[derive(Debug, Default)]
pub(crate) struct Since {
    /// `None` if there was nothing to check.
    inputs: Option<Arc<EarlierInputs>>,
    pub(crate) findings: EarlierFindings,
    /// Why some of that revision could not be checked.
    faults: Vec<Remark>,
}

impl Since {
    pub(crate) fn load(files: &Files, options: &Options, revision: &str) -> anyhow::Result<Self> {
        let differences = revision::differences(files, options, revision)
            .with_context(|| format!("--since {revision}"))?;
        let is_deleted = |path: &&PathBuf| is_input(path) && !files.exists(path);
        let deleted: Vec<_> = differences.content.keys().filter(is_deleted).cloned().collect();
        let mut earlier = files.earlier(differences);
        let options = earlier_options(&earlier, options, &deleted);
        if options.paths.is_empty() {
            return Ok(Self::default());
        }
        scope_files(&mut earlier, &options);
        let mut loaded = Inputs::load(&earlier, &options, None);
        // The environment that was asked for may be new, or have had another name.
        if loaded.is_err() && options.environment.is_some() {
            loaded =
                Inputs::load(&earlier, &Options { environment: None, ..options.clone() }, None);
        }
        let inputs = match loaded {
            Ok(inputs) => inputs,
            Err(error) => {
                let faults = vec![Remark::general(format!("{error:#}"))];
                return Ok(Self { faults, ..Self::default() });
            }
        };
        let findings = Checker::record(&earlier, &options, &inputs);
        let faults = faults(&inputs);
        Ok(Self { inputs: Some(Arc::new(EarlierInputs::new(inputs))), findings, faults })
    }

    /// Pairs today's objects with the earlier ones, and tells what could not be compared.
    pub(crate) fn apply_to(&self, inputs: &mut Inputs, revision: &str) {
        if let Some(earlier) = &self.inputs {
            inputs.compare_with(earlier.clone());
        }
        // What still cannot be checked has no findings to compare, and is reported as it is today.
        let today = faults(inputs);
        let is_mended = |fault: &&Remark| {
            let is_same = |it: &Remark| it.location.file == fault.location.file;
            !today.iter().any(is_same)
        };
        let faults: Vec<_> = self.faults.iter().filter(is_mended).collect();
        for Remark { location, message } in faults.iter().take(MOST_NAMED) {
            let message =
                format!("not checked at {revision}, so its findings count as new: {message}");
            let file = location.file.clone();
            inputs.notices.push(match file {
                Some(file) => Remark::about(file, message),
                None => Remark::general(message),
            });
        }
        if faults.len() > MOST_NAMED {
            let others = counted(faults.len() - MOST_NAMED, "other source");
            inputs
                .notices
                .push(Remark::general(format!("{others} could not be checked at {revision}")));
        }
    }
}

fn faults(inputs: &Inputs) -> Vec<Remark> {
    // An object whose pods an operator makes was read like any other.
    let unchecked = inputs.unchecked.iter().filter(|entry| entry.reason != Reason::Kind);
    let unchecked =
        unchecked.map(|it| Remark { location: it.location.clone(), message: it.message.clone() });
    let mut faults: Vec<_> = inputs.errors.iter().cloned().chain(unchecked).collect();
    Remark::sort_and_dedup(&mut faults);
    faults
}

/// A path that is new may be one of the `deleted` files under another name.
fn earlier_options(earlier: &Files, options: &Options, deleted: &[PathBuf]) -> Options {
    let mut options = Options { baseline: None, writes_baseline: false, ..options.clone() };
    let had = |path: &PathBuf| {
        let is_empty = || earlier.all_under(&earlier.real(path)).is_ok_and(|it| it.is_empty());
        earlier.is_file(path) || (earlier.is_folder(path) && !is_empty())
    };
    let named = options.paths.len();
    options.paths.retain(had);
    options.with.retain(|path| earlier.exists(path));
    if options.paths.len() < named {
        options.paths.extend(deleted.iter().map(|path| relative(earlier.current(), path)));
    }
    options
}
