//! The events that hold a cause which no object's status does.

use std::collections::HashMap;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use seaworthy_policies::ObjectId;
use serde_json::Value;

use super::reporting::LiveCluster;

/// A storm of events is cut off after this many pages of 500.
const MOST_PAGES: usize = 20;

/// The newest message about each object, by its namespace, kind and name.
#[derive(Default)]
pub(super) struct Events(HashMap<[String; 3], (String, String)>);

impl Events {
    /// Those with one reason. If they cannot be listed, a notice says what goes unexplained.
    pub(super) fn read(cluster: &LiveCluster, reason: &str, notices: &mut Vec<String>) -> Self {
        let scope = cluster.namespace.map(|name| format!("/namespaces/{name}")).unwrap_or_default();
        let first = format!("/api/v1{scope}/events?limit=500&fieldSelector=reason={reason}");
        let (mut events, mut path) = (Self::default(), first.clone());
        for _ in 0..MOST_PAGES {
            let page: Value = match cluster.session.json(&path) {
                Ok(page) => page,
                Err(error) => {
                    notices.push(format!(
                        "cannot list {reason} events, so some causes may be missing: {error}"
                    ));
                    break;
                }
            };
            page["items"].as_array().into_iter().flatten().for_each(|event| events.add(event));
            let Some(token) = page["metadata"]["continue"].as_str().filter(|it| !it.is_empty())
            else {
                break;
            };
            path = format!("{first}&continue={}", utf8_percent_encode(token, NON_ALPHANUMERIC));
        }
        events
    }

    fn add(&mut self, event: &Value) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let key = ["namespace", "kind", "name"].map(|key| text(&event["involvedObject"][key]));
        let newest = self.0.entry(key).or_default();
        let seen = (text(&event["lastTimestamp"]), text(&event["message"]));
        if seen > *newest {
            *newest = seen;
        }
    }

    pub(super) fn about(&self, id: &ObjectId) -> Option<&str> {
        let key = [id.namespace(), id.kind(), id.name()].map(str::to_owned);
        self.0.get(&key).map(|(_, message)| message.as_str())
    }
}
