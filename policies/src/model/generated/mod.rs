//! The objects that a controller generates when it sees another, as cert-manager generates a Secret
//! for a Certificate. No manifest has them, though they will exist.

mod table;

use thin_vec::ThinVec;

use self::table::{ANY, Destination, GENERATORS, Generator};
use super::{CompactString, Field, Kind, is_placeholder};

/// Stands for every namespace, and is the name of none.
pub(crate) const ANY_NAMESPACE: &str = "*";

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) struct Generated {
    pub(crate) kind: Kind,
    pub(crate) name: CompactString,
    /// Empty for the namespace of the object that asks for it.
    namespace: CompactString,
}

/// Where a generator keeps the annotations of what it generates.
const ANNOTATION_TEMPLATES: [&str; 4] = [
    "/spec/secretTemplate/annotations",
    "/spec/template/metadata/annotations",
    "/spec/target/template/metadata/annotations",
    "/spec/destination/annotations",
];

/// A longer list of namespaces is taken for all of them, so that the model stays small.
const MOST_NAMESPACES: usize = 16;

impl Generated {
    /// What is generated for this document. `group` and `kind` are as its manifest spells them.
    pub(crate) fn read_all(root: Field<'_>, group: &str, kind: &str) -> ThinVec<Self> {
        let mut found = Vec::new();
        for generator in GENERATORS {
            if [ANY, kind].contains(&generator.kind)
                && [ANY, group].contains(&generator.group)
                && (generator.applies)(root)
            {
                add_generated(root, generator, &mut found);
            }
        }
        let mut copies = Vec::new();
        if let known @ (Kind::Secret | Kind::ConfigMap) = Kind::of(group, kind) {
            let name = root.at("/metadata/name").string();
            add_copies(root.at("/metadata/annotations"), known, &name, &mut copies);
        }
        for original in &found {
            for template in ANNOTATION_TEMPLATES {
                add_copies(root.at(template), original.kind, &original.name, &mut copies);
            }
        }
        found.append(&mut copies);
        found.sort();
        found.dedup();
        found.into()
    }

    /// Its namespace, or [`ANY_NAMESPACE`]. `own` is that of the object that asks for it.
    pub(crate) fn namespace<'a>(&'a self, own: &'a str) -> &'a str {
        if self.namespace.is_empty() { own } else { &self.namespace }
    }
}

fn add_generated(root: Field<'_>, generator: &Generator, found: &mut Vec<Generated>) {
    let mut names = Vec::new();
    for pointer in generator.names {
        if names.is_empty() {
            add_names(root, pointer, &mut names);
        }
    }
    let namespace = match generator.destination {
        Destination::OwnNamespace => "",
        Destination::NamespaceAt(pointer) => root.at(pointer).str().unwrap_or_default(),
        Destination::AnyNamespace => ANY_NAMESPACE,
    };
    let namespace = if is_placeholder(namespace) { ANY_NAMESPACE } else { namespace };
    for name in names {
        for suffix in generator.suffixes {
            let name = [name, suffix].into_iter().collect();
            found.push(Generated { kind: generator.generates, name, namespace: namespace.into() });
        }
    }
}

fn add_names<'a>(field: Field<'a>, pointer: &'static str, names: &mut Vec<&'a str>) {
    match pointer.split_once('*') {
        Some((list, rest)) => {
            let items = field.at(list.trim_end_matches('/')).items();
            items.for_each(|item| add_names(item, rest, names));
        }
        None => names.extend(field.at(pointer).str().filter(|name| !name.is_empty())),
    }
}

/// The copies that Reflector, kubernetes-replicator and Config Syncer make in other namespaces of
/// an object with these annotations.
fn add_copies(annotations: Field<'_>, kind: Kind, name: &str, copies: &mut Vec<Generated>) {
    let Some(patterns) = copied_to(annotations) else { return };
    let mut namespaces: Vec<_> = patterns.split(',').map(str::trim).collect();
    // Each entry is a regular expression. One that is more than a name is taken to match anything.
    let is_name = |entry: &&str| {
        !entry.is_empty() && entry.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    if namespaces.len() > MOST_NAMESPACES || !namespaces.iter().all(is_name) {
        namespaces = vec![ANY_NAMESPACE];
    }
    for namespace in namespaces {
        copies.push(Generated { kind, name: name.into(), namespace: namespace.into() });
    }
}

/// The namespaces that get a copy, separated by commas. An empty list means all of them.
fn copied_to(annotations: Field<'_>) -> Option<&str> {
    let text = |key| annotations.get(key).str();
    let is_true = |key| text(key).is_some_and(|value| value.eq_ignore_ascii_case("true"));
    if is_true("reflector.v1.k8s.emberstack.com/reflection-allowed")
        && is_true("reflector.v1.k8s.emberstack.com/reflection-auto-enabled")
    {
        let automatic = text("reflector.v1.k8s.emberstack.com/reflection-auto-namespaces");
        let allowed = text("reflector.v1.k8s.emberstack.com/reflection-allowed-namespaces");
        return Some(automatic.filter(|list| !list.is_empty()).or(allowed).unwrap_or_default());
    }
    // These two select namespaces by their labels.
    if text("replicator.v1.mittwald.de/replicate-to-matching").is_some()
        || text("kubed.appscode.com/sync").is_some()
    {
        return Some("");
    }
    text("replicator.v1.mittwald.de/replicate-to").filter(|list| !list.is_empty())
}
