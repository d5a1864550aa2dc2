//! Dot paths into values, such as `args.0.total`.

use eutaxy_ir::{JsString, Value};

/// `undefined` where the path leads nowhere.
pub fn get(value: &Value, path: &str) -> Value {
    path.split('.').try_fold(value, child).cloned().unwrap_or(Value::Undefined)
}

/// A copy of `value` with `leaf` at `path`. Only a path's last step may be new.
pub fn set(value: &Value, path: &str, leaf: Value) -> Value {
    let (step, replacement) = match path.split_once('.') {
        Some((step, rest)) => (step, set(child(value, step).unwrap_or(&Value::Undefined), rest, leaf)),
        None => (path, leaf),
    };
    match (value, step.parse::<usize>()) {
        (Value::Array(elements), Ok(index)) if index < elements.len() => {
            let mut elements = elements.to_vec();
            elements[index] = replacement;
            Value::array(elements)
        }
        (Value::Object(entries), _) => {
            let mut entries = entries.to_vec();
            match entries.iter_mut().find(|(key, _)| key.is(step)) {
                Some(entry) => entry.1 = replacement,
                None => entries.push((step.into(), replacement)),
            }
            Value::object(entries)
        }
        _ => value.clone(),
    }
}

/// What a sentence calls the place: its last field, or the whole path where that is an index.
pub fn name(path: &str) -> &str {
    path.rsplit('.').next().filter(|last| last.parse::<usize>().is_err()).unwrap_or(path)
}

fn child<'a>(value: &'a Value, step: &str) -> Option<&'a Value> {
    match value {
        Value::Array(elements) => elements.get(step.parse::<usize>().ok()?),
        _ => value.field(&JsString::from(step)),
    }
}
