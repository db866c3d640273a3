use crate::behavior::budget::is_valid;
use crate::rules::prelude::*;

pub(super) const RULE: Definition =
    Definition::new("pdb-invalid", &[Error], include_str!("pdb_invalid.md"), Check::Budget(check));

fn check<'a>(_: &Scope<'a>, budget: Of<'a, Budget>, out: &mut Findings<'a>) {
    const REFUSED: &str = "so the API server refuses the budget";
    for (key, text) in &budget.malformed {
        let (pointer, number) =
            (pointer!["spec", *key], text.parse::<i32>().ok().filter(|number| *number >= 0));
        let finding = out.raise(
            Error,
            &pointer,
            format!("{key} is the string {text:?} and not a percentage, {REFUSED}"),
        );
        match number {
            Some(number) => finding
                .help(format!("write {key}: {number}, without quotes"))
                .safe_fix([Edit::replace(pointer, number)]),
            None => finding.help("write a whole number, or a whole percentage such as 25%"),
        }
        .part(*key);
    }
    for (key, setting) in
        [(MIN_AVAILABLE, budget.min_available), (MAX_UNAVAILABLE, budget.max_unavailable)]
    {
        if let Some(amount) = setting.known().filter(|amount| !is_valid(*amount)) {
            out.raise(
                Error,
                pointer!["spec", key],
                format!("{key} {amount} is out of range, {REFUSED}"),
            )
            .part(key)
            .help("use a number from 0 up, or a percentage from 0% to 100%");
        }
    }
    // A placeholder may well expand to nothing.
    let is_written = |key, setting: Setting<_>| {
        setting.known().is_some() || budget.malformed.iter().any(|(bad, _)| *bad == key)
    };
    if is_written(MIN_AVAILABLE, budget.min_available)
        && is_written(MAX_UNAVAILABLE, budget.max_unavailable)
    {
        out.raise(
            Error,
            "/spec/minAvailable",
            format!("minAvailable and maxUnavailable are both set, {REFUSED}"),
        )
        .see(budget.object, "/spec/maxUnavailable", "also set")
        .help("keep one; maxUnavailable stays right when the replica count changes");
    }
}
