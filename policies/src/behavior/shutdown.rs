//! How the kubelet stops a container.
//!
//! It runs the `preStop` hook for at most the grace period, and takes the time spent out of that
//! period. It then sends SIGTERM, and SIGKILL once the rest has passed.

use super::launch::{Launch, Word};
use super::shell::file_name;
use crate::model::{Container, Of, Pod, PreStop, Workload};
use crate::scope::Scope;

/// The kubelet's `minimumGracePeriodInSeconds`: the least time between SIGTERM and SIGKILL.
pub(crate) const MINIMUM_GRACE_SECONDS: u32 = 2;

/// Commands that return at once and leave the app running.
const INSTANT: [&str; 7] = ["date", "echo", "printf", "rm", "set", "touch", "true"];

/// `None` for a placeholder.
pub(crate) fn grace_seconds(pod: &Pod) -> Option<u32> {
    pod.grace_seconds.or(30)
}

/// How long the hook is sure to sleep before it does anything that could end the app.
pub(crate) fn pre_stop_sleep<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    container: &'a Container,
) -> Option<u32> {
    let command = match container.pre_stop.as_deref()? {
        PreStop::Sleep { seconds } => return Some(*seconds),
        PreStop::Exec(command) => command,
        PreStop::Other => return None,
    };
    // A sleep in the background, in a pipe or after `||` may hold nothing up.
    let is_sequence = |text: &str| !text.replace("&&", "").replace(">&", "").contains(['&', '|']);
    if !command.iter().all(|text| is_sequence(text)) {
        return None;
    }
    let mut total = 0_u32;
    for words in Launch::new(scope, workload, container).hook_commands(command) {
        match words.split_first() {
            Some((program, _)) if INSTANT.contains(&file_name(program)) => {}
            Some((program, [duration])) if file_name(program) == "sleep" => {
                let Some(seconds) = seconds_of(duration) else { break };
                total = total.saturating_add(seconds);
            }
            _ => break,
        }
    }
    (total > 0).then_some(total)
}

/// The whole seconds in an argument of `sleep`, such as `45`, `1.5m` or `infinity`.
fn seconds_of(duration: &Word<'_>) -> Option<u32> {
    let units = [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86_400.0)];
    let with_unit =
        units.into_iter().find_map(|(unit, size)| Some((duration.text.strip_suffix(unit)?, size)));
    let (number, size) = with_unit.unwrap_or((&duration.text, 1.0));
    Some((number.parse::<f64>().ok()? * size) as u32)
}
