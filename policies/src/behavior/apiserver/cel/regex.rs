//! Regular expressions as Go reads them.

use regex::{Regex, RegexBuilder};

use super::Compiled;

const MOST_COMPILED_BYTES: usize = 4 << 20;

/// `None` if it does not compile here, which does not prove that Go refuses it.
pub(crate) fn compile(pattern: &str) -> Option<Regex> {
    static PATTERNS: Compiled<Option<Regex>> = Compiled::new();
    let build =
        || RegexBuilder::new(&from_go(pattern)).size_limit(MOST_COMPILED_BYTES).build().ok();
    PATTERNS.get(pattern, build)
}

/// Go's `\d`, `\s`, `\w` and `\b` know only ASCII, and its classes have no nesting or set operators.
fn from_go(pattern: &str) -> String {
    let (mut out, mut rest) = (String::new(), pattern);
    // Where the open class has its first member.
    let mut class_start = None;
    while let Some(letter) = rest.chars().next() {
        let named_class = rest.strip_prefix("[:").and_then(|it| it.find(":]"));
        let escaped = rest.strip_prefix('\\').and_then(|it| it.chars().next());
        let mut length = letter.len_utf8();
        match (letter, escaped, class_start) {
            (_, Some(next), _) => {
                length += next.len_utf8();
                out.push_str(ascii_escape(next).unwrap_or(&rest[..length]));
                // After a class such as `\w`, a dash is no range.
                if class_start.is_some()
                    && "dswDSW".contains(next)
                    && rest[length..].starts_with('-')
                {
                    out.push_str("\\-");
                    length += 1;
                }
            }
            ('[', _, None) => {
                length += usize::from(rest.starts_with("[^"));
                out.push_str(&rest[..length]);
                class_start = Some(out.len());
            }
            ('[', _, Some(_)) if named_class.is_some() => {
                length = named_class.unwrap_or_default() + "[::]".len();
                out.push_str(&rest[..length]);
            }
            (']', _, Some(start)) if out.len() > start => {
                class_start = None;
                out.push(letter);
            }
            ('[' | ']' | '&' | '~', _, Some(_)) => out.extend(['\\', letter]),
            ('-', _, Some(_)) if out.ends_with('-') && !out.ends_with("\\-") => out.push_str("\\-"),
            _ => out.push(letter),
        }
        rest = &rest[length..];
    }
    out
}

fn ascii_escape(letter: char) -> Option<&'static str> {
    Some(match letter {
        'd' => "[0-9]",
        'D' => "[^0-9]",
        's' => r"[\t\n\f\r ]",
        'S' => r"[^\t\n\f\r ]",
        'w' => "[0-9A-Za-z_]",
        'W' => "[^0-9A-Za-z_]",
        'b' => r"(?-u:\b)",
        '<' => "<",
        '>' => ">",
        _ => return None,
    })
}
