//! Opens a local page in headless Chromium.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::programs::tool;

/// The page's DOM as HTML, once the browser has loaded it.
pub fn dom(page: &Path) -> Result<String> {
    let dom = open(page, &["--dump-dom".into()])?;
    ensure!(dom.contains("</html>"), "Chromium gave no DOM for {}", page.display());
    Ok(dom)
}

/// Saves the top `width` by `height` pixels of the page as a PNG file.
pub fn screenshot(page: &Path, picture: &Path, width: u32, height: u32) -> Result<()> {
    let size = format!("--window-size={width},{height}").into();
    open(page, &[prefixed("--screenshot=", picture), size, "--hide-scrollbars".into()])?;
    ensure!(picture.is_file(), "Chromium saved no picture of {}", page.display());
    Ok(())
}

fn open(page: &Path, action: &[OsString]) -> Result<String> {
    let profile = tempfile::tempdir()?;
    let mut chromium = tool("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    #[cfg(unix)]
    if rustix::process::geteuid().is_root() {
        // Chromium refuses to start its sandbox as root.
        chromium.arg("--no-sandbox");
    }
    chromium.arg(prefixed("--user-data-dir=", profile.path())).args(action);
    let output = chromium.arg(prefixed("file://", &page.canonicalize()?)).output()?;
    ensure!(
        output.status.success(),
        "Chromium failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}

fn prefixed(prefix: &str, path: &Path) -> OsString {
    let mut argument = OsString::from(prefix);
    argument.push(path);
    argument
}
