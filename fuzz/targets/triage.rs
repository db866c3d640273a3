//! Any log.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(summary) = seaworthy::unstable::read_log(bytes) {
        assert!(summary.unrecognised <= summary.lines);
    }
});
