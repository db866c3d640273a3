//! How a container runtime reads an image reference.

use crate::model::is_placeholder;

pub(crate) const DOCKER_HUB: &str = "docker.io";

/// The major and minor numbers of a release.
pub(crate) type Version = (u32, u32);

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) struct Image<'a> {
    pub(crate) registry: &'a str,
    /// As written, without the registry.
    pub(crate) path: &'a str,
    pub(crate) tag: Option<&'a str>,
    pub(crate) digest: Option<&'a str>,
}

impl<'a> Image<'a> {
    pub(crate) fn parse(reference: &'a str) -> Self {
        let (name, digest) = reference
            .split_once('@')
            .map_or((reference, None), |(name, digest)| (name, Some(digest)));
        let (name, tag) = match name.rsplit_once(':') {
            Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
            _ => (name, None),
        };
        let is_host = |first: &str| {
            first == "localhost" || first.contains(['.', ':']) || first.contains(char::is_uppercase)
        };
        let (registry, path) = match name.split_once('/') {
            Some(("index.docker.io" | "registry-1.docker.io", path)) => (DOCKER_HUB, path),
            Some((first, path)) if is_host(first) => (first, path),
            _ => (DOCKER_HUB, name),
        };
        Self { registry, path, tag, digest }
    }

    /// `None` for text that a build tool is expected to replace: `ko://…`, `${IMAGE}`, `<image>`,
    /// `IMAGE_NAME`.
    pub(crate) fn resolved(reference: &'a str) -> Option<Self> {
        let image = Self::parse(reference);
        let is_valid = |byte: u8| {
            byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"._-/".contains(&byte)
        };
        let is_open = is_placeholder(reference)
            || reference.contains("://")
            || reference.contains(['<', ' ']);
        // Istio fills in the image of a container that says `auto`.
        (!is_open
            && !image.path.is_empty()
            && image.path.bytes().all(is_valid)
            && reference != "auto")
            .then_some(image)
    }

    /// The last part of the path, such as `redis` for `bitnami/redis`.
    pub(crate) fn name(&self) -> &'a str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// The release that a tag such as `v1.15.2` or `1.4-debian` names.
    pub(crate) fn version(&self) -> Option<Version> {
        let tag = self.tag?;
        let (major, rest) = tag.strip_prefix('v').unwrap_or(tag).split_once('.')?;
        let minor = rest.split(['.', '-', '_']).next()?;
        Some((major.parse().ok()?, minor.parse().ok()?))
    }

    /// Whether `imagePullPolicy` defaults to `Always`.
    pub(crate) fn pulls_always_by_default(&self) -> bool {
        self.tag.map_or(self.digest.is_none(), |tag| tag == "latest")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_part_is_a_registry_only_if_it_looks_like_a_host() {
        for (reference, registry, path, tag) in [
            ("nginx", DOCKER_HUB, "nginx", None),
            ("team/app:1.2", DOCKER_HUB, "team/app", Some("1.2")),
            ("index.docker.io/team/app", DOCKER_HUB, "team/app", None),
            ("localhost/app", "localhost", "app", None),
            ("host:5000/app", "host:5000", "app", None),
            ("example.com/a/b:1@sha256:00", "example.com", "a/b", Some("1")),
        ] {
            let image = Image::parse(reference);
            assert_eq!((image.registry, image.path, image.tag), (registry, path, tag));
            assert_eq!(Image::resolved(reference), Some(image));
        }
    }

    #[test]
    fn a_version_needs_a_major_and_a_minor_number() {
        for (reference, version) in [
            ("app:v1.15.2", Some((1, 15))),
            ("app:1.4-debian@sha256:00", Some((1, 4))),
            ("app:v4.6.0-eks-1-30-5", Some((4, 6))),
            ("app:v1", None),
            ("app:1.x", None),
            ("app:latest", None),
            ("app@sha256:00", None),
        ] {
            assert_eq!(Image::parse(reference).version(), version, "{reference}");
        }
    }

    #[test]
    fn placeholders_are_no_images() {
        for reference in [
            "ko://example.com/cmd/app",
            "${IMAGE}",
            "app:$TAG",
            "app:<tag>",
            "<image>",
            "IMAGE_NAME",
            "",
            "auto",
        ] {
            assert_eq!(Image::resolved(reference), None, "{reference}");
        }
    }
}
