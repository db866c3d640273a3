//! Gives an environment the rules, version and nodes that the config has for it.

use seaworthy_policies::Kind;
use seaworthy_policies::unstable::{config_for, environments};

use super::environment::Environment;
use crate::files::{Files, Names};
use crate::load::{Fault, Parsed};
use crate::options::Options;
use crate::report::Remark;
use crate::settings::Settings;

/// The flags, and a live cluster, beat the config.
pub(super) fn configure(
    files: &Files,
    options: &Options,
    settings: &Settings,
    names: &Names,
    environment: &mut Environment,
) -> Result<(), Remark> {
    let Some(name) = &environment.name else { return Ok(()) };
    let all = environments(&settings.config);
    let Some(own) = all.get(&*name.full).or(all.get(&*name.short)) else { return Ok(()) };
    environment.config = Some(config_for(&settings.config, own));
    if options.cluster.is_some() {
        return Ok(());
    }
    environment.version = options.kube_version.or(own.kube_version);
    let (Some(written), None) = (&own.nodes, &options.nodes) else { return Ok(()) };
    let path = files.real(&settings.folder.join(written));
    let file = files.open(&path, names.of(&path))?;
    let mut parsed = Parsed::new(&file, &settings.config);
    if let Some((_, error)) = parsed.syntax_errors.pop() {
        return Err(Remark::of_yaml(&file.name, error));
    }
    if let Some(Fault { message, .. }) = parsed.faults.pop() {
        return Err(Remark::about(file.name.clone(), message));
    }
    environment.nodes = parsed.objects;
    environment.nodes.retain(|object| object.kind() == Kind::Node);
    if environment.nodes.is_empty() {
        let message =
            format!("the nodes of `{}` must be Node objects, and this file has none", name.full);
        return Err(Remark::about(file.name.clone(), message));
    }
    Ok(())
}
