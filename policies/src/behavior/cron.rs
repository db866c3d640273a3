//! How often a CronJob's schedule fires. Only minutes and hours matter, so no calendar is needed.

const WINDOW_HOURS: u32 = 6;

/// The most runs in any six hours; `None` for a schedule that cannot be read.
pub(crate) fn most_runs_in_six_hours(schedule: &str) -> Option<u32> {
    let mut fields = schedule.split_whitespace().skip_while(|field| field.contains("TZ="));
    match fields.next()? {
        "@hourly" => Some(WINDOW_HOURS),
        "@every" => {
            let every = fields.next()?;
            let (number, unit) = every.split_at_checked(every.len() - 1)?;
            let minutes = number
                .parse::<u32>()
                .ok()?
                .checked_mul([("m", 1), ("h", 60)].iter().find(|(name, _)| *name == unit)?.1)?;
            (WINDOW_HOURS * 60).checked_div(minutes)
        }
        named if named.starts_with('@') => Some(1),
        minutes => {
            let (minutes, hours) = (members(minutes, 59)?, members(fields.next()?, 23)?);
            let two_days = hours | (hours << 24);
            let busiest = (0..24)
                .map(|start| ((two_days >> start) & ((1 << WINDOW_HOURS) - 1)).count_ones())
                .max()?;
            Some(minutes.count_ones() * busiest)
        }
    }
}

/// The values of one field, as bits.
fn members(field: &str, last: u32) -> Option<u64> {
    field.split(',').try_fold(0, |bits, item| {
        let (range, step) =
            item.split_once('/').map_or((item, None), |(range, step)| (range, Some(step)));
        let (from, to) = match range.split_once('-') {
            _ if matches!(range, "*" | "?") => (0, last),
            Some((from, to)) => (from.parse().ok()?, to.parse().ok()?),
            None => {
                range.parse().ok().map(|from| (from, if step.is_some() { last } else { from }))?
            }
        };
        let step = step
            .map_or(Some(1), |step| step.parse().ok())
            .filter(|step| *step > 0 && to <= last)?;
        Some((from..=to).step_by(step).fold(bits, |bits, value| bits | (1_u64 << value)))
    })
}

#[cfg(test)]
mod tests {
    use super::most_runs_in_six_hours;

    #[test]
    fn counts_the_busiest_six_hours() {
        for (schedule, runs) in [
            ("* * * * *", Some(360)),
            ("*/5 * * * *", Some(72)),
            ("10/20 22-23,0,12 * * 1", Some(9)),
            ("CRON_TZ=UTC 0,30 * * * *", Some(12)),
            ("0-10,5-15 0 * * *", Some(16)),
            ("@every 2m", Some(180)),
            ("@every 2h", Some(3)),
            ("@hourly", Some(6)),
            ("@daily", Some(1)),
            ("*/0 * * * *", None),
            ("70 * * * *", None),
            ("${WHEN}", None),
        ] {
            assert_eq!(most_runs_in_six_hours(schedule), runs, "{schedule}");
        }
    }
}
