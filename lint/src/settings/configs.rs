//! Which config governs each path: the one that `--config` forces, else the nearest above it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use seaworthy_policies::unstable::environments;

use super::file::Settings;
use super::namesakes::is_namesake;
use crate::files::{Files, Names, STDIN, join_lexically, relative};
use crate::options::Options;
use crate::report::Remark;

pub(crate) const FILE_NAME: &str = "seaworthy.yaml";

/// The configs of one check. Each is read when a path under it is first asked about.
#[derive(Debug)]
pub(crate) struct Configs {
    options: Options,
    /// The forced config, or else the defaults.
    fallback: Arc<Settings>,
    by_folder: RwLock<HashMap<OsString, Arc<Settings>>>,
    /// Whether any folder has had a config so far.
    has_any: AtomicBool,
    /// The canonical files and folders that the user named.
    named: HashSet<PathBuf>,
    /// Those, and every folder above them.
    above_named: HashSet<OsString>,
    /// The configs of the named paths, in their order. It is never empty.
    of_named: Vec<Arc<Settings>>,
    /// The config and index of each `exclude` entry that has matched.
    used_exclusions: Mutex<HashSet<(PathBuf, usize)>>,
}

impl Configs {
    /// Fails if no named path has a config that can be read, so that nothing could be checked.
    pub(crate) fn new(files: &Files, options: &Options) -> anyhow::Result<Self> {
        let real: Vec<_> = options.paths.iter().map(|path| files.real(path)).collect();
        let mut configs = Self {
            options: options.clone(),
            fallback: Arc::new(Settings::new(files, options, options.config.as_deref())),
            by_folder: RwLock::default(),
            has_any: AtomicBool::new(false),
            above_named: real.iter().flat_map(|path| path.ancestors()).map(Into::into).collect(),
            named: real.iter().cloned().collect(),
            of_named: Vec::new(),
            used_exclusions: Mutex::default(),
        };
        for (given, real) in options.paths.iter().zip(&real) {
            let mut settings = configs.nearest(files, real);
            if settings.is_default() && !files.is_folder(real) {
                settings = configs.nearest_as_spelt(files, given);
            }
            if !configs.of_named.iter().any(|known| known.is_same(&settings)) {
                configs.of_named.push(settings);
            }
        }
        if configs.of_named.is_empty() {
            configs.of_named.push(configs.nearest(files, files.current()));
        }
        configs.of_named.sort_by_key(|settings| settings.fault.is_some());
        match &configs.first().fault {
            Some(fault) => Err(fault.clone().into()),
            None => Ok(configs),
        }
    }

    /// The config of the first named path. It serves for what has no file, such as a live object.
    pub(crate) fn first(&self) -> &Arc<Settings> {
        &self.of_named[0]
    }

    pub(crate) fn of_named(&self) -> &[Arc<Settings>] {
        &self.of_named
    }

    pub(crate) fn named(&self) -> &HashSet<PathBuf> {
        &self.named
    }

    /// Whether the user named this canonical path or a folder above it.
    pub(crate) fn is_named(&self, path: &Path) -> bool {
        path.ancestors().any(|root| self.named.contains(root))
    }

    pub(crate) fn is_forced(&self) -> bool {
        self.options.config.is_some()
    }

    /// The config of a canonical file or folder.
    pub(crate) fn nearest(&self, files: &Files, path: &Path) -> Arc<Settings> {
        if self.is_forced() {
            return self.fallback.clone();
        }
        let known = self.by_folder.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(settings) = known.get(path.as_os_str()) {
            return settings.clone();
        }
        drop(known);
        let mut settings = match path.parent() {
            Some(parent) => self.nearest(files, parent),
            None => self.fallback.clone(),
        };
        let file = path.join(FILE_NAME);
        if files.may_look_in(path) && files.is_file(&file) {
            let name = relative(files.current(), &file);
            let mut own = Settings::new(files, &self.options, Some(&name));
            let is_above_named = self.above_named.contains(path.as_os_str());
            if !is_namesake(&own, is_above_named) {
                if !is_above_named && self.is_excluded_by(&settings, &file) {
                    own.excluded_by = Some(settings);
                }
                settings = Arc::new(own);
                self.has_any.store(true, Ordering::Relaxed);
            }
        }
        let mut known = self.by_folder.write().unwrap_or_else(PoisonError::into_inner);
        known.entry(path.into()).or_insert(settings).clone()
    }

    /// The same for a path that is known to be no folder. Standard input has the current folder's.
    pub(crate) fn of_file(&self, files: &Files, path: &Path) -> Arc<Settings> {
        match path.parent() {
            Some(folder) if path != Path::new(STDIN) => self.nearest(files, folder),
            _ => self.nearest(files, files.current()),
        }
    }

    /// The settings whose [`path`](Settings::path) this is.
    pub(crate) fn of_config(&self, files: &Files, path: &Path) -> Arc<Settings> {
        path.parent().map_or_else(|| self.fallback.clone(), |folder| self.nearest(files, folder))
    }

    /// A link can lead to a place that has no config above it. The config of the link counts then.
    pub(crate) fn or_of_link(
        &self,
        files: &Files,
        names: &Names,
        path: &Path,
        nearest: Arc<Settings>,
    ) -> Arc<Settings> {
        if !nearest.is_default() || !self.has_any.load(Ordering::Relaxed) {
            return nearest;
        }
        self.nearest_as_spelt(files, Path::new(&*names.of(path)))
    }

    fn nearest_as_spelt(&self, files: &Files, path: &Path) -> Arc<Settings> {
        self.of_file(files, &join_lexically(files.current().to_owned(), path))
    }

    /// Every config file that has been met so far, in order of path.
    pub(crate) fn found(&self) -> Vec<Arc<Settings>> {
        let known = self.by_folder.read().unwrap_or_else(PoisonError::into_inner);
        let all = known.values().chain([&self.fallback]).filter(|settings| !settings.is_default());
        let by_path: BTreeMap<_, _> = all.map(|settings| (&settings.path, settings)).collect();
        by_path.into_values().cloned().collect()
    }

    /// Whether the canonical `path` need not be read at all. The config above a folder can exclude
    /// it, unless the folder has its own and the user has named it or something in it.
    pub(crate) fn excludes(&self, files: &Files, path: &Path) -> bool {
        let settings = if self.above_named.contains(path.as_os_str()) {
            self.nearest(files, path)
        } else {
            self.of_file(files, path)
        };
        self.is_excluded_by(&settings, path)
    }

    fn is_excluded_by(&self, settings: &Settings, path: &Path) -> bool {
        let mut is_excluded = false;
        for (index, exclusion) in settings.exclusions.at(path) {
            if exclusion.is_by_path_alone() {
                self.mark_used(settings, index);
                is_excluded = true;
            }
        }
        is_excluded
            || settings.excluded_by.as_ref().is_some_and(|outer| self.is_excluded_by(outer, path))
    }

    pub(crate) fn mark_used(&self, settings: &Settings, exclusion: usize) {
        let mut used = self.used_exclusions.lock().unwrap_or_else(PoisonError::into_inner);
        used.insert((settings.path.clone(), exclusion));
    }

    pub(crate) fn is_used(&self, settings: &Settings, exclusion: usize) -> bool {
        let used = self.used_exclusions.lock().unwrap_or_else(PoisonError::into_inner);
        used.contains(&(settings.path.clone(), exclusion))
    }

    /// Whether each path that `earlier` was asked about still has the same config.
    pub(crate) fn agrees_with(&self, files: &Files, earlier: &Self) -> bool {
        let known = earlier.by_folder.read().unwrap_or_else(PoisonError::into_inner);
        self.fallback.is_same(&earlier.fallback)
            && known.iter().all(|(path, was)| self.nearest(files, Path::new(path)).is_same(was))
    }

    /// The errors and the notices about a config that is in use.
    pub(crate) fn remarks_on(&self, files: &Files, settings: &Settings) -> [Vec<Remark>; 2] {
        let mut errors = Vec::from_iter(settings.fault.clone());
        let mut notices = settings.notices.clone();
        let remark = |message| Remark::about(settings.name.clone(), message);
        let real = |written: &String| files.real(&settings.folder.join(written));
        let governs = |written: &String| self.nearest(files, &real(written)).is_same(settings);
        for (name, environment) in environments(&settings.config) {
            for written in &environment.paths {
                let start = format!("the config's environment `{name}` names `{written}`");
                if !files.exists(&real(written)) {
                    errors.push(remark(format!("{start}, which is not there")));
                } else if !governs(written) {
                    notices.push(remark(format!("{start}, whose nearest config is not this one")));
                }
            }
        }
        for (written, chart) in &settings.config.render.charts {
            let start = format!("the config's render.charts names `{written}`");
            let mut values = chart.environments.values().flat_map(|it| &it.values);
            if !files.is_file(&real(written).join("Chart.yaml")) {
                errors.push(remark(format!("{start}, which is no chart")));
            } else if !governs(written) && !values.any(governs) {
                notices.push(remark(format!("{start}, whose nearest config is not this one")));
            }
        }
        [errors, notices]
    }
}
