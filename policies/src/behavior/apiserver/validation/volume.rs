//! A pod's volumes.

use super::field::{Field, require_unique};
use super::names::Format;
use super::{env, meta, resources, storage};

const HOST_PATH_TYPES: &[&str] = &[
    "BlockDevice",
    "CharDevice",
    "Directory",
    "DirectoryOrCreate",
    "File",
    "FileOrCreate",
    "Socket",
];

const DOWNWARD_FIELDS: &[&str] = &[
    "metadata.annotations",
    "metadata.labels",
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
];

/// Each source of a pod's volume or a PersistentVolume, with the fields that it needs.
const SOURCES: &[(&str, &[&str])] = &[
    ("awsElasticBlockStore", &["volumeID"]),
    ("azureDisk", &["diskName", "diskURI"]),
    ("azureFile", &["secretName", "shareName"]),
    ("cephfs", &["monitors"]),
    ("cinder", &["volumeID"]),
    ("configMap", &["name"]),
    ("csi", &["driver"]),
    ("downwardAPI", &[]),
    ("emptyDir", &[]),
    ("ephemeral", &["volumeClaimTemplate"]),
    ("fc", &[]),
    ("flexVolume", &["driver"]),
    ("flocker", &[]),
    ("gcePersistentDisk", &["pdName"]),
    ("gitRepo", &["repository"]),
    ("glusterfs", &["endpoints", "path"]),
    ("hostPath", &["path"]),
    ("image", &[]),
    ("iscsi", &["targetPortal", "iqn"]),
    ("local", &["path"]),
    ("nfs", &["server", "path"]),
    ("persistentVolumeClaim", &["claimName"]),
    ("photonPersistentDisk", &["pdID"]),
    ("portworxVolume", &["volumeID"]),
    ("projected", &[]),
    ("quobyte", &["registry", "volume"]),
    ("rbd", &["monitors", "image"]),
    ("scaleIO", &["gateway", "system"]),
    ("secret", &["secretName"]),
    ("storageos", &["volumeName"]),
    ("vsphereVolume", &["volumePath"]),
];

/// A StatefulSet replaces each volume that has the name of one of its `claims`, unchecked.
pub(super) fn validate_all(volumes: Field<'_>, claims: &[Field<'_>]) {
    let is_claim = |name: &str| claims.iter().any(|claim| claim.is(name));
    let kept = volumes.items().filter(|volume| !volume.get("name").text().is_some_and(is_claim));
    require_unique(kept.clone().map(|volume| volume.get("name")));
    for volume in kept {
        volume.get("name").require().matches(Format::Label);
        validate_source(volume);
    }
}

/// Tells whether there is a source.
pub(super) fn validate_source(holder: Field<'_>) -> bool {
    let mut first = None;
    for (key, source) in holder.entries() {
        let Some((_, required)) = SOURCES.iter().find(|(name, _)| *name == key) else { continue };
        if source.is_absent() {
            continue;
        }
        if let Some(first) = first {
            source.forbid(&format!("as well as {first}"));
            continue;
        }
        first = Some(key);
        source.require_all(required);
        validate_details(key, source);
    }
    first.is_some()
}

fn validate_details(key: &str, source: Field<'_>) {
    match key {
        "hostPath" | "local" => {
            source.get("type").one_of(HOST_PATH_TYPES);
            let path = source.get("path");
            if path.text().is_some_and(|text| text.split('/').any(|step| step == "..")) {
                path.refuse("holds '..'", "write the path in full");
            }
        }
        "nfs" if source.get("path").text().is_some_and(|text| !text.starts_with('/')) => {
            source.get("path").refuse("is not absolute", "start it with a slash");
        }
        "emptyDir" => resources::validate_amount("", source.get("sizeLimit")),
        "configMap" | "secret" | "downwardAPI" => {
            validate_mode(source.get("defaultMode"));
            validate_items(source, key);
        }
        "projected" => validate_projected(source),
        "ephemeral" if source.get("volumeClaimTemplate").is_mapping() => {
            let template = source.get("volumeClaimTemplate");
            meta::validate_labels_and_annotations(template.get("metadata"));
            template.get("metadata").get("name").forbid("in a template that is named for its pod");
            storage::validate_claim(template.get("spec"));
        }
        _ => {}
    }
}

fn validate_projected(projected: Field<'_>) {
    validate_mode(projected.get("defaultMode"));
    let mut paths = Vec::new();
    for source in projected.get("sources").items() {
        let mut written = source.entries().filter(|(_, projection)| projection.is_mapping());
        let Some((key, projection)) = written.next() else { continue };
        for (_, other) in written {
            other.forbid(&format!("as well as {key}"));
        }
        match key {
            "configMap" | "secret" => projection.require_all(&["name"]),
            "serviceAccountToken" => {
                projection.get("expirationSeconds").within(600..=1 << 32);
                projection.get("path").require();
            }
            _ => {}
        }
        validate_items(projection, key);
        paths.extend(projection.get("items").items().map(|item| item.get("path")));
    }
    require_unique(paths.into_iter());
}

fn validate_items(source: Field<'_>, key: &str) {
    for item in source.get("items").items() {
        item.get("path").require().matches(Format::RelativePath);
        validate_mode(item.get("mode"));
        if key != "downwardAPI" {
            item.get("key").require();
            continue;
        }
        match item.exactly_one(&["fieldRef", "resourceFieldRef"]) {
            Some("fieldRef") => env::validate_field_ref(item.get("fieldRef"), DOWNWARD_FIELDS),
            Some(key) => {
                item.get(key).get("containerName").require();
                env::validate_resource_ref(item.get(key));
            }
            None => {}
        }
    }
}

fn validate_mode(mode: Field<'_>) {
    let Some(number) = mode.int().filter(|number| !(0..=0o777).contains(number)) else { return };
    let help = match i64::from_str_radix(&number.to_string(), 8) {
        Ok(meant @ 0..=0o777) => format!("write 0{number} in YAML, or {meant}"),
        _ => "use 0 to 0777".to_owned(),
    };
    mode.refuse(format_args!("is {number}, past the highest mode of 511 (0777)"), help);
}
