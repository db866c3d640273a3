//! A document together with where each of its values is written.

use std::ops::Range;

use crate::{Document, Node, pointer};

/// A document whose values can be traced back to the text.
#[derive(Debug)]
pub struct Located {
    pub(super) document: Document,
    /// One for each slot, or none at all when only the document is wanted.
    pub(super) spans: Vec<Span>,
}

/// Where one value is written, in bytes of [`Source::text`](super::Source::text).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span {
    /// `None` for the root and for list items.
    pub key: Option<Range<usize>>,
    /// Includes quotes, and any tag or anchor. Empty for a key with nothing after it.
    pub value: Range<usize>,
    pub style: Style,
    /// The text also stands for a value elsewhere, through an anchor or a merge.
    pub shared: bool,
}

/// How a value is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    /// A string that starts with `|` or `>`.
    BlockScalar,
    /// A map or list that is shaped by indentation.
    Block,
    /// A map or list in brackets.
    Flow,
    Alias,
}

impl Located {
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Where a node of this document is written.
    ///
    /// # Panics
    /// May panic if the node is of another document.
    pub fn span(&self, node: Node) -> Span {
        self.spans[node.index].clone()
    }

    /// The span at a JSON Pointer and `true`, or that of its nearest written ancestor and `false`.
    pub fn nearest(&self, pointer: &str) -> (Span, bool) {
        let mut node = self.document.root();
        for token in pointer::tokens(pointer) {
            match node.child(&token) {
                Some(child) => node = child,
                None => return (self.span(node), false),
            }
        }
        (self.span(node), true)
    }
}
