//! `# seaworthy: ignore[rule]` comments, and the text that each covers.

use std::ops::Range;

use crate::text::indent;

const MARKER: &str = "seaworthy:";

/// One rule or family named by a comment.
#[derive(Debug)]
pub(crate) struct Comment {
    pub(crate) name: String,
    pub(crate) offset: usize,
    covers: Range<usize>,
    /// The furthest offset that this or any earlier comment covers. A search backward stops there.
    reach: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Comments(Vec<Comment>);

impl Comments {
    pub(super) fn scan(text: &str) -> Self {
        let mut comments = Vec::new();
        let mut covers = 0..0;
        let (mut reach, mut line_end) = (0, 0);
        for marker in memchr::memmem::find_iter(text.as_bytes(), MARKER) {
            if marker < line_end {
                continue;
            }
            let Some(before) = text[..marker].trim_end_matches([' ', '\t']).strip_suffix('#')
            else {
                continue;
            };
            let Some(names) = names(&text[marker + MARKER.len()..]) else { continue };
            let line = before.rfind(['\n', '\r']).map_or(0, |end| end + 1);
            // Only the first marker of a line counts, so that no line is scanned twice.
            line_end = text[marker..].find(['\n', '\r']).map_or(text.len(), |end| marker + end);
            if !starts_comment(&before[line..]) {
                continue;
            }
            // Comments stacked above one line share its block.
            if covers.start <= marker {
                covers = block(text, line);
            }
            reach = reach.max(covers.end);
            comments.extend(names.map(|name| Comment {
                name: name.to_owned(),
                offset: before.len(),
                covers: covers.clone(),
                reach,
            }));
        }
        Self(comments)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The comments that cover `offset`, each with its number in the file.
    pub(crate) fn covering(&self, offset: usize) -> impl Iterator<Item = (usize, &Comment)> {
        let earlier = &self.0[..self.0.partition_point(|comment| comment.covers.start <= offset)];
        let near = earlier.iter().enumerate().rev();
        near.take_while(move |(_, comment)| comment.reach > offset)
            .filter(move |(_, comment)| comment.covers.contains(&offset))
    }

    pub(crate) fn all(&self) -> &[Comment] {
        &self.0
    }
}

fn names(after_marker: &str) -> Option<impl Iterator<Item = &str>> {
    let list = after_marker.trim_start_matches([' ', '\t']).strip_prefix("ignore")?;
    let list = list.trim_start_matches(' ').strip_prefix('[')?;
    let end = list.find([']', '\n', '\r', '#'])?;
    Some(list[..end].split([',', ' ', '\t']).filter(|name| !name.is_empty()))
}

/// Whether a `#` that follows `before` on its line is outside any value.
fn starts_comment(before: &str) -> bool {
    let mut quote = None;
    let mut previous = ' ';
    for character in before.chars() {
        match (quote, character) {
            (None, '#') if previous.is_whitespace() => return true,
            (None, '"' | '\'') if matches!(previous, ' ' | '\t' | '[' | '{' | ',') => {
                quote = Some(character);
            }
            (Some(open), _) if open == character && previous != '\\' => quote = None,
            _ => {}
        }
        previous = character;
    }
    quote.is_none() && previous.is_whitespace()
}

/// The first line with content from `from` on, and all that is nested under it.
/// Above a document's first line, that is the whole document.
fn block(text: &str, from: usize) -> Range<usize> {
    let mut lines = content_lines(text, from);
    let Some((start, first)) = lines.find(|(_, line)| !line.starts_with("---")) else {
        return text.len()..text.len();
    };
    let earlier = text[..start].rsplit(['\n', '\r']).find(|line| has_content(line));
    let is_whole_document = start > from && earlier.is_none_or(|line| line.starts_with("---"));
    let is_item = |line: &str| line.trim_start().starts_with('-');
    let belongs = |line: &str| {
        is_whole_document
            || indent(line) > indent(first)
            // A list may stand level with its key.
            || (indent(line) == indent(first) && is_item(line) && !is_item(first))
    };
    let end = lines.find(|(_, line)| line.starts_with("---") || !belongs(line));
    start..end.map_or(text.len(), |(offset, _)| offset)
}

fn content_lines(text: &str, from: usize) -> impl Iterator<Item = (usize, &str)> {
    let lines = text[from..].split_inclusive(['\n', '\r']).scan(from, |offset, line| {
        *offset += line.len();
        Some((*offset - line.len(), line))
    });
    lines.filter(|(_, line)| has_content(line))
}

fn has_content(line: &str) -> bool {
    line.trim_start().chars().next().is_some_and(|first| first != '#')
}

#[cfg(test)]
mod tests {
    use super::Comments;

    /// The keys, of a to e, that the comment written in place of `@` covers.
    fn covered(text: &str) -> String {
        let text = text.replace('@', "# seaworthy: ignore[x]");
        let comments = Comments::scan(&text);
        let offset = |key| text.find(&format!("{key}: "));
        let is_covered = |at| comments.covering(at).any(|(_, comment)| comment.name == "x");
        ('a'..='e').filter(|key| offset(*key).is_some_and(is_covered)).collect()
    }

    #[test]
    fn a_comment_covers_its_line_or_the_next_and_what_is_nested_under_it() {
        assert_eq!(covered("a: 1\nb: 1 @\nc: 1\n"), "b");
        assert_eq!(covered("a: 1\r\n@\r\n# why\r\n\r\nb: \r\n  c: 1\r\nd: 1"), "bc");
        assert_eq!(covered("a: @\n- b: 1\n- c: 1\nd: 1\n"), "abc");
        assert_eq!(covered("a: \n@\n- b: 1\n  c: 1\n- d: 1\n"), "bc");
    }

    #[test]
    fn above_a_document_it_covers_that_document() {
        assert_eq!(covered("a: 1\n---\n@\nb: 1\nc: 1\n---\nd: 1\n"), "bc");
        assert_eq!(covered("@\n---\na: 1\nb: 1\n---\nc: 1\n"), "ab");
    }

    #[test]
    fn the_same_words_inside_a_value_are_no_comment() {
        assert_eq!(covered("a: \"say @\"\nb: x@\n"), "");
        assert_eq!(covered("a: it's @\nb: 1 # why @\n"), "ab");
    }
}
