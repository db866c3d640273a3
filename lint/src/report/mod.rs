//! What a run found, and the formats that it is written in.

mod by_rule;
mod concise;
mod gaps;
mod github;
mod gitlab;
mod json;
mod junit;
mod location;
mod markdown;
mod pretty;
mod remark;
mod sarif;
mod summary;
mod unchecked;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use seaworthy_document::yaml::Position;
use seaworthy_policies::{Fix, ObjectId, Rule, Severity};
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use thin_vec::ThinVec;

pub(crate) use gaps::{Gaps, Listed};
pub(crate) use json::{json_line, write_json};
pub(crate) use location::Excerpt;
pub use location::Location;
pub use remark::Remark;
pub(crate) use remark::write_remarks;
pub(crate) use summary::{EnvironmentSummary, Summary};
pub(crate) use unchecked::{NotChecked, Reason, Unchecked};

/// A way to write a [`Report`].
#[derive(Clone, Copy, Debug, Eq, PartialEq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Format {
    /// Source lines with the cause and the fix
    Pretty,
    /// One line for each finding
    Concise,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// GitHub Actions annotations
    Github,
    /// A GitLab Code Quality report
    Gitlab,
    /// JUnit XML
    Junit,
    /// For a pull request's comment or a job summary
    Markdown,
}

/// What a check found.
#[derive(Debug)]
pub struct Report {
    pub(crate) findings: Diagnostics,
    /// What could not be read or run.
    pub(crate) errors: Vec<Remark>,
    pub(crate) notices: Vec<Remark>,
    pub(crate) unchecked: Vec<Unchecked>,
    /// The plain files that nothing deploys are in none of these.
    pub(crate) environments: Vec<EnvironmentSummary>,
    pub(crate) summary: Summary,
    /// Whether `pretty` shows one of many like findings, and only the places of the rest.
    pub(crate) folds: bool,
}

/// Boxed, because they are gathered, merged and sorted, and a large run has many.
pub(crate) type Diagnostics = Vec<Box<Diagnostic>>;

impl Report {
    /// The findings that are shown, in order of file and line.
    pub fn findings(&self) -> impl ExactSizeIterator<Item = &Diagnostic> {
        self.findings.iter().map(Box::as_ref)
    }

    /// What could not be read or run. If there is any, the check is incomplete.
    pub fn errors(&self) -> &[Remark] {
        &self.errors
    }

    /// What else a user should know about the input.
    pub fn notices(&self) -> &[Remark] {
        &self.notices
    }

    pub(crate) fn gaps(&self) -> Gaps<'_> {
        Gaps::new(&self.unchecked, &self.errors)
    }

    /// What a format must say when it would otherwise be empty, although no workload was checked.
    fn no_workloads(&self) -> Option<Remark> {
        let looks_clean = self.findings.is_empty() && self.errors.is_empty();
        (looks_clean && self.summary.workloads == 0)
            .then(|| Remark::general("no workloads were checked"))
    }

    /// [`Format::Pretty`] has terminal colours.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Pretty => pretty::write(self, out),
            Format::Concise => concise::write(self, out),
            Format::Json => json::write(self, out),
            Format::Sarif => sarif::write(self, out),
            Format::Github => github::write(self, out),
            Format::Gitlab => gitlab::write(self, out),
            Format::Junit => junit::write(self, out),
            Format::Markdown => markdown::write(self, out),
        }
    }
}

/// A finding with its pointers turned into places.
#[derive(Debug, Serialize)]
pub struct Diagnostic {
    #[serde(serialize_with = "json::rule_id")]
    pub(crate) rule: &'static Rule,
    pub(crate) severity: Severity,
    pub(crate) message: Box<str>,
    pub(crate) help: Box<str>,
    #[serde(flatten)]
    pub(crate) field: Field,
    pub(crate) fingerprint: Box<str>,
    /// The overlays and charts that have this finding.
    pub(crate) scopes: ThinVec<Arc<str>>,
    /// The environments that have this finding.
    pub(crate) environments: ThinVec<Arc<str>>,
    /// The Flux or Argo CD objects that deployed it to the first of those, from the outermost in.
    #[serde(rename = "deployedBy")]
    pub(crate) deployed_by: ThinVec<Field>,
    pub(crate) related: ThinVec<Related>,
    pub(crate) fix: Option<Fix>,
    /// For a note of a rule set that the user has not opted into: the warning or error that it will be.
    #[serde(skip)]
    pub(crate) once_opted_in: Option<Severity>,
    /// Whether `fix` can be written to a file, which a template's cannot.
    #[serde(skip)]
    pub(crate) is_fixable: bool,
}

impl Diagnostic {
    pub fn rule(&self) -> &'static Rule {
        self.rule
    }

    pub fn severity(&self) -> Severity {
        self.severity
    }

    pub fn object(&self) -> &ObjectId {
        &self.field.object.0
    }

    /// It quotes users' text unescaped.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The smallest change that works.
    pub fn help(&self) -> &str {
        &self.help
    }

    pub fn location(&self) -> &Location {
        &self.field.location
    }

    /// The worst sorts first. What does not fail yet comes after what does, and before notes.
    fn rank(&self) -> Reverse<(Severity, Option<Severity>)> {
        Reverse((self.severity, self.once_opted_in))
    }

    /// Whether naming the environments says more than the scopes do. An overlay or chart that nothing
    /// deploys is both.
    fn has_own_environments(&self) -> bool {
        let scopes: HashSet<_> = self.scopes.iter().collect();
        self.environments.iter().any(|name| !scopes.contains(name))
    }

    /// The message with the object, scopes and environments, for formats that have no field for them.
    pub(crate) fn headline(&self) -> String {
        let mut subject = self.field.object.to_string();
        if !self.scopes.is_empty() {
            subject += &format!(" in {}", self.scopes.join(", "));
        }
        if self.has_own_environments() {
            let noun = if self.environments.len() == 1 { "environment" } else { "environments" };
            subject += &format!(" ({noun} {})", self.environments.join(", "));
        }
        format!("{subject}: {}", self.message)
    }

    /// The headline, each related place and the help, as lines that are safe to print.
    fn lines(&self) -> Vec<String> {
        let related =
            self.related.iter().map(|Related { message, field }| match field.location.file {
                Some(_) => format!("{}: {}: {message}", field.location, field.object),
                None => format!("{}: {message}", field.object),
            });
        let lines = [self.headline()].into_iter().chain(related);
        let lines = lines.chain([format!("help: {}", self.help)]);
        lines.map(|line| seaworthy_policies::inert(&line).into_owned()).collect()
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Related {
    pub(crate) message: Box<str>,
    #[serde(flatten)]
    pub(crate) field: Field,
}

/// One field of one object, and where it is written.
#[derive(Debug, Serialize)]
pub(crate) struct Field {
    pub(crate) object: ObjectName,
    pub(crate) pointer: Box<str>,
    #[serde(flatten)]
    pub(crate) location: Location,
}

/// Shown as `Deployment shop/cart`.
#[derive(Clone, Debug)]
pub(crate) struct ObjectName(pub(crate) ObjectId);

impl ObjectName {
    fn namespace(&self) -> Option<&str> {
        Some(self.0.namespace()).filter(|namespace| !namespace.is_empty())
    }
}

impl Serialize for ObjectName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Object", 4)?;
        fields.serialize_field("apiVersion", self.0.api_version())?;
        fields.serialize_field("kind", self.0.kind())?;
        fields.serialize_field("namespace", &self.namespace())?;
        fields.serialize_field("name", self.0.name())?;
        fields.end()
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace() {
            Some(namespace) => write!(f, "{} {namespace}/{}", self.0.kind(), self.0.name()),
            None => self.0.fmt(f),
        }
    }
}

/// "1 file" or "2 files".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
