use crate::behavior::flow_control::{everything, includes_subject, takes_all};
use crate::model::{CompactString, FlowRule, FlowSchema, Subject};

fn user(name: &str) -> Subject {
    Subject::User(name.into())
}

fn group(name: &str) -> Subject {
    Subject::Group(name.into())
}

fn account(namespace: &str, name: &str) -> Subject {
    Subject::ServiceAccount { namespace: namespace.into(), name: name.into() }
}

#[test]
fn a_subject_includes_only_callers_that_it_is_sure_to_name() {
    let as_user = || user("system:serviceaccount:shop:op");
    for (wide, narrow, includes) in [
        (user("ann"), user("ann"), true),
        (user("ann"), user("bob"), false),
        (user("*"), user("system:anonymous"), true),
        (group("system:authenticated"), user("ann"), true),
        (group("system:authenticated"), user("system:anonymous"), false),
        (group("system:authenticated"), group("*"), false),
        (group("system:serviceaccounts"), as_user(), true),
        (group("system:serviceaccounts"), group("system:serviceaccounts:shop"), true),
        (group("system:serviceaccounts"), user("ann"), false),
        (group("system:serviceaccounts:shop"), as_user(), true),
        (group("system:serviceaccounts:bank"), as_user(), false),
        (group("admins"), user("ann"), false),
        (account("shop", "*"), as_user(), true),
        (account("bank", "*"), as_user(), false),
        (account("shop", "op"), as_user(), true),
        (account("shop", "other"), as_user(), false),
        (as_user(), account("shop", "op"), true),
    ] {
        assert_eq!(includes_subject(&wide, &narrow), includes, "{wide:?} of {narrow:?}");
    }
}

#[test]
fn a_schema_takes_all_only_if_no_list_is_narrower() {
    let all = || everything(vec![user("ann")]);
    let takes = |wide: &FlowRule, narrow: &FlowRule| {
        let rules = Box::new([wide.clone()]);
        let wide = FlowSchema { level: "low".into(), precedence: Some(1), rules };
        takes_all(&wide, &user("ann"), narrow)
    };
    fn one() -> Box<[CompactString]> {
        Box::new(["one".into()])
    }
    let narrowings: [fn(&mut FlowRule); 7] = [
        |rule| rule.resources[0].verbs = one(),
        |rule| rule.resources[0].api_groups = one(),
        |rule| rule.resources[0].resources = one(),
        |rule| rule.resources[0].namespaces = one(),
        |rule| rule.resources[0].cluster_scope = false,
        |rule| rule.urls[0].verbs = one(),
        |rule| rule.urls[0].urls = one(),
    ];
    for narrowing in narrowings {
        let mut narrow = all();
        narrowing(&mut narrow);
        assert!(takes(&all(), &narrow) && takes(&narrow, &narrow), "{narrow:?}");
        assert!(!takes(&narrow, &all()), "{narrow:?}");
    }
    let nothing = FlowRule { resources: Box::new([]), urls: Box::new([]), ..all() };
    assert!(!takes(&everything(vec![user("bob")]), &nothing));
}
