//! Long texts. Table STXH lists them, and RFC_READ_TEXT returns their lines, which STXL holds in a form that only ABAP
//! can unpack.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray};

use super::input::Input;
use super::many::{ManyCalls, ManyOptions};
use super::outputs::{Output, Outputs};
use super::request::CallOptions;
use crate::client::Client;
use crate::config::{Partitions, language};
use crate::error::{Error, Kind, Result};
use crate::filter::{Filter, Operator, Predicate, notation};
use crate::runtime::{CancelToken, Log};
use crate::scan::{Options, Scan, read_texts};
use crate::wire::abap::View;

const FUNCTION: &str = "RFC_READ_TEXT";
const KEY: [&str; 4] = ["TDOBJECT", "TDNAME", "TDID", "TDSPRAS"];
/// SAP reads each text with a query of its own, so a call of this many takes well under a second.
const TEXTS_IN_A_CALL: usize = 200;
/// The lengths to which SAP pads the numbers of documents, of their items and of materials.
const NUMBER_LENGTHS: [usize; 5] = [10, 12, 15, 16, 18];
/// A variable of a message holds this many characters.
const VARIABLE_LENGTH: usize = 50;

/// `None` stands for all.
#[derive(Debug, Clone, Default)]
pub struct TextSelection {
    pub object: String,
    pub names: Option<Vec<String>>,
    pub ids: Option<Vec<String>>,
    pub languages: Option<Vec<String>>,
    pub partitions: Option<Partitions>,
}

/// The columns of [`KEY`] and TEXT, in batches, of which there is at least one.
pub fn read_long_texts(
    client: &Arc<Client>,
    selection: &TextSelection,
    cancel: &CancelToken,
) -> Result<Vec<RecordBatch>> {
    let partitions = selection.partitions;
    let options = Options {
        filter: Some(filter(selection)?),
        partitions,
        ..Options::internal("STXH", &[&KEY[..], &["TDTXTLINES"]].concat())
    };
    let call = CallOptions { idempotent: true, ..CallOptions::default() };
    let calls = ManyCalls::new(
        client.clone(),
        FUNCTION,
        ManyOptions { call, partitions, ..ManyOptions::default() },
        cancel,
    )?;
    let mut keys = read_texts(
        &Scan::prepare(client, client.describe("STXH", cancel)?, &options, cancel)?.start()?,
        cancel,
    )?;
    keys.sort_unstable();
    if keys.is_empty() && selection.names.as_ref().is_none_or(|names| !names.is_empty()) {
        let object = &selection.object;
        client.log.warning(format!(
            "No long text of {object} matches. Table STXH lists the objects and names that exist."
        ));
    }
    let tenant = client.system(cancel)?.client;
    let tenant =
        if tenant.is_empty() { client.config.parameter("client").unwrap_or_default() } else { &tenant };
    let (mut unsent, mut batches) = (keys.chunks(TEXTS_IN_A_CALL), Vec::new());
    for (index, keys) in keys.chunks(TEXTS_IN_A_CALL).enumerate() {
        let outcome = loop {
            cancel.check().inspect_err(|_| calls.stop(true))?;
            while calls.has_room()
                && let Some(keys) = unsent.next()
            {
                calls.push(Ok(vec![("TEXT_LINES".to_owned(), wanted(tenant, keys))]), 1.0)?;
            }
            if let Some(outcome) = calls.poll(index) {
                break outcome;
            }
        };
        match &*outcome {
            Ok(outputs) => batches.push(batch(&joined(keys, outputs, &client.log)?)?),
            Err(failed) => {
                calls.stop(true);
                let mut error = failed.error.clone();
                error.details.retryable = None;
                return Err(error);
            }
        }
    }
    Ok(if batches.is_empty() { vec![batch(&[])?] } else { batches })
}

fn filter(selection: &TextSelection) -> Result<Filter> {
    let padded = |name: &String| {
        let digits = notation::visible(name);
        let is_short_number = !(digits.starts_with('0') && NUMBER_LENGTHS.contains(&digits.len()))
            && notation::whole_number(&digits) == Some(&digits);
        let lengths = NUMBER_LENGTHS.into_iter().filter(move |_| is_short_number);
        lengths.map(move |length| format!("{digits:0>length$}")).chain([name.clone()])
    };
    let language = |text: &String| {
        language::key(text.trim())
            .map(String::from)
            .map_err(|error| Error::config(error.message.replacen("lang ", "A language ", 1)))
    };
    let lists: [Option<Vec<String>>; 4] = [
        Some(vec![selection.object.clone()]),
        selection.names.as_ref().map(|names| names.iter().flat_map(padded).collect()),
        selection.ids.clone(),
        selection.languages.as_ref().map(|all| all.iter().map(language).collect()).transpose()?,
    ];
    let predicates = KEY
        .into_iter()
        .zip(lists)
        .filter_map(|(column, list)| Some(Predicate::of_texts(column, Operator::In, list?)));
    Ok(Filter::Any(vec![predicates.collect()]))
}

fn wanted(client: &str, keys: &[Vec<String>]) -> Input {
    let row = |key: &Vec<String>| {
        let fields = KEY.into_iter().zip(key.iter().map(String::as_str)).chain([("MANDT", client)]);
        Input::Fields(fields.map(|(name, text)| (name.to_owned(), Input::Text(text.to_owned()))).collect())
    };
    Input::Rows(keys.iter().map(row).collect())
}

/// The text of each key, but for those that have been deleted since they were listed. Each of `keys` is a row of
/// STXH: the key, and then its number of lines.
fn joined<'a>(keys: &'a [Vec<String>], outputs: &Outputs, log: &Log) -> Result<Vec<(&'a [String], String)>> {
    let rows = |name: &'static str| {
        let values = outputs.values.iter().filter(move |(it, _)| it == name);
        values
            .filter_map(|(_, it)| if let Output::Value(value) = it { Some(value.view()) } else { None })
            .flat_map(View::rows)
    };
    let mut lines = HashMap::<_, Vec<_>>::new();
    // In the order in which they came. Their COUNTER has only three digits.
    for row in rows("TEXT_LINES") {
        let line = (row.text_of("TDFORMAT"), row.field("TDLINE").map_or(&[][..], |it| it.bytes));
        lines.entry(KEY.map(|field| row.text_of(field)).to_vec()).or_default().push(line);
    }
    let mut deleted = HashSet::new();
    for message in rows("MESSAGES").filter(|it| matches!(&*it.text_of("TYPE"), "E" | "A" | "X")) {
        if (&*message.text_of("ID"), &*message.text_of("NUMBER")) != ("TD", "600") {
            return Err(Error::new(
                Kind::Function,
                format!("{FUNCTION} cannot read a text: {}.", message.text_of("MESSAGE")),
            ));
        }
        deleted.insert([1, 2].map(|nth| message.text_of(&format!("MESSAGE_V{nth}"))));
    }
    let mut texts = Vec::new();
    for row in keys {
        let (key, has_lines) = (&row[..KEY.len()], row[KEY.len()].contains(|c| ('1'..='9').contains(&c)));
        let named =
            [key[1].chars().take(VARIABLE_LENGTH).collect::<String>().trim_end().to_owned(), key[2].clone()];
        let units = lines.remove(key).map(|lines| join(&lines));
        if deleted.contains(&named) && units.as_ref().is_none_or(Vec::is_empty) {
            continue;
        }
        if units.is_none() && has_lines {
            let message =
                format!("{FUNCTION} returned no line of the text {key:?}, which STXH lists. Read it again.");
            return Err(Error::new(Kind::Data, message));
        }
        let units = units.unwrap_or_default();
        let text = String::from_utf16(&units).unwrap_or_else(|_| {
            log.warning(format!("The text {key:?} has half a surrogate pair, which became U+FFFD."));
            String::from_utf16_lossy(&units)
        });
        // These marks keep SAPscript from interpreting what is between them, such as `&`.
        texts.push((key, text.replace("<(>", "").replace("<)>", "")));
    }
    match lines.into_keys().next() {
        Some(stray) => Err(Error::new(
            Kind::Data,
            format!("{FUNCTION} returned a text that was not asked for: {stray:?}."),
        )),
        None => Ok(texts),
    }
}

/// Joins lines of UTF-16 by their formats, as SAPscript does. A surrogate pair may lie across two of them.
fn join(lines: &[(String, &[u8])]) -> Vec<u16> {
    let (mut units, mut ends_line) = (Vec::new(), false);
    for (index, (format, line)) in lines.iter().enumerate() {
        let joint = match format.as_str() {
            _ if index == 0 => "",
            "=" => "",
            "" | "(" if !ends_line => " ",
            _ => "\n",
        };
        let line = Vec::from_iter(crate::wire::text::units(line));
        let length = line.iter().rposition(|&unit| unit != u16::from(b' ')).map_or(0, |last| last + 1);
        if length > 0 || joint != " " {
            units.extend(joint.encode_utf16().chain(line[..length].iter().copied()));
        }
        // A command or a comment is no part of the paragraph around it.
        ends_line = matches!(format.as_str(), "/:" | "/*" | "/E");
    }
    units
}

fn batch(texts: &[(&[String], String)]) -> Result<RecordBatch> {
    let key = |index: usize| {
        Arc::new(StringArray::from_iter_values(texts.iter().map(|(key, _)| &key[index]))) as ArrayRef
    };
    let text: ArrayRef = Arc::new(StringArray::from_iter_values(texts.iter().map(|(_, text)| text)));
    let columns = KEY.into_iter().enumerate().map(|(index, name)| (name, key(index))).chain([("TEXT", text)]);
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, column)| (name, column, true)))
        .map_err(Error::internal)
}
