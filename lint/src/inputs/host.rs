//! Gives the rules the whole documents that the model does not keep.

use seaworthy_document::Document;
use seaworthy_policies::Object;
use seaworthy_policies::unstable::Host;

use super::Inputs;

impl Host for Inputs {
    fn document(&self, object: &Object) -> Option<Document> {
        let origin = self.manifests.origin(object)?;
        let documents = origin.render.file.source.parse(origin.place.part);
        documents.into_iter().find(|(place, _)| *place == origin.place)?.1.ok()
    }

    fn report_unchecked(&self, _subject: &Object, _source: &Object, _pointer: &str, _reason: &str) {
    }
}
