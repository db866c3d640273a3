//! Flux's `postBuild` substitution of variables.
//!
//! It looks like Bash's, but Flux has a parser of its own, and this follows that one.

mod operators;
#[cfg(test)]
mod tests;

/// How deeply expressions may nest.
const MAX_DEPTH: usize = 32;
/// How many bytes of variables one document may read and write.
const MAX_BYTES: usize = 16 << 20;
/// Each character of a pattern may read the whole value. Compiling it counts as this much more.
const COMPILING_BYTES: usize = 512;

#[derive(Clone, Copy, Debug)]
pub enum Variable<'a> {
    Known(&'a str),
    /// It may be set, but its value is encrypted or known only to a cluster.
    Unknown,
    Unset,
}

/// Substitutes in one YAML document. What cannot be known becomes the placeholder `${NAME}`.
pub fn substitute<'a>(text: &str, lookup: &dyn Fn(&str) -> Variable<'a>) -> Result<String, String> {
    let mut parser = Parser { rest: text, lookup, bytes_left: MAX_BYTES };
    let mut output = String::with_capacity(text.len());
    while let Some((before, after)) = parser.rest.split_once('$') {
        output.push_str(before);
        if let Some(inside) = after.strip_prefix('{') {
            parser.rest = inside;
            let piece = parser.expression(1).map_err(|cause| {
                let start = inside.split_inclusive('}').next().and_then(|it| it.lines().next());
                let start: String = start.unwrap_or_default().chars().take(40).collect();
                format!("{cause} in `${{{start}`")
            })?;
            output.push_str(&piece.text);
        } else {
            output.push('$');
            parser.rest = after.strip_prefix('$').unwrap_or(after);
        }
    }
    output.push_str(parser.rest);
    Ok(output)
}

/// What an expression or an operand comes to.
struct Piece {
    text: String,
    /// Whether the text holds a placeholder, which no operator may cut up.
    is_unknown: bool,
}

impl Piece {
    fn known(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_unknown: false }
    }

    fn placeholder(name: &str) -> Self {
        Self { text: format!("${{{name}}}"), is_unknown: true }
    }
}

const DEFAULTS: [&str; 5] = [":=", ":-", ":?", ":+", "="];
const CASES: [&str; 6] = ["^^", ",,", "^,", ",^", "^", ","];
const TRIMS: [&str; 4] = ["##", "#", "%%", "%"];
const REPLACEMENTS: [&str; 4] = ["//", "/#", "/%", "/"];
const BAD_SUBSTITUTION: &str = "bad substitution";

struct Parser<'p, 'a> {
    rest: &'p str,
    lookup: &'p dyn Fn(&str) -> Variable<'a>,
    bytes_left: usize,
}

impl<'p> Parser<'p, '_> {
    /// Reads from after `${` to after the closing brace.
    fn expression(&mut self, depth: usize) -> Result<Piece, String> {
        if depth > MAX_DEPTH {
            return Err(format!("variables nest deeper than the limit of {MAX_DEPTH}"));
        }
        let is_length = self.take(&["#"]).is_some();
        let name = self.take_while(|next| next.is_alphanumeric() || next == '_');
        if name.is_empty() {
            return Err("no variable name".into());
        }
        let (operator, operands) = if is_length { ("#", vec![]) } else { self.operation(depth)? };
        if self.take(&["}"]).is_none() {
            return Err("missing closing brace".into());
        }
        let piece = self.evaluate(name, operator, operands)?;
        self.spend(piece.text.len())?;
        Ok(piece)
    }

    /// The operator after a name, which may be empty, and its operands.
    fn operation(&mut self, depth: usize) -> Result<(&'static str, Vec<Piece>), String> {
        let mut operands = Vec::new();
        if let Some(operator) = self.take(&DEFAULTS) {
            while !self.rest.is_empty() && !self.rest.starts_with('}') {
                operands.push(self.operand(&['}'], false, depth)?);
            }
            return Ok((operator, operands));
        }
        if let Some(operator) = self.take(&[":"]) {
            operands.push(self.operand(&[':', '}'], false, depth)?);
            if !self.take_while(|next| next == ':').is_empty() {
                operands.push(self.operand(&['}'], false, depth)?);
            }
            return Ok((operator, operands));
        }
        if let Some(operator) = self.take(&TRIMS) {
            return Ok((operator, vec![self.operand(&['}'], false, depth)?]));
        }
        if let Some(operator) = self.take(&REPLACEMENTS) {
            operands.push(self.operand(&['/'], true, depth)?);
            if self.take_while(|next| next == '/').is_empty() {
                return Err(BAD_SUBSTITUTION.into());
            }
            if !self.rest.starts_with('}') {
                operands.push(self.operand(&['}'], true, depth)?);
            }
            return Ok((operator, operands));
        }
        Ok((self.take(&CASES).unwrap_or_default(), operands))
    }

    /// One nested expression or one run of text. Flux allows a mixture only in a default.
    fn operand(&mut self, ends: &[char], has_escapes: bool, depth: usize) -> Result<Piece, String> {
        if self.take(&["${"]).is_some() {
            return self.expression(depth + 1);
        }
        let mut text = String::new();
        while let Some(next) = self.rest.chars().next() {
            if has_escapes && let Some(escape) = self.take(&["$$", r"\/", r"\\"]) {
                text.push_str(&escape[1..]);
                continue;
            }
            if ends.contains(&next) || self.rest.starts_with("${") {
                break;
            }
            text.push(next);
            self.rest = &self.rest[next.len_utf8()..];
        }
        if text.is_empty() {
            return Err(BAD_SUBSTITUTION.into());
        }
        Ok(Piece::known(text))
    }

    fn evaluate(
        &mut self,
        name: &str,
        operator: &str,
        operands: Vec<Piece>,
    ) -> Result<Piece, String> {
        let has_default = DEFAULTS.contains(&operator);
        let value = match (self.lookup)(name) {
            Variable::Known(value) => value,
            Variable::Unset if has_default => "",
            Variable::Unset | Variable::Unknown => return Ok(Piece::placeholder(name)),
        };
        self.spend(value.len())?;
        let texts: Vec<&str> = operands.iter().map(|operand| operand.text.as_str()).collect();
        let is_unknown = operands.iter().any(|operand| operand.is_unknown);
        if has_default && value.is_empty() {
            return Ok(Piece { text: texts.concat(), is_unknown });
        }
        if is_unknown && !has_default {
            return Ok(Piece::placeholder(name));
        }
        if let ("//", [from, to]) = (operator, texts.as_slice()) {
            // This is the one operator whose result can be far larger than what it reads.
            self.spend(value.matches(from).count().saturating_mul(to.len()))?;
        }
        if let [glob] = texts[..]
            && TRIMS.contains(&operator)
        {
            self.spend(glob.len().saturating_mul(value.len() + COMPILING_BYTES))?;
        }
        operators::apply(operator, value, &texts).map(Piece::known)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), String> {
        let past_limit = || format!("variables pass the limit of {} MiB", MAX_BYTES >> 20);
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(past_limit)?;
        Ok(())
    }

    /// Steps over the first of `choices` that comes next.
    fn take(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        let found = choices.iter().find(|choice| self.rest.starts_with(**choice))?;
        self.rest = &self.rest[found.len()..];
        Some(found)
    }

    fn take_while(&mut self, accepts: impl Fn(char) -> bool) -> &'p str {
        let end = self.rest.find(|next| !accepts(next)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }
}
