//! Keeps the results of costly lookups, so that the checks of many objects can share them.

use std::any::Any;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use crate::index::prefix;

/// How many list entries are kept, besides those allowed for each indexed object. Past that all are
/// dropped, so input whose lookups have nothing in common costs time and not memory.
const ENTRIES_KEPT: usize = 1 << 20;
const ENTRIES_KEPT_PER_OBJECT: usize = 64;

type Answer = Arc<dyn Any + Send + Sync>;

/// The results of lookups in one index. The contexts that use it may differ in their config, version
/// and rules, and it must not outlive those configs or a change to the index. Its clones share their
/// contents.
#[derive(Clone, Debug, Default)]
pub struct Memo(Arc<Mutex<Contents>>);

#[derive(Debug, Default)]
struct Contents {
    /// Where an object has several copies, an answer depends on the path of whoever asks. So each
    /// is kept by how many components of that path mattered, and then by those components.
    answers: HashMap<Question, Vec<HashMap<String, Answer>>>,
    entries: usize,
}

impl Memo {
    /// The answer that holds for `path`, and how many components of the path it depends on.
    pub(crate) fn get(&self, question: &Question, path: &str) -> Option<(Answer, usize)> {
        let contents = self.lock();
        let mut by_depth = contents.answers.get(question)?.iter().zip(0..);
        by_depth
            .find_map(|(answers, depth)| Some((answers.get(prefix(path, depth))?.clone(), depth)))
    }

    /// Makes room for an answer with this many list entries, from an index of this many objects.
    pub(crate) fn reserve(&self, entries: usize, objects: usize) {
        let mut contents = self.lock();
        if contents.entries > ENTRIES_KEPT + objects * ENTRIES_KEPT_PER_OBJECT {
            *contents = Contents::default();
        }
        contents.entries += entries;
    }

    /// Keeps an answer, unless another thread was first. Gives the one that is kept.
    pub(crate) fn put(
        &self,
        question: Question,
        path: &str,
        depth: usize,
        answer: Answer,
    ) -> Answer {
        let mut contents = self.lock();
        let by_depth = contents.answers.entry(question).or_default();
        by_depth.resize_with(by_depth.len().max(depth + 1), HashMap::default);
        by_depth[depth].entry(prefix(path, depth).to_owned()).or_insert(answer).clone()
    }

    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// All the bytes that a value feeds to a hasher. Unlike a hash they cannot collide, and unlike the
/// value they borrow nothing.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(crate) struct Question(Vec<u8>);

impl Question {
    pub(crate) fn of(value: impl Hash) -> Self {
        let mut question = Self(Vec::with_capacity(128));
        value.hash(&mut question);
        question
    }
}

impl Hasher for Question {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("a question is compared whole")
    }
}
