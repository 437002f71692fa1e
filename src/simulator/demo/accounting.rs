//! Accounting documents: their headers, and two very wide tables of line items.

use super::generators::*;
use super::names::words;
use crate::simulator::data::Table;

const CURRENCIES: &str = "EUR,EUR,USD,CHF,JPY,KWD";

fn optional_code(percent: u32, first: u64, count: u32, width: usize) -> Generator {
    sometimes(percent, code(first, count, width), blank())
}

pub fn bkpf(seed: u64) -> Table {
    let texts = one_of("Rückstellung,O'Brien & Sons,請求書,<reversed>,Miete; März");
    TableBuilder::new("BKPF", "Accounting Document Header", 25_000, seed)
        .with("MANDT* CLNT", "Client", one_of("001"))
        .with("BUKRS* CHAR 4", "Company code", in_turn(10_000, "1000,2000,3000"))
        .with("BELNR* CHAR 10 = ALPHA", "Document number", counter(1, 2, 5_000, 10))
        .with("GJAHR* NUMC 4", "Fiscal year", in_turn(1, "2025,2026"))
        .with("BLART CHAR 2", "Document type", one_of("SA,KR,DR,RE,AB"))
        .with("BLDAT DATS", "Document date", date(2025, 2))
        .with("BUDAT DATS", "Posting date", date(2025, 2))
        .with("MONAT NUMC 2", "Period", code(1, 12, 2))
        .with("CPUDT DATS", "Entered on", date(2025, 1))
        .with("CPUTM TIMS", "Entered at", time())
        .with("AEDAT DATS", "Changed on", optional_date(20))
        .with("USNAM CHAR 12", "User name", one_of("BATCH,MUELLER,TANAKA,OKAFOR"))
        .with("TCODE CHAR 20", "Transaction code", one_of("FB01,FB60,MIRO,VF01"))
        .with("XBLNR CHAR 16", "Reference", optional_code(60, 90_000_000, 9_000_000, 8))
        .with("BKTXT CHAR 25", "Header text", sometimes(80, words(5), texts))
        .with("WAERS CUKY", "Currency", one_of(CURRENCIES))
        .with("KURSF DEC 9,5", "Exchange rate", optional_amount(60, 6))
        .with("FRATH CURR 13,2 > WAERS", "Unplanned delivery costs", optional_amount(30, 7))
        .with("AWTYP CHAR 5", "Reference procedure", one_of("BKPF,RMRP,VBRK"))
        .with("AWKEY CHAR 20", "Reference key", code(510_000_000_000_000_000, 999_999_999, 18))
        .finish()
}

pub fn wide_bseg(seed: u64) -> Table {
    let table = TableBuilder::new("ZWIDE_BSEG", "Accounting Document Segment", 100_000, seed)
        .with("MANDT* CLNT", "Client", one_of("001"))
        .with("BUKRS* CHAR 4", "Company code", in_turn(40_000, "1000,2000,3000"))
        .with("BELNR* CHAR 10 = ALPHA", "Document number", counter(1, 8, 5_000, 10))
        .with("GJAHR* NUMC 4", "Fiscal year", in_turn(4, "2025,2026"))
        .with("BUZEI* NUMC 3", "Line item", counter(1, 1, 4, 3))
        .with("BUZID CHAR 1", "Line item identification", one_of(",,T,W"))
        .with("AUGDT DATS", "Clearing date", optional_date(40))
        .with("AUGCP DATS", "Clearing entry date", optional_date(40))
        .with("AUGBL CHAR 10 = ALPHA", "Clearing document", optional_code(40, 1_500_000_000, 90_000, 10))
        .with("BSCHL CHAR 2", "Posting key", one_of("40,50,31,01,86"))
        .with("KOART CHAR 1", "Account type", one_of("S,K,D,M"))
        .with("UMSKZ CHAR 1", "Special G/L indicator", one_of(",,,,A"))
        .with("SHKZG CHAR 1", "Debit or credit", in_turn(1, "S,H"))
        .with("GSBER CHAR 4", "Business area", one_of(",1000,9900"))
        .with("MWSKZ CHAR 2", "Tax code", one_of(",V1,A1,V0"))
        .with("DMBTR CURR 13,2 > T001-WAERS", "Amount in local currency", amount(9, 10))
        .with("WRBTR CURR 13,2 > BKPF-WAERS", "Amount in document currency", amount(9, 10))
        .with("KZBTR CURR 13,2 > T001-WAERS", "Original reduction", optional_amount(5, 6))
        .with("PSWBT CURR 13,2 > PSWSL", "Amount in the ledger", amount(9, 10))
        .with("PSWSL CUKY", "Ledger currency", one_of(CURRENCIES))
        .with("MWSTS CURR 13,2 > T001-WAERS", "Tax in local currency", optional_amount(30, 7))
        .with("WMWST CURR 13,2 > BKPF-WAERS", "Tax in document currency", optional_amount(30, 7))
        .with("KTOSL CHAR 3", "Transaction key", one_of(",,VST,WRX,BSX"))
        .with("KURSR DEC 9,5", "Hedged exchange rate", optional_amount(5, 6))
        .with("VALUT DATS", "Value date", optional_date(60))
        .with("ZUONR CHAR 18", "Assignment", sometimes(70, date(2025, 2), blank()))
        .with("SGTXT CHAR 50", "Item text", sometimes(60, words(5), one_of(",,,Gebühr,運賃,A|B ~ C")))
        .with("VBUND CHAR 6 = ALPHA", "Trading partner", optional_code(10, 1000, 8, 6))
        .with("VORGN CHAR 4", "Transaction type", one_of("RFBU,RMRP,SD00"))
        .with("KOKRS CHAR 4", "Controlling area", one_of("1000"))
        .with("KOSTL CHAR 10 = ALPHA", "Cost center", optional_code(40, 4100, 200, 10))
        .with("AUFNR CHAR 12 = ALPHA", "Order", optional_code(15, 100_000, 5000, 12))
        .with("VBELN CHAR 10 = ALPHA", "Billing document", optional_code(20, 90_000_000, 90_000, 10))
        .with("POSN2 NUMC 6", "Sales document item", one_of("000000,000000,000010,000020"))
        .with("XOPVW CHAR 1", "Open item management", one_of(",X"))
        .with("SAKNR CHAR 10 = ALPHA", "G/L account number", optional_code(30, 140_000, 50, 10))
        .with("HKONT CHAR 10 = ALPHA", "General ledger account", code(400_000, 300, 10))
        .with("KUNNR CHAR 10 = ALPHA", "Customer", optional_code(20, 10_000, 2000, 10))
        .with("LIFNR CHAR 10 = ALPHA", "Supplier", optional_code(20, 70_000, 900, 10))
        .with("ZFBDT DATS", "Baseline date for payment", optional_date(40))
        .with("ZTERM CHAR 4", "Terms of payment", one_of(",,0001,ZB01"))
        .with("ZBD1T DEC 3", "Cash discount days", integer(31))
        .with("ZBD1P DEC 5,3", "Cash discount percentage", number(|draw| (draw.below(0, 4) * 1000).into()))
        .with("SKFBT CURR 13,2 > BKPF-WAERS", "Amount eligible for discount", optional_amount(20, 8))
        .with("MATNR CHAR 18 = MATN1", "Material", optional_code(25, 100_000, 280_000, 18))
        .with("WERKS CHAR 4", "Plant", one_of(",1000,1100,2000"))
        .with("MENGE QUAN 13,3 > MEINS", "Quantity", optional_amount(25, 7))
        .with("MEINS UNIT 3 = CUNIT", "Base unit", one_of(",ST,KG"))
        .with("EBELN CHAR 10 = ALPHA", "Purchasing document", optional_code(20, 4_500_000_000, 90_000, 10))
        .with("PRCTR CHAR 10 = ALPHA", "Profit center", optional_code(60, 1000, 40, 10));
    widen(table, 400, "PSWSL", "MEINS")
}

pub fn acdoca(seed: u64) -> Table {
    let stamp = number(|draw| {
        let (month, day, second) = (1 + draw.row / 5_000, 1 + draw.row % 5_000 / 200, draw.below(0, 60));
        20_250_000_080_000
            + i64::from(month * 100 + day) * 1_000_000
            + i64::from(draw.row % 50 * 100 + second)
    });
    // Each debit is followed by its credit, so that a document sums to zero.
    let balanced = number(move |draw| {
        let random = mix(seed, (draw.row / 2).into());
        let magnitude = (mix(random, 1) % 10u64.pow(3 + (random % 10) as u32)) as i64;
        if draw.row % 2 == 0 { magnitude } else { -magnitude }
    });
    let table = TableBuilder::new("ACDOCA", "Universal Journal Entry Line Items", 60_000, seed)
        .with("RCLNT* CLNT", "Client", one_of("001"))
        .with("RLDNR* CHAR 2", "Ledger", in_turn(40_000, "0L,2L"))
        .with("RBUKRS* CHAR 4", "Company code", in_turn(20_000, "1000,2000"))
        .with("GJAHR* NUMC 4", "Fiscal year", in_turn(10_000, "2025,2026"))
        .with("BELNR* CHAR 10 = ALPHA", "Document number", counter(100_000_000, 4, 2_500, 10))
        .with("DOCLN* CHAR 6", "Line item", counter(1, 1, 4, 6))
        .with("RYEAR NUMC 4", "Ledger fiscal year", counter(2025, 10_000, 2, 4))
        .with("RRCTY CHAR 1", "Record type", one_of("0"))
        .with("RMVCT CHAR 3", "Transaction type", one_of(",,100,120"))
        .with("VORGN CHAR 4", "Transaction type for the ledger", one_of("RFBU,RMRP,SD00"))
        .with("AWTYP CHAR 5", "Reference procedure", one_of("BKPF,RMRP,VBRK"))
        .with("RTCUR CUKY", "Balance currency", one_of(CURRENCIES))
        .with("RWCUR CUKY", "Transaction currency", one_of(CURRENCIES))
        .with("RHCUR CUKY", "Company code currency", in_turn(20_000, "EUR,JPY"))
        .with("RKCUR CUKY", "Global currency", one_of("USD"))
        .with("RUNIT UNIT 3 = CUNIT", "Base unit", one_of(",ST,KG"))
        .with("RACCT CHAR 10 = ALPHA", "Account", code(400_000, 300, 10))
        .with("TSL CURR 23,2 > RTCUR", "Amount in balance currency", amount(12, 50))
        .with("WSL CURR 23,2 > RWCUR", "Amount in transaction currency", amount(12, 50))
        .with("HSL CURR 23,2 > RHCUR", "Amount in company code currency", balanced)
        .with("KSL CURR 23,2 > RKCUR", "Amount in global currency", amount(12, 50))
        .with("MSL QUAN 23,3 > RUNIT", "Quantity", optional_amount(30, 8))
        .with("DRCRK CHAR 1", "Debit or credit", in_turn(1, "S,H"))
        .with("POPER NUMC 3", "Posting period", code(1, 12, 3))
        .with("BUDAT DATS", "Posting date", date(2025, 2))
        .with("TIMESTAMP DEC 15", "Time stamp", stamp)
        .of_element("TZNTSTMPS");
    widen(table, 511, "RHCUR", "RUNIT")
}

/// Adds customer fields of mixed types up to `width` columns. Like real ones, they are mostly empty.
fn widen(mut table: TableBuilder, width: usize, currency: &str, unit: &str) -> Table {
    while table.width() < width {
        let position = table.width() + 1;
        let (sap_type, generator) = match position % 12 {
            0 | 6 => ("CHAR 1".into(), one_of(",,,X")),
            1 | 7 => ("CHAR 10".into(), optional_code(10, 1000, 9000, 10)),
            2 => (format!("CURR 13,2 > {currency}"), optional_amount(10, 8)),
            3 => ("DATS".into(), optional_date(10)),
            4 => ("CHAR 4".into(), optional_code(20, 1000, 20, 4)),
            5 => ("NUMC 6".into(), sometimes(10, code(0, 1000, 6), one_of("000000"))),
            8 => ("CHAR 20".into(), sometimes(5, words(4), blank())),
            9 => (format!("QUAN 13,3 > {unit}"), optional_amount(5, 7)),
            10 => ("CHAR 2".into(), one_of(",,,01,02")),
            _ => ("INT4".into(), optional_amount(10, 6)),
        };
        table = table.with(
            &format!("ZZ{position:03} {sap_type}"),
            &format!("Customer field {position}"),
            generator,
        );
    }
    table.finish()
}
