//! A text for Flux's substitution. Its last line is the value of the variable `a`.
#![no_main]

use seaworthy::unstable::{Variable, substitute};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (text, own) = input.rsplit_once('\n').unwrap_or((input, "é/ß.İ"));
    let lookup = |name: &str| match name {
        "a" | "app" => Variable::Known(own),
        "dir" | "host" => Variable::Known("a/b.EU/c1"),
        "n" => Variable::Known("2"),
        "nil" => Variable::Known(""),
        "s" => Variable::Unknown,
        _ => Variable::Unset,
    };
    let _ = substitute(text, &lookup);
    assert_eq!(substitute(&text.replace('$', "$$"), &lookup).as_deref(), Ok(text));
});
