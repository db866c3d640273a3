//! How the linter runs Kustomize and Helm. The webhook accepts these settings and uses none.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::Deserialize;

/// How overlays and charts are rendered.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Render {
    /// How long one overlay or chart may take.
    pub timeout_seconds: NonZeroU32,
    /// Whether renderers may fetch remote bases, files and schemas.
    pub allow_remote: bool,
    /// Whether a kustomization may read files outside its own folder, as Flux lets it.
    pub allow_outside_files: bool,
    /// Whether overlays are built. If not, their resources are read as plain files.
    pub kustomize: bool,
    /// Whether charts are rendered. If not, their files are skipped.
    pub helm: bool,
    /// Whether Flux and Argo CD objects are followed to what they deploy.
    pub gitops: bool,
    /// Whether remote charts and repositories are pulled into the cache. It implies `allowRemote`.
    pub fetch: bool,
    /// Whether Helmfile is run. A helmfile can run commands.
    pub helmfile: bool,
    /// Further APIs that charts may test for, as `GROUP/VERSION` or `GROUP/VERSION/KIND`.
    pub api_versions: Vec<String>,
    /// A local folder or archive for each remote source, by its URL. Paths are relative to this file.
    pub sources: BTreeMap<String, String>,
    /// Settings for charts, by the chart's folder relative to this file.
    pub charts: BTreeMap<String, Chart>,
}

impl Default for Render {
    fn default() -> Self {
        Self {
            timeout_seconds: const { NonZeroU32::new(60).unwrap() },
            allow_remote: false,
            allow_outside_files: false,
            kustomize: true,
            helm: true,
            gitops: true,
            fetch: false,
            helmfile: false,
            api_versions: Vec::new(),
            sources: BTreeMap::new(),
            charts: BTreeMap::new(),
        }
    }
}

/// How one chart is rendered.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Chart {
    /// The chart is rendered once for each, by name. With none it is rendered with its defaults.
    pub environments: BTreeMap<String, Environment>,
}

/// One set of values for a chart.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Environment {
    /// Values files, relative to this file.
    pub values: Vec<String>,
    /// `key=value` pairs, as for `helm --set`.
    pub set: Vec<String>,
    /// The release name. The default is the chart's name.
    pub release: Option<String>,
    /// The release namespace.
    pub namespace: Option<String>,
}
