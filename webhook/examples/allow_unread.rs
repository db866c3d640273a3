//! The baseline of `bench-webhook`: the same server, answering "allowed" unread.

fn main() -> std::process::ExitCode {
    seaworthy_webhook::internals::allow_unread()
}
