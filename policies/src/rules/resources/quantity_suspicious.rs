use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "quantity-suspicious",
    &[Error, Warning],
    include_str!("quantity_suspicious.md"),
    Check::Workload(check),
);

const LEAST_MEMORY: Quantity = Quantity::mebibytes(1);
const MOST_CORES: Quantity = Quantity::from_units(1000);

/// Whether no container could run with this amount.
pub(super) fn is_absurd(resource: &str, amount: Quantity) -> bool {
    (resource == MEMORY && amount > Quantity::ZERO && amount < LEAST_MEMORY)
        || (resource == CPU && amount > MOST_CORES)
}

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let many_cores = Quantity::from_units(scope.context.config.options.suspicious_cores.into());
    let containers =
        workload.pod.containers.iter().map(|container| (Some(container), &container.resources));
    let of_pod = Defaults::of(scope, scope.namespace()).pod_resources(&workload.spec.pod);
    for (container, resources) in containers.chain([(None, of_pod)]) {
        for resource in [CPU, MEMORY] {
            let is_odd = |amount: &Quantity| {
                is_absurd(resource, *amount) || (resource == CPU && *amount >= many_cores)
            };
            let odd = [("limits", &resources.limits), ("requests", &resources.requests)]
                .map(|(name, list)| Some((name, list.get(resource).known().filter(is_odd)?)));
            let Some((list, amount)) =
                odd.into_iter().flatten().max_by_key(|(_, amount)| is_absurd(resource, *amount))
            else {
                continue;
            };
            let field = |list: &str| {
                let rest = pointer!["resources", list, resource];
                container.map_or_else(
                    || workload.pod_spec_pointer(&rest),
                    |container| workload.container_pointer(container, &rest),
                )
            };
            let holder = container.map_or("the pod".to_owned(), Container::to_string);
            let severity = if is_absurd(resource, amount) { Error } else { Warning };
            let edits = odd
                .into_iter()
                .flatten()
                .map(|(list, amount)| Some(Edit::replace(field(list), meant(resource, amount)?)));
            let help = match meant(resource, amount) {
                Some(meant) => format!("write {meant}, if that is what was meant"),
                None => format!(
                    "write it with a unit, such as {}",
                    if resource == CPU { "500m" } else { "512Mi" }
                ),
            };
            out.raise(severity, field(list), describe(&holder, list, resource, amount))
                .part(format!("{}/{resource}", container.map_or("", |container| &container.name)))
                .help(help)
                .unsafe_fix(edits.collect::<Option<Vec<_>>>().unwrap_or_default());
        }
    }
}

fn describe(holder: &str, list: &str, resource: &str, amount: Quantity) -> String {
    let size = amount.as_decimal();
    match (resource, list) {
        (CPU, "requests") => format!(
            "{holder} requests {size} cores, so it stays Pending unless a node has that many"
        ),
        (CPU, _) => format!(
            "{holder} has a CPU limit of {size} cores, which limits nothing and is also its \
             request if it has none"
        ),
        (_, "requests") => format!(
            "{holder} requests {size} bytes of memory, so the scheduler reserves nothing for it"
        ),
        _ => format!("{holder} has a memory limit of {size} bytes, so it cannot start"),
    }
}

/// The amount with the suffix that was probably meant: `400m` of memory is `400Mi`, and `500` or
/// `500M` of CPU is `500m`.
fn meant(resource: &str, amount: Quantity) -> Option<String> {
    let in_unit =
        |unit: i128| Some(amount.millis() / unit).filter(|number| number * unit == amount.millis());
    if resource == CPU {
        let millis = [1000, 1_000_000_000, 1000 << 20]
            .into_iter()
            .filter_map(in_unit)
            .find(|millis| *millis <= 64_000);
        return millis.map(|millis| format!("{millis}m"));
    }
    // There is no guess under 16. `4` and `4000m` are the same amount, and could mean 4Gi or
    // 4000Mi.
    let mebibytes = in_unit(1000).unwrap_or(amount.millis());
    (16..=65_536).contains(&mebibytes).then(|| format!("{mebibytes}Mi"))
}
