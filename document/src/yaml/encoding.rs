//! From a file's bytes to text, and back.

#[derive(Debug, Clone, Copy)]
pub(super) enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16 {
        big_endian: bool,
    },
    /// Invalid bytes were replaced, as kubectl replaces them, so the file cannot be rebuilt.
    Damaged,
}

const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";

pub(super) fn decode(mut bytes: Vec<u8>) -> (String, Encoding) {
    match bytes.as_slice() {
        [0xFF, 0xFE, rest @ ..] => decode_utf16(rest, false),
        [0xFE, 0xFF, rest @ ..] => decode_utf16(rest, true),
        start if start.starts_with(UTF8_BOM) => {
            bytes.drain(..UTF8_BOM.len());
            decode_utf8(bytes, Encoding::Utf8WithBom)
        }
        _ => decode_utf8(bytes, Encoding::Utf8),
    }
}

fn decode_utf8(bytes: Vec<u8>, encoding: Encoding) -> (String, Encoding) {
    let error = match String::from_utf8(bytes) {
        Ok(text) => return (text, encoding),
        Err(error) => error,
    };
    // Binary data is refused at its first NUL. Replacing all of it would triple its size first.
    let bytes = error.as_bytes();
    let end = memchr::memchr(0, bytes).map_or(bytes.len(), |nul| nul + 1);
    (String::from_utf8_lossy(&bytes[..end]).into_owned(), Encoding::Damaged)
}

fn decode_utf16(bytes: &[u8], big_endian: bool) -> (String, Encoding) {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
    let mut damaged = !odd_byte.is_empty();
    let text = char::decode_utf16(pairs.iter().copied().map(unit))
        .map(|decoded| {
            damaged |= decoded.is_err();
            decoded.unwrap_or(char::REPLACEMENT_CHARACTER)
        })
        .collect();
    (text, if damaged { Encoding::Damaged } else { Encoding::Utf16 { big_endian } })
}

impl Encoding {
    pub(super) fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Utf8 => Some(text.as_bytes().to_vec()),
            Self::Utf8WithBom => Some([UTF8_BOM, text.as_bytes()].concat()),
            Self::Utf16 { big_endian } => {
                let bytes = if big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
                Some([0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(bytes).collect())
            }
            Self::Damaged => None,
        }
    }
}
