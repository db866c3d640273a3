//! ConfigMaps and Secrets. No message quotes a value of theirs.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use foldhash::HashSet;

use super::field::Field;
use super::names::Format;
use crate::behavior::apiserver::schema::values::is_unknown;

const MOST_BYTES: usize = 1 << 20;

pub(super) fn validate_config_map(root: Field<'_>) {
    let (text, binary) = (root.get("data"), root.get("binaryData"));
    validate_data(text, binary);
    if binary.is_empty() {
        return;
    }
    let keys: HashSet<_> = text.entries().map(|(key, _)| key).collect();
    for (_, value) in binary.entries().filter(|(key, _)| keys.contains(key)) {
        value.refuse("is also a key of data", "keep one of the two");
    }
}

pub(super) fn validate_secret(root: Field<'_>) {
    let (text, encoded) = (root.get("stringData"), root.get("data"));
    validate_data(text, encoded);
    let lacks = |key| text.get(key).is_absent() && encoded.get(key).is_absent();
    let holder = if text.is_mapping() { text } else { encoded };
    let Some(secret_type) = root.get("type").text() else { return };
    let required: &[&str] = match secret_type {
        "kubernetes.io/tls" => &["tls.crt", "tls.key"],
        "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
        "kubernetes.io/dockercfg" => &[".dockercfg"],
        "kubernetes.io/ssh-auth" => &["ssh-privatekey"],
        "kubernetes.io/basic-auth" if lacks("password") => &["username"],
        "kubernetes.io/service-account-token" => {
            let annotations = root.get("metadata").get("annotations");
            return annotations.require_all(&["kubernetes.io/service-account.name"]);
        }
        _ => &[],
    };
    for key in required.iter().filter(|key| lacks(key)) {
        holder.get(key).refuse(format_args!("is missing from a {secret_type} Secret"), "add it");
    }
    if secret_type == "kubernetes.io/dockerconfigjson" {
        validate_json(text.get(".dockerconfigjson"), encoded.get(".dockerconfigjson"));
    }
}

fn validate_json<'a>(text: Field<'a>, encoded: Field<'a>) {
    let (field, json) = if text.is_absent() {
        let bytes = encoded.written().and_then(|it| STANDARD.decode(it).ok());
        (encoded, bytes.map(|it| String::from_utf8_lossy(&it).into_owned()))
    } else {
        (text, text.written().map(str::to_owned))
    };
    if json.is_some_and(|it| {
        !is_unknown(&it) && serde_json::from_str::<serde_json::Value>(&it).is_err()
    }) {
        field.refuse("is not JSON", "write it as Docker's config.json has it");
    }
}

/// `encoded` holds base64.
fn validate_data<'a>(text: Field<'a>, encoded: Field<'a>) {
    let mut bytes = 0;
    for (holder, is_encoded) in [(text, false), (encoded, true)] {
        for (key, value) in holder.entries() {
            value.key_matches(key, Format::ConfigKey);
            let written = value.written().unwrap_or_default();
            bytes += match is_encoded {
                false => written.len(),
                true => written.bytes().filter(|it| !b"=\r\n".contains(it)).count() * 3 / 4,
            };
        }
    }
    if bytes > MOST_BYTES {
        let holder = if text.is_mapping() { text } else { encoded };
        holder.refuse(
            format_args!("holds {bytes} bytes where {MOST_BYTES} fit"),
            "split it, or put the files in an image or a volume",
        );
    }
}
