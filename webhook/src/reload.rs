//! Follows files that may change while the server runs.
//!
//! It compares contents on a timer. The kubelet updates a mounted ConfigMap or Secret by swapping a
//! symbolic link, which a watch on the file would miss.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::metrics::Metrics;

const INTERVAL: Duration = Duration::from_secs(1);
const LARGEST_FILE: u64 = 16 * 1024 * 1024;

type Apply = Box<dyn FnMut(&[Vec<u8>]) -> Result<()> + Send>;

/// Files that are loaded together, such as a certificate and its key.
pub(crate) struct Reloader {
    what: &'static str,
    paths: Vec<PathBuf>,
    apply: Apply,
    /// What was last read, good or bad, so that each change is applied or reported once.
    seen: Result<Vec<Vec<u8>>, String>,
    metrics: Arc<Metrics>,
}

impl Reloader {
    /// Loads the files now. `apply` gets their contents in order, and changes nothing if it fails.
    pub(crate) fn load(
        what: &'static str,
        paths: Vec<PathBuf>,
        metrics: Arc<Metrics>,
        mut apply: impl FnMut(&[Vec<u8>]) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let contents = read_all(&paths)?;
        apply(&contents)?;
        metrics.loaded(what, true);
        Ok(Self { what, paths, apply: Box::new(apply), seen: Ok(contents), metrics })
    }

    pub(crate) async fn follow(mut self) {
        loop {
            tokio::time::sleep(INTERVAL).await;
            self.poll();
        }
    }

    pub(crate) fn poll(&mut self) {
        let read = read_all(&self.paths).map_err(|error| format!("{error:#}"));
        if read == self.seen {
            return;
        }
        let applied = match &read {
            Ok(contents) => (self.apply)(contents).map_err(|error| format!("{error:#}")),
            Err(error) => Err(error.clone()),
        };
        self.seen = read;
        self.metrics.loaded(self.what, applied.is_ok());
        match applied {
            Ok(()) => tracing::info!(source = self.what, "reloaded"),
            Err(error) => {
                tracing::error!(source = self.what, error, "cannot reload; keeping the last good");
            }
        }
    }
}

fn read_all(paths: &[PathBuf]) -> Result<Vec<Vec<u8>>> {
    paths
        .iter()
        .map(|path| read(path).with_context(|| format!("cannot read {}", path.display())))
        .collect()
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let length = File::open(path)?.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
    ensure!(length as u64 <= LARGEST_FILE, "it is over {LARGEST_FILE} bytes");
    Ok(bytes)
}
