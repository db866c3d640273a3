//! Whether the CronJob controller's parser takes a schedule.

use std::ops::RangeInclusive;

const MONTHS: &[&str] =
    &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: &[&str] = &["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const DESCRIPTORS: &[&str] =
    &["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];

/// What is wrong with it, as in "has 4 fields and not 5".
pub(super) fn fault(schedule: &str) -> Option<String> {
    if let Some(duration) = schedule.strip_prefix("@every ") {
        return (!is_duration(duration)).then(|| "has no duration such as 1h30m".to_owned());
    }
    if schedule.starts_with('@') {
        let fault = || format!("is none of {}", DESCRIPTORS.join(", "));
        return (!DESCRIPTORS.contains(&schedule)).then(fault);
    }
    let fields: Vec<_> = schedule.split_whitespace().collect();
    if fields.len() != 5 {
        return Some(format!("has {} and not 5", crate::wording::count(fields.len(), "field")));
    }
    let units = [
        ("minute", 0..=59, &[][..]),
        ("hour", 0..=23, &[]),
        ("day", 1..=31, &[]),
        ("month", 1..=12, MONTHS),
        ("weekday", 0..=6, WEEKDAYS),
    ];
    for (field, (unit, range, names)) in fields.into_iter().zip(units) {
        let mut items = field.split(',').filter(|item| !item.is_empty());
        if items.any(|item| read_item(item, &range, names).is_none()) {
            return Some(format!("has no {unit} from {} to {}", range.start(), range.end()));
        }
    }
    None
}

/// The first and last value of an item such as `1-5/2`.
fn read_item(item: &str, range: &RangeInclusive<u32>, names: &[&str]) -> Option<(u32, u32)> {
    let (span, step) = item.split_once('/').unwrap_or((item, "1"));
    step.parse::<u32>().ok().filter(|step| *step > 0)?;
    let value = |text: &str| {
        let named = names.iter().position(|name| name.eq_ignore_ascii_case(text));
        let number = named.map(|at| range.start() + at as u32).or_else(|| text.parse().ok());
        number.filter(|number| range.contains(number))
    };
    let (first, last) = span.split_once('-').unwrap_or((span, span));
    if matches!(first, "*" | "?") {
        return Some((*range.start(), *range.end()));
    }
    value(first).zip(value(last)).filter(|(first, last)| first <= last)
}

/// As Go's `time.ParseDuration` reads it.
fn is_duration(text: &str) -> bool {
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let is_numeric = |it: char| it.is_ascii_digit() || it == '.';
    let mut units = text.split(is_numeric).filter(|unit| !unit.is_empty());
    text == "0"
        || (text.starts_with(is_numeric)
            && !text.ends_with(is_numeric)
            && units.all(|unit| ["ns", "us", "µs", "μs", "ms", "s", "m", "h"].contains(&unit)))
}
