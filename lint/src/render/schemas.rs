//! What a chart's values schemas would make Helm load.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::chart::{Chart, SCHEMA_FILE};
use super::failure::Failure;
use crate::discover::{is_archive, unpack};
use crate::helm::MAX_CHART_BYTES;
use crate::report::Reason;

/// A packed subchart can hold further ones.
const MAX_ARCHIVES: usize = 500;

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub(super) struct SchemaReferences {
    pub(super) are_remote: bool,
    pub(super) are_files: bool,
}

impl SchemaReferences {
    /// Those of the chart and of all its subcharts. What cannot be looked into counts as remote.
    pub(super) fn of(chart: &Chart) -> Self {
        let is_wanted = |path: &Path| path.ends_with(SCHEMA_FILE) || is_packed_subchart(path);
        let wanted = chart.files.iter().filter(|(path, _)| is_wanted(path));
        let mut files = wanted.map(|(path, content)| (path.clone(), content.clone())).collect();
        let are_remote = unpack_subcharts(&mut files, is_wanted).is_none();
        let mut found = Self { are_remote, are_files: false };
        for (_, content) in files.iter().filter(|(path, _)| path.ends_with(SCHEMA_FILE)) {
            found.add(&String::from_utf8_lossy(content));
        }
        found
    }

    /// Fails if a schema of an untrusted chart names a file, which can only be outside the chart.
    pub(super) fn check(self, is_untrusted: bool) -> Result<Self, Failure> {
        if is_untrusted && self.are_files {
            return Err(Failure::broken(
                "a values schema refers to a file, which --untrusted refuses",
            ));
        }
        Ok(self)
    }

    /// It goes by the strings of the text, since Helm takes JSON that our parser refuses, such as
    /// very deep nesting.
    fn add(&mut self, schema: &str) {
        static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
            let string = r#"("(?s:[^"\\]|\\.)*")"#;
            Regex::new(&format!(r"{string}(?:\s*:\s*{string})?")).expect("the pattern is valid")
        });
        static BUILT_IN: LazyLock<Regex> = LazyLock::new(|| {
            let drafts = "draft-0[467]/|draft/2019-09/|draft/2020-12/";
            Regex::new(&format!(r"^https?://json-schema\.org/({drafts})?schema#?$"))
                .expect("the pattern is valid")
        });
        let decode = |string: &str| serde_json::from_str::<String>(string).ok();
        let (mut has_relative, mut has_remote_base) = (false, false);
        for entry in ENTRY.captures_iter(schema) {
            let (Some(value), Some(key)) = (entry.get(2), decode(&entry[1])) else { continue };
            let is_base = matches!(key.as_str(), "$id" | "id");
            if !is_base && !matches!(&*key, "$ref" | "$dynamicRef" | "$recursiveRef" | "$schema") {
                continue;
            }
            let Some(url) = decode(value.as_str()) else {
                self.are_remote = true;
                continue;
            };
            let is_within = url.is_empty() || url.starts_with('#');
            if is_within || (key == "$schema" && BUILT_IN.is_match(&url)) {
                continue;
            }
            let scheme = url.split_once(':').map(|(scheme, _)| scheme);
            match scheme.filter(|scheme| !scheme.contains(['/', '#', '?'])) {
                Some(scheme) if is_base => has_remote_base |= !scheme.eq_ignore_ascii_case("file"),
                Some(scheme) if scheme.eq_ignore_ascii_case("file") => self.are_files = true,
                Some(_) => self.are_remote = true,
                None => has_relative |= !is_base,
            }
        }
        // A relative reference starts from the schema's `$id`, or else from the root of the disk.
        self.are_remote |= has_relative && has_remote_base;
        self.are_files |= has_relative && !has_remote_base;
    }
}

/// Takes out every schema, for a renderer that cannot tell Helm to skip them.
pub(super) fn remove_schemas(chart: &mut Chart) -> Result<(), Failure> {
    // Helm applied this file when it packed the subchart.
    if unpack_subcharts(&mut chart.files, |path| path != Path::new(".helmignore")).is_none() {
        let message = format!(
            "its packed subcharts are broken, or pass the limit of {MAX_ARCHIVES} or of 100 MiB"
        );
        return Err(Failure::new(Reason::Tool, message));
    }
    chart.files.retain(|path, _| !path.ends_with(SCHEMA_FILE));
    Ok(())
}

fn is_packed_subchart(path: &Path) -> bool {
    is_archive(path)
        && path.starts_with("charts")
        && path.parent().is_some_and(|folder| folder.ends_with("charts"))
}

/// Replaces each packed subchart, at any depth, by a folder with its `wanted` files.
fn unpack_subcharts(
    files: &mut BTreeMap<PathBuf, Vec<u8>>,
    wanted: impl Fn(&Path) -> bool,
) -> Option<()> {
    let mut room = MAX_CHART_BYTES;
    for _ in 0..MAX_ARCHIVES {
        let Some(path) = files.keys().find(|path| is_packed_subchart(path)).cloned() else {
            return Some(());
        };
        let folder = path.with_extension("unpacked");
        for (inner, content) in unpack(&files.remove(&path)?, &wanted).ok()? {
            room = room.checked_sub(content.len() as u64)?;
            // Nothing may take the place of a file that is yet to be looked at.
            if files.insert(folder.join(inner), content).is_some() {
                return None;
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::SchemaReferences;

    #[test]
    fn a_reference_is_found_however_it_is_spelt() {
        for (schema, are_remote, are_files) in [
            (
                r##"{"$schema": "http://json-schema.org/draft-07/schema#", "$ref": "#/a"}"##,
                false,
                false,
            ),
            (
                r#"{"$id": "https://example.com/a", "title": "\"$ref\": \"http://x\""}"#,
                false,
                false,
            ),
            ("{\"$ref\"\r\n:\n\t\"http://example.com\"}", true, false),
            (r#"{"\u0024ref": "\u0048TTP:\/\/example.com"}"#, true, false),
            (r#"{"$dynamicRef": "https://example.com"}"#, true, false),
            (r#"{"$schema": "http://json-schema.org.example.com/schema"}"#, true, false),
            (r#"{"$ref": "b.json", "$id": "https://example.com/a"}"#, true, false),
            (r#"{"$ref": "/etc/a:b.json"}"#, false, true),
            (r#"{"$ref": "FILE:///a.json"}"#, false, true),
        ] {
            let mut found = SchemaReferences::default();
            found.add(schema);
            assert_eq!(found, SchemaReferences { are_remote, are_files }, "{schema}");
        }
    }
}
