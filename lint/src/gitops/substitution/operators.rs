//! What each of Flux's operators does to a value.

use regex::Regex;

pub(super) fn apply(operator: &str, value: &str, operands: &[&str]) -> Result<String, String> {
    let (first, rest) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    Ok(match (operator, operands) {
        ("#", []) => value.len().to_string(),
        ("^", _) => first.to_uppercase() + rest,
        (",", _) => first.to_lowercase() + rest,
        ("^^", _) => value.to_uppercase(),
        (",,", _) => value.to_lowercase(),
        (":", [start]) => substring(value, start, None)?,
        (":", [start, length]) => substring(value, start, Some(length))?,
        ("#" | "##", [glob]) => trim_start(value, glob, operator == "##").to_owned(),
        // Flux reverses the glob too, so a class such as `[0-9]` does not work at the end.
        ("%" | "%%", [glob]) => {
            reverse(trim_start(&reverse(value), &reverse(glob), operator == "%%"))
        }
        ("/", [from, to @ ..]) => value.replacen(from, &to.concat(), 1),
        ("//", [from, to @ ..]) => value.replace(from, &to.concat()),
        ("/#", [from, to]) => match value.strip_prefix(from) {
            Some(rest) => format!("{to}{rest}"),
            None => value.to_owned(),
        },
        ("/%", [from, to]) => match value.strip_suffix(from) {
            Some(rest) => format!("{rest}{to}"),
            None => value.to_owned(),
        },
        _ => value.to_owned(),
    })
}

/// Counts in bytes. An operand that is no number leaves the value whole.
fn substring(value: &str, start: &str, length: Option<&str>) -> Result<String, String> {
    let size = value.len() as i64;
    let (Ok(start), Ok(length)) = (start.parse::<i64>(), length.map_or(Ok(size), str::parse))
    else {
        return Ok(value.to_owned());
    };
    let start = if start < 0 { (size + start).max(0) } else { start };
    let end = start.saturating_add(length);
    if end < start && end < size {
        return Err("a negative length".into());
    }
    let bytes = &value.as_bytes()[start.min(size) as usize..end.min(size) as usize];
    Ok(String::from_utf8_lossy(bytes).into_owned())
}

/// A glob that is malformed trims nothing.
fn trim_start<'v>(value: &'v str, glob: &str, is_longest: bool) -> &'v str {
    let found = prefix_pattern(glob, is_longest).and_then(|pattern| pattern.find(value));
    &value[found.map_or(0, |found| found.end())..]
}

fn prefix_pattern(glob: &str, is_longest: bool) -> Option<Regex> {
    let mut pattern = String::from("(?s)^");
    // Flux never tries the empty prefix, so a lone star takes at least one character.
    if !glob.is_empty() && glob.chars().all(|next| next == '*') {
        pattern.push('.');
    }
    let literal = |next: char| regex::escape(&next.to_string());
    let mut is_in_class = false;
    let mut characters = glob.chars();
    while let Some(next) = characters.next() {
        match (next, is_in_class) {
            ('\\', _) => pattern.push_str(&literal(characters.next()?)),
            ('*', false) => pattern.push_str(if is_longest { ".*" } else { ".*?" }),
            ('?', false) => pattern.push('.'),
            ('[', false) | (']', true) => {
                pattern.push(next);
                is_in_class = !is_in_class;
            }
            ('^' | '-', true) => pattern.push(next),
            _ => pattern.push_str(&literal(next)),
        }
    }
    Regex::new(&pattern).ok()
}

fn reverse(text: &str) -> String {
    text.chars().rev().collect()
}
