//! Chooses the packed charts to render, and takes archives from among the plain files.

use std::io::ErrorKind;
use std::path::Path;

use super::archive::{is_archive, unpack};
use super::listing::Listing;
use super::release::Release;
use super::remarks::{Remarks, Role};
use crate::files::{Files, Names};
use crate::helm::CHART_FILE;
use crate::settings::Configs;

/// `is_in_chart` tells whether a chart's folder holds a path.
pub(super) fn claim(
    files: &Files,
    listing: &mut Listing,
    is_in_chart: impl Fn(&Path) -> bool,
    configs: &Configs,
    names: &Names,
    remarks: &mut Remarks,
) -> Vec<Release> {
    let mut releases = Vec::new();
    listing.retain(|path, role| {
        if !is_archive(path) || *role == Role::Nodes {
            return true;
        }
        let is_found_archive = *role == Role::Found;
        if *role == Role::Lookup || (is_found_archive && !holds_chart(files, path, *role)) {
            return false;
        }
        if is_found_archive && (is_in_chart(path) || is_published(files, path)) {
            remarks.unlisted.push(path.clone());
        } else if !configs.of_file(files, path).config.render.helm {
            remarks.skip(*role, names.of(path), "not checked: render.helm is false");
        } else if !is_found_archive && !holds_chart(files, path, *role) {
            // It is opened as any other named file, which reports what it is not.
            return true;
        } else {
            releases.push(Release { chart: path.clone(), is_found_archive, ..Release::default() });
        }
        false
    });
    releases
}

/// A chart that cannot be unpacked to its end counts, so that rendering it reports the cause.
fn holds_chart(files: &Files, path: &Path, role: Role) -> bool {
    let Some(archive) = files.content(path) else { return false };
    let mut has_chart_file = false;
    let unpacked = unpack(&archive, |inner| {
        has_chart_file |= inner == Path::new(CHART_FILE);
        false
    });
    let is_too_large = unpacked.is_err_and(|error| error.kind() == ErrorKind::FileTooLarge);
    has_chart_file || (is_too_large && role == Role::Named)
}

/// A chart repository keeps every version that it has ever published beside its index.
fn is_published(files: &Files, path: &Path) -> bool {
    files.is_file(&path.with_file_name("index.yaml"))
}
