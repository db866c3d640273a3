use std::io::Write;
use std::process::{Command, Stdio};

use super::{Variable, substitute};

const VARIABLES: [(&str, &str); 5] =
    [("app", "cart"), ("host", "Shop.EU.example.com"), ("dir", "a/b/c1"), ("n", "2"), ("nil", "")];

/// Each text, and what Flux makes of it. `None` is an error.
const FORMS: &[(&str, Option<&str>)] = &[
    ("$app $$app $${app} $$${app} é$", Some("$app $app ${app} $cart é$")),
    ("${app}-${n}${nil}", Some("cart-2")),
    ("${no:=a} ${no:-b} ${no=c} ${no:+d} ${no:?e} ${nil:-f} ${no:-}", Some("a b c d e f ")),
    ("${app:=x} ${app:+x} ${no:-${nil:-a-${n}}-z} ${no:-$$}", Some("cart cart a-2-z $$")),
    ("${#app} ${app^} ${app^^} ${host,} ${app^,}", Some("4 Cart CART shop.EU.example.com cart")),
    ("${host,,}", Some("shop.eu.example.com")),
    (
        "${app:1} ${app:1:${n}} ${app:9} ${app:x} ${app:1:99} ${app: -1}",
        Some("art ar  cart art cart"),
    ),
    ("${app:${no:--3}:2}", Some("ar")),
    (
        "${host#*.} ${host##*.} ${host%.*} ${host%%.*}",
        Some("EU.example.com com Shop.EU.example Shop"),
    ),
    ("${dir##*/} ${app#*} ${app#[a-c]?} ${app#[^c]} ${dir%[0-9]}", Some("c1 art rt cart a/b/c1")),
    (r"${dir/\//-} ${dir//\//-} ${dir//\//} ${app/*/x}", Some("a-b/c1 a-b-c1 abc1 cart")),
    (
        "${app/#c/p} ${app/%t/d} ${app/#x/p} ${app/#c/} ${app/a/$$}",
        Some("part card cart cart c$rt"),
    ),
    ("${app-x}", None),
    ("${app[@]}", None),
    ("${app.name}", None),
    ("${}", None),
    ("${{ app }}", None),
    ("${app", None),
    ("${app:-x", None),
    ("${app:}", None),
    ("${app#}", None),
    ("${app/a}", None),
    ("${app#c${n}}", None),
    ("${app:1:-1}", None),
];

fn run(text: &str) -> Result<String, String> {
    substitute(text, &|name| match VARIABLES.iter().find(|(known, _)| *known == name) {
        Some((_, value)) => Variable::Known(value),
        None if name == "secret" => Variable::Unknown,
        None => Variable::Unset,
    })
}

#[test]
fn each_form_gives_its_result() {
    for (text, expected) in FORMS {
        assert_eq!(run(text).ok().as_deref(), *expected, "{text}");
    }
}

#[test]
#[ignore = "needs flux"]
fn flux_agrees_on_each_form() {
    for (text, expected) in FORMS {
        let mut flux = Command::new("flux");
        flux.arg("envsubst").envs(VARIABLES).env_remove("no");
        flux.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = flux.spawn().unwrap();
        child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        let result = output.status.success().then(|| printed.trim_end_matches('\n'));
        assert_eq!(result, *expected, "{text}");
    }
}

#[test]
fn what_cannot_be_known_becomes_a_placeholder() {
    assert_eq!(run("${secret} ${secret:=1} ${#secret}").unwrap(), "${secret} ${secret} ${secret}");
    assert_eq!(run("${no} ${no^^} ${no:-a-${secret}}").unwrap(), "${no} ${no} a-${secret}");
    assert_eq!(run("${app:-${secret}} ${app/a/${secret}}").unwrap(), "cart ${app}");
}

#[test]
fn an_error_quotes_the_expression() {
    let error = run("a: 1\nb: echo ${list[@]} more\n").unwrap_err();
    assert_eq!(error, "missing closing brace in `${list[@]}`");
}

#[test]
fn nesting_and_growth_are_limited() {
    assert!(run(&"${no:-".repeat(100_000)).unwrap_err().contains("limit of 32"));
    let growing = format!("{}x{}", "${host//${nil}/".repeat(20), "}".repeat(20));
    assert!(run(&growing).unwrap_err().contains("limit of 16 MiB"));
    assert!(run(&"${nil#?}".repeat(40_000)).unwrap_err().contains("limit of 16 MiB"));
}
