//! Measures a chart's archive without unpacking it on disk.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use super::error::PullError;
use super::limits::Size;
use crate::helm::MAX_CHART_BYTES;

/// Refuses a file that is no archive, or that unpacks too large.
pub(super) fn check(path: &Path) -> Result<(), PullError> {
    let not_a_chart =
        |_: io::Error| PullError::Invalid("what the server sent is not a chart's archive");
    let mut unpacked = MultiGzDecoder::new(File::open(path)?).take(MAX_CHART_BYTES);
    let mut size = Size::default();
    // Raw entries are not held in memory, as a long name would be, however long it is.
    for entry in tar::Archive::new(&mut unpacked).entries().map_err(not_a_chart)?.raw(true) {
        let Ok(entry) = entry else { break };
        // A header comes before its content, so a large file is refused before it is unpacked.
        size.add_file(entry.size());
        size.check(MAX_CHART_BYTES)?;
    }
    // The checksum is at the end.
    io::copy(&mut unpacked, &mut io::sink()).map_err(not_a_chart)?;
    if unpacked.limit() == 0 {
        return Err(PullError::TooLarge(MAX_CHART_BYTES));
    }
    Ok(())
}
