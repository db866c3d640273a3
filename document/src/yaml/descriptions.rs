//! Parses a CustomResourceDefinition without the text of its descriptions. No check reads them, and
//! they are a third of a repository that keeps its operators' CRDs.
//!
//! Each is cut out by its indentation, and a mark is left as the field's value. Only the parser
//! knows whether such a line is really a field, so the result counts only if it has every mark.

use memchr::memmem;

use super::compose::compose;
use super::events::PartText;
use crate::json_schema::Within;
use crate::tree::{Content, Slot};
use crate::{Document, Node};

const KEY: &str = "description: ";
const MARK: &str = "\u{10FFFB}";

/// `None` if the text has to be parsed as it is. That also gives its errors their true lines.
pub(super) fn parse_without(text: &str) -> Option<Document> {
    memmem::find(text.as_bytes(), b"\nkind: CustomResourceDefinition\n")?;
    let (short, marks) = cut(text)?;
    let document = compose(PartText { text: &short, offset: 0, indent: 0 }, false).ok()?.document;
    let root = document.root();
    let within = |key| if key == "spec" { Within::Schema } else { Within::Data };
    let is_sound = root.get("kind")?.as_str() == Some("CustomResourceDefinition")
        && count_marks(&document) == marks
        && !root.entries().any(|(key, value)| has_mark_in_data(value, within(key)));
    is_sound.then_some(document)
}

/// The shorter text, and how many marks it has. `None` if it would have none.
fn cut(text: &str) -> Option<(String, usize)> {
    let (mut short, mut copied, mut marks) = (String::with_capacity(text.len()), 0, 0);
    let mut scanned = 0;
    for start in memmem::find_iter(text.as_bytes(), KEY) {
        let line_start = text[..start].trim_end_matches([' ', '-']).len();
        let is_key = text[..line_start].ends_with('\n') && text[..start].ends_with(' ');
        if start < scanned || !is_key {
            continue;
        }
        let (indent, value_start) = (" ".repeat(start - line_start + 1), start + KEY.len());
        let value = indented_lines(&text[value_start..], &indent);
        // A value that is kept is passed over too, or each level nested in it would scan it again.
        scanned = if value.is_empty() { text.len() } else { value_start + value.len() };
        if value.len() > 2 * indent.len() && is_surely_a_string(value) {
            // The mark is a block, so that it is an error between brackets.
            short.extend([&text[copied..value_start], "|-\n", &indent, MARK, "\n"]);
            copied = scanned;
            marks += 1;
        }
    }
    (marks > 0).then(|| (short + &text[copied..], marks))
}

/// The first line, and those after it that are blank or have this indentation. It is empty if
/// they run to the end of a text that has no final line break.
fn indented_lines<'t>(text: &'t str, indent: &str) -> &'t str {
    for line_break in memchr::memchr_iter(b'\n', text.as_bytes()) {
        let (lines, rest) = text.split_at(line_break + 1);
        if !rest.starts_with(indent) && !rest.trim_start_matches(' ').starts_with('\n') {
            return lines;
        }
    }
    ""
}

/// Whether it is a block or an unquoted sentence, with nothing in it that the parser could refuse.
fn is_surely_a_string(value: &str) -> bool {
    // Unlike `any`, this has no early exit, and so tests many bytes at once.
    if value.bytes().fold(false, |is_odd, byte| is_odd | !matches!(byte, b' '..=b'~' | b'\n')) {
        return false;
    }
    if let Some(block) = value.strip_prefix("|-\n").or(value.strip_prefix("|\n")) {
        let (indent, first) = block.split_at(block.len() - block.trim_start_matches(' ').len());
        return !first.starts_with('\n') && indented_lines(block, indent).len() == block.len();
    }
    let ends_the_value = |at: usize| {
        let (before, after) = value.split_at(at);
        after.starts_with(": ") || after.starts_with(":\n") || before.ends_with(' ')
    };
    value.starts_with(|first: char| first.is_ascii_uppercase())
        && value.trim_ascii_end().contains(' ')
        && !memchr::memchr2_iter(b':', b'#', value.as_bytes()).any(ends_the_value)
}

/// It counts the stored values, since those include a field that a later one of its name replaces.
fn count_marks(document: &Document) -> usize {
    let is_mark =
        |slot: &&Slot| matches!(slot.content, Content::Str(it) if it.is(&document.text, MARK));
    document.slots.iter().filter(is_mark).count()
}

/// A mark in a default or an enum would change a verdict.
fn has_mark_in_data(node: Node<'_>, within: Within) -> bool {
    if let Some(text) = node.as_str() {
        return within == Within::Data && text == MARK;
    }
    node.items().any(|item| has_mark_in_data(item, within))
        || node.entries().any(|(key, value)| has_mark_in_data(value, within.under(key)))
}

#[cfg(test)]
mod tests {
    use crate::unstable::{parse_for_checks, without_descriptions};
    use crate::yaml::Source;

    /// Asserts that the checks get the same either way, and tells whether anything was cut.
    #[track_caller]
    fn is_cut(spec: &str) -> bool {
        let text = format!("apiVersion: a\nkind: CustomResourceDefinition\nspec:\n{spec}");
        let source = Source::decode(text.clone().into()).unwrap();
        let [short, whole] = [parse_for_checks(&source, 0), source.parse(0)].map(|mut parsed| {
            parsed
                .remove(0)
                .1
                .map(|document| without_descriptions(document.root()).root().to_json())
        });
        assert_eq!(short, whole);
        source.parse_definition(0).is_some()
    }

    #[test]
    fn blocks_and_sentences_are_cut_wherever_a_schema_has_them() {
        for spec in [
            " a:\n  description: |-\n    one: \"\n\n \n     # two\n  type: string\n",
            " a:\n - description: |\n     description: |\n       in it\n   b: 1\n - 2\n",
            " description: It is given twice\n description: And this one counts\n",
            " properties:\n  default:\n   description: |\n    the last line\n",
            " description: See http://a/#b, [c]\n  - and 'more\n\n  still\n b: 1\n",
        ] {
            assert!(is_cut(spec), "{spec}");
        }
    }

    #[test]
    fn what_only_looks_like_a_description_is_kept() {
        for spec in [
            " a: \"\n  description: |\n    it ends here\"\n b: \"\"\n",
            " a: |\n  description: |\n    some text\n",
            " a: {\n  description: |\n    some text\n  }\n",
            " a: {\n  description: One or two, b\n  }\n",
            " default:\n  description: |\n    some data\n",
            " a: 1\nmetadata:\n  description: |\n    counts toward a limit\n",
            " description: FALSE   \n b: 1\n",
            " description: Key of a map:\n  b: 1\n",
        ] {
            assert!(!is_cut(spec), "{spec}");
        }
    }

    #[test]
    fn a_definition_that_has_items_is_still_a_list() {
        assert!(!is_cut(" description: Two words or more\nitems: [{a: 1}]\n"));
    }

    #[test]
    fn an_error_in_or_after_a_description_keeps_its_line() {
        for rest in ["   bell \u{7}\n", "  less\n", "\ttab\n", "   a\u{2028}b\n", " a: [\n"] {
            assert!(!is_cut(&format!(" description: |\n   the first\n{rest}")), "{rest}");
        }
        for value in ["Two keys: a", "One # comment\n  and more"] {
            assert!(!is_cut(&format!(" description: {value}\n")), "{value}");
        }
    }
}
