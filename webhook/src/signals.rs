//! The operating system's requests to stop.

use std::io;

/// How the server was asked to stop.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Stop {
    /// A supervisor such as the kubelet asked, and requests may still be on their way.
    Gracefully,
    /// Someone pressed Ctrl-C.
    Now,
}

/// Listens from this call on, so that a signal during startup is not lost. The future ends with the
/// first signal.
#[cfg(unix)]
pub(crate) fn listen() -> io::Result<impl Future<Output = Stop>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => Stop::Gracefully,
            _ = interrupt.recv() => Stop::Now,
        }
    })
}

/// Windows has no SIGTERM. Supervisors send Ctrl-Break there, and container runtimes send a
/// shutdown event.
#[cfg(windows)]
pub(crate) fn listen() -> io::Result<impl Future<Output = Stop>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_shutdown};

    let (mut shutdown, mut ctrl_break, mut ctrl_c) = (ctrl_shutdown()?, ctrl_break()?, ctrl_c()?);
    Ok(async move {
        tokio::select! {
            _ = shutdown.recv() => Stop::Gracefully,
            _ = ctrl_break.recv() => Stop::Gracefully,
            _ = ctrl_c.recv() => Stop::Now,
        }
    })
}
