//! Any file of manifests, through the model and every rule.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(documents) = seaworthy_document::yaml::read_documents(bytes) {
        seaworthy_fuzz::check(&documents);
    }
});
