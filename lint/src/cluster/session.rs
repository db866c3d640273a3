//! A connection to one API server. The async runtime and TLS exist only while one is open.

use std::time::Duration;

use anyhow::Context;
use http::header::{ACCEPT, HeaderValue, USER_AGENT};
use indicatif::{ProgressBar, ProgressFinish};
use seaworthy_policies::KubeVersion;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::runtime::{self, Runtime};

use super::connection::Connection;
use super::error::ApiError;
use super::kubeconfig;

pub(super) const JSON: &str = "application/json";

const FIRST_ANSWER: Duration = Duration::from_secs(8);
const LATER_ANSWERS: Duration = Duration::from_secs(60);
const RETRY_PAUSES: [Duration; 3] =
    [Duration::from_millis(500), Duration::from_secs(1), Duration::from_secs(2)];

pub(crate) struct Session {
    pub(super) api: Api,
    pub(super) server: String,
    pub(super) version: KubeVersion,
    /// Drawn only on a terminal.
    pub(super) progress: ProgressBar,
    runtime: NonBlockingRuntime,
}

pub(super) struct Api {
    client: kube::Client,
    timeout: Duration,
}

/// A runtime that does not wait, when dropped, for a DNS lookup that hangs.
struct NonBlockingRuntime(Option<Runtime>);

impl NonBlockingRuntime {
    fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.0.as_ref().expect("the runtime lasts until it is dropped").block_on(work)
    }
}

impl Drop for NonBlockingRuntime {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ServerVersion {
    git_version: String,
}

impl Session {
    pub(crate) fn open(connection: &Connection) -> anyhow::Result<Self> {
        // Fails only when a provider is installed already.
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let runtime =
            NonBlockingRuntime(Some(runtime::Builder::new_current_thread().enable_all().build()?));
        let mut config = runtime.block_on(kubeconfig::load(connection))?;
        let server = without_credentials(&config.cluster_url);
        let cannot_read = || format!("cannot read the cluster at {server}");
        // kube's own retries go on for minutes, so `Api::get` makes a few short ones instead.
        config.default_retry = false;
        config.connect_timeout = None;
        config.headers.push((
            USER_AGENT,
            HeaderValue::from_static(concat!("seaworthy/", env!("CARGO_PKG_VERSION"))),
        ));
        let client = runtime.block_on(async { kube::Client::try_from(config) });
        let client = client.map_err(ApiError::from).with_context(cannot_read)?;

        // Started only now, so that it cannot draw over a credential plugin's prompt.
        let progress = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        progress.set_message(format!("connecting to {server}"));
        progress.enable_steady_tick(Duration::from_millis(120));

        let mut api = Api { client, timeout: connection.request_timeout.unwrap_or(FIRST_ANSWER) };
        let answer: ServerVersion =
            runtime.block_on(api.json("/version")).with_context(cannot_read)?;
        let version = answer.git_version.parse().with_context(cannot_read)?;
        api.timeout = connection.request_timeout.unwrap_or(LATER_ANSWERS);
        Ok(Self { api, server, version, progress, runtime })
    }

    /// Fetches a path that is not an object, such as `/metrics`.
    pub(crate) fn text(&self, path: &str) -> Result<String, ApiError> {
        self.progress.set_message(format!("reading {path}"));
        self.block_on(self.api.get(path, "text/plain"))
    }

    pub(crate) fn json<T: DeserializeOwned>(&self, path: &str) -> Result<T, ApiError> {
        self.block_on(self.api.json(path))
    }

    pub(super) fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }
}

impl Api {
    pub(super) fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    pub(super) async fn json<T: DeserializeOwned>(&self, path: &str) -> Result<T, ApiError> {
        Ok(serde_json::from_str(&self.get(path, JSON).await?)?)
    }

    pub(super) async fn get(&self, path: &str, accept: &str) -> Result<String, ApiError> {
        for pause in RETRY_PAUSES {
            match self.get_once(path, accept).await {
                Err(error) if error.is_retryable() => tokio::time::sleep(pause).await,
                outcome => return outcome,
            }
        }
        self.get_once(path, accept).await
    }

    async fn get_once(&self, path: &str, accept: &str) -> Result<String, ApiError> {
        let request = http::Request::get(path).header(ACCEPT, accept).body(Vec::new());
        let answer = self.client.request_text(request.map_err(kube::Error::HttpError)?);
        Ok(tokio::time::timeout(self.timeout, answer)
            .await
            .map_err(|_| ApiError::Timeout(self.timeout))??)
    }
}

fn without_credentials(url: &http::Uri) -> String {
    let host = url
        .authority()
        .and_then(|authority| authority.as_str().rsplit('@').next())
        .unwrap_or_default();
    format!("{}://{host}", url.scheme_str().unwrap_or("https"))
}
