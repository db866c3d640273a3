//! Where the server is, and the credentials that it wants.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use ureq::tls::{PemItem, RootCerts, TlsConfig};

const TOKEN_VARIABLE: &str = "SEAWORTHY_PROMETHEUS_TOKEN";
const PASSWORD_VARIABLE: &str = "SEAWORTHY_PROMETHEUS_PASSWORD";

/// Where the server is and how to log in. It has no `Debug`, since it may hold credentials.
pub(crate) struct ServerOptions {
    /// The address, with any path prefix. It may include a user and a password.
    pub(crate) url: String,
    pub(crate) token_file: Option<PathBuf>,
    pub(crate) username: Option<String>,
    pub(crate) password_file: Option<PathBuf>,
    /// Each is written `Name: value`.
    pub(crate) headers: Vec<String>,
    pub(crate) ca_file: Option<PathBuf>,
    /// The most queries to run at once.
    pub(crate) concurrency: u8,
    pub(crate) request_timeout: Duration,
}

/// The options, checked and turned into headers and an HTTP agent.
pub(super) struct Access {
    /// Without credentials, so that it can be shown.
    pub(super) address: String,
    pub(super) headers: HeaderMap,
    pub(super) agent: ureq::Agent,
    secrets: Vec<String>,
}

impl Access {
    pub(super) fn new(options: &ServerOptions) -> Result<Self> {
        let (address, login) = split_address(&options.url)?;
        let mut access = Self {
            address,
            headers: HeaderMap::new(),
            agent: agent(options)?,
            secrets: Vec::new(),
        };
        for header in &options.headers {
            let (name, value) =
                header.split_once(':').context("a --header must be written 'Name: value'")?;
            let name =
                name.trim().parse().map_err(|_| anyhow!("a --header has an invalid name"))?;
            access.add_header(name, value.trim())?;
        }
        if let Some(user) = &options.username {
            let password = secret(options.password_file.as_deref(), PASSWORD_VARIABLE)?;
            let password = password.with_context(|| {
                format!("--username needs --password-file or {PASSWORD_VARIABLE}")
            });
            access.log_in(user, password?)?;
        } else if options.token_file.is_none()
            && let Some((user, password)) = login
        {
            access.log_in(&user, password)?;
        } else if !access.headers.contains_key(AUTHORIZATION)
            && let Some(token) = secret(options.token_file.as_deref(), TOKEN_VARIABLE)?
        {
            access.add_header(AUTHORIZATION, &format!("Bearer {}", token.trim()))?;
        }
        // Longest first, so that a secret that contains another is hidden whole.
        access.secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Ok(access)
    }

    /// Makes text from the server safe to print. The server may echo the request, so every
    /// credential is hidden. The text is shortened only afterwards, because a credential that was
    /// cut in two would not be found.
    pub(super) fn quote(&self, text: &str) -> String {
        let secrets = self.secrets.iter().filter(|secret| !secret.is_empty());
        let hidden = secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "***"));
        hidden.trim().chars().take(400).collect()
    }

    fn log_in(&mut self, user: &str, password: String) -> Result<()> {
        let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
        self.secrets.push(password);
        self.add_header(AUTHORIZATION, &format!("Basic {encoded}"))
    }

    fn add_header(&mut self, name: HeaderName, text: &str) -> Result<()> {
        let mut value = HeaderValue::from_str(text).map_err(|_| {
            anyhow!("the value of the {name} header has a line break or a control character")
        })?;
        value.set_sensitive(true);
        self.headers.append(name, value);
        self.secrets.push(text.to_owned());
        self.secrets
            .extend(text.split_once(' ').map(|(_scheme, credential)| credential.to_owned()));
        Ok(())
    }
}

/// The address without its final slash, and the user and password that were written in it.
fn split_address(url: &str) -> Result<(String, Option<(String, String)>)> {
    const EXAMPLE: &str =
        "--prometheus must be an address such as http://localhost:9090 or https://HOST/PREFIX";
    let (scheme, rest) = url.trim().split_once("://").context(EXAMPLE)?;
    let (login, rest) =
        rest.rsplit_once('@').map_or((None, rest), |(login, rest)| (Some(login), rest));
    // If a slash comes before the @, the @ could be part of the path or the end of a password, so
    // it is not clear which host is meant.
    ensure!(
        !login.is_some_and(|login| login.contains('/')),
        "{EXAMPLE}; write / in a password as %2F"
    );
    ensure!(!rest.contains(['?', '#']), "{EXAMPLE}, with no query; use --match or --header");
    let rest = rest.trim_end_matches('/');
    let address =
        format!("{}://{}", scheme.to_lowercase(), rest.strip_suffix("/api/v1").unwrap_or(rest));
    let uri: http::Uri = address.parse().ok().context(EXAMPLE)?;
    ensure!(matches!(uri.scheme_str(), Some("http" | "https")), EXAMPLE);
    let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let login = login.map(|login| login.split_once(':').unwrap_or((login, "")));
    Ok((address, login.map(|(user, password)| (decode(user), decode(password)))))
}

fn secret(file: Option<&Path>, variable: &str) -> Result<Option<String>> {
    let text = match file {
        Some(file) => read_text(file)?,
        None => env::var(variable).unwrap_or_default(),
    };
    match (text.trim_end_matches(['\r', '\n']), file) {
        ("", Some(file)) => bail!("{} is empty", file.display()),
        ("", None) => Ok(None),
        (secret, _) => Ok(Some(secret.to_owned())),
    }
}

fn read_text(file: &Path) -> Result<String> {
    let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>()).ok()
    };
    let text = match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8(rest.to_vec()).ok(),
    };
    text.with_context(|| format!("{} is not text", file.display()))
}

fn agent(options: &ServerOptions) -> Result<ureq::Agent> {
    let mut tls = TlsConfig::builder();
    if let Some(file) = &options.ca_file {
        let mut roots = Vec::new();
        for item in ureq::tls::parse_pem(read_text(file)?.as_bytes()) {
            if let PemItem::Certificate(root) =
                item.with_context(|| format!("{} is not valid PEM", file.display()))?
            {
                roots.push(root);
            }
        }
        ensure!(!roots.is_empty(), "{} holds no PEM certificate", file.display());
        tls = tls.root_certs(RootCerts::new_with_certs(&roots));
    }
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("seaworthy/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        // A redirect would carry the extra headers to another host.
        .max_redirects(0)
        .max_idle_connections(options.concurrency.into())
        .max_idle_connections_per_host(options.concurrency.into())
        .timeout_connect(Some(Duration::from_secs(15)))
        .timeout_global(Some(options.request_timeout));
    Ok(config.build().into())
}

#[cfg(test)]
mod tests {
    use super::{read_text, split_address};

    #[test]
    fn an_address_keeps_its_prefix_and_loses_its_credentials() {
        let (address, login) =
            split_address("https://ann:p%40ss@mimir.example:8443/prometheus/api/v1/").unwrap();
        assert_eq!(address, "https://mimir.example:8443/prometheus");
        assert_eq!(login, Some(("ann".to_owned(), "p@ss".to_owned())));
    }

    #[test]
    fn a_refused_address_is_not_quoted() {
        for url in [
            "ann:hunter2@host",
            "ftp://ann:hunter2@host",
            "http://host?key=hunter2",
            "http://a:hunter2/x@host",
        ] {
            let message = format!("{:#}", split_address(url).unwrap_err());
            assert!(
                message.starts_with("--prometheus must be") && !message.contains("hunter2"),
                "{message}"
            );
        }
    }

    #[test]
    fn a_secret_is_read_as_windows_saves_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for bytes in [&b"\xef\xbb\xbfab"[..], b"\xff\xfea\0b\0", b"\xfe\xff\0a\0b"] {
            std::fs::write(&file, bytes).unwrap();
            assert_eq!(read_text(file.path()).unwrap(), "ab");
        }
    }
}
