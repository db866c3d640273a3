//! Any body of an admission request.
#![no_main]

libfuzzer_sys::fuzz_target!(|body: &[u8]| seaworthy_webhook::internals::review(body));
