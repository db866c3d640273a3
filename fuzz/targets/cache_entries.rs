//! An entry of the render cache, and damage that the first three bytes choose.
#![no_main]

use seaworthy::unstable::{decode_cache_entry, encode_cache_entry};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The fuzzer can copy a checksum out of the comparison, so some of its inputs are entries.
    if let Some(entry) = decode_cache_entry("key", bytes.to_vec()) {
        assert!(bytes.starts_with(&entry.unwrap_or_else(String::into_bytes)));
    }
    let [operation, place, value, content @ ..] = bytes else { return };
    let entry = match str::from_utf8(content) {
        Ok(message) if operation % 2 == 1 => Err(message),
        _ => Ok(content),
    };
    // A real key depends on the content too. So no content can hold an entry of its own key, which
    // would be all that is left of a file that is cut short.
    let key = &format!("{content:?}");
    let mut stored = Vec::new();
    encode_cache_entry(key, entry, &mut stored).unwrap();
    let expected = entry.map(<[u8]>::to_vec).map_err(str::to_owned);
    assert_eq!(decode_cache_entry(key, stored.clone()), Some(expected));
    assert_eq!(decode_cache_entry("other", stored.clone()), None);

    let mut damaged = stored.clone();
    let at = stored.len() - 1 - usize::from(*place) % stored.len();
    match operation / 2 % 5 {
        0 => damaged.truncate(at),
        1 => damaged[at] = *value,
        2 => damaged.insert(at, *value),
        3 => damaged[at..].fill(0),
        _ => damaged.extend_from_slice(&stored[at..]),
    }
    assert_eq!(decode_cache_entry(key, damaged.clone()).is_some(), damaged == stored);
});
