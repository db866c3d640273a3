//! Byte offsets as lines and columns.

/// A place as an editor shows it. Both numbers start at 1, and a column is one character.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    const START: Self = Self { line: 1, column: 1 };

    /// Counts from the start of the text. For many offsets use a [`PositionIndex`].
    pub(super) fn of(text: &str, offset: usize) -> Self {
        Self::START.advance(text.as_bytes(), 0, offset.min(text.len()))
    }

    fn advance(mut self, bytes: &[u8], mut from: usize, to: usize) -> Self {
        // Whole lines are counted much faster than they are walked.
        let part = &bytes[from..to];
        if let Some(last) = memchr::memrchr(b'\n', part)
            && memchr::memchr(b'\r', part).is_none()
        {
            self = Self { line: self.line + memchr::memchr_iter(b'\n', part).count(), column: 1 };
            from += last + 1;
        }
        for at in from..to {
            match bytes[at] {
                b'\r' if bytes.get(at + 1) == Some(&b'\n') => {}
                b'\r' | b'\n' => self = Self { line: self.line + 1, column: 1 },
                // Continuation bytes of UTF-8.
                0x80..=0xBF => {}
                _ => self.column += 1,
            }
        }
        self
    }
}

/// The position at every `STRIDE` bytes. Unlike a table of lines, it stays fast on one huge line.
pub(super) struct PositionIndex(Vec<Position>);

const STRIDE: usize = 512;

impl PositionIndex {
    pub(super) fn new(text: &str) -> Self {
        let mut position = Position::START;
        let mut marks = vec![position];
        for end in (STRIDE..=text.len()).step_by(STRIDE) {
            position = position.advance(text.as_bytes(), end - STRIDE, end);
            marks.push(position);
        }
        Self(marks)
    }

    pub(super) fn position(&self, text: &str, offset: usize) -> Position {
        let offset = offset.min(text.len());
        self.0[offset / STRIDE].advance(text.as_bytes(), offset - offset % STRIDE, offset)
    }
}
