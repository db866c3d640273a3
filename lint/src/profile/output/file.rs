//! Rounds the measurements into profiles. `seaworthy_policies` owns the format of their file.

use seaworthy_policies::Quantity;
use seaworthy_policies::profiles::{Amounts, Profile, Resource};
use seaworthy_policies::unstable::write_profiles;

use super::wording::{mebibytes, millicores};
use crate::profile::history::CpuAndMemory;
use crate::profile::measure::Measurements;
use crate::profile::summary::ContainerSummary;

pub(crate) fn profiles_file(measurements: &Measurements) -> String {
    write_profiles(measurements.containers.iter().map(profile).collect())
}

fn profile(container: &ContainerSummary) -> Profile {
    let mut profile = Profile::default();
    profile.namespace.clone_from(&container.namespace);
    profile.kind.clone_from(&container.workload.kind);
    profile.name.clone_from(&container.workload.name);
    profile.container.clone_from(&container.container);

    let startup = &mut profile.startup;
    startup.cpu = container.cpu_peak.map(|peak| cpu(peak.amount));
    startup.memory = container.memory_peak.map(|peak| memory(peak.amount));
    startup.burst_seconds = container.burst_seconds.map(whole_seconds);
    startup.ready_seconds = container.ready_seconds.map(whole_seconds);
    for (resource, peak) in
        [(Resource::Cpu, container.cpu_peak), (Resource::Memory, container.memory_peak)]
    {
        if peak.is_some_and(|peak| peak.bound.is_some()) {
            startup.at_least.push(resource);
        }
    }

    profile.steady = amounts(container.steady);

    let measured = &mut profile.measured;
    if !container.image.is_empty() {
        measured.image = Some(container.image.clone());
    }
    measured.limits = amounts(container.limits);
    measured.scrape_seconds = container.scrape_seconds.map(whole_seconds);
    measured.starts = u32::try_from(container.starts.len()).ok();
    measured.restarts = container.restarts;
    measured.oom_kills = container.oom_kills;
    profile
}

fn amounts(resources: CpuAndMemory) -> Amounts {
    let mut amounts = Amounts::default();
    amounts.cpu = resources.cpu.map(cpu);
    amounts.memory = resources.memory.map(memory);
    amounts
}

fn cpu(cores: f64) -> Quantity {
    Quantity::from_millis(i64::try_from(millicores(cores)).unwrap_or(i64::MAX))
}

fn memory(bytes: f64) -> Quantity {
    Quantity::from_units(
        i64::try_from(mebibytes(bytes).saturating_mul(1 << 20)).unwrap_or(i64::MAX),
    )
}

/// Halves go to the even number, as they do in the table.
fn whole_seconds(seconds: f64) -> u32 {
    seconds.round_ties_even() as u32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::burst::LowerBoundCause;
    use crate::profile::history::WorkloadId;
    use crate::profile::summary::{MEBIBYTE, Peak};

    #[test]
    fn figures_are_rounded_and_what_was_not_measured_is_left_out() {
        let container = ContainerSummary {
            namespace: "shop".to_owned(),
            workload: WorkloadId { kind: "Deployment".to_owned(), name: "cart".to_owned() },
            container: "app".to_owned(),
            image: String::new(),
            requests: CpuAndMemory::default(),
            limits: CpuAndMemory { cpu: Some(2.0), memory: Some(2048.0 * MEBIBYTE) },
            replicas: 1,
            last_seen: 0.0,
            starts: Vec::new(),
            scrape_seconds: Some(15.0),
            cpu_peak: Some(Peak { amount: 1.9996, bound: Some(LowerBoundCause::Throttled) }),
            memory_peak: Some(Peak { amount: 999.01 * MEBIBYTE, bound: None }),
            burst_seconds: Some(20.5),
            ready_seconds: Some(21.5),
            steady: CpuAndMemory { cpu: Some(0.0001), memory: None },
            throttled_starting: None,
            throttled_steady: None,
            restarts: Some(3),
            oom_kills: None,
        };
        let expected = r#"# Written by `seaworthy profile`.
version: 1
workloads:
  - namespace: shop
    kind: Deployment
    name: cart
    container: app
    startup: {cpu: "2", memory: 1000Mi, burstSeconds: 20, readySeconds: 22, atLeast: [cpu]}
    steady: {cpu: 1m}
    measured: {limits: {cpu: "2", memory: 2Gi}, scrapeSeconds: 15, starts: 0, restarts: 3}
"#;
        assert_eq!(write_profiles(vec![profile(&container)]), expected);
    }
}
