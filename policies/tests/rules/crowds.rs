//! Namespaces in which many objects select one another, and checks that are told to stop.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use seaworthy_builders::crowds::CROWDS;
use seaworthy_policies::unstable::{Memo, Stop, share_lookups, stop_on};
use seaworthy_policies::{Config, Context, Finding, Index, Object, Severity};
use serde_json::{Value, json};

use crate::support::*;

fn index_of(objects: impl IntoIterator<Item = (String, Value)>) -> Index {
    let config = Config::default();
    let read = |(path, value): (String, Value)| {
        let mut object = read(&value, &config);
        object.set_origin(path.into(), 0);
        Arc::new(object)
    };
    objects.into_iter().map(read).collect()
}

/// A signal that is due after it has been asked this often, and the number of times that it was.
fn stop_after(limit: usize) -> (Stop, Arc<AtomicUsize>) {
    let asked = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&asked);
    (Stop::when(move || count.fetch_add(1, Ordering::Relaxed) >= limit), asked)
}

/// Every step of a lookup asks the stop signal, so counting that measures work without a clock.
fn steps(index: &Index, work: impl Fn(Context<'_>)) -> usize {
    let (config, memo, (stop, asked)) =
        (Config::default(), Memo::default(), stop_after(usize::MAX));
    let mut context = Context::new(index, &config);
    share_lookups(&mut context, &memo);
    stop_on(&mut context, &stop);
    work(context);
    assert!(!stop.has_cut_short());
    asked.load(Ordering::Relaxed)
}

#[test]
fn ten_times_the_objects_take_at_most_twelve_times_the_steps() {
    for crowd in CROWDS {
        let [small, large] = [40, 400].map(|size| {
            steps(&index_of(crowd.objects(size)), |context| {
                for object in context.index.objects() {
                    context.check(object);
                }
            })
        });
        assert!(large <= small * 12, "{}: {small} and {large}", crowd.name);
    }
}

#[test]
fn a_review_in_a_crowd_passes_over_it_only_a_few_times() {
    for crowd in &CROWDS[..3] {
        let index = index_of(crowd.objects(500));
        for (_, changed) in crowd.objects(1) {
            let changed = read(&changed, &Config::default());
            let steps = steps(&index, |context| drop(context.review(&changed)));
            assert!(steps < 500 * 40, "{}: {steps} for {}", crowd.name, changed.id());
        }
    }
}

#[test]
fn a_review_shows_the_overlap_of_a_new_budget_whatever_its_name() {
    let config = Config::default();
    for size in [2, 100] {
        let index = index_of(CROWDS[0].objects(size));
        let context = Context::new(&index, &config);
        for (name, severity) in [("a-first", Severity::Warning), ("z-last", Severity::Error)] {
            let new = budget("maxUnavailable: 1").with("/spec/selector", "{}");
            let new = read(&new.with("/metadata/name", name).in_namespace("shop"), &config);
            let is_new = |found: &&Finding<'_>| {
                found.rule.id() == "pdb-overlap" && (found.part == name || found.object == &new)
            };
            let findings = context.review(&new);
            assert_eq!(findings.iter().find(is_new).map(|it| it.severity), Some(severity));
        }
    }
}

#[test]
fn a_check_that_is_stopped_says_so_and_gives_no_wrong_finding() {
    let (config, index) = (Config::default(), index_of(CROWDS[3].objects(40)));
    let said = |findings: Vec<Finding<'_>>| -> BTreeSet<_> {
        findings.into_iter().map(|finding| (finding.fingerprint(), finding.message)).collect()
    };
    for object in index.objects().take(2).map(Arc::as_ref) {
        let complete = said(Context::new(&index, &config).check(object));
        let total = steps(&index, |context| drop(context.check(object)));
        for limit in (0..total).step_by(7).chain([total]) {
            let (memo, (stop, asked)) = (Memo::default(), stop_after(limit));
            let mut context = Context::new(&index, &config);
            share_lookups(&mut context, &memo);
            let unstopped = context;
            stop_on(&mut context, &stop);
            assert!(said(context.check(object)).is_subset(&complete), "after {limit}");
            assert_eq!(stop.has_cut_short(), limit < total);
            assert!(asked.load(Ordering::Relaxed) <= limit + 1);
            assert_eq!(said(unstopped.check(object)), complete, "a partial lookup was kept");
        }
    }
}

type Labels = Vec<(&'static str, String)>;
type Requirement = (&'static str, &'static str, Vec<String>);

/// A label that nearly all share, one with a few values, one with many, and one that few have.
fn random_label(random: &mut fastrand::Rng) -> (&'static str, String) {
    let (key, values) = [("team", 1), ("tier", 2), ("app", 90), ("rare", 3)][random.usize(..4)];
    (key, format!("v{}", random.usize(..values)))
}

fn random_labels(random: &mut fastrand::Rng) -> Labels {
    let mut labels: Labels = (0..12).map(|_| random_label(random)).collect();
    labels.sort_by_key(|(key, _)| *key);
    labels.dedup_by_key(|(key, _)| *key);
    labels.retain(|(key, _)| *key != "rare" || random.usize(..8) == 0);
    labels
}

fn random_requirement(random: &mut fastrand::Rng) -> Requirement {
    let (key, value) = random_label(random);
    match ["In", "NotIn", "NotIn", "Exists", "DoesNotExist"][random.usize(..5)] {
        operator @ ("In" | "NotIn") => {
            (key, operator, vec![value, format!("v{}", random.usize(1..90))])
        }
        operator => (key, operator, Vec::new()),
    }
}

fn selects(selector: &[Requirement], labels: &Labels) -> bool {
    selector.iter().all(|(key, operator, values)| {
        let value = labels.iter().find(|(other, _)| other == key).map(|(_, value)| value);
        match *operator {
            "In" => value.is_some_and(|value| values.contains(value)),
            "NotIn" => !value.is_some_and(|value| values.contains(value)),
            "Exists" => value.is_some(),
            _ => value.is_none(),
        }
    })
}

/// The expected values come from comparing every selector with every workload.
#[test]
fn shared_lookups_find_exactly_what_each_selector_selects() {
    for seed in 0..3 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let labels: Vec<_> = (0..120).map(|_| random_labels(random)).collect();
        let selectors: Vec<Vec<_>> = (0..200)
            .map(|_| (0..random.usize(1..4)).map(|_| random_requirement(random)).collect())
            .collect();
        let replicas = |number: usize| 1 + number as u32 * 7;

        let workloads = labels.iter().enumerate().map(|(number, labels)| {
            let labels = labels.iter().map(|(key, value)| (*key, value.as_str())).collect();
            deployment(&format!("w{number:03}"), replicas(number))
                .set("/spec/template/metadata/labels", labels)
        });
        let budgets = selectors.iter().enumerate().map(|(number, selector)| {
            let each =
                selector.iter().map(|it| json!({"key": it.0, "operator": it.1, "values": it.2}));
            budget("minAvailable: 1000000")
                .with("/metadata/name", &format!("b{number:03}"))
                .set("/spec/selector", json!({"matchExpressions": each.collect::<Value>()}))
        });
        let index = index_of(workloads.chain(budgets).map(|it| ("all.yaml".to_owned(), it)));
        let (config, memo) = (Config::default(), Memo::default());
        let mut context = Context::new(&index, &config);
        share_lookups(&mut context, &memo);
        let objects: Vec<&Object> = index.objects().map(Arc::as_ref).collect();

        let selected = |budget: usize| -> BTreeSet<usize> {
            (0..labels.len()).filter(|at| selects(&selectors[budget], &labels[*at])).collect()
        };
        let all: Vec<_> = (0..selectors.len()).map(selected).collect();
        let rank = |budget: usize| (std::cmp::Reverse(selectors[budget].len()), budget);
        let number_of = |object: &Object| object.id().name()[1..].parse::<usize>().unwrap();
        for (number, own) in all.iter().enumerate() {
            let findings = context.check(objects[labels.len() + number]);
            let of_rule = |rule| findings.iter().filter(move |found| found.rule.id() == rule);

            let blocked = of_rule("pdb-blocks-eviction").next();
            assert_eq!(blocked.is_some(), !own.is_empty());
            if let Some(blocked) = blocked {
                let pods: u32 = own.iter().copied().map(replicas).sum();
                assert!(
                    blocked.message.contains(&format!("with {pods} replica")),
                    "{seed} {number}"
                );
                let cited = blocked.related.iter().map(|related| number_of(related.object));
                assert!(cited.eq(own.iter().copied().take(8)));
            }

            let has_narrower = (0..all.len())
                .any(|other| rank(other) < rank(number) && !all[other].is_disjoint(own));
            assert_eq!(of_rule("pdb-overlap").next().is_some(), has_narrower, "{seed} {number}");
            for overlap in of_rule("pdb-overlap") {
                let [other, workload] = [0, 1].map(|at| number_of(overlap.related[at].object));
                assert!(own.contains(&workload) && all[other].contains(&workload));
            }
        }
    }
}

#[test]
fn a_shared_lookup_gives_each_environment_its_own_copies() {
    let mut objects = Vec::new();
    for (environment, replicas) in [("dev", 1), ("prod", 2)] {
        for number in 0..40 {
            let path = format!("{environment}/app-{number}.yaml");
            let budget = budget("minAvailable: 1000").with("/spec/selector", "{}");
            objects.push((path.clone(), deployment(&format!("app-{number}"), replicas)));
            objects.push((path, budget.with("/metadata/name", &format!("{environment}-{number}"))));
        }
    }
    let (config, memo, index) = (Config::default(), Memo::default(), index_of(objects));
    let mut context = Context::new(&index, &config);
    share_lookups(&mut context, &memo);
    let mut counts = [0, 0];
    for found in index.objects().flat_map(|object| context.check(object)) {
        let is_dev = found.object.id().name().starts_with("dev");
        if found.rule.id() == "pdb-blocks-eviction" {
            assert!(found.message.contains(if is_dev { "with 40 " } else { "with 80 " }));
            counts[0] += 1;
        } else if found.rule.id() == "pdb-overlap" {
            assert_eq!(found.part, if is_dev { "dev-0" } else { "prod-0" });
            counts[1] += 1;
        }
    }
    assert_eq!(counts, [80, 78]);
}
