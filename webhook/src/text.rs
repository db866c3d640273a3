//! Makes users' text safe to put in a header, a report or a terminal.

/// One line of at most `most` bytes, with whatever a terminal would act on written as an escape.
pub(crate) fn one_line(text: String, most: usize) -> String {
    const CUT: &str = "...";
    if text.len() <= most && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text;
    }
    let mut line = String::new();
    for character in text.chars() {
        if character.is_control() || reorders_text(character) {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
        if line.len() > most {
            line.truncate(line.floor_char_boundary(most.saturating_sub(CUT.len())));
            line.push_str(CUT);
            break;
        }
    }
    line
}

fn reorders_text(character: char) -> bool {
    matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::one_line;

    #[test]
    fn escapes_controls_and_cuts_between_characters() {
        assert_eq!(one_line("a\nb\u{1b}[0m\u{202e}é".into(), 99), r"a\nb\u{1b}[0m\u{202e}é");
        assert_eq!(one_line("ééééé".into(), 8), "éé...");
        assert_eq!(one_line("12345678".into(), 8), "12345678");
    }
}
