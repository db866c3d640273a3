//! One JSON object a line, on stderr.

use tracing_subscriber::EnvFilter;

/// kube's own warnings repeat ours, and can quote a whole response.
const DEFAULT_LEVELS: &str = "info,kube_client=off,kube_runtime=off";

pub(crate) fn start() {
    let levels = std::env::var("SEAWORTHY_LOG").unwrap_or_default();
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_env_filter(EnvFilter::builder().parse_lossy(format!("{DEFAULT_LEVELS},{levels}")))
        .with_writer(std::io::stderr)
        .log_internal_errors(false)
        .init();
    std::panic::set_hook(Box::new(|panic| tracing::error!(%panic, "internal error")));
}
