//! Enough of the POSIX shell to find the words of each command in a `sh -c` script.
//!
//! Word splitters such as `shlex` know neither operators nor variables, and both decide which flags
//! a program gets.

use std::iter::Peekable;
use std::str::Chars;

use super::launch::Word;

pub(super) fn is_shell(word: &Word<'_>) -> bool {
    matches!(file_name(word), "sh" | "bash" | "dash" | "ash" | "zsh")
}

pub(super) fn file_name<'w>(word: &'w Word<'_>) -> &'w str {
    word.text.rsplit('/').next().unwrap_or_default()
}

/// Where the script is, if these words run a shell with `-c`.
pub(super) fn script_position(words: &[Word<'_>]) -> Option<usize> {
    let takes_script = |word: &Word<'_>| {
        word.text.strip_prefix('-').is_some_and(|letters| {
            letters.contains('c') && letters.chars().all(|letter| "ceilux".contains(letter))
        })
    };
    let flag = words.iter().position(takes_script)?;
    let at = flag + 1 + words[flag + 1..].iter().position(|word| !word.text.starts_with('-'))?;
    // With no command, the image's entrypoint may be the shell.
    (words[..flag].iter().any(is_shell) || (flag == 0 && words[at].text.contains(' ')))
        .then_some(at)
}

/// The commands of a script. `parameters` are `$0`, `$1` and so on.
pub(super) fn split<'a>(
    script: &Word<'a>,
    parameters: &[Word<'a>],
    variable: impl Fn(&str) -> Option<Word<'a>>,
) -> Vec<Vec<Word<'a>>> {
    let mut splitter =
        Splitter { script, commands: vec![Vec::new()], word: None, assigned: Default::default() };
    let mut characters = script.text.chars().peekable();
    let (mut quote, mut passed_on) = (None, false);
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (Some('\''), _) => splitter.push(character),
            (_, '\\') => match characters.next() {
                None | Some('\n') => {}
                Some(escaped) => splitter.push(escaped),
            },
            (_, '$') if !passed_on && characters.next_if_eq(&'@').is_some() => {
                passed_on = true;
                splitter.extend(parameters.iter().skip(1).cloned());
            }
            (_, '$') => splitter.substitute(&mut characters, quote.is_some(), &variable),
            (Some(_), _) => splitter.push(character),
            (None, '\'' | '"') => quote = Some(character),
            (None, '#') if splitter.word.is_none() => {
                while characters.next_if(|next| *next != '\n').is_some() {}
            }
            (None, ' ' | '\t' | '\r') => splitter.end_word(),
            (None, '\n' | ';' | '&' | '|') => splitter.end_command(),
            (None, _) => splitter.push(character),
        }
    }
    splitter.end_command();
    splitter.commands.retain(|command| !command.is_empty());
    splitter.commands
}

struct Splitter<'s, 'a> {
    script: &'s Word<'a>,
    commands: Vec<Vec<Word<'a>>>,
    word: Option<Word<'a>>,
    /// Variables that the script has set itself, whose values are then not followed.
    assigned: foldhash::HashSet<String>,
}

impl<'a> Splitter<'_, 'a> {
    fn push(&mut self, character: char) {
        self.push_from(character, self.script);
    }

    fn push_from(&mut self, character: char, source: &Word<'a>) {
        let word = self.word.get_or_insert_with(|| Word {
            text: "".into(),
            origin: source.origin,
            config_map: None,
            verbatim: false,
        });
        word.config_map = word.config_map.or(source.config_map);
        word.text.to_mut().push(character);
    }

    fn end_word(&mut self) {
        let word = self.word.take();
        self.assigned.extend(
            word.as_ref()
                .and_then(|word| word.text.split_once('='))
                .map(|(name, _)| name.to_owned()),
        );
        self.extend(word);
    }

    fn extend(&mut self, words: impl IntoIterator<Item = Word<'a>>) {
        if let Some(command) = self.commands.last_mut() {
            command.extend(words);
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        self.commands.push(Vec::new());
    }

    /// Reads what follows a `$`: `NAME` or `{NAME}` is replaced if its value is known, and all else
    /// is kept.
    fn substitute(
        &mut self,
        characters: &mut Peekable<Chars<'_>>,
        quoted: bool,
        variable: impl Fn(&str) -> Option<Word<'a>>,
    ) {
        let mut ahead = characters.clone();
        let braced = ahead.next_if_eq(&'{').is_some();
        let name: String = std::iter::from_fn(|| {
            ahead.next_if(|next| next.is_ascii_alphanumeric() || *next == '_')
        })
        .collect();
        let is_plain = (!braced || ahead.next() == Some('}')) && !self.assigned.contains(&name);
        let value = if is_plain { variable(&name) } else { None };
        let Some(value) = value else {
            return self.push('$');
        };
        *characters = ahead;
        for character in value.text.chars() {
            if character.is_whitespace() && !quoted {
                self.end_word();
            } else {
                self.push_from(character, &value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::behavior::launch::Origin;

    fn word(text: &str) -> Word<'_> {
        Word { text: text.into(), origin: Origin::Arg(0), config_map: None, verbatim: true }
    }

    fn commands(script: &str) -> Vec<String> {
        let parameters = [word("sh"), word("--last")];
        let split =
            split(&word(script), &parameters, |name| (name == "OPTS").then(|| word("-a -b")));
        split
            .iter()
            .map(|words| words.iter().map(|word| &*word.text).collect::<Vec<_>>().join("|"))
            .collect()
    }

    #[test]
    fn splits_commands_words_and_variables() {
        assert_eq!(
            commands("cd /a && exec x \\\n $OPTS \"${OPTS}\" '$OPTS' # no\ny;z"),
            ["cd|/a", "exec|x|-a|-b|-a -b|$OPTS", "y", "z"]
        );
        assert_eq!(commands("x a#b $OTHER ${OPTS:-c} \"$@\""), ["x|a#b|$OTHER|${OPTS:-c}|--last"]);
    }

    #[test]
    fn does_not_follow_a_variable_that_the_script_sets() {
        assert_eq!(commands("OPTS=-c; x $OPTS"), ["OPTS=-c", "x|$OPTS"]);
    }

    #[test]
    fn finds_the_script_only_behind_a_shell() {
        let position = |words: &[&str]| {
            script_position(&words.iter().map(|text| word(text)).collect::<Vec<_>>())
        };
        assert_eq!(position(&["/bin/bash", "-euc", "--", "x"]), Some(3));
        assert_eq!(position(&["-c", "exec x"]), Some(1));
        assert_eq!(position(&["-c", "/etc/app.conf"]), None);
        assert_eq!(position(&["python", "-c", "import x"]), None);
    }
}
