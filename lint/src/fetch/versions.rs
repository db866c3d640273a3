//! Ranges of versions, as Helm, Flux and Argo CD write them.
//!
//! The `semver` crate does the comparing. It reads Cargo's notation, so each range is first put in that.

use std::sync::LazyLock;

use regex::Regex;
use semver::{Version, VersionReq};

/// Whether `text` names one version. `1.2` does not, since it stands for `1.2.x`.
pub(super) fn is_exact(text: &str) -> bool {
    Version::parse(text.strip_prefix('v').unwrap_or(text)).is_ok()
}

/// The name of the highest version in `range`. An empty range holds every release.
pub(super) fn highest<'a>(
    range: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let alternatives: Vec<Vec<Comparison>> =
        range.split("||").map(comparisons).collect::<Option<_>>()?;
    let versions = names.into_iter().filter_map(|name| Some((lenient_version(name)?.0, name)));
    let matching =
        versions.filter(|(version, _)| alternatives.iter().any(|all| meets(version, all)));
    matching.max().map(|(_, name)| name)
}

/// A tag such as `v1.2` counts as `1.2.0`. Also says whether all three numbers were written.
pub(crate) fn lenient_version(text: &str) -> Option<(Version, bool)> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let (numbers, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let missing = 2_usize.checked_sub(numbers.matches('.').count())?;
    let version = Version::parse(&format!("{numbers}{}{suffix}", ".0".repeat(missing))).ok()?;
    Some((version, missing == 0))
}

struct Comparison {
    requirement: VersionReq,
    is_negated: bool,
    names_prerelease: bool,
}

fn comparisons(range: &str) -> Option<Vec<Comparison>> {
    static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"([<>=!~^]*)\s*v?([^\s,<>=!~^]+)").expect("the pattern is valid")
    });
    let range = match range.split_once(" - ") {
        Some((lowest, highest)) => format!(">={lowest} <={highest}"),
        None => range.to_owned(),
    };
    let mut found = Vec::new();
    for captures in COMPARISON.captures_iter(&range) {
        let (_, [written, operand]) = captures.extract();
        let operator = match written {
            "" | "!=" => "=",
            "~>" => "~",
            "=>" => ">=",
            "=<" => "<=",
            other => other,
        };
        let (numbers, suffix) = operand.split_at(operand.find(['-', '+']).unwrap_or(operand.len()));
        let numbers: Vec<&str> =
            numbers.split('.').take_while(|part| !matches!(*part, "*" | "x" | "X")).collect();
        let requirement = match numbers.len() {
            0 => VersionReq::STAR,
            3 => VersionReq::parse(&format!("{operator}{operand}")).ok()?,
            _ => VersionReq::parse(&format!("{operator}{}", numbers.join("."))).ok()?,
        };
        let names_prerelease = suffix.starts_with('-');
        found.push(Comparison { requirement, is_negated: written == "!=", names_prerelease });
    }
    Some(found)
}

fn meets(version: &Version, comparisons: &[Comparison]) -> bool {
    // A range that names any prerelease, such as `>=1.0.0-0`, admits those of every version.
    if !version.pre.is_empty() && !comparisons.iter().any(|each| each.names_prerelease) {
        return false;
    }
    comparisons.iter().all(|Comparison { requirement, is_negated, .. }| {
        let mut requirement = requirement.clone();
        // The crate admits only prereleases of a version that is named, so this names it.
        requirement.comparators.push(semver::Comparator {
            op: semver::Op::Exact,
            major: version.major,
            minor: Some(version.minor),
            patch: Some(version.patch),
            pre: version.pre.clone(),
        });
        requirement.matches(version) != *is_negated
    })
}
