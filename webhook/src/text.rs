//! Makes users' text safe to put in a header, a report or a terminal.

use seaworthy_policies::inert;

/// One line of at most `most` bytes, with whatever a terminal would act on written as an escape.
pub(crate) fn one_line(text: String, most: usize) -> String {
    const CUT: &str = "...";
    if text.len() <= most && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text;
    }
    let mut line = inert(&text[..text.ceil_char_boundary(most + 1)]).into_owned();
    if line.len() > most {
        line.truncate(line.floor_char_boundary(most.saturating_sub(CUT.len())));
        line.push_str(CUT);
    }
    line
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
