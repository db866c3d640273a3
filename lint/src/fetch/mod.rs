//! Gets remote charts and repositories onto this machine, when the user has asked for that.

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
