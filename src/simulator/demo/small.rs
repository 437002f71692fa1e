//! Two small application tables: flights and materials.

use super::generators::*;
use crate::simulator::data::Table;

/// The rows of client 001. Client 002 has half as many.
const FLIGHTS: u32 = 94;

pub fn sflight(seed: u64) -> Table {
    let of_route = |list: &'static str| {
        let entries: Vec<&str> = list.split(',').collect();
        text(move |draw, out| push(out, entries[(draw.row % FLIGHTS / 12) as usize]))
    };
    let date = text(|draw, out| push_digits(out, (20_260_105 + draw.row % FLIGHTS % 12 * 100).into(), 8));
    TableBuilder::new("SFLIGHT", "Flight", FLIGHTS as usize * 3 / 2, seed)
        .with("MANDT* CLNT", "Client", in_turn(FLIGHTS, "001,002"))
        .with("CARRID* CHAR 3", "Airline", of_route("AA,AZ,JL,LH,LH,QF,SQ,UA"))
        .with("CONNID* NUMC 4", "Flight connection", of_route("0017,0555,0407,0400,0402,0005,0002,0941"))
        .with("FLDATE* DATS", "Flight date", date)
        .with("PRICE CURR 15,2 > CURRENCY", "Airfare", number(|draw| (18_500 + draw.below(0, 90_000)).into()))
        .with("CURRENCY CUKY", "Currency", of_route("USD,EUR,JPY,EUR,EUR,AUD,SGD,USD"))
        .with("PLANETYPE CHAR 10", "Aircraft type", one_of("747-400,A340-600,A380-800,767-200,A319-100"))
        .with("SEATSMAX INT4", "Seats in economy class", number(|draw| (300 + 5 * draw.below(0, 30)).into()))
        .with("SEATSOCC INT4", "Occupied seats in economy class", integer(300))
        .with("PAYMENTSUM CURR 17,2 > CURRENCY", "Total of bookings", amount(8, 10))
        .with("SEATSMAX_B INT4", "Seats in business class", number(|_| 31))
        .with("SEATSOCC_B INT4", "Occupied seats in business class", integer(32))
        .with("SEATSMAX_F INT4", "Seats in first class", number(|_| 21))
        .with("SEATSOCC_F INT4", "Occupied seats in first class", integer(22))
        .finish()
}

pub fn mara(seed: u64) -> Table {
    let material = text(|draw, out| match u64::from(draw.row) {
        row @ ..40_000 => push_digits(out, 100_000 + 7 * row, 18),
        row => {
            push(out, if row < 48_000 { "FG-" } else { "RM-" });
            push_digits(out, row, 6);
        }
    });
    let users = || one_of("MUELLER,TANAKA,OKAFOR,BATCH");
    TableBuilder::new("MARA", "General Material Data", 50_000, seed)
        .with("MANDT* CLNT", "Client", one_of("001"))
        .with("MATNR* CHAR 18 = MATN1", "Material", material)
        .with("ERSDA DATS", "Created on", date(2005, 18))
        .with("ERNAM CHAR 12", "Created by", users())
        .with("LAEDA DATS", "Changed on", optional_date(70))
        .with("AENAM CHAR 12", "Changed by", sometimes(70, users(), blank()))
        .with("VPSTA CHAR 15", "Complete maintenance status", one_of("KVEDLB,KEB,KVEDPALSQB,K"))
        .with("PSTAT CHAR 15", "Maintenance status", one_of("KVEDLB,KEB,K"))
        .with("LVORM CHAR 1", "Flagged for deletion", one_of(",,,,X"))
        .with("MTART CHAR 4", "Material type", one_of("ROH,FERT,HALB,HAWA,DIEN"))
        .with("MBRSH CHAR 1", "Industry sector", one_of("M,C,P"))
        .with("MATKL CHAR 9", "Material group", code(100, 60, 5))
        .with("MEINS UNIT 3 = CUNIT", "Base unit", one_of("ST,KG,L,M"))
        .with("BRGEW QUAN 13,3 > GEWEI", "Gross weight", amount(7, 0))
        .with("NTGEW QUAN 13,3 > GEWEI", "Net weight", amount(6, 0))
        .with("GEWEI UNIT 3 = CUNIT", "Weight unit", one_of("KG,G,TO"))
        .with("VOLUM QUAN 13,3 > VOLEH", "Volume", amount(6, 0))
        .with("VOLEH UNIT 3 = CUNIT", "Volume unit", one_of("L,M3,"))
        .with(
            "EAN11 CHAR 18",
            "Article number",
            sometimes(40, code(4_000_000_000_000, 999_999_999, 13), blank()),
        )
        .finish()
}
