//! What is different about a local folder on Windows. These are plain functions, so that every system can test them.

/// Whether the text before `://` is a drive, as in `C://lake`, and not the scheme of a URL.
pub fn is_drive(scheme: &str) -> bool {
    matches!(scheme.as_bytes(), [letter] if letter.is_ascii_alphabetic())
}

/// The first segment of a key that names a device. It does so in every folder, in any case, and with any extension.
pub fn device_in(key: &str) -> Option<&str> {
    key.split('/').filter_map(|segment| segment.split('.').next()).find(|stem| {
        matches!(
            stem.to_ascii_uppercase().as_bytes(),
            b"CON"
                | b"PRN"
                | b"AUX"
                | b"NUL"
                | [b'C', b'O', b'M', b'1'..=b'9']
                | [b'L', b'P', b'T', b'1'..=b'9']
        )
    })
}

/// Whether another program has the file open or locked: ERROR_SHARING_VIOLATION or ERROR_LOCK_VIOLATION.
pub fn is_in_use(error: &std::io::Error) -> bool {
    matches!(error.raw_os_error(), Some(32 | 33))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_letter_is_a_drive() {
        assert_eq!(["C", "d", "s3", "az", "", "1"].map(is_drive), [true, true, false, false, false, false]);
    }

    #[test]
    fn a_device_is_found_in_any_segment_case_and_extension() {
        for (key, device) in [
            ("AUX/night", Some("AUX")),
            ("_erpl/MARA/finished/nul.json", Some("nul")),
            ("MARA/Com1.2026.tar/_SUCCESS", Some("Com1")),
            ("_erpl/LPT9/latest.json", Some("LPT9")),
            ("CONS/COM10/LPT/x.con/AUX_1/~2FCON", None),
        ] {
            assert_eq!(device_in(key), device, "{key}");
        }
    }
}
