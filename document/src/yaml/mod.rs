//! YAML and JSON files, read as kubectl reads them.
//!
//! A [`Source`] splits a file into parts that parse independently, so they can be read in parallel
//! and dropped one by one. Parsing keeps no positions. To show or edit a field, parse its part
//! again with [`Source::locate`].

mod compose;
mod descriptions;
mod encoding;
mod error;
mod events;
mod json;
mod large_list;
mod list;
mod located;
mod mask;
mod position;
mod scalar;
mod source;
mod split;
mod typed;

pub use error::Error;
pub use located::{Located, Span, Style};
pub use position::Position;
pub use source::{Place, Source};
pub use typed::read_typed;

use crate::Document;

/// The size of the largest file that is read.
pub const MAX_FILE_BYTES: u64 = 256 << 20;
/// The size of the largest document. Each item of a large List counts alone.
const MAX_DOCUMENT_BYTES: usize = 32 << 20;
/// How many documents one file may hold.
const MAX_DOCUMENTS: usize = 1_000_000;

/// Refuses an oversized file, so that a caller need not read it first.
#[doc(hidden)]
pub fn check_size(bytes: u64) -> Result<(), Error> {
    if bytes <= MAX_FILE_BYTES {
        return Ok(());
    }
    let message = format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
    Err(Error { message, position: None, is_past_limit: true })
}

/// Every document of a file, with Lists flattened, or the first error.
pub fn read_documents(bytes: &[u8]) -> Result<Vec<Document>, Error> {
    Source::decode(bytes.to_vec())?.documents().map(|(_, document)| document).collect()
}
