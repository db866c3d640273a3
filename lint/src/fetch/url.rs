//! Compares the URLs of sources, and takes the secrets out of them.
//!
//! No URL parser would do. Git has forms that are not URLs, and a malformed URL can hold a
//! password too.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};

/// The parts of a URL, or of Git's `user@host:path`.
struct Parts<'a> {
    /// With its `://`, or empty.
    scheme: &'a str,
    credentials: &'a str,
    /// The host and the path.
    address: &'a str,
    query: &'a str,
}

impl<'a> Parts<'a> {
    fn of(url: &'a str) -> Self {
        let url = url.trim();
        let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + "://".len()));
        // A password that nobody has escaped can hold `?`, `/` and `@`.
        let path_start = rest.find('/').unwrap_or(rest.len());
        let query_start = rest[path_start..].find('?').map_or(rest.len(), |at| path_start + at);
        let is_digest = |at: &usize| rest[*at..].starts_with("@sha256:");
        let at_sign =
            rest[..query_start].rmatch_indices('@').map(|(at, _)| at).find(|at| !is_digest(at));
        let (credentials, rest) = match at_sign {
            Some(at) if path_start > 0 => (&rest[..at], &rest[at + 1..]),
            _ => ("", rest),
        };
        let (address, query) = rest.split_once(['?', '#']).unwrap_or((rest, ""));
        Self { scheme, credentials, address, query }
    }
}

/// The URL without its user, password and query.
pub(super) fn without_secrets(url: &str) -> String {
    let Parts { scheme, credentials, address, .. } = Parts::of(url);
    // Every Git host has this user, and readers know the URL by it.
    let user = if credentials == "git" { "git@" } else { "" };
    format!("{scheme}{user}{address}")
}

/// The message without the user, password and query of any URL in it.
pub(crate) fn redact_urls(message: &str) -> String {
    static ANY_URL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"[a-zA-Z]+://[^\s"'`]+"#).expect("the pattern is valid"));
    ANY_URL.replace_all(message, |found: &Captures<'_>| without_secrets(&found[0])).into_owned()
}

/// A program's message about `url`, without the secrets of that URL or of any other in it.
pub(super) fn redact(message: &str, url: &str) -> String {
    // Hiding a shorter word, such as the `1` of `?v=1`, would garble the rest of the message.
    const SHORTEST_SECRET: usize = 4;

    let mut message = redact_urls(&message.replace(url, &without_secrets(url)));
    let Parts { credentials, query, .. } = Parts::of(url);
    // A user with no password is often a token.
    let password = credentials.split_once(':').map_or(credentials, |(_, password)| password);
    let values = query.split('&').map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value));
    // A program that takes part of a password for a port or a path repeats just that part.
    let pieces = password.split(['/', '?', '#', '@']);
    for secret in [credentials, password].into_iter().chain(pieces).chain(values) {
        for form in [secret, &percent_decode_str(secret).decode_utf8_lossy()] {
            if form.len() >= SHORTEST_SECRET {
                message = message.replace(form, "***");
            }
        }
    }
    message
}

/// `host/path` in lower case, which is the same however the source is reached.
pub(super) fn identity(url: &str) -> String {
    let Parts { scheme, address, .. } = Parts::of(url);
    let address = address.to_lowercase();
    let address = address.trim_end_matches('/');
    let address = address.strip_suffix(".git").unwrap_or(address);
    let (authority, path) = address.split_once('/').unwrap_or((address, ""));
    let Some((host, after_colon)) = authority.rsplit_once(':') else { return address.to_owned() };
    let is_port = after_colon.bytes().all(|byte| byte.is_ascii_digit());
    let is_scp_like = scheme.is_empty() && (!is_port || url.contains("git@"));
    let parts = if is_scp_like {
        [host, after_colon, path]
    } else if scheme.eq_ignore_ascii_case("ssh://") || matches!(after_colon, "80" | "443") {
        // A server's SSH port says nothing about the port of its HTTPS URLs.
        [host, "", path]
    } else {
        [authority, "", path]
    };
    let parts: Vec<&str> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.join("/")
}

/// Whether two URLs are one repository, be they HTTPS, SSH or `git@host:path`.
pub(crate) fn same_repository(a: &str, b: &str) -> bool {
    identity(a) == identity(b)
}

/// The last part of the URL's path, without `.git`.
pub(crate) fn repository_name(url: &str) -> String {
    let address = Parts::of(url).address.trim_end_matches('/');
    let address = address.strip_suffix(".git").unwrap_or(address).trim_end_matches('/');
    address.rsplit(['/', ':', '\\']).next().unwrap_or_default().to_owned()
}
