//! SAP's long texts: their lines, and the two tables in which they show. STXH lists them. STXL holds their lines in a
//! form that only ABAP can unpack, so here it holds filler.

use std::collections::BTreeMap;

use super::data::{Catalog, Cell, Definition, Scratch, Source, Stored, Table};
use super::users::DEMO_CLIENT;
use crate::runtime::Monitor;

/// The client, object, name, ID and language.
pub type TextKey = [String; 5];
/// Each line's format and characters.
pub type TextLines = Vec<(String, String)>;

const KEY: [&str; 5] =
    ["MANDT* CLNT", "TDOBJECT* CHAR 10", "TDNAME* CHAR 70", "TDID* CHAR 4", "TDSPRAS* LANG"];
/// One in a thousand of the demo's sales orders has a note.
const DEMO_TEXTS: usize = 50;

const FILLER_COLUMN: usize = 7;
static FILLER: [u8; 7902] = [0xff; _];

fn definitions() -> [Definition; 2] {
    let columns = |others: &[&'static str]| [&KEY, others].concat();
    [
        Definition::built_in("STXH", "SAPscript Text File Header", &columns(&["TDTXTLINES NUMC 5"])),
        Definition::built_in(
            "STXL",
            "SAPscript Text File Lines",
            &columns(&["SRTF2* INT4", "CLUSTR INT2", "CLUSTD LRAW 7902"]),
        ),
    ]
}

/// Rows of STXL, which share their last column.
struct WithFiller(Stored);

impl Source for WithFiller {
    fn rows(&self) -> usize {
        self.0.rows()
    }

    fn cell<'a>(&'a self, row: usize, column: usize, scratch: &'a mut Scratch) -> Cell<'a> {
        if column == FILLER_COLUMN { Cell::Bytes(&FILLER) } else { self.0.cell(row, column, scratch) }
    }
}

#[derive(Default)]
pub struct LongTexts(Monitor<BTreeMap<TextKey, TextLines>>);

impl LongTexts {
    /// The demo's texts, whose tables it adds to `catalog`.
    pub fn demo(catalog: &Catalog) -> Self {
        definitions().into_iter().for_each(|definition| catalog.put(Table::empty(definition)));
        let note = |nth: usize| {
            let key =
                [DEMO_CLIENT, "VBBK", &format!("{:010}", 1 + 1000 * nth), "0001", "E"].map(str::to_owned);
            let gate = format!("Deliver to gate {} before noon, and call the", 1 + nth % 7);
            let lines = [("*", &*gate), ("", "warehouse an hour ahead."), ("*", "No partial deliveries.")];
            (key, Vec::from(lines.map(|(format, line)| (format.to_owned(), line.to_owned()))))
        };
        let texts = Self::default();
        texts.add(catalog, (0..DEMO_TEXTS).map(note).collect()).expect("the demo's texts are valid");
        texts
    }

    pub fn get(&self, key: &TextKey) -> Option<TextLines> {
        self.0.lock().get(key).cloned()
    }

    /// Each text replaces the one of its key.
    pub fn add(&self, catalog: &Catalog, texts: Vec<(TextKey, TextLines)>) -> Result<(), String> {
        let is_too_long = |text: &String, most| text.encode_utf16().count() > most;
        if texts
            .iter()
            .flat_map(|text| &text.1)
            .any(|(format, line)| is_too_long(format, 2) || is_too_long(line, 132))
        {
            return Err(
                "a line of a long text has a format of at most 2 characters, and at most 132 more".into()
            );
        }
        let [headers, lines] = definitions();
        let rows = |others: &dyn Fn(&TextLines) -> Vec<String>| {
            Vec::from_iter(texts.iter().map(|(key, lines)| [key.to_vec(), others(lines)].concat()))
        };
        let new_headers = Stored::from_texts(&headers, &rows(&|lines| vec![format!("{:05}", lines.len())]))?;
        let before_filler =
            Definition { columns: lines.columns[..FILLER_COLUMN].to_vec(), ..Definition::default() };
        let new_lines =
            Stored::from_texts(&before_filler, &rows(&|_| vec!["0".to_owned(), FILLER.len().to_string()]))?;
        let mut stored = self.0.lock();
        catalog.change_together(["STXH", "STXL"], |[stxh, stxl]| {
            if (&stxh.definition.columns, &stxl.definition.columns) != (&headers.columns, &lines.columns) {
                return Err("add_table has replaced STXH or STXL".to_owned());
            }
            Ok(vec![stxh.upsert(new_headers)?, stxl.upsert(WithFiller(new_lines))?])
        })?;
        stored.extend(texts);
        Ok(())
    }
}
