//! Works out which commit of a Git remote a reference means.

use std::collections::BTreeMap;

use super::error::PullError;
use super::remote::Reference;
use super::versions;

pub(super) struct Revision {
    /// What to ask the server for.
    pub(super) wanted: String,
    /// It may be abbreviated.
    pub(super) commit: String,
    /// Whether the reference will always mean this commit.
    pub(super) is_pinned: bool,
}

/// The name under which the reference is stored if it turns out to be pinned. For `v1`, which can
/// be a branch or a tag, only the server can tell.
pub(super) fn pinned_name(reference: &Reference) -> Option<&str> {
    let name = match reference {
        Reference::Default | Reference::Branch(_) => return None,
        Reference::Semver(range) if !versions::is_exact(range) => return None,
        other => other.text().trim_start_matches("refs/tags/"),
    };
    (!matches!(name, "" | "HEAD" | "latest")).then_some(name)
}

/// `list` gives the output of `git ls-remote` for some patterns.
pub(super) fn resolve(
    reference: &Reference,
    list: impl FnOnce(&[String]) -> Result<String, PullError>,
) -> Result<Revision, PullError> {
    let text = reference.text();
    let is_hash =
        (4..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let commit = || Revision { wanted: text.to_owned(), commit: text.to_owned(), is_pinned: true };
    let (tag, branch) = (format!("refs/tags/{text}"), format!("refs/heads/{text}"));
    let names = match reference {
        Reference::Hash(_) if is_hash => return Ok(commit()),
        Reference::Hash(_) => return Err(PullError::Invalid("that is not the hash of a commit")),
        Reference::Revision(_) if is_hash && text.len() >= 40 => return Ok(commit()),
        Reference::Semver(_) => Vec::new(),
        _ if matches!(text, "" | "HEAD") => vec!["HEAD".to_owned()],
        _ if text.starts_with("refs/") => vec![text.to_owned()],
        Reference::Branch(_) => vec![branch],
        Reference::Tag(_) => vec![tag],
        _ => vec![tag, branch],
    };
    let mut patterns = names.clone();
    if !matches!(reference, Reference::Default | Reference::Branch(_)) {
        patterns.push("refs/tags/*".to_owned());
    }
    let listing = list(&patterns)?;
    let commits = commits_by_name(&listing);
    let found = |name: &str, is_pinned| {
        Some(Revision {
            wanted: name.to_owned(),
            commit: (*commits.get(name)?).to_owned(),
            is_pinned,
        })
    };

    if let Some(revision) =
        names.iter().find_map(|name| found(name, name.starts_with("refs/tags/")))
    {
        return Ok(revision);
    }
    if matches!(reference, Reference::Revision(_)) && is_hash && text.len() >= 7 {
        return Ok(commit());
    }
    if matches!(reference, Reference::Semver(_) | Reference::Revision(_)) && names != ["HEAD"] {
        let tags = commits.keys().filter_map(|name| name.strip_prefix("refs/tags/"));
        let highest = versions::highest(text, tags).map(|tag| format!("refs/tags/{tag}"));
        if let Some(revision) = highest.and_then(|name| found(&name, versions::is_exact(text))) {
            return Ok(revision);
        }
    }
    Err(PullError::Invalid("it has no such branch or tag"))
}

fn commits_by_name(listing: &str) -> BTreeMap<&str, &str> {
    let mut commits = BTreeMap::new();
    for (hash, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
        // An annotated tag is listed again with this suffix, and then with its commit.
        commits.insert(name.trim_end_matches("^{}"), hash);
    }
    commits
}
