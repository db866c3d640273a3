//! Lists one kind a page at a time, so that only the slim model of a large cluster is ever held.

use std::borrow::Cow;
use std::fmt::Write;

use seaworthy_document::{Document, Node};
use seaworthy_policies::Kind;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::discovery::Resource;
use super::failure::Failure;
use super::session::{JSON, Session};

/// With no fallback, so that a server which cannot do this sends no Secret at all.
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
const PAGE_ITEMS: usize = 500;
/// A ConfigMap can hold a megabyte.
const CONFIG_MAP_PAGE_ITEMS: usize = 100;
const EXPIRED: u16 = 410;

#[derive(Deserialize)]
struct Page<'a> {
    metadata: PageMetadata<'a>,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
struct PageMetadata<'a> {
    #[serde(default, rename = "continue")]
    next: Cow<'a, str>,
}

/// Reduces each object of a kind. An item that cannot be held as a document gives its error.
pub(super) async fn all<T>(
    session: &Session,
    resource: &Resource,
    namespace: Option<&str>,
    reduce: &impl Fn(serde_json::Result<Node<'_>>) -> T,
) -> Result<Vec<T>, Failure> {
    match from_start(session, resource, namespace, reduce).await {
        // The server compacted its history between two pages.
        Err(Failure::Status { code: EXPIRED, .. }) => {
            from_start(session, resource, namespace, reduce).await
        }
        outcome => outcome,
    }
}

async fn from_start<T>(
    session: &Session,
    resource: &Resource,
    namespace: Option<&str>,
    reduce: &impl Fn(serde_json::Result<Node<'_>>) -> T,
) -> Result<Vec<T>, Failure> {
    let accept =
        if matches!(resource.kind, Kind::Secret | Kind::Namespace) { METADATA_ONLY } else { JSON };
    let limit = if resource.kind == Kind::ConfigMap { CONFIG_MAP_PAGE_ITEMS } else { PAGE_ITEMS };
    let first = format!("{}?limit={limit}", resource.path(namespace));
    // Items of a list do not say what they are. Of two equal keys the later wins.
    let ending =
        format!(r#","apiVersion":{:?},"kind":{:?}}}"#, resource.api_version, resource.kind_name);
    let (mut reduced, mut path, mut typed) = (Vec::new(), first.clone(), String::new());
    loop {
        session.progress.set_message(format!(
            "reading {} ({} so far)",
            resource.plural,
            reduced.len()
        ));
        let body = session.api.get(&path, accept).await?;
        let page: Page = serde_json::from_str(&body)?;
        for item in page.items.unwrap_or_default() {
            typed.clear();
            typed.extend([item.get().strip_suffix('}').unwrap_or(item.get()), &ending]);
            reduced.push(match serde_json::from_str::<Document>(&typed) {
                Ok(document) => reduce(Ok(document.root())),
                Err(error) => reduce(Err(error)),
            });
        }
        if page.metadata.next.is_empty() {
            return Ok(reduced);
        }
        path = format!("{first}&continue={}", query_value(&page.metadata.next));
    }
}

fn query_value(text: &str) -> String {
    text.bytes().fold(String::new(), |mut encoded, byte| {
        if byte.is_ascii_alphanumeric() {
            encoded.push(byte.into());
        } else {
            let _ = write!(encoded, "%{byte:02X}");
        }
        encoded
    })
}
