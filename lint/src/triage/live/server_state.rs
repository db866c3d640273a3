//! Reads what the API server publishes about flow control: its metrics and its debug tables.

use std::collections::BTreeMap;

const REJECTED: &str = "apiserver_flowcontrol_rejected_requests_total";
const SEATS: &str = "apiserver_flowcontrol_nominal_limit_seats";
const STARTED: &str = "process_start_time_seconds ";

#[derive(Default)]
pub(super) struct FlowControlMetrics {
    /// Since the server started, by level and then by schema and reason.
    pub(super) rejected: BTreeMap<String, BTreeMap<(String, String), u64>>,
    pub(super) seats: BTreeMap<String, u64>,
    /// The start time of the process, which tells one replica of the API server from another.
    started: String,
}

impl FlowControlMetrics {
    pub(super) fn read(text: &str) -> Self {
        let mut metrics = Self::default();
        for line in text.lines() {
            if let Some((labels, count @ 1..)) = sample(line, REJECTED) {
                let key = (label(labels, "flow_schema"), label(labels, "reason"));
                metrics
                    .rejected
                    .entry(label(labels, "priority_level"))
                    .or_default()
                    .insert(key, count);
            } else if let Some((labels, seats)) = sample(line, SEATS) {
                metrics.seats.insert(label(labels, "priority_level"), seats);
            } else if let Some(time) = line.strip_prefix(STARTED) {
                metrics.started = time.to_owned();
            }
        }
        metrics
    }

    /// How many more requests a level has rejected, if both samples came from one server.
    pub(super) fn rise_since(&self, earlier: &Self, level: &str) -> Option<u64> {
        let total = |metrics: &Self| {
            metrics.rejected.get(level).map_or(0, |counts| counts.values().sum::<u64>())
        };
        (self.started == earlier.started).then(|| total(self).saturating_sub(total(earlier)))
    }
}

fn sample<'a>(line: &'a str, metric: &str) -> Option<(&'a str, u64)> {
    let (labels, value) = line.strip_prefix(metric)?.strip_prefix('{')?.rsplit_once("} ")?;
    // Large counts are written with an exponent.
    Some((labels, value.split(' ').next()?.parse::<f64>().ok()? as u64))
}

fn label(labels: &str, name: &str) -> String {
    let mut pairs = labels.split("\",").filter_map(|pair| pair.split_once("=\""));
    pairs
        .find(|(key, _)| *key == name)
        .map_or("", |(_, value)| value.trim_end_matches('"'))
        .to_owned()
}

/// The named columns of each row in a debug table. Columns differ between releases, and a missing
/// one is given as empty.
pub(super) fn columns<'a, const N: usize>(
    table: &'a str,
    names: [&str; N],
) -> impl Iterator<Item = [&'a str; N]> + use<'a, N> {
    let mut rows = table.lines().map(|line| line.split(',').map(str::trim));
    let header = rows.next();
    let positions = names.map(|name| header.clone()?.position(|column| column == name));
    rows.map(move |row| {
        positions.map(|position| position.and_then(|at| row.clone().nth(at)).unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::{FlowControlMetrics, columns};

    fn metrics(started: &str, count: &str) -> FlowControlMetrics {
        FlowControlMetrics::read(&format!(
            "# HELP apiserver_flowcontrol_rejected_requests_total [BETA] Number of \
             requests\napiserver_flowcontrol_rejected_requests_total{{flow_schema=\"bots\",\
             priority_level=\"tiny\",reason=\"queue-full\"}} \
             {count}\napiserver_flowcontrol_rejected_requests_total{{flow_schema=\"x\",\
             priority_level=\"calm\",reason=\"time-out\"}} 0\nprocess_start_time_seconds \
             {started}\n"
        ))
    }

    #[test]
    fn a_rise_is_measured_only_on_one_server() {
        let earlier = metrics("1.7e+09", "999990");
        assert_eq!(earlier.rejected.keys().collect::<Vec<_>>(), ["tiny"]);
        assert_eq!(metrics("1.7e+09", "1.000002e+06").rise_since(&earlier, "tiny"), Some(12));
        assert_eq!(metrics("1.8e+09", "1.000002e+06").rise_since(&earlier, "tiny"), None);
    }

    #[test]
    fn columns_are_found_by_name() {
        let table = "PriorityLevelName, IsIdle, WaitingRequests\ncatch-all,         true,   3\n";
        let rows: Vec<_> =
            columns(table, ["WaitingRequests", "PriorityLevelName", "RejectedRequests"]).collect();
        assert_eq!(rows, [["3", "catch-all", ""]]);
    }
}
