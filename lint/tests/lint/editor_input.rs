//! What the language server does with messages that no editor should send.

use seaworthy::unstable::replay_editor;
use seaworthy_builders::yaml::blocking;
use serde_json::json;

use crate::project::assert_has;

fn framed(content: impl AsRef<[u8]>) -> Vec<u8> {
    let content = content.as_ref();
    [format!("Content-Length: {}\r\n\r\n", content.len()).as_bytes(), content].concat()
}

fn opening(text: &str) -> String {
    let document = json!({"uri": "file:///w/pdb.yaml", "text": text});
    json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}).to_string()
}

/// All that the server says to `initialize` and these bytes, or the error that ends it.
fn answers(bytes: &[u8]) -> Result<String, String> {
    let start = framed(r#"{"id": 0, "method": "initialize", "params": {}}"#);
    let mut output = Vec::new();
    replay_editor(&[&start, bytes].concat(), &mut output).map_err(|error| format!("{error:#}"))?;
    Ok(String::from_utf8(output).unwrap())
}

#[test]
fn a_message_that_cannot_be_read_is_reported_and_the_next_is_served() {
    let deep = format!(r#"{{"method": "a", "params": {}"#, "[".repeat(100_000));
    for (bad, cause) in [
        ("{".to_owned(), "EOF while parsing"),
        (deep, "recursion limit"),
        (" ".repeat((32 << 20) + 1), "over the limit of 32 MiB"),
    ] {
        let said = answers(&[framed(bad), framed(opening(&blocking("web")))].concat()).unwrap();
        assert_has(&said, cause);
        assert_has(&said, "pdb-blocks-eviction");
    }
}

#[test]
fn a_buffer_that_is_not_utf_8_is_still_checked() {
    let mut message = opening(&format!("# caf?\n{}", blocking("web"))).into_bytes();
    *message.iter_mut().find(|byte| **byte == b'?').unwrap() = 0xE9;
    assert_has(&answers(&framed(message)).unwrap(), "pdb-blocks-eviction");
}

#[test]
fn a_claimed_length_allocates_nothing_and_a_broken_header_is_an_error() {
    assert_has(&answers(b"Content-Length: 18446744073709551615\r\n\r\n{}").unwrap(), "32 MiB");
    assert_has(&answers(b"hello\r\n\r\n").unwrap_err(), "`hello` is no header");
    assert_has(&answers(b"A: b\r\n\r\n").unwrap_err(), "no Content-Length");
    assert_has(&answers(b"Content-Length: -1\r\n\r\n").unwrap_err(), "is no number");
}
