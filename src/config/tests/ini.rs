use super::{assert_parameters, assert_refused, resolve};
use crate::config::Config;
use crate::error::Result;

const FILE: &str = "\
# Ours, für alle
DEFAULT
RFC_TRACE=0
USER=NOBODY

DEST=PRD
MSHOST=central
R3NAME=PRD

/* Quality assurance */
DEST=QA
ASHOST=localhost
SYSNR=01

CLIENT=100
USER=READER
PASSWD=a\"b # c=ä
PROGRAM_ID=of_another_tool
";
const QA: &str = "ashost=localhost|sysnr=01|client=100|user=READER|passwd=a\"b # c=ä|mshost=|dest=";

fn read(bytes: impl AsRef<[u8]>, url: Option<&str>, options: &str) -> Result<Config> {
    let folder = std::env::temp_dir().join(format!("erpl-test-{:x}", getrandom::u64().unwrap()));
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(folder.join("sapnwrfc.ini"), bytes).unwrap();
    let config = resolve(url, options, &format!("RFC_INI={}|ERPL_PASSWD=hunter2", folder.display()));
    std::fs::remove_dir_all(folder).unwrap();
    config
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let windows = format!("\u{feff}{}", FILE.replace('\n', "\r\n"));
    let saved: [Vec<u8>; _] = [
        FILE.into(),
        FILE.replace('\n', "\r").into(),
        utf16(&windows, u16::to_le_bytes),
        utf16(&windows, u16::to_be_bytes),
        windows.into(),
        FILE.replace("ASHOST=", "\tashost = ").replace("DEST=QA", "Dest = qa  # ours").into(),
        FILE.replace("=QA", "=\"QA\"").replace("localhost", "\"localhost\" ; here").into(),
        FILE.replace("SYSNR=01", "SYSNR=77\nSYSNR=1").into(),
    ];
    for bytes in saved {
        assert_parameters(read(bytes, None, "dest=QA"), QA);
    }
}

#[test]
fn utf16_without_a_byte_order_mark_is_told_to_be_saved_as_utf8() {
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let file = utf16(&FILE.replace("a\"b # c=ä", "hunter2"), bytes);
        assert_refused(
            read(file, None, "dest=QA"),
            "without a byte order mark does. Save the file as UTF-8.",
        );
    }
}

#[test]
fn windows_1252_does_no_harm_in_a_comment_or_in_another_destination() {
    let file = FILE.replace("c=ä", "c").replace("central", "zürich");
    let bytes: Vec<_> = file.chars().map(|c| c as u8).collect();
    assert_parameters(read(bytes, None, "dest=QA"), "ashost=localhost|passwd=a\"b # c");
}

#[test]
fn a_trailing_ctrl_z_is_no_part_of_the_last_value() {
    let file = format!("\u{feff}{FILE}PASSWD=last");
    let marked = format!("{file}\x1a");
    let saved = [
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        [utf16(&file, u16::to_le_bytes), vec![0x1a]].concat(),
        marked.into(),
    ];
    for bytes in saved {
        assert_parameters(read(bytes, None, "dest=QA"), "passwd=last");
    }
}

#[test]
fn keywords_and_the_url_beat_the_file() {
    let config = read(FILE, Some("sap://OTHER@?dest=QA&client=300"), "client=200");
    assert_parameters(config, "ashost=localhost|client=200|user=OTHER");
}

#[test]
fn a_destination_inherits_no_logon_from_the_defaults_or_the_environment() {
    assert_refused(read(FILE, None, "dest=PRD|client=100"), "lacks user, passwd");
}

#[test]
fn an_unknown_destination_is_told_the_file_and_what_it_has() {
    assert_refused(read(FILE, None, "dest=NOPE"), "sapnwrfc.ini has no destination NOPE. It has PRD, QA.");
    assert_refused(read("[QA]\nASHOST=a\n", None, "dest=QA"), "without brackets");
    assert_refused(resolve(None, "dest=QA", "RFC_INI=absent.ini"), "absent.ini");
}

#[test]
fn a_mistake_is_told_by_file_and_line() {
    for (right, wrong, words) in [
        ("SYSNR=01", "SYSNR=QAS", "sapnwrfc.ini, line 13: sysnr must be two digits"),
        ("CLIENT=100", "CLEINT=100", "line 15: unknown key CLEINT. Did you mean client?"),
        ("PASSWD=a\"b # c=ä", "PASSWD hunter2", "line 17: expected KEY=value"),
        ("USER=READER", "LANG: DE", "line 16: expected KEY=value"),
        ("USER=READER", "SNC_PARTNERNAME p:CN=QA, O=ACME", "line 16: expected KEY=value"),
        ("USER=READER", "SNC MODE=1", "line 16: unknown key SNC MODE"),
        ("USER=READER", "TLS_PSE=qa.pse", "line 16: unknown key TLS_PSE"),
        ("USER=READER", "[PRD]\nASHOST=prd", "line 16: a name in brackets"),
        ("USER=READER", "SNC_PARTNER=p:CN=QA", "line 16: unknown key SNC_PARTNER"),
    ] {
        assert_refused(read(FILE.replace(right, wrong), None, "dest=QA"), words);
    }
    let latin1: Vec<_> = FILE.chars().map(|c| c as u8).collect();
    assert_refused(read(latin1, None, "dest=QA"), "line 17: PASSWD is neither UTF-8 nor UTF-16");
}

#[test]
fn the_destination_s_name_stands_in_for_the_system_id() {
    let read = |file: String| read(file, None, "dest=PRD|client=100|user=A|passwd=b");
    assert_parameters(read(FILE.replace("R3NAME=PRD", "")), "sysid=PRD");
    assert_parameters(read(FILE.replace("R3NAME=PRD", "R3NAME=P01")), "sysid=P01");
}

#[test]
fn no_line_hides_a_request_for_snc() {
    let snc = "SNC_PARTNERNAME=p:CN=QA\n";
    for lines in [format!("default\n{snc}"), format!("DEST=\n{snc}"), format!("{snc}SNC_PARTNERNAME=\n")] {
        assert!(read(format!("{FILE}{lines}"), None, "dest=QA").unwrap().uses_snc(), "{lines}");
    }
    let with_default = |line, rest| read(FILE.replace("RFC_TRACE=0", line) + rest, None, "dest=QA");
    assert_refused(with_default("SNC_MODE=1", ""), "SNC needs snc_partnername");
    assert!(!with_default("SNC_MODE=1", "SNC_MODE=0").unwrap().uses_snc());
    assert!(!with_default("SNC_LIB=for_some.so", "").unwrap().uses_snc());
    assert!(with_default("SNC_MODE=0", snc).unwrap().uses_snc());
}

#[test]
fn quotes_around_a_password_are_its_own_unless_that_is_in_doubt() {
    let quoted = FILE.replace("a\"b # c=ä", "\"hunter2\"");
    assert_parameters(read(&quoted, None, "dest=QA"), "passwd=\"hunter2\"");
    assert_refused(
        read(quoted.replace("READER", "\"READER\""), None, "dest=QA"),
        "line 17: other values stand in quotes",
    );
}

#[test]
fn a_file_over_the_limit_is_refused_and_not_cut() {
    let file = format!("#{}\n{FILE}", " ".repeat((16 << 20) - 2 - FILE.len()));
    assert_parameters(read(&file, None, "dest=QA"), QA);
    assert_refused(read(file + "\n", None, "dest=QA"), "limit of 16 MiB");
}
