//! One decoded text: a file, standard input or a renderer's output.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use seaworthy_document::unstable::text_at;
use seaworthy_document::yaml::{Located, Place, Source};

use super::comments::Comments;
use crate::report::Remark;

#[derive(Debug)]
pub(crate) struct SourceFile {
    pub(crate) name: Arc<str>,
    /// Canonical. Standard input and rendered text have none.
    pub(crate) path: Option<PathBuf>,
    pub(crate) source: Arc<Source>,
    pub(crate) comments: Comments,
    documents: OnceLock<Box<Documents>>,
}

/// The documents of a file that can be parsed, with the span of each value.
#[derive(Debug)]
pub(crate) struct Documents {
    pub(crate) all: Vec<(Place, Located)>,
    /// Indexes into `all`, by `metadata.name`.
    pub(crate) by_name: HashMap<String, Vec<usize>>,
}

impl SourceFile {
    pub(crate) fn decode(
        bytes: Vec<u8>,
        name: Arc<str>,
        path: Option<PathBuf>,
    ) -> Result<Arc<Self>, Remark> {
        let source = Source::decode(bytes).map_err(|error| Remark::of_yaml(&name, error))?;
        let comments = Comments::scan(source.text());
        let documents = OnceLock::new();
        Ok(Arc::new(Self { name, path, source: Arc::new(source), comments, documents }))
    }

    pub(crate) fn text(&self) -> &str {
        self.source.text()
    }

    /// Parsed on first use and then kept, which suits a base or patch that many findings point into.
    pub(crate) fn documents(&self) -> &Documents {
        self.documents.get_or_init(|| {
            let mut documents = Documents { all: Vec::new(), by_name: HashMap::new() };
            for part in self.source.parts() {
                for (located, item) in self.source.locate(part).into_iter().zip(0..) {
                    let Ok(located) = located else { continue };
                    let name = text_at(located.document().root(), "/metadata/name").to_owned();
                    documents.by_name.entry(name).or_default().push(documents.all.len());
                    documents.all.push((Place { part, item }, located));
                }
            }
            Box::new(documents)
        })
    }
}
