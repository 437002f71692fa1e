//! `sapnwrfc.ini`. No output shows the password, and a file reads the same in UTF-8 and in UTF-16 with a byte order
//! mark. UTF-16 without a mark is refused.

#![no_main]

use erpl::config::Config;
use erpl::error::Result;
use erpl_fuzz::{assert_hidden, marker};

erpl_fuzz::target!();

fn resolve(file: &[u8]) -> Result<Config> {
    let path = std::env::temp_dir().join(format!("erpl-fuzz-{}.ini", std::process::id()));
    std::fs::write(&path, file).unwrap();
    let environment = [("RFC_INI".to_owned(), path.display().to_string())].into();
    let config = Config::resolve(None, &[("dest".into(), "QA".into())], &environment);
    std::fs::remove_file(path).unwrap();
    config
}

fn check(input: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(input) else { return resolve(input).is_ok() };
    let (marker, text) = (marker(input), text.replace('\r', "\n"));
    let marked = |line: &str| match line.split_once('=') {
        Some((key, value)) if key.trim().eq_ignore_ascii_case("passwd") && !value.contains('"') => {
            format!("{key}={marker}{value}{marker}\n")
        }
        _ => format!("{line}\n"),
    };
    let text = format!("\u{feff}{}", text.lines().map(marked).collect::<String>());
    let config = resolve(text.as_bytes());
    assert_hidden(&marker, &config);

    let unit = if input.len().is_multiple_of(2) { u16::to_le_bytes } else { u16::to_be_bytes };
    let windows: Vec<_> = text.replace('\n', "\r\n").encode_utf16().flat_map(unit).collect();
    let [config, again] = [config, resolve(&windows)].map(|config| config.map_err(|error| error.message));
    assert_eq!(config, again);

    if input.is_ascii() && !input.is_empty() {
        let unmarked = resolve(&windows[2..]);
        assert_hidden(&marker, &unmarked);
        assert!(unmarked.is_err_and(|error| error.message.ends_with("Save the file as UTF-8.")));
    }
    config.is_ok()
}

fn seeds() -> Vec<Vec<u8>> {
    let plain = "# Ours\nDEFAULT\nRFC_TRACE=0\n\nDEST=PRD\nMSHOST=central\nR3NAME=PRD\n\n/* Tests */\nDEST=QA\n\
                 ASHOST=sap\nSYSNR=01\nCLIENT=100\nUSER=READER\nPASSWD=a # b=ä\nLANG=EN\nPROGRAM_ID=other\n\
                 [next]\n\t\tProse, in which PCS=2 stands\nCLEINT=1\nPASSWORD=\nDEFAULT\nSNC_MODE=0\n";
    let quoted = "Dest = \"qa\" ; ours\r\nmshost = 'central'\r\nsysid = “PRD”\r\nclient = 1\r\n\
                  saprouter=/H/one/W/pw\r\nSNC_PARTNERNAME=p:CN=QA\r\nfetch_size=1MB\r\n";
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    vec![plain.into(), quoted.into(), utf16]
}
