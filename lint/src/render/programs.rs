//! Finds the renderers, and tells one build of a renderer from another.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use seaworthy_policies::config::render::Render as RenderSettings;

use super::process;

/// Helm, Kustomize and kubectl are all far larger than this.
const MAX_LAUNCHER_BYTES: u64 = 4 << 20;

#[derive(Debug, Default)]
pub(super) struct Programs {
    helm: OnceLock<Option<Program>>,
    kustomize: OnceLock<Option<Program>>,
}

#[derive(Debug)]
pub(super) struct Program {
    pub(super) name: &'static str,
    pub(super) path: PathBuf,
    identity: OnceLock<Option<String>>,
}

impl Programs {
    pub(super) fn helm(&self) -> Option<&Program> {
        self.helm.get_or_init(|| Program::find("helm")).as_ref()
    }

    /// `kustomize`, or else `kubectl`, which has it built in.
    pub(super) fn kustomize(&self) -> Option<&Program> {
        let find = || Program::find("kustomize").or_else(|| Program::find("kubectl"));
        self.kustomize.get_or_init(find).as_ref()
    }
}

impl Program {
    fn find(name: &'static str) -> Option<Self> {
        Some(Self { name, path: which::which(name).ok()?, identity: OnceLock::new() })
    }

    /// Whether it is a script, or a version manager's stand-in for the program.
    pub(super) fn is_launcher(&self) -> bool {
        let Ok(real) = self.path.canonicalize() else { return false };
        real.file_stem().is_none_or(|stem| stem != self.name)
            || real.metadata().is_ok_and(|metadata| metadata.len() < MAX_LAUNCHER_BYTES)
    }

    /// Text that changes whenever the program does. It is `None` if there is no way to know.
    pub(super) fn identity(&self, settings: &RenderSettings) -> Option<&str> {
        self.identity.get_or_init(|| self.identify(settings)).as_deref()
    }

    fn identify(&self, settings: &RenderSettings) -> Option<String> {
        let real = self.path.canonicalize().ok()?;
        let metadata = real.metadata().ok()?;
        let mut identity = format!("{real:?} {} {:?}", metadata.len(), metadata.modified().ok()?);
        // A version manager's launcher stays the same while the program behind it changes.
        if self.is_launcher() {
            let mut command = Command::new(&self.path);
            command.arg("version");
            if self.name == "kubectl" {
                command.arg("--client");
            }
            let version = process::run(&mut command, settings, None).ok()?;
            identity += &String::from_utf8_lossy(&version);
        }
        Some(identity)
    }
}
