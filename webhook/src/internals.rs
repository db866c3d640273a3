//! Entry points for the benchmark and the fuzzer. They may change in any release.

use std::process::ExitCode;
use std::sync::{Arc, LazyLock};

use seaworthy_policies::config::webhook::Mode;

use crate::admission::{self, Reviewer};
use crate::metrics::Metrics;
use crate::settings::Settings;

/// The whole server, except that it allows each request without reading the object.
pub fn allow_unread() -> ExitCode {
    crate::app::main(admission::unread_router)
}

/// Judges a review in enforce mode with no cluster. A panic in a rule is not caught.
pub fn review(body: &[u8]) {
    static REVIEWER: LazyLock<Reviewer> = LazyLock::new(|| Reviewer {
        mode: Mode::Enforce,
        own_namespace: None,
        settings: tokio::sync::watch::channel(Settings::default()).1,
        cache: None,
        history: Arc::default(),
        metrics: Arc::new(Metrics::new()),
    });
    admission::judge_and_discard(&REVIEWER, body);
}
