//! The schemas of the built-in kinds, and what a server does with them as it decodes an object.

mod check;
mod decode;
pub(crate) mod suggest;
mod table;
mod type_meta;
pub(crate) mod values;

pub(crate) use check::{check, check_metadata};
pub(crate) use decode::{decode, decode_metadata};

use std::sync::LazyLock;

use foldhash::HashSet;

use seaworthy_document::Node;

use self::table::Table;
use crate::KubeVersion;

/// The resource that serves a kind.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Resource {
    pub(crate) plural: &'static str,
    pub(crate) namespaced: bool,
}

/// `None` for a kind that is not built in.
pub(crate) fn resource(api_version: &str, kind: &str) -> Option<Resource> {
    Table::get().kind(api_version, kind).map(|kind| kind.resource)
}

pub(crate) fn is_served(api_version: &str, kind: &str, version: KubeVersion) -> bool {
    Table::get().kind(api_version, kind).is_some_and(|kind| kind.releases.include(version))
}

/// Whether the document is an object to send to a server, and not a patch or another tool's settings.
pub(crate) fn is_sent_whole(root: Node<'_>) -> bool {
    let annotations = root.get("metadata").and_then(|metadata| metadata.get("annotations"));
    let local_config = annotations.and_then(|it| it.get("config.kubernetes.io/local-config"));
    local_config.is_none_or(|it| it.as_str() == Some("false")) && root.get("$patch").is_none()
}

/// The newest release whose schemas are known.
pub(crate) fn newest_version() -> KubeVersion {
    KubeVersion::minor(Table::get().newest)
}

/// Whether only Kubernetes itself can have kinds in this API group. A custom group needs a dot.
pub(crate) fn is_built_in_group(group: &str) -> bool {
    static GROUPS: LazyLock<HashSet<&str>> =
        LazyLock::new(|| Table::get().kinds.iter().map(|kind| kind.group()).collect());
    !group.contains('.') || GROUPS.contains(group)
}
