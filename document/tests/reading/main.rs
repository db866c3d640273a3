//! Reading documents through the public interface.

mod dialect;
mod files;
mod hidden_items;
mod limits;
mod spans;
mod tree;
mod typed;

use seaworthy_document::yaml::{Error, Source};
use serde_json::Value;

/// Each document of a file as JSON, or why it cannot be read.
fn results(file: impl AsRef<[u8]>) -> Vec<Result<Value, Error>> {
    match Source::decode(file.as_ref().to_vec()) {
        Ok(source) => source.documents().map(|(_, read)| Ok(read?.root().to_json())).collect(),
        Err(error) => vec![Err(error)],
    }
}

#[track_caller]
fn read(file: impl AsRef<[u8]>) -> Value {
    results(file).into_iter().collect::<Result<_, _>>().expect("the file is readable")
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, line: usize, cause: &str) {
    let error = results(file).into_iter().find_map(Result::err).expect("the file is refused");
    assert!(error.line() == Some(line) && error.message.contains(cause), "{error}");
}
