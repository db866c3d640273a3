//! Tells another tool's template from a manifest that is broken.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use seaworthy_document::unstable::text_at;
use seaworthy_document::yaml::{Position, Source};
use seaworthy_policies::{Config, Object};

use crate::files::SourceFile;

/// The ways in which Go, Jinja and ERB templates open an expression or a statement.
const OPENINGS: [&str; 4] = ["{{", "{%", "{#", "<%"];

/// The starts of expressions that no tool fills in before a plain manifest is applied. Helm's need a
/// chart. Those of Argo and Prometheus are filled in inside the cluster, and so must be quoted.
const STRAY: [&str; 8] =
    [".Values", ".Release", ".Chart", "args.", "inputs.", "workflow.", "$labels", "$value"];

/// A string inside a tag may hold braces of its own, as in `{{ url "a/{{ .Tag }}" }}`.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)\{\{(?:"[^"\n]*"|.)*?\}\}|\{%.*?%\}|\{#.*?#\}|<%.*?%>"#)
        .expect("the pattern is valid")
});

/// ytt's code is in comments. Only those at the start of a line count, since a manifest may carry a
/// ytt template as indented text.
static YTT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^#@( +(load\(|def |if |if/end |for |for/end )|[a-z]+/[a-z])")
        .expect("the pattern is valid")
});

/// Where ytt's first line of code is. Such a template is valid YAML, so only its comments show it.
pub(super) fn ytt_code(file: &SourceFile) -> Option<Position> {
    let text = file.text();
    if memchr::memmem::find(text.as_bytes(), b"#@").is_none() || !looks_like_manifest(text) {
        return None;
    }
    Some(file.source.position(YTT.find(text)?.start()))
}

/// Any other file is passed over as no manifest.
fn looks_like_manifest(text: &str) -> bool {
    text.contains("apiVersion") || text.contains("kind:")
}

/// Where a file that has faults first shows itself to be a template, if it is one.
pub(super) fn evidence(file: &SourceFile, path: &Path, config: &Config) -> Option<Position> {
    let (source, text) = (&file.source, file.text());
    if !looks_like_manifest(text) || !has_opening(text) {
        return None;
    }
    let first = source.position(TAG.find(text)?.start());
    let faults = Faults::of(source, config)?;
    let lines: Vec<_> = text.lines().collect();
    let line = |number: usize| number.checked_sub(1).and_then(|index| lines.get(index)).copied();

    // The parser stops at a statement, or on the line after it. The branches of a condition need not
    // make sense together, so nothing more can be asked of such a file.
    let mut around =
        faults.lines.iter().flat_map(|number| [line(*number), line(number.saturating_sub(1))]);
    if around.any(|line| line.is_some_and(is_statement)) {
        return Some(first);
    }
    let mut at_fault = faults.lines.iter().filter_map(|number| line(*number));
    let has_stray = at_fault.any(is_stray) || faults.values.iter().any(|value| is_stray(value));
    if has_stray && !is_named_as_template(path) {
        return None;
    }
    let has_faults = !faults.lines.is_empty() || !faults.values.is_empty();
    (has_faults && parses_when_filled_in(text)).then_some(first)
}

/// What keeps a text from being read as manifests.
#[derive(Default)]
struct Faults {
    /// The line of each syntax error.
    lines: Vec<usize>,
    /// Tags that YAML reads as strings, where something else belongs: `replicas: <%= count %>`.
    values: Vec<String>,
}

impl Faults {
    /// `None` if there is a fault that no template explains.
    fn of(source: &Source, config: &Config) -> Option<Self> {
        let mut faults = Self::default();
        for (_, document) in source.documents() {
            let document = match document {
                Ok(document) => document,
                Err(error) if error.is_past_limit => return None,
                Err(error) => {
                    faults.lines.push(error.line()?);
                    continue;
                }
            };
            for problem in Object::read(document.root(), config).problems {
                let value = text_at(document.root(), &problem.pointer);
                if !has_opening(value) {
                    return None;
                }
                faults.values.push(value.to_owned());
            }
        }
        Some(faults)
    }
}

pub(super) fn has_opening(text: &str) -> bool {
    // One pass over the text finds the first character of every opening.
    let mut starts = memchr::memchr2_iter(b'{', b'<', text.as_bytes());
    starts.any(|start| OPENINGS.iter().any(|opening| text[start..].starts_with(opening)))
}

/// Whether the line holds nothing but tags, as `{{- if .Debug }}` and `{% endfor %}` do.
fn is_statement(line: &str) -> bool {
    has_opening(line) && TAG.replace_all(line, "").trim().is_empty()
}

fn is_stray(text: &str) -> bool {
    let mut expressions = text.split("{{").skip(1).map(|rest| rest.trim_start_matches(['-', ' ']));
    expressions.any(|expression| STRAY.iter().any(|start| expression.starts_with(start)))
}

/// As `app-template.yaml`, `app.tmpl.yaml` and `templates/web/app.yaml` are.
fn is_named_as_template(path: &Path) -> bool {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let last_word = name.rsplit(['-', '_', '.']).next().unwrap_or_default();
    ["template", "tmpl", "tpl"].contains(&last_word)
        || path.ancestors().skip(1).take(2).any(|folder| folder.ends_with("templates"))
}

/// Whether the text is YAML once its statements are dropped and each expression is a word.
fn parses_when_filled_in(text: &str) -> bool {
    let lines: Vec<_> = text.lines().filter(|line| !is_statement(line)).collect();
    let filled = TAG.replace_all(&lines.join("\n"), "x").into_owned();
    Source::decode(filled.into())
        .is_ok_and(|source| source.documents().all(|(_, document)| document.is_ok()))
}
