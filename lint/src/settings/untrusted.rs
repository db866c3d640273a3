//! What `--untrusted` takes away from a run. No config can give it back.

use std::path::{Path, PathBuf};

use seaworthy_policies::config::render::Render;

use crate::files::Files;
use crate::options::Options;
use crate::report::Remark;

/// Tells `files` what the user named. The options must be the user's own, with nothing from a config.
pub(crate) fn scope_files(files: &mut Files, options: &Options) {
    let Options { paths, with, config, nodes, profiles, baseline, values, .. } = options;
    let linted: Vec<&Path> = paths.iter().chain(with).map(PathBuf::as_path).collect();
    let others = [config, nodes, profiles, baseline].into_iter().flatten().chain(values);
    let others: Vec<&Path> = others.map(PathBuf::as_path).collect();
    files.set_scope(&linted, &others, options.untrusted);
}

/// Switches off all that `render` permits, and returns a notice if there was any.
pub(super) fn restrict(render: &mut Render) -> Option<Remark> {
    let mut ignored = Vec::new();
    for (name, is_on) in [
        ("fetch", &mut render.fetch),
        ("allowRemote", &mut render.allow_remote),
        ("allowOutsideFiles", &mut render.allow_outside_files),
        ("helmfile", &mut render.helmfile),
    ] {
        if std::mem::take(is_on) {
            ignored.push(name);
        }
    }
    let longest = Render::default().timeout_seconds;
    if render.timeout_seconds > longest {
        render.timeout_seconds = longest;
        ignored.push("timeoutSeconds");
    }
    if ignored.is_empty() {
        return None;
    }
    Some(Remark::general(format!("--untrusted overrides these settings: {}", ignored.join(", "))))
}
