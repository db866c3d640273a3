use super::listening::declared_ports;
use crate::behavior::flagger::selects_primary;
use crate::behavior::replicas::is_long_running;
use crate::model::pod_labels::{POD_INDEX, POD_NAME};
use crate::rules::near_miss::selects_nothing;
use crate::rules::prelude::*;
use crate::scope::Groups;
use crate::wording::is_typo;

pub(super) const RULE: Definition = Definition::new(
    "service-selects-nothing",
    &[Warning, Note],
    include_str!("service_selects_nothing.md"),
    Check::Service(check),
)
.needing(&[Kind::Deployment]);

/// How many workloads are searched for a port with a similar name.
const MOST_EXAMINED: usize = 32;

fn check<'a>(scope: &Scope<'a>, service: Of<'a, Service>, out: &mut Findings<'a>) {
    let Some(selector) = &service.spec.selector else { return };
    if selects_primary(scope, selector) {
        return;
    }
    let sees_all =
        [Kind::Pod, Kind::Service].iter().all(|kind| scope.view(*kind) == View::Complete);
    let severity = if sees_all { Warning } else { Note };
    selects_nothing(
        scope,
        selector,
        (severity, "the Service has no endpoints"),
        |workload| !scope.services_of(workload).is_empty(),
        out,
    );
    missing_ordinal(scope, selector, out);
    if !service.named_targets.is_empty() && !scope.has_unread_workload(selector) {
        missing_ports(scope, service, selector, out);
    }
}

/// A Service for one pod of a StatefulSet names it by a label that the controller adds.
fn missing_ordinal<'a>(scope: &Scope<'a>, selector: &Selector, out: &mut Findings<'a>) {
    let is_for_one_pod = |it: &&Requirement| [POD_NAME, POD_INDEX].contains(&it.key.as_str());
    let Some(Requirement { operator: Operator::In, values, .. }) =
        selector.0.iter().find(is_for_one_pod)
    else {
        return;
    };
    let [value] = &**values else { return };
    let Some(Ok(ordinal)) = value.rsplit('-').next().map(str::parse::<u32>) else { return };
    let selected = scope.workloads_of(scope.namespace(), selector);
    let [(workload, _)] = selected.into_iter().take(2).collect::<Vec<_>>()[..] else { return };
    let Details::StatefulSet(set) = &workload.details else { return };
    let replicas = Replicas::of(scope, workload);
    // A set at zero has been switched off on purpose.
    let Some(highest @ 1..) = replicas.highest() else { return };
    let (first, last) = (set.first_ordinal, set.first_ordinal.saturating_add(highest - 1));
    if (first..=last).contains(&ordinal) {
        return;
    }
    let message = format!(
        "it selects ordinal {ordinal}, and the pods of {workload} run from {first} to {last}, so the \
         Service has no endpoints"
    );
    let (holder, field) = replicas.source();
    out.raise(Warning, "/spec/selector", message)
        .because(holder, field, count(highest, "replica"))
        .help("delete the Service, or run more replicas")
        .since_ruleset(2);
}

/// What a selected workload offers to a Service's port.
#[derive(Clone, Eq, Hash, PartialEq)]
enum Offer {
    /// It has containers, and either keeps running or does not.
    Pods {
        is_long_running: bool,
    },
    Name(CompactString),
    /// A port's name is a placeholder.
    AnyName,
    Number {
        number: u32,
        is_long_running: bool,
    },
}

type Backends<'a> = Groups<'a, Workload, Offer>;

fn offers(workload: Of<'_, Workload>) -> Vec<Offer> {
    if workload.pod.containers.is_empty() {
        return Vec::new();
    }
    let is_long_running = is_long_running(workload);
    let mut offers = vec![Offer::Pods { is_long_running }];
    for port in ports(workload) {
        let name = if is_placeholder(&port.name) {
            Offer::AnyName
        } else {
            Offer::Name(port.name.clone())
        };
        offers.push(name);
        offers.extend(port.number.known().map(|number| Offer::Number { number, is_long_running }));
    }
    offers
}

fn ports(workload: Of<'_, Workload>) -> impl Iterator<Item = &Port> {
    declared_ports(&workload.spec.pod)
}

fn missing_ports<'a>(
    scope: &Scope<'a>,
    service: Of<'a, Service>,
    selector: &Selector,
    out: &mut Findings<'a>,
) {
    let selected = scope.workloads_of(scope.namespace(), selector);
    let backends = selected.grouped(scope, "ports", |(workload, _)| offers(workload));
    let has = |offer| backends.get(&offer).next().is_some();
    if has(Offer::AnyName) {
        return;
    }
    let targets = scope.until_stopped(&service.spec.named_targets);
    let missing: Vec<_> = targets
        .filter(|target| !is_placeholder(&target.name) && !has(Offer::Name(target.name.clone())))
        .collect();
    // Clients of a headless Service get the pods' addresses from DNS and connect to them directly,
    // which works as long as any of its ports has endpoints.
    let is_spare = service.is_headless && missing.len() < service.port_count;

    for target in scope.until_stopped(missing) {
        let Some((workload, similar)) = likeliest_backend(&backends, target) else { return };
        let name = &target.name;
        let message =
            format!("no selected pod has a port named {name}, so this port has no endpoints");
        let pointer = pointer!["spec", "ports", target.position, "targetPort"];
        let finding = if is_spare {
            out.raise(Note, pointer, format!("{message}; the pods' DNS names still resolve"))
                .help("nothing is wrong if the port is for a feature that is off; otherwise name the container's port so")
        } else {
            out.raise(Warning, pointer, message)
                .help("name the container's port so, or use its number")
        };
        let explanation = match similar.map(|port| (&port.name, port.number.known())) {
            Some((other, Some(number))) if other.is_empty() => format!("port {number} has no name"),
            Some((other, _)) => format!("no port named {name}, but one named {other}"),
            None => format!("no port named {name}"),
        };
        let containers = workload.pod_spec_pointer("/containers");
        finding.part(name.as_str()).because(workload.object, containers, explanation);
    }
}

/// The workload that the port was probably meant for, with its port of the same number or a similar
/// name. A Job that merely shares the labels comes after every workload that keeps running.
fn likeliest_backend<'a>(
    backends: &Backends<'a>,
    target: &NamedTarget,
) -> Option<(Of<'a, Workload>, Option<&'a Port>)> {
    let has_number = |port: &&Port| target.port.is_some() && port.number.known() == target.port;
    let has_similar_name = |port: &&Port| {
        let is_part = |part: &str, whole: &str| whole.split('-').any(|word| word == part);
        let (name, wanted) = (&*port.name, &*target.name);
        is_typo(name, wanted) || is_part(name, wanted) || is_part(wanted, name)
    };
    let workloads = |offer| backends.get(&offer).map(|(workload, _)| workload);
    [true, false].into_iter().find_map(|is_long_running| {
        let by_number = target.port.and_then(|number| {
            let workload = workloads(Offer::Number { number, is_long_running }).next()?;
            Some((workload, ports(workload).find(has_number)))
        });
        let all = || workloads(Offer::Pods { is_long_running }).take(MOST_EXAMINED);
        let by_name = || all().find_map(|it| Some((it, Some(ports(it).find(has_similar_name)?))));
        let any = || Some((all().min_by_key(|it| ports(*it).next().is_none())?, None));
        by_number.or_else(by_name).or_else(any)
    })
}
