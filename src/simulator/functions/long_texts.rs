//! RFC_READ_TEXT: the lines of each long text whose key is in TEXT_LINES, in the same table.

use super::context::Context;
use super::typed::{Outputs, message};
use crate::simulator::custom::Invocation;
use crate::wire::abap::Literal::{self, Rows};

const KEY: [&str; 5] = ["MANDT", "TDOBJECT", "TDNAME", "TDID", "TDSPRAS"];

pub fn read(context: &mut Context, call: &Invocation) -> Outputs<'static> {
    let (mut rows, mut messages) = (Vec::new(), Vec::new());
    for wanted in call.get("TEXT_LINES").rows() {
        let key = KEY.map(|field| wanted.text_of(field));
        let Some(lines) = context.system.long_texts.get(&key) else {
            let [.., name, id, language] = &key;
            let text = format!("Text {name} ID {id} language {language} not found");
            messages.push(message("E", "TD 600", &text, &[name, id, language]));
            continue;
        };
        for (index, (format, line)) in lines.into_iter().enumerate() {
            // Its three digits start again after 999.
            let own =
                [("COUNTER", format!("{:03}", (index + 1) % 1000)), ("TDFORMAT", format), ("TDLINE", line)];
            rows.push(Literal::texts(KEY.into_iter().zip(key.clone()).chain(own)));
        }
    }
    context.work.delivered += rows.len();
    vec![("TEXT_LINES", Rows(rows)), ("MESSAGES", Rows(messages))]
}
