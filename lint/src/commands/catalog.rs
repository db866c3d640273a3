//! The `rules` and `explain` commands.

use anstyle::Style;
use seaworthy_policies::Rule;

use crate::exit::Exit;
use crate::output;

const BOLD: Style = Style::new().bold();

pub(crate) fn list() -> anyhow::Result<Exit> {
    let id_width = Rule::all().iter().map(|rule| rule.id().len()).max().unwrap_or_default();
    let width = Rule::all().iter().map(|rule| severities(rule).len()).max().unwrap_or_default();
    output::to_stdout(|out| {
        for family in Rule::all().chunk_by(|a, b| a.family() == b.family()) {
            writeln!(out, "{BOLD}{}{BOLD:#}", family[0].family())?;
            for rule in family {
                writeln!(
                    out,
                    "  {:id_width$}  {:width$}  {}",
                    rule.id(),
                    severities(rule),
                    rule.summary()
                )?;
            }
            writeln!(out)?;
        }
        writeln!(out, "`seaworthy explain RULE` tells more of each.")
    })?;
    Ok(Exit::Clean)
}

/// Prints the rule's page, which is also its page in the manual.
pub(crate) fn explain(id: &str) -> anyhow::Result<Exit> {
    let rule = Rule::named(id)?;
    let files_only = if rule.is_for_files_only() { " For files only." } else { "" };
    let facts = format!("Family: {}. Severity: {}.{files_only}", rule.family(), severities(rule));
    let page = format!("# {}\n\n{facts}\n\n{}", rule.id(), rule.page());
    output::to_stdout(|out| {
        let mut is_code = false;
        for line in page.lines() {
            is_code ^= line.starts_with("```");
            let style = if line.starts_with('#') && !is_code { BOLD } else { Style::new() };
            writeln!(out, "{style}{line}{style:#}")?;
        }
        Ok(())
    })?;
    Ok(Exit::Clean)
}

fn severities(rule: &Rule) -> String {
    rule.severities().iter().map(|severity| severity.as_str()).collect::<Vec<_>>().join(", ")
}
