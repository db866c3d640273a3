//! One config file, as the run's options leave it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use seaworthy_policies::Config;
use seaworthy_policies::unstable::{RuleFilter, baseline_path, set_ruleset};

use super::environments::EnvironmentPaths;
use super::exclusions::Exclusions;
use super::untrusted::restrict;
use crate::files::{Files, join_lexically, relative};
use crate::options::Options;
use crate::report::Remark;

#[derive(Debug, Default)]
pub(crate) struct Settings {
    pub(crate) config: Config,
    /// It tells one config from another. The defaults have an empty path.
    pub(crate) path: PathBuf,
    /// What messages call the file.
    pub(crate) name: Arc<str>,
    /// The canonical folder that paths in the config start from.
    pub(crate) folder: PathBuf,
    pub(crate) exclusions: Exclusions,
    pub(crate) environments: EnvironmentPaths,
    /// The rules that the options select.
    pub(crate) rules: RuleFilter,
    /// Why the file could not be read. Nothing that it governs is checked then.
    pub(crate) fault: Option<Remark>,
    pub(crate) notices: Vec<Remark>,
    /// The config above, if it excludes this very file. Vendored code can bring a config of its own.
    pub(super) excluded_by: Option<Arc<Self>>,
    pub(crate) written: Option<Arc<[u8]>>,
}

impl Settings {
    /// Every config of a run is made here. With no `file`, these are the defaults.
    pub(super) fn new(files: &Files, options: &Options, file: Option<&Path>) -> Self {
        let mut settings = Self { folder: files.current().to_owned(), ..Self::default() };
        if let Some(file) = file {
            settings.name = file.to_string_lossy().into();
            settings.folder = files.real(file.parent().unwrap_or(file));
            settings.path = settings.folder.join(file.file_name().unwrap_or_default());
            if let Err(error) = settings.read(files, file) {
                let about_file = |error| Remark::about(settings.name.clone(), format!("{error:#}"));
                settings.fault = Some(error.downcast().unwrap_or_else(about_file));
            }
        }
        settings.apply_options(options);
        settings
    }

    fn read(&mut self, files: &Files, file: &Path) -> anyhow::Result<()> {
        self.written = Some(files.read_settings(file)?);
        let config: Config = files.read_typed(file)?;
        self.exclusions = Exclusions::new(&self.folder, &config.exclude)?;
        self.environments = EnvironmentPaths::new(files, &self.folder, &config);
        self.config = config;
        Ok(())
    }

    fn apply_options(&mut self, options: &Options) {
        self.rules = RuleFilter::matching(|rule| options.runs(rule));
        if let Some(ruleset) = options.ruleset {
            set_ruleset(&mut self.config, ruleset);
        }
        let render = &mut self.config.render;
        render.api_versions.extend_from_slice(&options.api_versions);
        render.fetch |= options.fetch;
        render.allow_remote |= render.fetch;
        if options.is_offline {
            (render.fetch, render.allow_remote, render.helmfile) = (false, false, false);
        }
        if options.untrusted {
            self.notices.extend(restrict(render));
        }
    }

    /// The config's `baseline`, from the current folder.
    pub(crate) fn baseline(&self, files: &Files) -> Option<PathBuf> {
        let path = join_lexically(self.folder.clone(), baseline_path(&self.config)?.as_ref());
        Some(relative(files.current(), &path))
    }

    /// Whether there is no config file behind these settings.
    pub(crate) fn is_default(&self) -> bool {
        self.path.as_os_str().is_empty()
    }

    /// Whether what was rendered and parsed under `other` holds under these settings too.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.path == other.path && self.written == other.written)
    }
}
