//! A range of a text, and the part of a node that is underlined.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use seaworthy_document::Node;
use seaworthy_document::yaml::{Located, Place, Style};

use crate::files::SourceFile;
use crate::render::FileName;
use crate::report::{Excerpt, Location};

#[derive(Clone, Debug)]
pub(crate) struct SourceRange {
    pub(crate) file: Arc<SourceFile>,
    pub(crate) range: Range<usize>,
    /// The document that it is in, unless that is neither a Kubernetes object nor a patch.
    pub(super) document: Option<Place>,
    /// For rendered text, the file that produced it. No line of that file is known.
    pub(super) rendered_from: Option<Box<FileName>>,
    /// Whether it is where a patch or a value takes the field away.
    pub(crate) is_removal: bool,
}

impl SourceRange {
    pub(super) fn written(
        file: &Arc<SourceFile>,
        range: Range<usize>,
        document: Option<Place>,
    ) -> Self {
        Self { file: file.clone(), range, document, rendered_from: None, is_removal: false }
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.rendered_from.as_ref().map_or(&self.file.path, |file| &file.path).as_deref()
    }

    pub(crate) fn location(&self) -> Location {
        let source = self.file.source.clone();
        let (file, position) = match &self.rendered_from {
            Some(file) => (&file.name, None),
            None => (&self.file.name, Some(source.position(self.range.start))),
        };
        let excerpt = Excerpt { source, range: self.range.clone() };
        Location { file: Some(file.clone()), position, excerpt: Some(excerpt) }
    }
}

/// What to underline: a scalar, the key of a map or list, or the kind of a whole object.
pub(super) fn highlight(located: &Located, node: Node<'_>) -> Range<usize> {
    let span = located.span(node);
    let is_root = span == located.span(located.document().root());
    match (span.key, span.style) {
        (Some(key), Style::Block | Style::BlockScalar) => key,
        (Some(key), _) if span.value.is_empty() => key,
        (None, _) if is_root => {
            node.get("kind").map_or(span.value, |kind| located.span(kind).value)
        }
        _ => span.value,
    }
}
