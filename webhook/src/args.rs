//! The command line.

use std::net::{AddrParseError, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::path::PathBuf;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use seaworthy_policies::config::webhook::Mode;

/// An admission webhook that checks whether workloads survive drains, rollouts and cold starts.
///
/// Files are reloaded when they change. Logs go to stderr as JSON; SEAWORTHY_LOG sets their level.
#[derive(Debug, clap::Parser)]
#[command(name = "seaworthy-webhook", version)]
pub(crate) struct Args {
    /// Where to serve /validate and /mutate, over TLS. `:PORT` is every address
    #[arg(long, value_name = "ADDR", default_value = ":10250", value_parser = address)]
    pub(crate) listen: SocketAddr,

    /// Where to serve /healthz, /readyz and /metrics, without TLS
    #[arg(long, value_name = "ADDR", default_value = ":8080", value_parser = address)]
    pub(crate) metrics_listen: SocketAddr,

    /// Whether to deny the errors that a request introduces. The namespace label seaworthy/mode
    /// overrides this
    #[arg(long, default_value = "warn", value_parser = mode())]
    pub(crate) mode: Mode,

    /// A seaworthy.yaml
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,

    /// Startup profiles, from `seaworthy profile`
    #[arg(long, value_name = "FILE")]
    pub(crate) profiles: Option<PathBuf>,

    /// The serving certificate and its chain, in PEM. Without it the replicas manage their own
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    pub(crate) tls_cert: Option<PathBuf>,

    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub(crate) tls_key: Option<PathBuf>,

    /// Admit only clients with a certificate from one of these authorities, in PEM
    #[arg(long, value_name = "FILE")]
    pub(crate) client_ca: Option<PathBuf>,

    /// Use this kubeconfig instead of the pod's ServiceAccount
    #[arg(long, value_name = "FILE")]
    pub(crate) kubeconfig: Option<PathBuf>,

    /// Judge each object alone, and never contact an API server
    #[arg(long, conflicts_with = "kubeconfig", requires = "tls_cert")]
    pub(crate) no_cluster: bool,

    /// The namespace that this runs in, which is never gated. Self-managed certificates, the audit
    /// and the self-check need it
    #[arg(long, value_name = "NS", required_unless_present = "tls_cert")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub(crate) own_namespace: Option<String>,

    /// The name of this installation's Service, Lease, reports and webhook configurations
    #[arg(long, default_value = "seaworthy", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) name: String,
}

fn mode() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(["warn", "enforce"])
        .map(|name| if name == "warn" { Mode::Warn } else { Mode::Enforce })
}

/// A bare `:PORT` becomes `[::]`, which accepts IPv4 too. It becomes `0.0.0.0` where the kernel has
/// no IPv6, and on Windows, where `[::]` would accept only IPv6.
fn address(text: &str) -> Result<SocketAddr, AddrParseError> {
    match text.strip_prefix(':').and_then(|port| port.parse().ok()) {
        None => text.parse(),
        Some(port) if !cfg!(windows) && UdpSocket::bind((Ipv6Addr::LOCALHOST, 0)).is_ok() => {
            Ok((Ipv6Addr::UNSPECIFIED, port).into())
        }
        Some(port) => Ok((Ipv4Addr::UNSPECIFIED, port).into()),
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    fn parse(line: &str) -> Result<Args, String> {
        Args::try_parse_from(["seaworthy-webhook"].into_iter().chain(line.split(' ')))
            .map_err(|error| error.to_string())
    }

    #[test]
    fn a_bare_port_is_every_address() {
        let args = parse("--own-namespace=a --listen=:9443 --metrics-listen=[::1]:9").unwrap();
        assert!(args.listen.ip().is_unspecified());
        assert_eq!((args.listen.port(), args.mode), (9443, Mode::Warn));
        assert_eq!(args.metrics_listen, (Ipv6Addr::LOCALHOST, 9).into());
    }

    #[test]
    fn flags_that_cannot_work_name_what_is_wrong() {
        for (line, named) in [
            ("--mode=enforce", "--own-namespace"),
            ("--no-cluster --own-namespace=a", "--tls-cert"),
            ("--tls-cert=a", "--tls-key"),
            ("--tls-cert=a --tls-key=b --no-cluster --kubeconfig=c", "cannot be used with"),
            ("--own-namespace=a --mode=off", "warn, enforce"),
            ("--own-namespace=a --listen=:http", "invalid socket address"),
        ] {
            let error = parse(line).unwrap_err();
            assert!(error.contains(named), "{line}: {error}");
        }
    }
}
