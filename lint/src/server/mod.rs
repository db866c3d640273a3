//! The language server. It lints the open files, with the rest of the workspace for lookups.

mod actions;
mod diagnostics;
mod documents;
mod protocol;
mod workspace;

use std::path::PathBuf;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, from_value, json};

use self::protocol::{ActionParams, ChangeParams, DocumentParams, HoverParams, path_of};
use self::workspace::Workspace;
use crate::exit::Exit;

pub(crate) fn run(cache: Option<PathBuf>) -> anyhow::Result<Exit> {
    let (connection, threads) = Connection::stdio();
    let (id, client) = connection.initialize_start()?;
    let server = json!({
        "serverInfo": {"name": "seaworthy", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "positionEncoding": "utf-16",
            // The editor sends the whole text at each change.
            "textDocumentSync": {"openClose": true, "change": 1, "save": true},
            "codeActionProvider": {"codeActionKinds": ["quickfix"]},
            "hoverProvider": true,
        },
    });
    connection.initialize_finish(id, server)?;
    if client["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
        connection.sender.send(watch_files().into())?;
    }
    let mut workspace = Workspace::new(folders(&client), cache);
    let exit = serve(&connection, &mut workspace)?;
    drop(connection);
    threads.join()?;
    Ok(exit)
}

fn serve(connection: &Connection, workspace: &mut Workspace) -> anyhow::Result<Exit> {
    let publish = |workspace: &mut Workspace| -> anyhow::Result<()> {
        for notification in workspace.check() {
            connection.sender.send(notification.into())?;
        }
        Ok(())
    };
    let mut is_shut_down = false;
    loop {
        // Keystrokes that came in during a check are judged together.
        let waiting = connection.receiver.try_recv().ok();
        if waiting.is_none() {
            publish(workspace)?;
        }
        let Some(message) = waiting.or_else(|| connection.receiver.recv().ok()) else { break };
        match message {
            Message::Notification(notification) if notification.method == "exit" => break,
            Message::Notification(notification) => take_notice(workspace, notification),
            Message::Request(request) if request.method == "shutdown" => {
                is_shut_down = true;
                connection.sender.send(Response::new_ok(request.id, ()).into())?;
            }
            Message::Request(request) => {
                publish(workspace)?;
                connection.sender.send(answer(workspace, request).into())?;
            }
            Message::Response(_) => {}
        }
    }
    // The protocol asks for 1 if the editor leaves without a shutdown.
    Ok(if is_shut_down { Exit::Clean } else { Exit::Findings })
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
