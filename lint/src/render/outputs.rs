//! What the renderers gave, kept so that a check after an edit runs only those that the edit affects.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use seaworthy_policies::KubeVersion;

use super::RenderError;
use super::cache::Cache;
use super::programs::Programs;
use crate::discover::Target;
use crate::files::SourceFile;

pub(super) type Output = Result<Arc<SourceFile>, RenderError>;

/// One folder can be both an overlay and a chart, and clusters of several versions can get one
/// release, so each name has a list.
type ByName = HashMap<Arc<str>, Vec<(Target, KubeVersion, Output)>>;

#[derive(Debug, Default)]
pub(crate) struct Outputs {
    by_name: Mutex<ByName>,
    /// How many renders have begun.
    started: AtomicUsize,
    pub(super) programs: Programs,
    cache: OnceLock<Option<Cache>>,
}

impl Outputs {
    /// It is opened on first use, so that a run over plain files makes no folder.
    pub(super) fn cache(&self, root: &Path) -> Option<&Cache> {
        self.cache.get_or_init(|| Cache::open(root)).as_ref()
    }

    pub(super) fn get_or_run(
        &self,
        name: &Arc<str>,
        target: &Target,
        version: KubeVersion,
        run: impl FnOnce() -> Output,
    ) -> Output {
        let lock = || self.by_name.lock().unwrap_or_else(PoisonError::into_inner);
        for (earlier, earlier_version, output) in lock().get(name).into_iter().flatten() {
            if earlier.is_same(target) && *earlier_version == version {
                return output.clone();
            }
        }
        let number = self.started.fetch_add(1, Ordering::Relaxed) + 1;
        let _progress = crate::progress::show(format_args!("[{number}] rendering {name}"));
        let output = run();
        lock().entry(name.clone()).or_default().push((target.clone(), version, output.clone()));
        output
    }

    /// Drops whatever was rendered from the canonical `path`.
    pub(crate) fn forget(&self, path: &Path) {
        for outputs in self.by_name.lock().unwrap_or_else(PoisonError::into_inner).values_mut() {
            outputs.retain(|(target, ..)| !target.uses(path));
        }
    }
}
