//! Sorts what was not checked by its reason, and tells which entries are errors as well.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use seaworthy_policies::inert;

use super::{Location, Reason, Remark, Unchecked};

/// The unchecked entries and the errors of a run. An entry that fails the run is among both.
#[derive(Debug)]
pub(crate) struct Gaps<'a> {
    groups: Vec<Group<'a>>,
    /// The errors that are no unchecked entry.
    other_errors: Vec<&'a Remark>,
}

/// The entries that have one reason, in order of place.
#[derive(Debug)]
pub(super) struct Group<'a> {
    pub(super) reason: Reason,
    pub(super) errors: Vec<&'a Unchecked>,
    pub(super) others: Vec<&'a Unchecked>,
}

/// Which entries a list names. The reader has seen the rest elsewhere.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Listed {
    All,
    NotErrors,
    None,
}

impl<'a> Gaps<'a> {
    pub(crate) fn new(unchecked: &'a [Unchecked], errors: &'a [Remark]) -> Self {
        let key = |location: &'a Location, message: &'a str| (location.order(), message);
        let mut is_entry: HashMap<_, _> =
            errors.iter().map(|error| (key(&error.location, &error.message), false)).collect();
        let mut sorted: Vec<_> = unchecked.iter().collect();
        sorted.sort_by_key(|entry| entry.location.order());
        let mut groups = BTreeMap::new();
        for entry in sorted {
            let empty = Group { reason: entry.reason, errors: Vec::new(), others: Vec::new() };
            let group = groups.entry(entry.reason).or_insert(empty);
            match is_entry.get_mut(&key(&entry.location, &entry.message)) {
                Some(is_entry) => {
                    *is_entry = true;
                    group.errors.push(entry);
                }
                None => group.others.push(entry),
            }
        }
        let other_errors = errors
            .iter()
            .filter(|error| !is_entry[&key(&error.location, &error.message)])
            .collect();
        Self { groups: groups.into_values().collect(), other_errors }
    }

    pub(super) fn groups(&self) -> &[Group<'a>] {
        &self.groups
    }

    pub(super) fn other_errors(&self) -> &[&'a Remark] {
        &self.other_errors
    }

    /// The entries that do not fail the run.
    pub(crate) fn not_errors(&self) -> Vec<&'a Unchecked> {
        self.groups.iter().flat_map(|group| &group.others).copied().collect()
    }

    /// Every error. One that is an unchecked entry names its object, since the list then omits it.
    pub(crate) fn named_errors(&self) -> Vec<Remark> {
        let mut errors: Vec<_> = self.other_errors.iter().copied().cloned().collect();
        for entry in self.groups.iter().flat_map(|group| &group.errors) {
            errors.push(Remark { location: entry.location.clone(), message: entry.headline() });
        }
        errors.sort_by(|a, b| a.location.order().cmp(&b.location.order()));
        errors
    }

    /// For each reason: how many entries have it, the entries, and the next step.
    pub(crate) fn write(&self, listed: Listed, out: &mut dyn Write) -> io::Result<()> {
        const HEADING: Style = AnsiColor::Yellow.on_default().bold();
        const BOLD: Style = Style::new().bold();
        for Group { reason, errors, others } in &self.groups {
            let count = reason.counted(errors.len() + others.len());
            let among_errors = match errors.len() {
                _ if listed == Listed::All => String::new(),
                0 => String::new(),
                _ if others.is_empty() => " (see the errors)".to_owned(),
                some => format!(" ({some} among the errors)"),
            };
            writeln!(out, "{HEADING}Not checked{HEADING:#}: {count}{among_errors}")?;
            if listed == Listed::All {
                write_entries(errors, out)?;
            }
            if listed != Listed::None {
                write_entries(others, out)?;
            }
            writeln!(out, "  {BOLD}help{BOLD:#}: {}", reason.next_step())?;
        }
        Ok(())
    }
}

/// A line for each entry. A message that several objects share is written once, above them.
fn write_entries(entries: &[&Unchecked], out: &mut dyn Write) -> io::Result<()> {
    let mut by_message: BTreeMap<&str, Vec<&Unchecked>> = BTreeMap::new();
    for entry in entries {
        by_message.entry(&entry.message).or_default().push(entry);
    }
    by_message.retain(|_, sharing| sharing.len() > 1);
    for entry in entries.iter().filter(|entry| !by_message.contains_key(entry.message.as_str())) {
        writeln!(out, "  {}", inert(&entry.placed(&entry.headline())))?;
    }
    for (message, sharing) in by_message {
        writeln!(out, "  {}:", inert(message))?;
        for entry in sharing {
            let line = match &entry.object {
                Some(object) => entry.placed(&object.to_string()),
                None => entry.location.to_string(),
            };
            writeln!(out, "    {}", inert(&line))?;
        }
    }
    Ok(())
}
