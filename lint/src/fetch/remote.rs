//! The names of sources that are not in this repository.

use std::fmt;

use super::url::without_secrets;

/// A source that is not in this repository.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(crate) enum Remote {
    /// A chart in a Helm repository, whose URL may be `oci://`. `version` may be a range, or empty.
    Chart {
        repository: String,
        name: String,
        version: String,
        is_plain_http: bool,
    },
    /// A chart whose whole `oci://` URL is known.
    OciChart {
        url: String,
        reference: Reference,
        is_plain_http: bool,
    },
    Git {
        url: String,
        reference: Reference,
    },
}

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(crate) enum Reference {
    /// `HEAD`, or the tag `latest`.
    Default,
    Branch(String),
    Tag(String),
    /// A range of versions, of which the highest tag is meant.
    Semver(String),
    /// A commit or a digest.
    Hash(String),
    /// Argo CD's `targetRevision` or Flux's `ref.name`, which can be any of the above.
    Revision(String),
}

impl Remote {
    /// The URL as the manifest has it, with any credentials.
    pub(super) fn url(&self) -> &str {
        match self {
            Self::Chart { repository: url, .. }
            | Self::OciChart { url, .. }
            | Self::Git { url, .. } => url,
        }
    }
}

impl Reference {
    /// The name or range, which is empty for the default.
    pub(super) fn text(&self) -> &str {
        match self {
            Self::Default => "",
            Self::Branch(text)
            | Self::Tag(text)
            | Self::Semver(text)
            | Self::Hash(text)
            | Self::Revision(text) => text,
        }
    }
}

/// For messages, so it never holds credentials.
impl fmt::Display for Remote {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = without_secrets(self.url());
        let version = match self {
            Self::Chart { name, version, .. } => {
                write!(out, "chart {}/{}", url.trim_end_matches('/'), without_secrets(name))?;
                version
            }
            Self::OciChart { reference, .. } => {
                write!(out, "chart {url}")?;
                reference.text()
            }
            Self::Git { reference, .. } => {
                write!(out, "repository {url}")?;
                reference.text()
            }
        };
        if version.is_empty() { Ok(()) } else { write!(out, " at {version}") }
    }
}
