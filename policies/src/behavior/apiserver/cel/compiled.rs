//! Keeps what is slow to compile. Every environment has the same policies and the same CRDs.

use std::sync::{LazyLock, Mutex, PoisonError};

use foldhash::HashMap;

const MOST_KEPT: usize = 2000;
const MOST_BYTES: usize = 64 << 20;

pub(super) struct Compiled<T>(LazyLock<Mutex<Kept<T>>>);

struct Kept<T> {
    by_source: HashMap<String, (T, usize)>,
    bytes: usize,
}

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self { by_source: HashMap::default(), bytes: 0 }
    }
}

impl<T: Clone> Compiled<T> {
    pub(super) const fn new() -> Self {
        Self(LazyLock::new(Mutex::default))
    }

    /// `compile` also gives a size in bytes, which is kept and returned with its result.
    pub(super) fn get(&self, source: &str, compile: impl FnOnce() -> (T, usize)) -> (T, usize) {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(compiled) = lock().by_source.get(source) {
            return compiled.clone();
        }
        let compiled = compile();
        let mut kept = lock();
        if kept.by_source.len() >= MOST_KEPT || kept.bytes > MOST_BYTES {
            *kept = Kept::default();
        }
        kept.bytes += compiled.1;
        kept.by_source.insert(source.to_owned(), compiled.clone());
        compiled
    }
}
