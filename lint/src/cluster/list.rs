//! Lists one kind a page at a time, so that a large cluster is never in memory as JSON, but only as
//! the model.

use std::borrow::Cow;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use seaworthy_document::{Document, Node};
use seaworthy_policies::Kind;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::discovery::ServedKind;
use super::error::ApiError;
use super::session::{JSON, Session};

/// Asks for metadata alone. Plain JSON is not offered as a fallback, so that a server which cannot
/// leave out the data sends no Secret at all.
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

/// Calls `reduce` on each object of a kind, and keeps only its results. An item that cannot be read
/// as a document is passed as an error.
pub(super) async fn all<T>(
    session: &Session,
    resource: &ServedKind,
    namespace: Option<&str>,
    reduce: &impl Fn(serde_json::Result<Node<'_>>) -> T,
) -> Result<Vec<T>, ApiError> {
    match from_start(session, resource, namespace, reduce).await {
        // The server compacted its history between two pages.
        Err(ApiError::Status { code: EXPIRED, .. }) => {
            from_start(session, resource, namespace, reduce).await
        }
        outcome => outcome,
    }
}

async fn from_start<T>(
    session: &Session,
    resource: &ServedKind,
    namespace: Option<&str>,
    reduce: &impl Fn(serde_json::Result<Node<'_>>) -> T,
) -> Result<Vec<T>, ApiError> {
    let accept =
        if matches!(resource.kind, Kind::Secret | Kind::Namespace) { METADATA_ONLY } else { JSON };
    let limit = if resource.kind == Kind::ConfigMap { CONFIG_MAP_PAGE_ITEMS } else { PAGE_ITEMS };
    let first = format!("{}?limit={limit}", resource.path(namespace));
    // The items of a list have no `apiVersion` or `kind`, so both are appended to each. If an item
    // does have them, the appended ones win.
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
        let token = utf8_percent_encode(&page.metadata.next, NON_ALPHANUMERIC);
        path = format!("{first}&continue={token}");
    }
}
