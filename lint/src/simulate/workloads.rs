//! Each workload's results as JSON has them, with every field traced to its file and line.

use std::collections::HashMap;
use std::fmt;

use seaworthy_policies::simulate::Step;
use seaworthy_policies::unstable::{EventResult, FieldRef, Line, Row, WorkloadReport};
use seaworthy_policies::{Object, dotted};
use serde::Serialize;

use crate::files::Files;
use crate::inputs::Inputs;
use crate::locate::Locator;
use crate::report::{Location, ObjectName};

#[derive(Serialize)]
pub(crate) struct Workload<'r> {
    pub(super) object: ObjectName,
    pub(super) replicas: u32,
    pub(super) events: Vec<Event<'r>>,
    /// Only `simulate all` has these.
    #[serde(flatten)]
    pub(super) diagnosis: Option<Diagnosis>,
}

#[derive(Serialize)]
pub(super) struct Event<'r> {
    #[serde(flatten)]
    pub(super) result: &'r EventResult,
    #[serde(skip_serializing_if = "<[Step]>::is_empty")]
    pub(super) steps: &'r [Step],
}

#[derive(Serialize)]
pub(super) struct Diagnosis {
    pub(super) cause: Option<Located>,
    pub(super) changes: Vec<Located>,
    pub(super) unmended: usize,
}

#[derive(Serialize)]
pub(super) struct Located {
    message: String,
    #[serde(flatten)]
    location: Location,
    /// The message, with the line added to the name of the file.
    #[serde(skip)]
    text: String,
}

impl fmt::Display for Located {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl<'r> Workload<'r> {
    pub(crate) fn of(report: &'r WorkloadReport) -> Self {
        Self {
            object: ObjectName(report.object.clone()),
            replicas: report.replicas,
            events: report.events.iter().map(|result| Event { result, steps: &[] }).collect(),
            diagnosis: None,
        }
    }

    pub(crate) fn of_rows(rows: &'r [Row], files: &Files, inputs: &Inputs) -> Vec<Self> {
        let objects = inputs.environments.iter().flat_map(|environment| &environment.objects);
        let mut lines = Lines {
            locator: Locator::new(files, &inputs.manifests),
            by_tag: objects.map(|object| (object.tag(), &**object)).collect(),
        };
        let workloads = rows.iter().map(|row| {
            let mut workload = Self::of(&row.workload);
            for (event, steps) in workload.events.iter_mut().zip(&row.stories) {
                event.steps = steps;
            }
            workload.diagnosis = Some(Diagnosis {
                cause: row.cause.as_ref().map(|line| lines.locate(line)),
                changes: row.changes.iter().map(|line| lines.locate(line)).collect(),
                unmended: row.unmended,
            });
            workload
        });
        workloads.collect()
    }

    pub(crate) fn has_outage(&self) -> bool {
        self.events.iter().any(|event| event.result.outage)
    }

    pub(super) fn is_harmed(&self) -> bool {
        self.events.iter().any(Event::is_harmful)
    }
}

impl Event<'_> {
    pub(super) fn is_harmful(&self) -> bool {
        self.result.outage || !self.result.outcome.passes()
    }
}

struct Lines<'a> {
    locator: Locator<'a>,
    by_tag: HashMap<u64, &'a Object>,
}

impl Lines<'_> {
    fn locate(&mut self, line: &Line) -> Located {
        let location = line.field.as_ref().and_then(|field| self.location(field));
        let (message, location) = (line.text.clone(), location.unwrap_or_default());
        let (Some(field), Some(file)) = (&line.field, location.file()) else {
            return Located { text: message.clone(), message, location };
        };
        let place = location.line().map_or(file.to_owned(), |line| format!("{file}:{line}"));
        // The simulator names what was rendered, and the field may be set in another file.
        let named = format!("{}, {}", field.object, dotted(&field.pointer));
        let text = match message.strip_prefix(&named).and_then(|rest| rest.split_once("): ")) {
            Some((_, rest)) => format!("{named} ({place}): {rest}"),
            None => format!("{message} ({place})"),
        };
        Located { message, location, text }
    }

    fn location(&mut self, field: &FieldRef) -> Option<Location> {
        let object = self.by_tag.get(&field.tag).filter(|it| *it.id() == field.object)?;
        Some(self.locator.range(object, &field.pointer)?.location())
    }
}
