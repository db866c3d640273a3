//! RFC 6901 JSON Pointers as plain strings. `jsonptr` does the escaping.

use std::borrow::Cow;

use jsonptr::Token;

/// The unescaped steps of a pointer. A step whose escapes are malformed is given as it is written.
pub fn tokens(pointer: &str) -> impl Iterator<Item = Cow<'_, str>> {
    // Steps are short, and a lone `char` pattern starts a search that pays off only on long text.
    pointer.split(['/']).skip(1).map(unescape)
}

/// Appends one step, escaping it.
pub fn push(pointer: &mut String, token: &str) {
    pointer.push('/');
    pointer.push_str(Token::new(token).encoded());
}

fn unescape(step: &str) -> Cow<'_, str> {
    // Almost no step has an escape, and those are borrowed.
    if step.bytes().any(|byte| byte == b'~')
        && let Ok(token) = Token::from_encoded(step)
    {
        return token.decoded().into_owned().into();
    }
    step.into()
}

#[cfg(test)]
mod tests {
    use super::{push, tokens};

    #[test]
    fn any_key_survives_being_pushed_and_read_back() {
        let keys = ["spec", "", "a/b", "~", "~1", "~01", "/~/", "é~é/"];
        let mut pointer = String::new();
        for key in keys {
            push(&mut pointer, key);
        }
        assert_eq!(pointer, "/spec//a~1b/~0/~01/~001/~1~0~1/é~0é~1");
        assert_eq!(tokens(&pointer).collect::<Vec<_>>(), keys);
    }

    #[test]
    fn a_malformed_escape_is_kept_as_written() {
        assert_eq!(tokens("/a~b/c~/~2").collect::<Vec<_>>(), ["a~b", "c~", "~2"]);
    }
}
