//! Speaks to `seaworthy server` as an editor does.

use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

pub struct LanguageClient {
    server: Child,
    output: BufReader<ChildStdout>,
    root: PathBuf,
    /// The number of the last request or version.
    counter: i32,
    /// The parameters of each `publishDiagnostics` that has not been taken.
    published: Vec<Value>,
}

impl LanguageClient {
    pub fn start(mut linter: Command, root: &Path) -> Result<Self> {
        linter.arg("server").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = linter.spawn()?;
        let output = BufReader::new(server.stdout.take().context("no output")?);
        let mut client =
            Self { server, output, root: root.into(), counter: 0, published: Vec::new() };
        client.request("initialize", json!({"rootUri": client.uri(""), "capabilities": {}}))?;
        client.notify("initialized", json!({}))?;
        Ok(client)
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.root.join(name).display()).replace(' ', "%20")
    }

    pub fn process_id(&self) -> u32 {
        self.server.id()
    }

    fn send(&mut self, message: Message) -> Result<()> {
        Ok(message.write(self.server.stdin.as_mut().context("no input")?)?)
    }

    pub fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        self.send(Notification::new(method.into(), params).into())
    }

    /// The server publishes all that is due before it answers.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.counter += 1;
        self.send(Request::new(self.counter.into(), method.into(), params).into())?;
        loop {
            match Message::read(&mut self.output)?.context("the server has stopped")? {
                Message::Notification(notification) => self.published.push(notification.params),
                Message::Response(response) => {
                    let mut response = serde_json::to_value(response)?;
                    if !response["error"].is_null() {
                        bail!("{}", response["error"]);
                    }
                    return Ok(response["result"].take());
                }
                Message::Request(_) => {}
            }
        }
    }

    pub fn open(&mut self, name: &str, text: &str) -> Result<()> {
        let document =
            json!({"uri": self.uri(name), "languageId": "yaml", "version": 0, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}))
    }

    pub fn change(&mut self, name: &str, text: &str) -> Result<()> {
        self.counter += 1;
        let document = json!({"uri": self.uri(name), "version": self.counter});
        let params = json!({"textDocument": document, "contentChanges": [{"text": text}]});
        self.notify("textDocument/didChange", params)
    }

    /// A request about the start of a line, which counts from 0.
    pub fn ask(&mut self, method: &str, name: &str, line: usize) -> Result<Value> {
        let at = json!({"line": line, "character": 0});
        let range = json!({"start": at, "end": at});
        let params =
            json!({"textDocument": {"uri": self.uri(name)}, "position": at, "range": range});
        self.request(&format!("textDocument/{method}"), params)
    }

    /// The file's diagnostics, if any have been published since the last call.
    pub fn diagnostics(&mut self, name: &str) -> Result<Option<Vec<Value>>> {
        self.ask("hover", name, 0)?;
        let uri = self.uri(name);
        let last = self.published.extract_if(.., |params| params["uri"] == uri).last();
        Ok(last.and_then(|params| params["diagnostics"].as_array().cloned()))
    }

    /// Returns the server's exit code.
    pub fn shut_down(&mut self) -> Result<Option<i32>> {
        self.request("shutdown", Value::Null)?;
        self.notify("exit", Value::Null)?;
        Ok(self.server.wait()?.code())
    }
}

impl Drop for LanguageClient {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
