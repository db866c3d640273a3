//! Small mistakes of the kinds that people make, chosen at random.

use fastrand::Rng;
use serde_json::{Value, json};

/// The object with one mistake in it, and what that is. `None` if the choice does not fit the place.
pub(crate) fn with_mistake(object: &Value, random: &mut Rng) -> Option<(Value, String)> {
    let mut places = Vec::new();
    add_places(object, "", &mut places);
    // The request's path holds these, so the server would not get to look at the object.
    places
        .retain(|place| !["/apiVersion", "/kind", "/metadata/namespace"].contains(&place.as_str()));
    let place = random.choice(places)?;
    let (parent, key) = place.rsplit_once('/')?;
    let key = key.replace("~1", "/").replace("~0", "~");
    let mut changed = object.clone();
    let what = match (random.u8(..8), changed.pointer_mut(parent)?) {
        (0, Value::Object(fields)) => {
            let (value, misspelt) = (fields.shift_remove(&key)?, misspell(&key, random)?);
            fields.insert(misspelt.clone(), value);
            format!("renamed to {misspelt}")
        }
        (1, Value::Object(fields)) => fields.shift_remove(&key).map(|_| "removed".to_owned())?,
        (2, Value::Object(fields)) => {
            let value = fields.shift_remove(&key)?;
            let mut above = parent.rsplit_once('/')?.0;
            if changed.pointer(above)?.is_array() {
                above = above.rsplit_once('/')?.0;
            }
            changed.pointer_mut(above)?.as_object_mut()?.entry(key).or_insert(value);
            "indented too little".to_owned()
        }
        (0..3, Value::Array(items)) => {
            items.push(items[key.parse::<usize>().ok()?].clone());
            "repeated".to_owned()
        }
        _ => {
            let value = changed.pointer_mut(&place)?;
            *value = wrong_value(value, random)?;
            format!("set to {:.80}", value.to_string())
        }
    };
    (changed != *object).then(|| (changed, format!("{place} {what}")))
}

fn add_places(value: &Value, at: &str, places: &mut Vec<String>) {
    let fields = value.as_object().into_iter().flatten();
    let keyed = fields.map(|(key, it)| (key.replace('~', "~0").replace('/', "~1"), it));
    let items = value.as_array().into_iter().flatten().enumerate();
    for (token, child) in keyed.chain(items.map(|(index, it)| (index.to_string(), it))) {
        let place = format!("{at}/{token}");
        add_places(child, &place, places);
        places.push(place);
    }
}

fn misspell(text: &str, random: &mut Rng) -> Option<String> {
    let mut letters: Vec<char> = text.chars().collect();
    let at = random.choice(0..letters.len())?;
    match random.u8(..4) {
        0 => drop(letters.remove(at)),
        1 => letters.swap(at, at.saturating_sub(1)),
        2 => letters.push('s'),
        _ => return Some(text.to_lowercase()),
    }
    Some(letters.into_iter().collect())
}

fn wrong_value(value: &Value, random: &mut Rng) -> Option<Value> {
    let choices = match value {
        Value::Bool(flag) => vec![json!(!flag), json!(flag.to_string())],
        Value::Number(number) => {
            let number = number.as_i64()?;
            vec![
                json!(0),
                json!(-1),
                json!(number + 1),
                json!(number.saturating_mul(1000)),
                json!(number.to_string()),
            ]
        }
        Value::String(text) => vec![
            json!(misspell(text, random)?),
            json!(text.to_uppercase()),
            json!(text.to_lowercase()),
            json!(text.replace('-', "_")),
            json!(format!("{text} ")),
            json!(format!("{text}-")),
            json!(format!("{text}.v2")),
            json!(format!("{text}-{}", "x".repeat(60))),
            json!(""),
            serde_json::from_str(text).unwrap_or(json!([text])),
        ],
        Value::Array(items) => vec![json!([]), items.first()?.clone()],
        Value::Object(_) => vec![json!({}), json!([value])],
        Value::Null => return None,
    };
    random.choice(choices)
}
