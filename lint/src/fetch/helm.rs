//! Pulls a chart from a Helm repository or an OCI registry with `helm pull`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use super::error::PullError;
use super::process::Download;
use super::remote::Reference;
use super::store::{Key, Store};
use super::{archive, versions};

pub(super) struct Chart<'a> {
    /// The repository's URL, or for a registry the chart's own.
    url: String,
    /// Empty for a registry.
    name: &'a str,
    /// A version, a range or a digest.
    version: String,
    is_plain_http: bool,
}

impl<'a> Chart<'a> {
    pub(super) fn in_repository(
        repository: &str,
        name: &'a str,
        version: &str,
        is_plain_http: bool,
    ) -> Self {
        let repository = repository.trim().trim_end_matches('/');
        let version = version.trim().to_owned();
        // Argo CD writes a registry's URL with no scheme.
        if repository.starts_with("oci://") || !repository.contains("://") {
            let url = format!("oci://{}/{name}", repository.trim_start_matches("oci://"));
            return Self { url, name: "", version, is_plain_http };
        }
        Self { url: repository.to_owned(), name, version, is_plain_http }
    }

    pub(super) fn in_registry(url: &str, reference: &Reference, is_plain_http: bool) -> Self {
        let url =
            format!("oci://{}", url.trim().trim_start_matches("oci://").trim_end_matches('/'));
        let version = match reference {
            Reference::Default => "latest".to_owned(),
            other => match other.text().trim().split_once('@') {
                // In `1.2.3@sha256:...` the tag is only for the reader.
                Some((_, digest)) => digest.to_owned(),
                // A tag cannot hold the `+` of a version, so it has `_` there.
                None => other.text().trim().replace('_', "+"),
            },
        };
        Self { url, name: "", version, is_plain_http }
    }

    fn is_oci(&self) -> bool {
        self.url.starts_with("oci://")
    }

    fn has_digest(&self) -> bool {
        self.is_oci() && self.version.starts_with("sha256:")
    }

    fn key(&self, version: &str) -> Key {
        Key::chart(&format!("{}/{}", self.url, self.name), version)
    }

    /// Where the chart is stored, if it is pinned.
    pub(super) fn pinned_key(&self) -> Option<Key> {
        (self.has_digest() || versions::is_exact(&self.version)).then(|| self.key(&self.version))
    }

    pub(super) fn pull(&self, download: &Download, store: &Store) -> Result<PathBuf, PullError> {
        self.validate()?;
        let destination = download.folder().join("pulled");
        fs::create_dir(&destination)?;
        let mut command = helm(download);
        command.args(["pull", "--destination"]).arg(&destination);
        if self.is_plain_http {
            command.arg("--plain-http");
        }
        if !self.has_digest() && !self.version.is_empty() {
            command.arg(format!("--version={}", self.version));
        }
        if self.has_digest() {
            command.arg("--").arg(format!("{}@{}", self.url, self.version));
        } else if self.is_oci() {
            command.arg("--").arg(&self.url);
        } else if let Some(added) = self.added_repository(download)? {
            // Helm uses a repository's credentials only if it is called by its name.
            download.run(helm(download).args(["repo", "update", "--", &added]))?;
            command.arg("--").arg(format!("{added}/{}", self.name));
        } else if self.url.starts_with("https://") || self.url.starts_with("http://") {
            // Helm would search the index of each of the user's repositories, and fail for want of it.
            command.env("HELM_REPOSITORY_CONFIG", download.folder().join("no-repositories.yaml"));
            command.arg(format!("--repo={}", self.url)).args(["--", self.name]);
        } else {
            return Err(PullError::Unsupported(
                "its URL is not http, https or oci, and `helm repo list` does not have it",
            ));
        }
        download.run(&mut command).map_err(explain)?;

        let Some(pulled) = destination.read_dir()?.next() else {
            return Err(PullError::Failed("helm wrote no archive".to_owned()));
        };
        let pulled = pulled?.path();
        archive::check(&pulled)?;
        // What a range gave is stored by its content, so that no later run can take it for the range.
        let key = match self.pinned_key() {
            Some(key) => key,
            None => Key::chart_by_content(&fs::read(&pulled)?),
        };
        Ok(store.put(&key, &pulled)?)
    }

    fn validate(&self) -> Result<(), PullError> {
        let is_word = |part: &str| {
            part.starts_with(|first: char| first.is_ascii_alphanumeric())
                && part.chars().all(|each| each.is_ascii_alphanumeric() || "-_.:[]".contains(each))
        };
        match self.url.strip_prefix("oci://") {
            Some(address) if !address.trim_start_matches('[').split('/').all(is_word) => {
                Err(PullError::Invalid("that is not the address of a chart in a registry"))
            }
            None if !self.name.split('/').all(is_word) => {
                Err(PullError::Invalid("that is not the name of a chart"))
            }
            _ => Ok(()),
        }
    }

    /// The name under which the user has added the repository to Helm.
    fn added_repository(&self, download: &Download) -> Result<Option<String>, PullError> {
        #[derive(serde::Deserialize)]
        struct Repository {
            name: String,
            url: String,
        }

        let listing = match download.run(helm(download).args(["repo", "list", "--output=json"])) {
            // Helm 3 fails if there are none.
            Err(PullError::Failed(_)) => return Ok(None),
            other => other?,
        };
        let added: Vec<Repository> = serde_json::from_str(&listing).unwrap_or_default();
        let same = added.into_iter().find(|each| each.url.trim_end_matches('/') == self.url);
        Ok(same.map(|repository| repository.name))
    }
}

/// Helm has the user's config and credentials, but not their cache. An index in that may be stale,
/// and whatever is downloaded must count toward the limit on size.
fn helm(download: &Download) -> Command {
    let mut command = Command::new("helm");
    let cache = download.folder().join("cache");
    for variable in ["HELM_CACHE_HOME", "HELM_REPOSITORY_CACHE", "HELM_CONTENT_CACHE"] {
        command.env(variable, &cache);
    }
    command.env_remove("HELM_DEBUG");
    command
}

fn explain(error: PullError) -> PullError {
    match error {
        PullError::Failed(message) if message.contains("improper constraint") => {
            PullError::Unsupported(
                "helm pulls only a version, a range of versions or a digest, and no other tag",
            )
        }
        other => other,
    }
}
