//! Tables that still exist on S/4HANA, and that it no longer fills. Reading them succeeds, with no rows.

/// A sentence for the user of such a table whose read was empty.
pub fn advice(table: &str) -> Option<String> {
    let successor = match table {
        "VBUK" => "the status columns of VBAK, LIKP and VBRK",
        "VBUP" => "the status columns of VBAP and LIPS",
        "KONV" => "PRCD_ELEMENTS",
        "VAKPA" | "VAPMA" => "the orders in VBAK, VBAP and VBPA",
        "VLKPA" | "VLPMA" => "the deliveries in LIKP, LIPS and VBPA",
        "VRKPA" | "VRPMA" | "VBOX" => "the invoices in VBRK, VBRP and VBPA",
        _ => return None,
    };
    Some(format!(
        "SAP has returned no rows of {table}. S/4HANA no longer fills that table: there, read {successor}."
    ))
}
