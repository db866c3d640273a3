//! Works a lookup out once for all the subjects that would get the same answer.

use std::any::TypeId;
use std::hash::Hash;
use std::sync::Arc;

use super::Scope;
use crate::Object;
use crate::memo::{Memo, Question};

/// A lookup with no more candidates than this is simply made, since sharing it would cost more.
pub(crate) const FEW: usize = 32;

/// Where answers are kept, and the one object in them that is not in the index.
#[derive(Clone)]
pub(super) struct Sharing<'a> {
    pub(super) memo: Memo,
    pub(super) unindexed: Option<&'a Object>,
}

impl<'a> Scope<'a> {
    pub(super) fn sharing(&self) -> &Sharing<'a> {
        self.sharing.get_or_init(|| {
            // The context's answers are about the index as it is. They do not hold for a subject
            // that is new to it, or that stands in for another version.
            if self.context.index.holds(self.subject) {
                Sharing { memo: self.context.memo.cloned().unwrap_or_default(), unindexed: None }
            } else {
                Sharing { memo: Memo::default(), unindexed: Some(self.subject) }
            }
        })
    }

    /// The result of `work`, which also gives the number of list entries in it.
    ///
    /// `question` must hold everything that the result depends on, apart from the context and the
    /// choice among copies of an object. In particular `work` must not look at the subject.
    pub(crate) fn shared<T: Send + Sync + 'static>(
        &self,
        question: impl Hash,
        work: impl FnOnce() -> (T, usize),
    ) -> Arc<T> {
        let (memo, path) = (&self.sharing().memo, self.subject.path());
        // The objects of one index may be checked under several configs.
        let settings = (std::ptr::from_ref(self.context.config), self.context.version);
        let question = Question::of((TypeId::of::<T>(), settings, question));
        let (answer, depth) = memo.get(&question, path).unwrap_or_else(|| {
            let outer = self.path_depth.replace(Some(0));
            let (result, entries) = work();
            let depth = self.path_depth.replace(outer).unwrap_or(0);
            if self.context.is_cut_short() {
                return (Arc::new(result), depth);
            }
            memo.reserve(entries + FEW, self.context.index.group_count());
            (memo.put(question, path, depth, Arc::new(result)), depth)
        });
        self.depends_on_path(|| depth);
        answer.downcast().expect("the question names the type of its answer")
    }

    /// Records that the shared result now being worked out, if any, depends on this many components
    /// of the subject's path.
    pub(super) fn depends_on_path(&self, depth: impl FnOnce() -> usize) {
        if let Some(so_far) = self.path_depth.get() {
            self.path_depth.set(Some(so_far.max(depth())));
        }
    }
}
