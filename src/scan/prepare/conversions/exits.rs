//! Whether erpl can show material numbers as this system does. Table TMCNV has the settings of transaction OMSL.

use crate::client::{Client, lookup};
use crate::error::{Kind, Result};
use crate::runtime::CancelToken;

/// Whether the exit MATN1 does nothing but remove leading zeros. If the settings cannot be read, they are taken to be
/// as SAP ships them.
pub fn materials_lose_their_zeros(client: &Client, cancel: &CancelToken) -> Result<bool> {
    let settings = match lookup::rows(client, "TMCNV", &["MASKE", "LEXFLAG", "FLAG0"], &[], cancel) {
        Err(error) if matches!(error.kind, Kind::TableNotFound | Kind::Authorization) => {
            client.log.info(
                "Material numbers lose their leading zeros, as by default, because TMCNV cannot be read.",
            );
            Vec::new()
        }
        settings => settings?,
    };
    if settings.iter().any(|row| !row[0].is_empty()) {
        client
            .log
            .warning("Material numbers stay as they are stored, because SAP shows them through a template.");
    }
    Ok(settings.iter().flatten().all(String::is_empty))
}
