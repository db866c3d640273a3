use std::collections::BTreeMap;

use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "env-duplicate",
    &[Warning],
    include_str!("env_duplicate.md"),
    Check::Workload(check),
);

fn check<'a>(_: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    for container in workload.pod.containers.iter().filter(|it| has_repeats(&it.env)) {
        let field = |at: usize| workload.container_pointer(container, pointer!["env", at]);
        for (name, entries) in entries_by_name(&container.env) {
            let Some(first) = entries.shadowed.first() else { continue };
            let message = format!(
                "{container} sets {name} {}; the last wins, and server-side apply refuses the \
                 duplicate",
                count(entries.count, "time")
            );
            out.raise(Warning, field(*first), message)
                .part(format!("{}/{name}", container.name))
                .see(workload.object, field(entries.last), "this one wins")
                .help(
                    "remove the earlier one, and send that change with `kubectl replace`: an apply \
                     can delete both from the live object",
                )
                .unsafe_fix(entries.shadowed.iter().rev().map(|at| Edit::remove(field(*at))));
        }
    }
}

/// A quick test that spares most containers the rest.
fn has_repeats(env: &[EnvVar]) -> bool {
    let mut names: Vec<_> = env.iter().map(|variable| &variable.name).collect();
    names.sort_unstable();
    names.windows(2).any(|pair| pair[0] == pair[1])
}

/// The entries of `env` that have one name, by position.
#[derive(Default)]
struct Entries {
    count: usize,
    last: usize,
    /// Those that can have no effect.
    shadowed: Vec<usize>,
    /// Those that may hold the value so far, and that no `$(NAME)` has used.
    unused: Vec<usize>,
}

/// Reads the list from the top, as the kubelet does.
fn entries_by_name(env: &[EnvVar]) -> BTreeMap<&str, Entries> {
    let mut by_name = BTreeMap::<_, Entries>::new();
    for (at, variable) in env.iter().enumerate() {
        if let EnvValue::Literal(value) = &variable.value {
            for name in references(value) {
                if let Some(entries) = by_name.get_mut(name) {
                    entries.unused.clear();
                }
            }
        }
        let entries = by_name.entry(variable.name.as_str()).or_default();
        // An optional entry leaves the earlier value in place when its source is missing.
        if !variable.optional {
            entries.shadowed.append(&mut entries.unused);
        }
        entries.unused.push(at);
        entries.count += 1;
        entries.last = at;
    }
    by_name
}

/// The name in each `$(NAME)`. `$$` is a plain dollar sign.
fn references(value: &str) -> impl Iterator<Item = &str> {
    let starts = value.split("$$").flat_map(|part| part.split("$(").skip(1));
    starts.filter_map(|rest| Some(rest.split_once(')')?.0))
}
