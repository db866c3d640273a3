//! Tells a broken config from a file that only has a config's name.

use seaworthy_document::Node;
use seaworthy_policies::Config;

use super::file::Settings;
use crate::files::SourceFile;

/// The manifests that install Seaworthy, its workflow and its chart's values all tend to be called
/// `seaworthy.yaml`. Above a path that the user named, only the evident ones are passed over.
pub(super) fn is_namesake(settings: &Settings, is_above_named: bool) -> bool {
    let (Some(_), Some(bytes)) = (&settings.fault, &settings.written) else { return false };
    let Ok(file) = SourceFile::decode(bytes.to_vec(), settings.name.clone(), None) else {
        return false;
    };
    let is_evident = |line: &str| line.starts_with("apiVersion:") || line.starts_with("jobs:");
    if file.text().lines().any(is_evident) || settings.folder.ends_with("templates") {
        return true;
    }
    let Some((_, located)) = file.documents().all.first() else { return false };
    let schema = Config::json_schema();
    let known =
        Vec::from_iter(schema["properties"].as_object().into_iter().flat_map(|it| it.keys()));
    let is_near = |(key, _): &(&str, Node<'_>)| {
        known.iter().any(|known| strsim::osa_distance(known, key) <= 2)
    };
    let (near, others): (Vec<_>, Vec<_>) = located.document().root().entries().partition(is_near);
    !is_above_named && others.len() > near.len()
}
