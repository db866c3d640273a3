//! `seaworthy triage`, as a user runs it.

mod connecting;
mod corpus;
mod logs;

use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::thread;

use serde_json::Value;

fn seaworthy() -> Command {
    Command::new(env!("CARGO_BIN_EXE_seaworthy"))
}

fn triage(arguments: &[&str], input: &[u8]) -> Output {
    let mut command = seaworthy();
    command
        .arg("triage")
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().expect("the program starts");
    let mut stdin = child.stdin.take().expect("standard input is a pipe");
    thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().expect("the program ends")
    })
}

fn answer(log: impl AsRef<[u8]>) -> Value {
    serde_json::from_slice(&triage(&["--format", "json"], log.as_ref()).stdout)
        .expect("the answer is JSON")
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
