//! Which baseline holds for a finding: the one of the options, or else that of its config.

use std::path::PathBuf;

use super::{Baseline, Match, Record, read};
use crate::files::Files;
use crate::inputs::Inputs;
use crate::options::Options;
use crate::report::Remark;
use crate::settings::Settings;

/// Each comes with the configs that name it. That of the options has none, and holds for all.
#[derive(Debug, Default)]
pub(crate) struct Baselines<'a>(Vec<(Baseline<'a>, Vec<&'a Settings>)>);

impl<'a> Baselines<'a> {
    pub(crate) fn read(
        files: &'a Files,
        options: &'a Options,
        inputs: &'a Inputs,
    ) -> anyhow::Result<Self> {
        let mut named: Vec<(PathBuf, Vec<&Settings>)> = Vec::new();
        named.extend(options.baseline.clone().map(|path| (path, Vec::new())));
        for settings in inputs.configs_in_use.iter().filter(|_| options.baseline.is_none()) {
            let Some(path) = settings.baseline(files) else { continue };
            match named.iter_mut().find(|(known, _)| *known == path) {
                Some((_, configs)) => configs.push(settings),
                None => named.push((path, vec![settings])),
            }
        }
        let mut all = Vec::new();
        for (path, configs) in named {
            let records = if options.writes_baseline { Vec::new() } else { read(files, &path)? };
            all.push((Baseline::new(files, options, inputs, &path, records), configs));
        }
        Ok(Self(all))
    }

    /// Also gives its number.
    pub(in crate::check) fn of(&self, settings: &Settings) -> Option<(usize, &Baseline<'a>)> {
        let holds = |configs: &[&Settings]| {
            configs.is_empty() || configs.iter().any(|it| it.is_same(settings))
        };
        let number = self.0.iter().position(|(_, configs)| holds(configs))?;
        Some((number, &self.0[number].0))
    }

    pub(in crate::check) fn stale(
        &self,
        options: &Options,
        matched: &[(usize, Match)],
    ) -> Vec<Remark> {
        let mut notices = Vec::new();
        for (number, (baseline, _)) in self.0.iter().enumerate() {
            let own = matched.iter().filter(|(of, _)| *of == number).map(|(_, it)| it.clone());
            notices.extend(baseline.stale(options, &own.collect::<Vec<_>>()));
        }
        notices
    }

    /// The records of the baseline that is being written.
    pub(in crate::check) fn merge(&self, found: Vec<Record>) -> Vec<Record> {
        self.0.first().map(|(baseline, _)| baseline.merge(found)).unwrap_or_default()
    }
}
