use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "env-duplicate",
    &[Warning],
    include_str!("env_duplicate.md"),
    Check::Workload(check),
);

fn check<'a>(_: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    for container in workload.pod.containers.iter().filter(|container| container.env.len() > 1) {
        let env = &container.env;
        let mut positions: Vec<usize> = (0..env.len()).collect();
        positions.sort_by_key(|at| &env[*at].name);
        for repeats in positions.chunk_by(|left, right| env[*left].name == env[*right].name) {
            let [first, .., last] = *repeats else { continue };
            let (name, field) = (&env[first].name, |at: usize| {
                workload.container_pointer(container, pointer!["env", at])
            });
            let reference = format!("$({name})");
            let refers = |variable: &EnvVar| matches!(&variable.value, EnvValue::Literal(value) if value.contains(&reference));
            let is_used = env[first + 1..=last].iter().any(refers);
            let message = format!(
                "{container} sets {name} {}; the last wins, and server-side apply refuses the \
                 duplicate",
                count(repeats.len(), "time")
            );
            let finding = out.raise(Warning, field(first), message);
            finding.part(format!("{}/{name}", container.name)).see(
                workload.object,
                field(last),
                "this one wins",
            );
            if is_used {
                finding
                    .help(format!("give the earlier one another name; {reference} refers to it"));
            } else {
                finding
                    .help("remove the earlier one")
                    .safe_fix(repeats.iter().rev().skip(1).map(|at| Edit::remove(field(*at))));
            }
        }
    }
}
