//! What an editor sends: first as raw bytes, and then as messages and texts with a NUL between them.
#![no_main]

use seaworthy::unstable::replay_editor;
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = replay_editor(bytes, &mut Vec::new());

    let mut input = Vec::new();
    let mut send = |message: &[u8]| {
        input.extend(format!("Content-Length: {}\r\n\r\n", message.len()).bytes());
        input.extend(message);
    };
    send(br#"{"id": 0, "method": "initialize", "params": {"rootUri": "file:///w"}}"#);
    for (number, piece) in bytes.split(|byte| *byte == 0).take(8).enumerate() {
        if piece.starts_with(br#"{""#) {
            send(piece);
            continue;
        }
        let name = ["a.yaml", "b.yaml", "seaworthy.yaml"][number % 3];
        for message in open_and_ask(name, &String::from_utf8_lossy(piece)) {
            send(message.to_string().as_bytes());
        }
    }
    let mut output = Vec::new();
    replay_editor(&input, &mut output).unwrap();
    assert!(String::from_utf8(output).unwrap().contains("serverInfo"));
});

fn open_and_ask(name: &str, text: &str) -> [Value; 2] {
    let uri = format!("file:///w/{name}");
    let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": 999, "character": 0}});
    let (open, ask) = ("textDocument/didOpen", "textDocument/codeAction");
    [
        json!({"method": open, "params": {"textDocument": {"uri": uri, "text": text}}}),
        json!({"id": 1, "method": ask, "params": {"textDocument": {"uri": uri}, "range": range}}),
    ]
}
