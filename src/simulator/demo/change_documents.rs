//! SAP's log of changes: CDHDR has a row for each change of an object, and TCDOB lists the classes of objects.

use std::sync::Arc;

use super::calendar::created_on;
use super::generators::*;
use super::lookup::Lookup;
use super::{line_items, purchasing, sales};
use crate::simulator::data::{Definition, Table};

const FIRST_CHANGE: u64 = 1;
/// The number that the first new change document gets.
pub const NEXT_CHANGE: u64 = 1_000_000;

/// A class of objects, such as sales orders.
#[derive(Clone, Copy)]
pub struct Class {
    pub name: &'static str,
    /// The transaction that changes such an object.
    pub transaction: &'static str,
    /// The columns whose values, end to end, are an object's OBJECTID.
    pub id_columns: &'static [&'static str],
    /// Its rows in TCDOB. A `+` marks a table that has many rows for one object.
    tables: &'static str,
}

pub const BELEG: Class = Class {
    name: "BELEG",
    transaction: "FB05",
    id_columns: &["MANDT", "BUKRS", "BELNR", "GJAHR"],
    tables: "BKPF BSEG+",
};
pub const DEBI: Class =
    Class { name: "DEBI", transaction: "XD02", id_columns: &["KUNNR"], tables: "KNA1 KNB1 KNVV" };
pub const EINKBELEG: Class = Class {
    name: "EINKBELEG",
    transaction: "ME22N",
    id_columns: &["EBELN"],
    tables: "EKKO EKPO+ EKET+ EKKN+",
};
/// SAP logs MAKT under the name of a structure, DMAKT.
pub const MATERIAL: Class = Class {
    name: "MATERIAL",
    transaction: "MM02",
    id_columns: &["MATNR"],
    tables: "MARA MARC MARD MBEW MVKE DMAKT+",
};
pub const VERKBELEG: Class = Class {
    name: "VERKBELEG",
    transaction: "VA02",
    id_columns: &["VBELN"],
    tables: "VBAK VBAP+ VBEP+ VBKD+ VBPA+",
};

/// The past changes of one class: one for every `every`th row of the table of its objects.
struct History {
    class: Class,
    id_columns: Vec<Lookup>,
    every: u32,
    changes: u32,
    /// The date of the change, by the object's row.
    date: Box<dyn Fn(u32) -> String + Send + Sync>,
}

impl History {
    fn new(
        class: Class,
        objects: &Table,
        every: u32,
        date: impl Fn(u32) -> String + Send + Sync + 'static,
    ) -> Self {
        let id_columns = class.id_columns.iter().map(|column| Lookup::new(objects, column)).collect();
        Self {
            class,
            id_columns,
            every,
            changes: (objects.rows() as u32).div_ceil(every),
            date: Box::new(date),
        }
    }

    /// For objects whose tables do not tell when they were changed.
    fn unstamped(class: Class, objects: &Table, every: u32) -> Self {
        let count = objects.rows() as u32;
        Self::new(class, objects, every, move |row| created_on(row, count).format("%Y%m%d").to_string())
    }
}

/// The history to which a row of CDHDR belongs, and the row of the object that was changed.
fn locate(histories: &[History], mut row: u32) -> (&History, u32) {
    for history in histories {
        if row < history.changes {
            return (history, row * history.every);
        }
        row -= history.changes;
    }
    unreachable!("CDHDR has as many rows as its histories have changes")
}

/// The tables with whose stamps CDHDR agrees.
pub struct Logged<'a> {
    pub bkpf: &'a Table,
    pub bseg: &'a Table,
    pub kna1: &'a Table,
    pub ekko: &'a Table,
    pub ekpo: &'a Table,
    pub mara: &'a Table,
    pub vbak: &'a Table,
}

pub fn cdhdr(seed: u64, Logged { bkpf, bseg, kna1, ekko, ekpo, mara, vbak }: Logged) -> Table {
    let cleared = Lookup::new(bseg, "AUGCP");
    let (purchase_changed, sale_changed) = (Lookup::new(ekpo, "AEDAT"), Lookup::new(vbak, "AEDAT"));
    // In the order of the classes' names, as the key demands.
    let histories = Arc::new([
        History::new(BELEG, bkpf, line_items::CLEARED_EVERY, move |row| {
            cleared.get(line_items::ITEMS.first_item(row))
        }),
        History::unstamped(DEBI, kna1, 4),
        History::new(EINKBELEG, ekko, purchasing::CHANGED_EVERY, move |row| {
            purchase_changed.get(purchasing::ITEMS.first_item(row))
        }),
        History::unstamped(MATERIAL, mara, 25),
        History::new(VERKBELEG, vbak, sales::CHANGED_EVERY, move |row| sale_changed.get(row)),
    ]);
    let rows: u32 = histories.iter().map(|history| history.changes).sum();
    let texts = |value: fn(&History, u32) -> String| {
        let histories = histories.clone();
        by_row(move |row| {
            let (history, object) = locate(&*histories, row);
            value(history, object)
        })
    };
    let id = texts(|history, object| history.id_columns.iter().map(|column| column.get(object)).collect());
    TableBuilder::new("CDHDR", "Change Document Header", rows as usize, seed)
        .with("MANDANT* CLNT", "Client", one_of("001"))
        .with("OBJECTCLAS* CHAR 15", "Object class", texts(|history, _| history.class.name.into()))
        .with("OBJECTID* CHAR 90", "Object", id)
        .with("CHANGENR* CHAR 10 = ALPHA", "Change number", counter(FIRST_CHANGE, 1, rows, 10))
        .with("USERNAME CHAR 12", "Changed by", one_of("CLERK1,CLERK2,BATCH"))
        .with("UDATE DATS", "Changed on", texts(|history, object| (history.date)(object)))
        .with("UTIME TIMS", "Changed at", time())
        .with("TCODE CHAR 20", "Transaction code", texts(|history, _| history.class.transaction.into()))
        .with("PLANCHNGNR CHAR 12", "Planned change number", blank())
        .with("ACT_CHNGNO CHAR 10", "Number of the resulting change", blank())
        .with("WAS_PLANND CHAR 1", "Made from a planned change", blank())
        .with("CHANGE_IND CHAR 1", "Insert, update or delete", one_of("U"))
        .with("LANGU LANG", "Language", one_of("E"))
        .with("VERSION CHAR 3", "Version", one_of("000"))
        .finish()
}

pub fn tcdob() -> Table {
    let columns =
        ["OBJECT* CHAR 15", "TABNAME* CHAR 30", "MULTCASE CHAR 1", "DOCUDEL CHAR 1", "DOCUINS CHAR 1"];
    let rows = [BELEG, DEBI, EINKBELEG, MATERIAL, VERKBELEG].into_iter().flat_map(|class| {
        class.tables.split(' ').map(move |table| {
            [class.name, table.trim_end_matches('+'), if table.ends_with('+') { "X" } else { "" }, "", ""]
        })
    });
    let definition = Definition::built_in("TCDOB", "Objects for Change Document Creation", &columns);
    Table::built_in(definition, &rows.collect::<Vec<_>>())
}
