//! `seaworthy server`, through its protocol and in a real editor.
#![cfg(test)]

mod neovim;
mod protocol;

use std::fs;

use tempfile::TempDir;

fn folder_of(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::Builder::new().prefix("my repository").tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}
