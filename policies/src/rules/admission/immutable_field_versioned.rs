use crate::rules::immutable::is_created_anew;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "immutable-field-versioned",
    &[Warning],
    include_str!("immutable_field_versioned.md"),
    Check::Document(check),
);

fn check<'a>(root: seaworthy_document::Node<'_>, object: &'a Object, out: &mut Findings<'a>) {
    let is_updated = matches!(object.kind, Kind::Deployment | Kind::StatefulSet | Kind::DaemonSet);
    // An operator that makes a workload also decides when to make it anew.
    if !is_updated || is_created_anew(object) || object.controller().is_some() {
        return;
    }
    let spec = Field::reread(root).get("spec");
    let selector = spec.at("/selector/matchLabels");
    report(object, selector, "the selector", "selector", out);
    for template in spec.get("volumeClaimTemplates").items() {
        let name = template.at("/metadata/name").string();
        let labels = template.at("/metadata/labels");
        report(object, labels, &format!("claim template {name}"), &format!("claim/{name}"), out);
    }
}

fn report(object: &Object, labels: Field<'_>, holder: &str, part: &str, out: &mut Findings<'_>) {
    let mut versioned = Vec::new();
    for (key, field) in labels.entries() {
        let value = field.str().unwrap_or_default();
        // A workload that has the version in its name is replaced by each release, not updated.
        if version_in(key, value).is_some_and(|version| !is_named_after(object, version)) {
            versioned.push((key, value, field));
        }
    }
    let Some((.., first)) = versioned.first() else { return };
    let message = format!(
        "{holder} has {} and cannot be changed, so the API server refuses the next version",
        list(versioned.iter().map(|(key, value, _)| format!("{key}={value}"))),
    );
    let keys = list(versioned.iter().map(|(key, ..)| key));
    out.raise(Warning, PointerBuf::parse(first.pointer()).unwrap_or_default(), message).part(part).help(format!(
        "remove {keys} from it; the field is immutable, so first delete the {} with kubectl delete \
         --cascade=orphan, which keeps its pods",
        object.id().kind()
    ));
}

/// The version that a label holds, if the label is one that changes with each release.
fn version_in<'v>(key: &str, value: &'v str) -> Option<&'v str> {
    let starts_version = |text: &str| {
        let (major, _) = text.trim_start_matches('v').split_once('.').unwrap_or_default();
        major.parse::<u32>().is_ok()
    };
    match key {
        "helm.sh/chart" | "chart" => {
            let endings = value.match_indices('-').map(|(at, _)| &value[at + 1..]);
            endings.into_iter().find(|ending| starts_version(ending))
        }
        // A word such as `latest` or `v1` is no release's number.
        "app.kubernetes.io/version" => {
            let digits = value.bytes().filter(u8::is_ascii_digit).count();
            (digits > 1 || is_placeholder(value)).then_some(value)
        }
        _ => None,
    }
}

fn is_named_after(object: &Object, version: &str) -> bool {
    let plain = |text: &str| text.replace(['.', '-', '_'], "");
    plain(object.id().name()).contains(&plain(version.trim_start_matches('v')))
}
