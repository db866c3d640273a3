//! The JSON of an AdmissionReview, as it is received and answered.

use std::borrow::Cow;
use std::fmt;

use axum::Json;
use axum::response::{IntoResponse, Response};
use k8s_openapi::ByteString;
use seaworthy_document::{Document, Node};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::server_object::ServerObject;

const API_VERSION: &str = "admission.k8s.io/v1";
const KIND: &str = "AdmissionReview";
/// Not 409 or 422: on those, `kubectl apply --force` deletes the object to create it again.
const FORBIDDEN: u16 = 403;
/// A review with more JSON values than this is admitted unchecked. An ordinary update has a few
/// hundred, and a value that takes two bytes of JSON can take a thousand bytes to judge.
pub(super) const MOST_VALUES: usize = 50_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AdmissionReview<'a> {
    #[serde(borrow)]
    api_version: Cow<'a, str>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    request: AdmissionRequest<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AdmissionRequest<'a> {
    #[serde(borrow)]
    pub(super) uid: Cow<'a, str>,
    pub(super) operation: Operation,
    #[serde(borrow, default)]
    pub(super) resource: GroupResource<'a>,
    #[serde(borrow, default)]
    pub(super) sub_resource: Cow<'a, str>,
    #[serde(borrow, default)]
    pub(super) namespace: Cow<'a, str>,
    #[serde(borrow, default)]
    pub(super) name: Cow<'a, str>,
    #[serde(borrow, default)]
    pub(super) user_info: UserInfo<'a>,
    pub(super) dry_run: Option<bool>,
    object: Option<ServerObject>,
    /// Left as text: most verdicts never need it.
    #[serde(borrow)]
    old_object: Option<&'a RawValue>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Operation {
    Create,
    Update,
    Delete,
    Connect,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct GroupResource<'a> {
    #[serde(borrow)]
    pub(super) group: Cow<'a, str>,
    #[serde(borrow)]
    pub(super) resource: Cow<'a, str>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct UserInfo<'a> {
    #[serde(borrow)]
    pub(super) username: Cow<'a, str>,
    pub(super) groups: Option<Vec<String>>,
}

impl<'a> AdmissionRequest<'a> {
    pub(super) fn parse(body: &'a [u8]) -> Result<Self, String> {
        // Validating the whole body as UTF-8 is faster than letting the parser validate each
        // string.
        let text = str::from_utf8(body).map_err(|error| error.to_string())?;
        let AdmissionReview { api_version, kind, request } =
            serde_json::from_str(text).map_err(|error| error.to_string())?;
        if api_version != API_VERSION || kind != KIND {
            return Err(format!("this is {kind} in {api_version}, and not in {API_VERSION}"));
        }
        if request.writes() && request.object().and_then(|object| object.get("kind")).is_none() {
            return Err("request.object is missing, or has no kind".to_owned());
        }
        Ok(request)
    }

    pub(super) fn writes(&self) -> bool {
        matches!(self.operation, Operation::Create | Operation::Update)
    }

    pub(super) fn object(&self) -> Option<Node<'_>> {
        self.object.as_ref().map(|ServerObject(document)| document.root())
    }

    pub(super) fn old_object(&self) -> Option<Document> {
        serde_json::from_str(self.old_text()?).ok().map(|ServerObject(document)| document)
    }

    /// The old object as JSON, with the bookkeeping that `old_object` leaves out.
    pub(super) fn old_text(&self) -> Option<&str> {
        self.old_object.map(RawValue::get)
    }
}

impl fmt::Display for AdmissionRequest<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { operation, resource, namespace, name, uid, .. } = self;
        write!(formatter, "{operation:?} {} {namespace}/{name} ({uid})", resource.resource)
    }
}

/// The uid of a review that has too many values to be judged in bounded memory.
pub(super) fn too_many_values(body: &[u8]) -> Result<Option<String>, String> {
    #[derive(Deserialize)]
    struct UidOnlyReview {
        request: UidOnlyRequest,
    }
    #[derive(Deserialize)]
    struct UidOnlyRequest {
        uid: String,
    }
    if body.len() <= MOST_VALUES || count_values(body) <= MOST_VALUES {
        return Ok(None);
    }
    let review: UidOnlyReview = serde_json::from_slice(body).map_err(|error| error.to_string())?;
    Ok(Some(review.request.uid))
}

/// Counts values without parsing: each value in a list or map follows an opening bracket or a
/// comma.
fn count_values(json: &[u8]) -> usize {
    let (mut bytes, mut quoted, mut count) = (json.iter(), false, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => quoted = !quoted,
            b',' | b'[' | b'{' if !quoted => count += 1,
            _ => {}
        }
    }
    count
}

/// The first uid in the text, which in the API server's order of fields is the request's.
pub(super) fn uid(body: &[u8]) -> &str {
    let start = str::from_utf8(&body[..body.len().min(128)]).unwrap_or_default();
    start.split('"').skip_while(|piece| *piece != "uid").nth(2).unwrap_or_default()
}

/// The answer to one review. The default admits the object with no warning.
#[derive(Default)]
pub(super) struct Verdict {
    pub(super) denial: Option<String>,
    pub(super) warnings: Vec<String>,
    /// RFC 6902, as JSON.
    pub(super) patch: Option<Vec<u8>>,
    /// The rule of each finding and what was done about it, for the metrics.
    pub(super) found: Vec<(&'static str, &'static str)>,
    /// Whether the cache was cold or stale.
    pub(super) judged_alone: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AdmissionReviewReply<'a> {
    api_version: &'static str,
    kind: &'static str,
    response: AdmissionResponse<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AdmissionResponse<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<ByteString>,
}

#[derive(Serialize)]
struct Status {
    code: u16,
    reason: &'static str,
    message: String,
}

impl Verdict {
    pub(super) fn warning(text: String) -> Self {
        Self { warnings: vec![text], ..Self::default() }
    }

    pub(super) fn decision(&self) -> &'static str {
        match self {
            Self { denial: Some(_), .. } => "denied",
            Self { patch: Some(_), .. } => "patched",
            Self { warnings, .. } if !warnings.is_empty() => "warned",
            _ => "allowed",
        }
    }

    pub(super) fn into_response(self, uid: &str) -> Response {
        let status = |message| Status { code: FORBIDDEN, reason: "Forbidden", message };
        let response = AdmissionResponse {
            uid,
            allowed: self.denial.is_none(),
            status: self.denial.map(status),
            warnings: self.warnings,
            patch_type: self.patch.as_ref().map(|_| "JSONPatch"),
            patch: self.patch.map(ByteString),
        };
        Json(AdmissionReviewReply { api_version: API_VERSION, kind: KIND, response })
            .into_response()
    }
}
