//! Regular expressions as Go reads them.

use std::sync::Arc;

use foldhash::HashMap;
use regex_automata::meta::Regex;

use super::Compiled;

/// A pattern as short as `\pL{60}` compiles to megabytes, and takes time in proportion.
const MOST_BYTES_EACH: usize = 4 << 20;
const MOST_BYTES_IN_ALL: usize = 16 << 20;
/// What a search may remember in order to be faster. Each pattern keeps this for each thread.
const SEARCH_CACHE_BYTES: usize = 128 << 10;

/// The patterns that one pass over a binding or a custom resource has used.
#[derive(Default)]
pub(crate) struct Patterns {
    used: HashMap<String, Option<Arc<Regex>>>,
    bytes: usize,
}

impl Patterns {
    /// `None` if it does not compile here or is past a limit, which does not prove that Go refuses it.
    pub(crate) fn compile(&mut self, pattern: &str) -> Option<Arc<Regex>> {
        static PATTERNS: Compiled<Option<Arc<Regex>>> = Compiled::new();
        if let Some(regex) = self.used.get(pattern) {
            return regex.clone();
        }
        if self.bytes > MOST_BYTES_IN_ALL {
            return None;
        }
        let (regex, bytes) = PATTERNS.get(pattern, || build(pattern));
        self.bytes += bytes;
        self.used.insert(pattern.to_owned(), regex.clone());
        regex
    }
}

/// Also gives the memory that compiling took, even if it failed.
fn build(pattern: &str) -> (Option<Arc<Regex>>, usize) {
    let config = Regex::config()
        .nfa_size_limit(Some(MOST_BYTES_EACH))
        .hybrid_cache_capacity(SEARCH_CACHE_BYTES);
    match Regex::builder().configure(config).build(&from_go(pattern)) {
        Ok(regex) => {
            let bytes = regex.memory_usage();
            (Some(Arc::new(regex)), bytes)
        }
        Err(error) => (None, error.size_limit().unwrap_or(pattern.len())),
    }
}

/// Rewrites a pattern for Rust's engine. Go's `\d`, `\s`, `\w` and `\b` know only ASCII, and its
/// classes have no nesting or set operators.
pub fn from_go(pattern: &str) -> String {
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
