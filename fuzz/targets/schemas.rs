//! A file of manifests and CRDs, through the linter's field checks and every report format.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let report = seaworthy_fuzz::lint(bytes);
    // One format for each input keeps the runs short.
    let formats = <seaworthy::Format as clap::ValueEnum>::value_variants();
    report.write(formats[bytes.len() % formats.len()], &mut Vec::new()).unwrap();
});
