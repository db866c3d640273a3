use super::constraint::Constraint;
use crate::behavior::node_fit::node_label;
use crate::rules::prelude::*;
use crate::wording::is_typo;

pub(super) const RULE: Definition = Definition::new(
    "spread-key-unknown",
    &[Error, Warning],
    include_str!("spread_key_unknown.md"),
    Check::Pods(check),
);

const REGION: &str = "topology.kubernetes.io/region";

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    for constraint in
        Constraint::all(workload).filter(|constraint| is_unknown_key(scope, constraint.spread))
    {
        let (key, pointer) = (&constraint.spread.topology_key, constraint.field("/topologyKey"));
        let consequence =
            if constraint.spread.is_hard { "every pod stays Pending" } else { "nothing is spread" };
        let meant = well_known_meant(key);
        let finding = if scope.nodes().next().is_some() {
            // A soft constraint on a label that this cluster lacks, such as a zone on bare metal,
            // stops nothing.
            let severity =
                if constraint.spread.is_hard || meant.is_some() { Error } else { Warning };
            out.raise(severity, &pointer, format!("no node has the label {key}, so {consequence}"))
                .resting_on_others()
        } else {
            out.raise(
                Warning,
                &pointer,
                format!(
                    "{key} is not a current well-known node label; where nodes lack it, \
                     {consequence}"
                ),
            )
        };
        let is_taken = |meant: &&str| {
            Constraint::all(workload).any(|other| other.spread.topology_key == *meant)
        };
        finding
            .part(constraint.name())
            .help(
                meant.map_or("label the nodes, or use a key that they have".to_owned(), |meant| {
                    format!("use {meant}")
                }),
            )
            .unsafe_fix(
                meant.filter(|meant| !is_taken(meant)).map(|meant| Edit::replace(pointer, meant)),
            );
    }
}

/// Whether no node has the topology key. With no nodes in view, this holds only for a key that
/// looks like a mistake for a well-known one.
pub(super) fn is_unknown_key(scope: &Scope<'_>, spread: &Spread) -> bool {
    let key = spread.topology_key.as_str();
    match scope.nodes().next() {
        _ if is_placeholder(key) => false,
        Some(_) => scope.nodes().all(|node| node_label(node, key).is_none()),
        None => well_known_meant(key).is_some(),
    }
}

/// The label that replaced this one, or that it is a typo for. A key outside Kubernetes' own
/// domains, such as plain `zone`, may be the cluster's own.
fn well_known_meant(key: &str) -> Option<&'static str> {
    let known = [HOSTNAME, ZONE, REGION];
    if known.contains(&key) {
        return None;
    }
    let (prefix, name) = key.split_once('/')?;
    let is_reserved = ["kubernetes.io", "k8s.io"]
        .iter()
        .any(|domain| prefix == *domain || prefix.ends_with(&format!(".{domain}")));
    let name = name.to_ascii_lowercase();
    let has_its_name = |known: &str| {
        known.ends_with(&format!("/{name}"))
            || (known == HOSTNAME && ["host", "node"].contains(&name.as_str()))
    };
    // CSI drivers publish their own zone labels, some under k8s.io.
    known.into_iter().find(|known| {
        is_typo(key, known) || (is_reserved && !prefix.contains("csi") && has_its_name(known))
    })
}
