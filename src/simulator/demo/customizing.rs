//! The short tables that every system has: clients, units and currencies.

use crate::simulator::data::{Definition, Table};

fn from_lines(definition: Definition, lines: &[&str]) -> Table {
    Table::built_in(
        definition,
        &lines.iter().map(|line| line.split(',').collect::<Vec<_>>()).collect::<Vec<_>>(),
    )
}

pub fn t000() -> Table {
    #[rustfmt::skip]
    let columns = [
        "MANDT* CLNT", "MTEXT CHAR 25", "ORT01 CHAR 25", "MWAER CUKY", "ADRNR CHAR 10", "CCCATEGORY CHAR 1",
        "CCCORACTIV CHAR 1", "CCNOCLIIND CHAR 1", "CCCOPYLOCK CHAR 1", "CCNOCASCAD CHAR 1", "CCSOFTLOCK CHAR 1",
        "CCORIGCONT CHAR 1", "CCIMAILDIS CHAR 1", "CCTEMPLOCK CHAR 1", "CHANGEUSER CHAR 12", "CHANGEDATE DATS",
        "LOGSYS CHAR 10",
    ];
    let rows = [
        "000,SAP SE,Walldorf,EUR,,S,2,,X,,,,,,,00000000,",
        "001,Demo company,Zürich,CHF,,C,1,,,,,,,,DDIC,20250314,SIMCLNT001",
        "002,Training,東京,JPY,,T,1,3,L,,,,,,DDIC,20251102,SIMCLNT002",
    ];
    let definition = Definition { cross_client: true, ..Definition::built_in("T000", "Clients", &columns) };
    from_lines(definition, &rows)
}

pub fn t006() -> Table {
    #[rustfmt::skip]
    let columns = [
        "MANDT* CLNT", "MSEHI* UNIT 3", "DIMID CHAR 6", "ZAEHL INT4", "NENNR INT4", "EXP10 INT2", "ADDKO DEC 9,6",
        "ISOCODE CHAR 3", "TEMP_VALUE FLTP",
    ];
    let rows = [
        "001,FA,TEMP,5,9,0,255.372222,FAH,0",
        "001,G,MASS,1,1000,0,0,GRM,0",
        "001,GC,TEMP,1,1,0,273.15,CEL,0",
        "001,KG,MASS,1,1,0,0,KGM,0",
        "001,L15,VOLUME,1,1000,0,0,,15.555555555555555",
        "001,NAM,LENGTH,1,1,-9,0,C45,0",
        "001,TAG,TIME,86400,1,0,0,DAY,0",
    ];
    from_lines(Definition::built_in("T006", "Units of Measurement", &columns), &rows)
}

pub fn t006a() -> Table {
    let columns = ["MANDT* CLNT", "SPRAS* LANG", "MSEHI* UNIT 3", "MSEH3 CHAR 3", "MSEHT CHAR 10"];
    let rows = [
        "001,D,KG,KG,kg",
        "001,D,ST,ST,Stück",
        "001,D,TAG,TAG,Tage",
        "001,E,KG,KG,kg",
        "001,E,ST,PC,Piece",
        "001,E,TAG,DAY,Days",
    ];
    from_lines(Definition::built_in("T006A", "Assign Internal to Language-Dependent Unit", &columns), &rows)
}

pub fn tcurr() -> Table {
    #[rustfmt::skip]
    let columns = [
        "MANDT* CLNT", "KURST* CHAR 4", "FCURR* CUKY", "TCURR* CUKY", "GDATU* CHAR 8", "UKURS DEC 9,5",
        "FFACT DEC 9", "TFACT DEC 9",
    ];
    // GDATU is the date's complement to 99999999, and a negative rate is quoted the other way round.
    let rows = [
        "001,M,CHF,EUR,79739898,1.0625,1,1",
        "001,M,EUR,USD,79739898,1.1742,1,1",
        "001,M,JPY,EUR,79739898,-184.09,1000,1",
        "001,M,USD,EUR,79739898,-1.1742,1,1",
        "002,M,USD,EUR,79739898,0.85164,1,1",
    ];
    from_lines(Definition::built_in("TCURR", "Exchange Rates", &columns), &rows)
}

pub fn tcurx() -> Table {
    let with = |decimals: &'static str, currencies: &'static str| {
        currencies.split(' ').map(move |currency| [currency, decimals])
    };
    let rows = with("0", "CLP HUF IDR ISK JPY KRW TWD VND").chain(with("3", "BHD JOD KWD OMR TND"));
    let rows: Vec<_> = rows.chain(with("5", "USDN")).collect();
    Table::built_in(
        Definition::built_in("TCURX", "Decimal Places in Currencies", &["CURRKEY* CUKY", "CURRDEC INT1"]),
        &rows,
    )
}
