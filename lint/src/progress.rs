//! A line on the terminal for each piece of work that is under way.

use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish};
use seaworthy_policies::inert;

/// Threads share it, so that their lines do not overwrite each other.
static LINES: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// The line goes when the result is dropped. There is none unless standard error is a terminal.
pub(crate) fn show(work: std::fmt::Arguments<'_>) -> Option<ProgressBar> {
    if LINES.is_hidden() {
        return None;
    }
    let spinner = LINES.add(ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear));
    spinner.set_message(inert(&work.to_string()).into_owned());
    spinner.enable_steady_tick(Duration::from_millis(120));
    Some(spinner)
}
