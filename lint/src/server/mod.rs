//! The language server. It lints the open files, with the rest of the workspace for lookups.

mod actions;
mod diagnostics;
mod documents;
mod protocol;
mod transport;
mod workspace;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, from_value, json};

use self::protocol::{ActionParams, ChangeParams, DocumentParams, HoverParams, path_of};
use self::transport::Received;
use self::workspace::Workspace;
use crate::exit::Exit;
use crate::files::Files;

pub(crate) fn run(cache: Option<PathBuf>) -> anyhow::Result<Exit> {
    let (sender, receiver) = mpsc::sync_channel(0);
    std::thread::spawn(move || {
        transport::read_all(io::stdin().lock(), |received| sender.send(received).is_ok());
    });
    let start = |folders: Vec<PathBuf>| {
        let files = Files::on_disk(folders.first().map_or(Path::new("."), PathBuf::as_path));
        Workspace::new(files, folders, cache.clone())
    };
    serve(&receiver, &mut io::stdout().lock(), start)
}

/// Answers a recorded conversation, with no file but those that it opens.
pub fn replay(input: &[u8], output: &mut impl Write) -> anyhow::Result<Exit> {
    let (sender, receiver) = mpsc::channel();
    transport::read_all(input, move |received| sender.send(received).is_ok());
    serve(&receiver, output, |folders| Workspace::new(Files::in_memory("/"), folders, None))
}

/// `start` makes the workspace of the editor's folders.
fn serve(
    receiver: &Receiver<Received>,
    output: &mut impl Write,
    start: impl Fn(Vec<PathBuf>) -> Workspace,
) -> anyhow::Result<Exit> {
    let mut workspace: Option<Workspace> = None;
    let (mut can_watch, mut is_shut_down) = (false, false);
    loop {
        // Keystrokes that came in during a check are judged together.
        let waiting = receiver.try_recv().ok();
        if let (None, Some(workspace)) = (&waiting, &mut workspace) {
            publish(workspace, output)?;
        }
        let message = match waiting.or_else(|| receiver.recv().ok()) {
            Some(Received::Message(message)) => message,
            Some(Received::Dropped(cause)) => {
                let text = format!("a message from the editor was passed over: {cause}");
                send(diagnostics::show_error(&text), output)?;
                continue;
            }
            Some(Received::Broken(error)) => return Err(error),
            None => break,
        };
        match (message, &mut workspace) {
            (Message::Notification(notification), _) if notification.method == "exit" => break,
            (Message::Notification(notification), Some(workspace)) => {
                if notification.method == "initialized" && can_watch {
                    send(watch_files(), output)?;
                }
                take_notice(workspace, notification);
            }
            (Message::Request(Request { id, method, params }), None) if method == "initialize" => {
                let watching = "/capabilities/workspace/didChangeWatchedFiles/dynamicRegistration";
                can_watch = params.pointer(watching) == Some(&Value::Bool(true));
                workspace = Some(start(folders(&params)));
                send(Response::new_ok(id, capabilities()), output)?;
            }
            (Message::Request(request), None) => {
                let code = ErrorCode::ServerNotInitialized as i32;
                send(Response::new_err(request.id, code, "initialize comes first".into()), output)?;
            }
            (Message::Request(request), Some(_)) if request.method == "shutdown" => {
                is_shut_down = true;
                send(Response::new_ok(request.id, ()), output)?;
            }
            (Message::Request(request), Some(workspace)) => {
                publish(workspace, output)?;
                send(answer(workspace, request), output)?;
            }
            (Message::Notification(_), None) | (Message::Response(_), _) => {}
        }
    }
    // The protocol asks for 1 if the editor leaves without a shutdown.
    Ok(if is_shut_down { Exit::Clean } else { Exit::Findings })
}

fn send(message: impl Into<Message>, output: &mut impl Write) -> io::Result<()> {
    message.into().write(output)
}

fn publish(workspace: &mut Workspace, output: &mut impl Write) -> io::Result<()> {
    for notification in workspace.check() {
        send(notification, output)?;
    }
    Ok(())
}

fn capabilities() -> Value {
    json!({
        "serverInfo": {"name": "seaworthy", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "positionEncoding": "utf-16",
            // The editor sends the whole text at each change.
            "textDocumentSync": {"openClose": true, "change": 1, "save": true},
            "codeActionProvider": {"codeActionKinds": ["quickfix"]},
            "hoverProvider": true,
        },
    })
}

fn folders(client: &Value) -> Vec<PathBuf> {
    let mut uris = vec![&client["rootUri"]];
    if let Some(folders) = client["workspaceFolders"].as_array().filter(|it| !it.is_empty()) {
        uris = folders.iter().map(|folder| &folder["uri"]).collect();
    }
    uris.into_iter().filter_map(|uri| path_of(uri.as_str()?)).collect()
}

fn watch_files() -> Request {
    let method = "workspace/didChangeWatchedFiles";
    let options = json!({"watchers": [{"globPattern": "**/*.{yaml,yml,json,tpl}"}]});
    let registration = json!({"id": method, "method": method, "registerOptions": options});
    let params = json!({"registrations": [registration]});
    Request::new(1.into(), "client/registerCapability".to_owned(), params)
}

/// The protocol has no way to refuse a notification, so a malformed one is dropped.
fn take_notice(workspace: &mut Workspace, Notification { method, params }: Notification) {
    let _ = match method.as_str() {
        "textDocument/didOpen" => {
            from_value(params).map(|it: DocumentParams| workspace.open(it.text_document))
        }
        "textDocument/didChange" => from_value(params).map(|it: ChangeParams| workspace.change(it)),
        "textDocument/didClose" => {
            from_value(params).map(|it: DocumentParams| workspace.close(&it.text_document.uri))
        }
        "textDocument/didSave" => {
            from_value(params).map(|it: DocumentParams| workspace.save(&it.text_document.uri))
        }
        "workspace/didChangeWatchedFiles" => return workspace.refresh(),
        _ => return,
    };
}

fn answer(workspace: &Workspace, Request { id, method, params }: Request) -> Response {
    let result = match method.as_str() {
        "textDocument/codeAction" => from_value(params)
            .map(|it: ActionParams| actions::at(workspace, &it.text_document.uri, it.range).into()),
        "textDocument/hover" => from_value(params).map(|it: HoverParams| hover(workspace, &it)),
        _ => {
            let message = format!("{method} is not supported");
            return Response::new_err(id, ErrorCode::MethodNotFound as i32, message);
        }
    };
    match result {
        Ok(result) => Response::new_ok(id, result),
        Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
    }
}

/// The page of each rule that has a finding on the line.
fn hover(workspace: &Workspace, params: &HoverParams) -> Value {
    let line = params.position.line;
    let mut pages = Vec::new();
    for (finding, ..) in workspace.findings_on(&params.text_document.uri, line..=line) {
        let page = format!("# {}\n\n{}", finding.rule.id(), finding.rule.page());
        if !pages.contains(&page) {
            pages.push(page);
        }
    }
    if pages.is_empty() {
        return Value::Null;
    }
    json!({"contents": {"kind": "markdown", "value": pages.join("\n")}})
}
