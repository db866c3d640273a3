use super::removed_apis::{Removal, Successor};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "api-version-removed",
    &[Error, Warning],
    include_str!("api_version_removed.md"),
    Check::Any(check),
);

fn check<'a>(scope: &Scope<'a>, out: &mut Findings<'a>) {
    let (id, version) = (scope.subject.id(), scope.context.version);
    let Some((removal, ruleset)) = Removal::of(id).filter(|(it, _)| version >= it.deprecated)
    else {
        return;
    };
    let (what, removed) = (format!("{} {}", id.api_version(), id.kind()), removal.removed);
    let finding = if version >= removed {
        out.raise(
            Error,
            "/apiVersion",
            format!("{what} was removed in {removed}, so Kubernetes {version} refuses it"),
        )
    } else {
        out.raise(
            Warning,
            "/apiVersion",
            format!("{what} is deprecated in {version}, and from {removed} it is refused"),
        )
    };
    finding.since_ruleset(ruleset);
    // An empty selector matches no pod in policy/v1beta1, and every pod in policy/v1.
    let selects_nothing =
        scope.subject.downcast::<Budget>().is_some_and(|budget| budget.selector.is_none());
    let awaited = removal.successor_from.filter(|first| version < *first);
    match (removal.successor, awaited) {
        (Successor::Gone(help), _) => finding.help(help),
        (Successor::Same(to) | Successor::Changed(to), Some(first)) => finding.help(format!(
            "move to {to} from {first}, and until then to the newest version that `kubectl \
             api-versions` lists"
        )),
        (Successor::Same(to), None) if !selects_nothing => {
            finding.help(format!("use {to}")).safe_fix([Edit::replace("/apiVersion", to)])
        }
        (Successor::Same(to) | Successor::Changed(to), None) => {
            finding.help(format!("move to {to}, whose fields or defaults may differ"))
        }
    };
}
