//! How a file came into a run, and what is said about it as a result.

use std::path::PathBuf;
use std::sync::Arc;

use seaworthy_policies::ObjectId;
use seaworthy_policies::unstable::Unread;

use crate::report::{Remark, Unchecked};

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Role {
    /// Named on the command line, or rendered: never passed over without a word.
    Named,
    /// Met while walking a folder.
    Found,
    /// Given by `--with`.
    Lookup,
    /// Given by `--nodes`.
    Nodes,
}

impl Role {
    pub(crate) fn is_linted(self) -> bool {
        matches!(self, Self::Named | Self::Found)
    }
}

/// What is said about the input, rather than about its objects.
#[derive(Debug, Default)]
pub(crate) struct Remarks {
    pub(crate) errors: Vec<Remark>,
    pub(crate) notices: Vec<Remark>,
    /// Errors in files that serve only lookups, which do not fail a run.
    pub(crate) lookup_errors: Vec<Remark>,
    pub(crate) unchecked: Vec<Unchecked>,
    pub(crate) skipped: usize,
    /// Files that a walk passed over because nobody deploys them.
    pub(crate) left_out: usize,
    /// Files that will count as left out, unless Flux or Argo CD turns out to deploy them.
    pub(crate) unlisted: Vec<PathBuf>,
    /// What gave no objects, each with the name of the environment that would have had them.
    pub(crate) unread: Vec<(Option<Arc<str>>, Unread)>,
    /// The deployers whose sources could not be rendered, and those that deploy them.
    pub(crate) unrendered: Vec<ObjectId>,
}

impl Remarks {
    pub(crate) fn fail(&mut self, role: Role, error: Remark) {
        if role == Role::Lookup {
            self.lookup_errors.push(error);
        } else {
            self.errors.push(error);
        }
    }

    /// Counts a file that is passed over, and gives the reason if the user named it.
    pub(crate) fn skip(&mut self, role: Role, file: Arc<str>, reason: &str) {
        self.skip_silently(role);
        if role == Role::Named {
            self.notices.push(Remark::about(file, reason));
        }
    }

    pub(crate) fn skip_silently(&mut self, role: Role) {
        if role != Role::Lookup {
            self.skipped += 1;
        }
    }

    pub(crate) fn append(&mut self, mut later: Self) {
        self.errors.append(&mut later.errors);
        self.notices.append(&mut later.notices);
        self.lookup_errors.append(&mut later.lookup_errors);
        self.unchecked.append(&mut later.unchecked);
        self.skipped += later.skipped;
        self.left_out += later.left_out;
        self.unlisted.append(&mut later.unlisted);
        self.unread.append(&mut later.unread);
        self.unrendered.append(&mut later.unrendered);
    }
}
