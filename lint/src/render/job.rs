//! One run of a renderer over a copy of its inputs, which the cache can answer instead.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use super::Renderer;
use super::cache::KeyBuilder;
use super::process::{self, ProcessError};
use super::programs::Program;
use super::scratch::Scratch;
use super::tree::Tree;
use crate::process::OnlyFiles;

pub(super) struct Job<'a> {
    /// The program that runs, and any that it starts.
    pub(super) programs: &'a [&'a Program],
    pub(super) tree: &'a Tree,
    /// Makes the command, given the folder that the tree was written to.
    pub(super) command: &'a dyn Fn(&Path) -> Command,
    /// Whether the tree and the command are all that the output depends on.
    pub(super) is_self_contained: bool,
    /// Whether a failure with this message is the input's doing, and so would happen again.
    pub(super) is_refusal: fn(&str) -> bool,
}

impl Job<'_> {
    pub(super) fn run(&self, renderer: &Renderer<'_>) -> Result<Vec<u8>, ProcessError> {
        let cache = renderer.cache.and_then(|root| renderer.outputs.cache(root));
        let slot = cache.and_then(|cache| Some((cache, self.key(renderer)?)));
        let Some((cache, key)) = slot else { return self.run_in_scratch(renderer) };
        if let Some(entry) = cache.get(&key) {
            return entry.map_err(ProcessError::Failed);
        }
        let result = self.run_in_scratch(renderer);
        match &result {
            Ok(output) => cache.put(&key, Ok(output)),
            Err(ProcessError::Failed(message)) if (self.is_refusal)(message) => {
                cache.put(&key, Err(message));
            }
            Err(_) => {}
        }
        result
    }

    fn run_in_scratch(&self, renderer: &Renderer<'_>) -> Result<Vec<u8>, ProcessError> {
        let scratch = Scratch::new()?;
        self.tree.write(scratch.path())?;
        let mut command = (self.command)(scratch.path());
        let mut only_files = None;
        if renderer.files.is_untrusted() {
            only_files = self.confine(&mut command, scratch.path());
        }
        let output = process::run(&mut command, renderer.settings, only_files);
        output.map_err(|error| error.reworded(|message| scratch.restore_paths(message)))
    }

    /// Keeps the user's folder and variables from the renderer, and returns all that it may open.
    fn confine<'a>(&'a self, command: &mut Command, folder: &'a Path) -> Option<OnlyFiles<'a>> {
        const NEEDED: [&str; 5] = ["PATH", "PATHEXT", "SYSTEMROOT", "TEMP", "TMP"];
        // A version manager lets a file in the current folder choose the program.
        command.current_dir(folder).env("TMPDIR", folder);
        // Nobody can tell what a launcher needs in order to find the program.
        if self.programs.iter().any(|program| program.is_launcher()) {
            return None;
        }
        for (name, _) in std::env::vars_os() {
            let is_ours = command.get_envs().any(|(set, _)| set == name);
            if !is_ours && !NEEDED.iter().any(|needed| name.eq_ignore_ascii_case(needed)) {
                command.env_remove(name);
            }
        }
        command.env("HOME", folder);
        let programs = self.programs.iter().map(|program| program.path.as_path()).collect();
        Some(OnlyFiles { folder, programs })
    }

    fn key(&self, renderer: &Renderer<'_>) -> Option<String> {
        if !self.is_self_contained {
            return None;
        }
        let mut key = KeyBuilder::new();
        for program in self.programs {
            key.add(program.identity(renderer.settings)?);
        }
        key.add([u8::from(renderer.settings.allow_remote)]);
        for argument in (self.command)(Path::new("scratch")).get_args() {
            key.add("argument").add(argument.as_encoded_bytes());
        }
        for (name, value) in renderer_variables() {
            key.add("variable").add(name.as_encoded_bytes()).add(value.as_encoded_bytes());
        }
        self.tree.add_to(&mut key);
        Some(key.finish())
    }
}

/// The environment variables that may switch a feature of Helm or Kustomize.
fn renderer_variables() -> Vec<(OsString, OsString)> {
    let is_theirs = |name: &[u8]| name.starts_with(b"HELM_") || name.starts_with(b"KUSTOMIZE_");
    let mut variables: Vec<_> =
        std::env::vars_os().filter(|(name, _)| is_theirs(name.as_encoded_bytes())).collect();
    variables.sort();
    variables
}
