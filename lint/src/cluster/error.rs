//! Why a request failed, in the user's terms.

use std::error::Error;
use std::iter::successors;
use std::time::Duration;

use kube::client::AuthError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ApiError {
    #[error(
        "the server refused the credentials (401): the token or certificate has expired or is not \
         valid here"
    )]
    Unauthorized,
    #[error("forbidden for this user")]
    Forbidden,
    #[error("the server answered {code}: {message}")]
    Status { code: u16, message: String },
    #[error("no answer within {}; --request-timeout allows longer", humantime::format_duration(*.0))]
    Timeout(Duration),
    #[error("{0}")]
    Connection(String),
    #[error("the answer is not a Kubernetes API server's: {0}")]
    NotKubernetes(#[from] serde_json::Error),
}

const MAX_MESSAGE_CHARS: usize = 200;

impl ApiError {
    /// The server is busy, and the same request may succeed in a moment.
    pub(super) fn is_retryable(&self) -> bool {
        matches!(self, Self::Status { code: 429 | 502..=504, .. })
    }

    /// Further requests would fail in the same way.
    pub(super) fn is_fatal(&self) -> bool {
        matches!(self, Self::Unauthorized | Self::Timeout(_) | Self::Connection(_))
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => match status.code {
                401 => Self::Unauthorized,
                403 => Self::Forbidden,
                code => Self::Status {
                    code,
                    message: status.message.chars().take(MAX_MESSAGE_CHARS).collect(),
                },
            },
            // kube's own text would include the plugin's standard output, where a token may be.
            kube::Error::Auth(AuthError::AuthExecRun { out, .. }) => {
                let said = String::from_utf8_lossy(&out.stderr);
                Self::Connection(format!(
                    "the kubeconfig's credential plugin failed ({}) {}",
                    out.status,
                    said.trim()
                ))
            }
            kube::Error::Auth(AuthError::AuthExecStart(cause)) => Self::Connection(format!(
                "cannot start the kubeconfig's credential plugin: {cause}"
            )),
            kube::Error::Service(_) | kube::Error::HyperError(_) => {
                let root = successors(Some(&error as &dyn Error), |&cause| cause.source()).last();
                Self::Connection(root.map(ToString::to_string).unwrap_or_default())
            }
            other => Self::Connection(other.to_string()),
        }
    }
}
