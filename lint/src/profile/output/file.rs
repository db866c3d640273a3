//! Writes the profiles file, with one line for each group of figures so that it diffs well.

use super::words::{cpu, memory};
use crate::profile::history::Resources;
use crate::profile::summary::{Peak, Summary};

pub(crate) fn profiles_file(containers: &[Summary]) -> String {
    let mut sorted: Vec<&Summary> = containers.iter().collect();
    sorted.sort_by_key(|entry| {
        (&entry.namespace, &entry.workload.kind, &entry.workload.name, &entry.container)
    });
    let entries: String = sorted.into_iter().map(entry).collect();
    format!("# Written by `seaworthy profile`.\nversion: 1\nworkloads:\n{entries}")
}

type Field = (&'static str, Option<String>);

fn entry(container: &Summary) -> String {
    let whole = |seconds: Option<f64>| seconds.map(|seconds| format!("{seconds:.0}"));
    let peaks = [("cpu", container.cpu_peak), ("memory", container.memory_peak)];
    let bounded = peaks.iter().filter(|(_, peak)| peak.is_some_and(|peak| peak.bound.is_some()));
    let bounded: Vec<&str> = bounded.map(|(resource, _)| *resource).collect();
    let amount = |peak: Option<Peak>| peak.map(|peak| peak.amount);
    let startup = amounts(Resources {
        cpu: amount(container.cpu_peak),
        memory: amount(container.memory_peak),
    });
    let timings = [
        ("burstSeconds", whole(container.burst_seconds)),
        ("readySeconds", whole(container.ready_seconds)),
        ("atLeast", (!bounded.is_empty()).then(|| format!("[{}]", bounded.join(", ")))),
    ];
    let measured = [
        ("image", (!container.image.is_empty()).then(|| scalar(&container.image))),
        ("limits", mapping(amounts(container.limits))),
        ("scrapeSeconds", whole(container.scrape_seconds)),
        ("starts", Some(container.starts.len().to_string())),
        ("restarts", container.restarts.map(|count| count.to_string())),
        ("oomKills", container.oom_kills.map(|count| count.to_string())),
    ];
    let fields = [
        ("namespace", Some(scalar(&container.namespace))),
        ("kind", Some(scalar(&container.workload.kind))),
        ("name", Some(scalar(&container.workload.name))),
        ("container", Some(scalar(&container.container))),
        ("startup", mapping(startup.into_iter().chain(timings))),
        ("steady", mapping(amounts(container.steady))),
        ("measured", mapping(measured)),
    ];
    format!("  - {}\n", pairs(fields).join("\n    "))
}

fn amounts(resources: Resources) -> [Field; 2] {
    let quantity =
        |text: String| if text.ends_with(char::is_numeric) { format!("\"{text}\"") } else { text };
    [("cpu", resources.cpu.map(cpu).map(quantity)), ("memory", resources.memory.map(memory))]
}

fn pairs(fields: impl IntoIterator<Item = Field>) -> Vec<String> {
    fields.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}", value?))).collect()
}

fn mapping(fields: impl IntoIterator<Item = Field>) -> Option<String> {
    let pairs = pairs(fields);
    (!pairs.is_empty()).then(|| format!("{{{}}}", pairs.join(", ")))
}

/// `text` as YAML, quoted unless every reader would take it for a string.
fn scalar(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    if text.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-.".contains(letter))
        && !KEYWORDS.contains(&text.to_ascii_lowercase().as_str())
    {
        return text.to_owned();
    }
    let escaped = text.chars().map(|letter| match letter {
        '"' | '\\' => format!("\\{letter}"),
        ' '..='~' => letter.to_string(),
        _ => format!("\\U{:08x}", u32::from(letter)),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::scalar;

    #[test]
    fn quotes_what_yaml_would_not_read_as_text() {
        let written = ["cart-2", "no", "0123", "1e3", "a: b", "a\"\n"].map(scalar);
        assert_eq!(
            written,
            ["cart-2", "\"no\"", "\"0123\"", "\"1e3\"", "\"a: b\"", r#""a\"\U0000000a""#]
        );
    }
}
