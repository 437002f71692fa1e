//! The two long tables: program sources, and the tables that programs use.

use super::generators::*;
use super::names::{ProgramNames, write_table_name};
use crate::simulator::data::Table;

const SOURCES: usize = 2_870_000;
/// One row in so many is the inactive version of the program before it.
const INACTIVE_EVERY: u32 = 211;

const USES: usize = 28_000_000;
/// Every 64 rows belong to six programs, which start at these rows.
const PROGRAM_STARTS: [u32; 7] = [0, 9, 10, 42, 45, 59, 64];

const AUTHORS: &str = "SAP,SAP,SAP,DDIC,DEVELOPER,MUELLER,TANAKA,OKAFOR";

pub fn reposrc(seed: u64) -> Table {
    let names = ProgramNames::new(seed, SOURCES as u64);
    let name = text(move |draw, out| names.write(draw.row - (draw.row + 1) / INACTIVE_EVERY, out));
    let state = text(|draw, out| push(out, if (draw.row + 1) % INACTIVE_EVERY == 0 { "I" } else { "A" }));
    TableBuilder::new("REPOSRC", "Report Source Code", SOURCES, seed)
        .with("PROGNAME* CHAR 40", "Program name", name)
        .with("R3STATE* CHAR 1", "Active or inactive", state)
        .with("SQLX CHAR 1", "Source protection", blank())
        .with("EDTX CHAR 1", "Editor lock", one_of(",,,,,X"))
        .with("VARCL CHAR 1", "Case-sensitive", one_of("X,X,"))
        .with("DBAPL CHAR 1", "Application of the database", one_of(",,S"))
        .with("DBNA CHAR 2", "Logical database", one_of(",,,D$"))
        .with("CLAS CHAR 4", "Program class", one_of(",,,,TEST"))
        .with("TYPE CHAR 3", "Selection screen version", blank())
        .with("OCCURS CHAR 1", "Generated automatically", one_of(",,,X"))
        .with("SUBC CHAR 1", "Program type", one_of("I,I,1,K,F,M"))
        .with("APPL CHAR 1", "Application", one_of(",S,*,F"))
        .with("SECU CHAR 8", "Authorization group", one_of(",,,,,,SYSADMIN"))
        .with("CNAM CHAR 12", "Created by", one_of(AUTHORS))
        .with("CDAT DATS", "Created on", date(1996, 24))
        .with("UNAM CHAR 12", "Changed by", one_of(AUTHORS))
        .with("UDAT DATS", "Changed on", date(2020, 6))
        .with("UTIME TIMS", "Changed at", time())
        .with("VERN CHAR 6", "Version number", code(1, 40, 6))
        .with("LEVL CHAR 4", "Level", one_of("758,750,740,46C"))
        .with("RSTAT CHAR 1", "Status", one_of(",P,S,T"))
        .with("RMAND CHAR 3", "Client", one_of("000,000,001"))
        .with("RLOAD LANG", "Original language", one_of("D,E"))
        .with("FIXPT CHAR 1", "Fixed point arithmetic", one_of("X,X,"))
        .with("SSET CHAR 1", "Start only by variant", blank())
        .with("SDATE DATS", "Screen generated on", optional_date(30))
        .with("STIME CHAR 6", "Screen generated at", sometimes(30, time(), blank()))
        .with("IDATE DATS", "Include changed on", optional_date(30))
        .with("ITIME CHAR 6", "Include changed at", sometimes(30, time(), blank()))
        .with("LDBNAME CHAR 20", "Logical database name", one_of(",,,D$S"))
        .with("UCCHECK CHAR 1", "Unicode checks", one_of("X"))
        .with("DATALG INT4", "Length of the source", number(move |draw| blob_length(seed, draw.row).into()))
        .with("MAXLINELN INT4", "Longest line", integer(256))
        .with("DATA RAWSTRING", "Compressed source", blob(seed))
        .finish()
}

pub fn d010tab(seed: u64) -> Table {
    // Gives a row's program, the row's index within that program, and the program's number of rows.
    let locate = |row: u32| {
        let nth = PROGRAM_STARTS.partition_point(|&start| start <= row % 64) - 1;
        let start = PROGRAM_STARTS[nth];
        (row / 64 * 6 + nth as u32, row % 64 - start, PROGRAM_STARTS[nth + 1] - start)
    };
    let names = ProgramNames::new(seed, USES as u64 / 64 * 6);
    let table = text(move |draw, out| {
        let (_, index, count) = locate(draw.row);
        write_table_name(index, count, draw.random, out);
    });
    TableBuilder::new("D010TAB", "Tables Used by Programs", USES, seed)
        .with("MASTER* CHAR 40", "Main program", text(move |draw, out| names.write(locate(draw.row).0, out)))
        .with("TABNAME* CHAR 30", "Table name", table)
        .finish()
}
