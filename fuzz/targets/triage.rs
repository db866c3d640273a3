//! Any log.
#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../lint/src/triage"]
mod triage {
    mod causes;
    mod log;

    pub(crate) fn read(bytes: &[u8]) {
        static RECOGNISER: std::sync::OnceLock<log::Recogniser> = std::sync::OnceLock::new();
        let reading = log::read(bytes, RECOGNISER.get_or_init(log::Recogniser::new));
        assert!(reading.ok().is_none_or(|reading| reading.unrecognised <= reading.lines));
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| triage::read(bytes));
