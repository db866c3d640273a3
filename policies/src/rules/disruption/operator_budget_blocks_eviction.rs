use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "operator-budget-blocks-eviction",
    &[Warning],
    include_str!("operator_budget_blocks_eviction.md"),
    Check::Any(check),
);

/// An operator that guards a database's primary pod with `minAvailable: 1`.
struct DatabaseOperator {
    group: &'static str,
    kind: &'static str,
    name: &'static str,
    instances: &'static str,
    default_instances: u32,
    /// What stands before and after the database's name in the budget's.
    budget: [&'static str; 2],
    has_no_budget: fn(&Scope<'_>, Field<'_>) -> bool,
    consequence: &'static str,
    /// How to do without the budget.
    way_out: &'static str,
}

const OPERATORS: [DatabaseOperator; 2] = [
    DatabaseOperator {
        group: "postgresql.cnpg.io",
        kind: "Cluster",
        name: "CloudNativePG",
        instances: "/spec/instances",
        default_instances: 1,
        budget: ["", "-primary"],
        has_no_budget: cloudnative_pg_makes_none,
        consequence: "its node can never be drained",
        way_out: "set enablePDB: false",
    },
    DatabaseOperator {
        group: "acid.zalan.do",
        kind: "postgresql",
        name: "Zalando's operator",
        instances: "/spec/numberOfInstances",
        default_instances: 0,
        budget: ["postgres-", "-pdb"],
        has_no_budget: zalando_allows_all,
        consequence: "no autoscaler removes its node, and a drain waits until the operator deletes the pod",
        way_out: "set enable_pod_disruption_budget: false in the operator's configuration",
    },
];

fn check<'a>(scope: &Scope<'a>, out: &mut Findings<'a>) {
    let id = scope.subject.id();
    let is_its =
        |it: &&DatabaseOperator| it.kind == id.kind() && it.group == api_group(id.api_version());
    let Some(operator) = OPERATORS.iter().find(is_its) else { return };
    let Some(root) = scope.document().map(Field::reread) else { return };
    let instances = root.at(operator.instances).count().or(operator.default_instances);
    if instances != Some(1) || (operator.has_no_budget)(scope, root) {
        return;
    }
    let [prefix, suffix] = operator.budget;
    let message = format!(
        "{} guards the only instance with budget {prefix}{}{suffix}, whose minAvailable is 1, so {}",
        operator.name,
        id.name(),
        operator.consequence
    );
    out.raise(Warning, operator.instances, message).help(format!(
        "run 2 instances, so that the operator can switch over; or {}, and accept downtime in each \
         drain",
        operator.way_out
    ));
}

/// Anything but a plain `true` is taken to switch an option off, since it may be a placeholder.
fn is_switched_off(option: Field<'_>) -> bool {
    option.is_set() && !option.flag()
}

fn cloudnative_pg_makes_none(_: &Scope<'_>, root: Field<'_>) -> bool {
    let window = root.at("/spec/nodeMaintenanceWindow");
    is_switched_off(root.at("/spec/enablePDB"))
        || root.at("/metadata/annotations").get("cnpg.io/hibernation").is("on")
        || (window.get("inProgress").flag() && !is_switched_off(window.get("reusePVC")))
}

fn zalando_allows_all(scope: &Scope<'_>, _: Field<'_>) -> bool {
    let configurations = scope.of_kind("acid.zalan.do", "OperatorConfiguration", "", "");
    configurations.into_iter().filter_map(|it| scope.context.host?.document(it)).any(|document| {
        let settings = Field::reread(document.root()).get("configuration");
        let fewest = settings.get("min_instances").int().known();
        is_switched_off(settings.at("/kubernetes/enable_pod_disruption_budget")) || fewest > Some(1)
    })
}
