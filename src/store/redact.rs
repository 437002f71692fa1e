//! Takes keys, tokens and signatures out of the errors of object stores.

use std::cmp::Reverse;
use std::sync::Arc;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::runtime::Monitor;

const MASK: &str = "***";
/// A shorter text protects nothing, and masking it would tear words apart.
const SHORTEST_SECRET: usize = 4;

/// The secrets of one store. Clones share the list, which grows as credentials are renewed.
#[derive(Clone)]
pub struct Redactor(Arc<Monitor<Vec<String>>>);

impl Redactor {
    pub fn new(secrets: &[String]) -> Self {
        let redactor = Self(Arc::new(Monitor::new(Vec::new())));
        secrets.iter().for_each(|secret| redactor.add(secret));
        redactor
    }

    /// Also adds the forms that the secret has inside and outside a URL.
    pub fn add(&self, secret: &str) {
        const IN_A_QUERY: &percent_encoding::AsciiSet =
            &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
        let decoded = percent_decode_str(secret).decode_utf8_lossy().into_owned();
        let mut known = self.0.lock();
        for form in [secret.to_owned(), utf8_percent_encode(&decoded, IN_A_QUERY).to_string(), decoded] {
            if form.len() >= SHORTEST_SECRET && !known.contains(&form) {
                known.push(form);
            }
        }
        // One secret can contain another.
        known.sort_by_key(|secret| Reverse(secret.len()));
    }

    pub fn redact(&self, text: &str) -> String {
        let text = self.0.lock().iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK));
        without_signatures(&without_details(&text))
    }
}

/// Cuts an error in XML down to its code and message. The rest can repeat the request, with its credentials.
fn without_details(error: &str) -> String {
    let Some((before, body)) = error.split_once("<Error>") else { return error.to_owned() };
    let element = |name| {
        let content = body.split_once(&format!("<{name}>"))?.1.split(['<', '\n']).next()?;
        Some(content.trim_end().trim_end_matches('.'))
    };
    let said: Vec<_> = ["Code", "Message"].into_iter().filter_map(element).collect();
    let before = before.split_once("<?xml").map_or(before, |(start, _)| start);
    format!("{}{}", before.trim_end_matches('\u{feff}'), said.join(": "))
}

/// Masks the signature of any shared access signature (SAS), however it is encoded.
fn without_signatures(text: &str) -> String {
    let is_signature = |c: char| c.is_ascii_alphanumeric() || "%+/=*".contains(c);
    let mut parts = text.split("sig=");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| format!("{text}sig={MASK}{}", part.trim_start_matches(is_signature)))
}
