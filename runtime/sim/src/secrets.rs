//! Keeps the values of a scenario's secrets out of everything that Eutaxy writes.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use eutaxy_report::{Address, Schedule, ScheduledTurn};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

/// What `encodeURIComponent` escapes, and what a form does.
const URI_COMPONENT: &AsciiSet = &FORM.remove(b'!').remove(b'~').remove(b'\'').remove(b'(').remove(b')');
const FORM: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'*');
/// A shorter value, such as `test`, is hidden only where it is a whole word.
const MIN_PART_LENGTH: usize = 6;
/// A shorter one, such as the `1` of `DEBUG=1`, only where it is a whole text.
const MIN_WORD_LENGTH: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Secrets {
    /// Each form that a value may take and what stands for it, the longest first.
    forms: Vec<(String, String)>,
    /// The values as they are.
    plain: Vec<(String, String)>,
}

impl Secrets {
    pub fn new(named: &[(String, String)]) -> Self {
        let named = named.iter().filter(|(_, value)| !value.is_empty());
        let plain: Vec<_> = named.map(|(name, value)| (value.clone(), format!("[secret {name}]"))).collect();
        let with_mask =
            |(value, mask): &(String, String)| forms(value).into_iter().zip(std::iter::repeat(mask.clone()));
        let mut forms: Vec<_> = plain.iter().flat_map(with_mask).collect();
        forms.sort_by_key(|(form, _)| std::cmp::Reverse(form.len()));
        Self { forms, plain }
    }

    pub fn hide(&self, text: &str) -> String {
        let (mut hidden, mut at) = (String::with_capacity(text.len()), 0);
        while let Some(letter) = text[at..].chars().next() {
            let is_here = |(form, _): &&(String, String)| {
                let is_word = || {
                    !text[..at].ends_with(char::is_alphanumeric)
                        && !text[at + form.len()..].starts_with(char::is_alphanumeric)
                };
                text[at..].starts_with(form)
                    && (form.len() >= MIN_PART_LENGTH || form.len() >= MIN_WORD_LENGTH && is_word() || text == form)
            };
            match self.forms.iter().find(is_here) {
                Some((form, mask)) => {
                    hidden.push_str(mask);
                    at += form.len();
                }
                None => {
                    hidden.push(letter);
                    at += letter.len_utf8();
                }
            }
        }
        hidden
    }

    pub fn hide_in_place(&self, text: &mut String) {
        *text = self.hide(text);
    }

    /// In strings and keys, and where a body was parsed into the number or the JSON that a secret spells.
    pub fn hide_in_json(&self, value: &mut Value) {
        let spells = |(secret, _): &&(String, String)| {
            secret.len() >= MIN_WORD_LENGTH && serde_json::from_str::<Value>(secret).is_ok_and(|it| it == *value)
        };
        let can_be_secret = value.is_object() || value.is_array() || value.is_number();
        if let Some((_, mask)) = self.plain.iter().filter(|_| can_be_secret).find(spells) {
            *value = mask.as_str().into();
            return;
        }
        match value {
            Value::String(text) => self.hide_in_place(text),
            Value::Array(elements) => elements.iter_mut().for_each(|element| self.hide_in_json(element)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| self.hide_in_json(field));
                *fields = std::mem::take(fields).into_iter().map(|(key, field)| (self.hide(&key), field)).collect();
            }
            _ => {}
        }
    }

    pub fn hide_in_schedule(&self, schedule: &mut Schedule) {
        for_each_text(schedule, |text| self.hide_in_place(text));
    }

    /// Undoes [`Self::hide_in_schedule`], so that a stored schedule finds its places again.
    pub fn restore_in_schedule(&self, schedule: &mut Schedule) {
        for_each_text(schedule, |text| self.plain.iter().for_each(|(value, mask)| *text = text.replace(mask, value)));
    }
}

fn for_each_text(schedule: &mut Schedule, mut change: impl FnMut(&mut String)) {
    let turns = schedule.turns.iter_mut().flat_map(|turn| match turn {
        ScheduledTurn::Switch { after, take } => [after.as_mut(), Some(take)],
        ScheduledTurn::Pick { at, .. } => [Some(at), None],
    });
    for Address { invocation, target, detail, .. } in
        schedule.faults.iter_mut().map(|it| &mut it.at).chain(turns.flatten())
    {
        [invocation, target, detail].into_iter().for_each(&mut change);
    }
}

/// As it is, in a URL, in a JSON string, and in base 64 at each of the three offsets that `user:secret` can give it.
fn forms(value: &str) -> Vec<String> {
    let quoted = Value::from(value).to_string();
    let in_form = utf8_percent_encode(value, FORM).to_string();
    let in_url = utf8_percent_encode(value, URI_COMPONENT).to_string();
    let mut forms = vec![value.to_owned(), quoted[1..quoted.len() - 1].to_owned(), in_form.replace("%20", "+"), in_url];
    for skipped in 0..3 {
        let bytes = value.as_bytes().get(skipped..).unwrap_or_default();
        let whole_groups = &bytes[..bytes.len() / 3 * 3];
        let encoded = [STANDARD_NO_PAD.encode(whole_groups), URL_SAFE_NO_PAD.encode(whole_groups)];
        forms.extend(encoded.into_iter().filter(|form| form.len() >= 8));
    }
    forms.dedup();
    forms
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(value: &str) -> Secrets {
        Secrets::new(&[("KEY".to_owned(), value.to_owned())])
    }

    #[test]
    fn a_secret_is_hidden_in_its_usual_encodings() {
        let secrets = secrets("sk live/\"9f3a\"+0123");
        assert_eq!(secrets.hide("Bearer sk live/\"9f3a\"+0123!"), "Bearer [secret KEY]!");
        assert_eq!(secrets.hide("?key=sk%20live%2F%229f3a%22%2B0123"), "?key=[secret KEY]");
        assert_eq!(secrets.hide(r#"{"key":"sk live/\"9f3a\"+0123"}"#), r#"{"key":"[secret KEY]"}"#);
        for user in ["", "a", "ab"] {
            let basic = STANDARD_NO_PAD.encode(format!("{user}:sk live/\"9f3a\"+0123"));
            assert!(secrets.hide(&basic).contains("[secret KEY]"), "{basic}");
        }
    }

    #[test]
    fn a_short_value_does_not_garble_other_words() {
        assert_eq!(secrets("test").hide("the latest test"), "the latest [secret KEY]");
        assert_eq!((secrets("1").hide("msg-1#1"), secrets("1").hide("1")), ("msg-1#1".into(), "[secret KEY]".into()));
    }

    #[test]
    fn a_secret_that_was_parsed_is_hidden_too() {
        let mut body = serde_json::json!({ "pin": 482913, "count": 4 });
        secrets("482913").hide_in_json(&mut body);
        assert_eq!(body, serde_json::json!({ "pin": "[secret KEY]", "count": 4 }));
    }
}
