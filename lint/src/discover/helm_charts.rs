//! The charts that a kustomization inflates through its `helmCharts`.

use std::path::{Path, PathBuf};

use seaworthy_document::Node;
use seaworthy_document::yaml::Located;

use super::keys::{fields, items};
use crate::files::{Files, SourceFile};
use crate::report::Remark;

#[derive(Debug)]
pub(crate) struct HelmChart {
    /// Where Kustomize looks for it before it turns to the repository.
    pub(crate) folder: PathBuf,
    /// The same folder, before symbolic links are followed.
    pub(super) written_folder: PathBuf,
    pub(crate) name: String,
    pub(crate) repository: String,
    pub(crate) version: String,
    pub(crate) has_kube_version: bool,
    pub(crate) has_api_versions: bool,
    /// Kustomize hands its names to Helm as they are, so this one would become a flag.
    pub(crate) has_flag_as_name: bool,
    /// Its entry in the kustomization, with no message yet.
    pub(crate) entry: Remark,
}

pub(super) fn read(
    files: &Files,
    file: &SourceFile,
    located: &Located,
    folder: &Path,
) -> Vec<HelmChart> {
    let root = located.document().root();
    let homes = fields(root, "helmGlobals").flat_map(|globals| fields(globals, "chartHome"));
    let home = homes.last().and_then(Node::as_str).unwrap_or("charts");
    let mut charts = Vec::new();
    for entry in items(root, &["helmCharts"]) {
        let text = |key| fields(entry, key).last().and_then(Node::as_str).unwrap_or_default();
        let [name, repository, version] =
            ["name", "repo", "version"].map(|key| text(key).to_owned());
        let mut written_folder = folder.join(home);
        if !repository.is_empty() && !version.is_empty() {
            written_folder.push(format!("{name}-{version}"));
        }
        written_folder.push(&name);
        let position = file.source.position(located.span(entry).value.start);
        let mut texts = entry.entries().filter_map(|(_, value)| value.as_str());
        charts.push(HelmChart {
            folder: files.real(&written_folder),
            written_folder,
            name,
            repository,
            version,
            has_kube_version: fields(entry, "kubeVersion").next().is_some(),
            has_api_versions: fields(entry, "apiVersions").next().is_some(),
            has_flag_as_name: texts.any(|text| text.starts_with('-')),
            entry: Remark::at(file.name.clone(), Some(position), ""),
        });
    }
    charts
}
