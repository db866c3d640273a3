//! URLs, split as Go splits them. A parser for browsers would also normalize the host and the port.

use std::collections::BTreeMap;

use cel::Value;
use cel::objects::Opaque;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::opaque;
use crate::behavior::apiserver::cel::Outcome;
use crate::behavior::apiserver::cel::value::{downcast, error, map_of};

const ESCAPED_IN_PATH: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

#[derive(Debug, Eq, PartialEq)]
pub(super) struct Url {
    scheme: String,
    host: String,
    path: String,
    query: String,
}

impl Opaque for Url {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.URL"
    }
}

pub(super) fn call(name: &str, arguments: &[Value]) -> Option<Outcome> {
    let [target] = arguments else { return None };
    match (name, target) {
        ("isURL", Value::String(text)) => return Some(Ok(Url::parse(text).is_some().into())),
        ("url", Value::String(text)) => {
            return Some(
                Url::parse(text).map_or_else(|| error("it is no URL"), |it| Ok(opaque(it))),
            );
        }
        _ => {}
    }
    let url: &Url = downcast(target)?;
    let (hostname, port) = split_port(&url.host);
    Some(Ok(match name {
        "getScheme" => url.scheme.as_str().into(),
        "getHost" => url.host.as_str().into(),
        "getHostname" => hostname.trim_matches(['[', ']']).into(),
        "getPort" => port.into(),
        "getEscapedPath" => utf8_percent_encode(&url.path, ESCAPED_IN_PATH).to_string().into(),
        "getQuery" => url.parameters(),
        _ => return None,
    }))
}

impl Url {
    /// It must have a scheme, or be an absolute path.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let is_scheme = |it: &str| {
            it.starts_with(|first: char| first.is_ascii_alphabetic())
                && it.chars().all(|it| it.is_ascii_alphanumeric() || "+-.".contains(it))
        };
        let (scheme, rest) =
            text.split_once(':').filter(|it| is_scheme(it.0)).unwrap_or(("", text));
        if (scheme.is_empty() && !rest.starts_with('/'))
            || text.contains(|it: char| it.is_ascii_control())
        {
            return None;
        }
        let rest = rest.split('#').next()?;
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
            None => ("", if rest.starts_with('/') { rest } else { "" }),
        };
        let host = authority.rsplit('@').next()?;
        let is_escape =
            |it: &str| it.get(..2).is_some_and(|it| it.bytes().all(|it| it.is_ascii_hexdigit()));
        let is_valid = !host.contains([' ', '\\', '^', '`', '{', '|', '}'])
            && split_port(host).1.bytes().all(|it| it.is_ascii_digit())
            && path.split('%').skip(1).all(is_escape);
        let [host, path, query] = [host, path, query].map(str::to_owned);
        is_valid.then(|| Self { scheme: scheme.to_ascii_lowercase(), host, path, query })
    }

    fn parameters(&self) -> Value {
        let decode =
            |it: &str| percent_decode_str(&it.replace('+', " ")).decode_utf8_lossy().into_owned();
        let mut values = BTreeMap::<String, Vec<String>>::new();
        for pair in self.query.split('&').filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            values.entry(decode(key)).or_default().push(decode(value));
        }
        map_of(values.iter().map(|(key, values)| (key.as_str(), values.clone().into())))
    }
}

fn split_port(host: &str) -> (&str, &str) {
    host.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((host, ""))
}
