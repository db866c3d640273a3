use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "cronjob-can-pile-up",
    &[Note],
    include_str!("cronjob_can_pile_up.md"),
    Check::Pods(check),
);

fn check<'a>(_: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    if let Details::CronJob(cron) = &workload.details
        && cron.allows_overlap
        && !cron.has_deadline
        && !cron.suspended
    {
        let message = format!(
            "runs may overlap and have no deadline, so if one hangs, \"{}\" keeps adding more",
            cron.schedule
        );
        out.raise(Note, "/spec/concurrencyPolicy", message)
            .help("set concurrencyPolicy: Forbid, or activeDeadlineSeconds in the job template");
    }
}
