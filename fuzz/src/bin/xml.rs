//! The XML of ET_DATA. Any lines survive the way there and back, and XML that is read holds just its lines.

#![no_main]

use erpl::wire::LineBlock;
use erpl::wire::xml::{LineReader, LineWriter};

erpl_fuzz::target!();

/// Reads the XML whole, and in small pieces and blocks, which must give the same.
fn read(xml: &[u8]) -> Option<Vec<Vec<u8>>> {
    let read = |piece, block| {
        let mut lines = Vec::new();
        let mut sink = |block: LineBlock<'_>| lines.extend(block.each().map(<[u8]>::to_vec));
        let mut reader = LineReader::with_block("T", &mut sink, block);
        xml.chunks(piece).try_for_each(|piece| reader.push(piece)).ok()?;
        assert_eq!(reader.finish().ok()??, lines.len());
        Some(lines)
    };
    let whole = read(usize::MAX, 1 << 30);
    assert_eq!(whole, read(1 + xml.len() % 7, xml.len() % 41));
    whole
}

fn write(lines: &[Vec<u8>]) -> Vec<u8> {
    let mut writer = LineWriter::new("T");
    lines.iter().for_each(|line| writer.push(line));
    writer.finish()
}

fn check(input: &[u8]) -> bool {
    let any: Vec<_> = input.split(|&byte| byte == b'/').map(<[u8]>::to_vec).collect();
    assert_eq!(read(&write(&any)), Some(any));

    let Some(lines) = read(input) else { return false };
    assert_eq!(read(&write(&lines)).as_ref(), Some(&lines));
    assert_eq!(read(&input[..input.len() - 1]), None);
    if let Ok(text) = str::from_utf8(input) {
        assert_eq!(lines, reference(text));
    }
    true
}

/// The lines of XML that is known to be well formed, by XML's own rules for an escape.
fn reference(xml: &str) -> Vec<Vec<u8>> {
    let named = [("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\'')];
    let line = |item: &str| {
        let mut parts = item.split(['<']).nth(1).unwrap().split_once('>').unwrap().1.split('&');
        let mut line = parts.next().unwrap().as_bytes().to_vec();
        for (name, rest) in parts.map(|part| part.split_once(';').unwrap()) {
            let (digits, base) = name.strip_prefix("#x").map_or((&name[1..], 10), |digits| (digits, 16));
            let code = match named.iter().find(|(known, _)| *known == name) {
                Some(&(_, character)) => character.into(),
                None => digits.chars().fold(0, |code, digit| code * base + digit.to_digit(base).unwrap()),
            };
            match char::from_u32(code) {
                Some(character) => line.extend(character.to_string().bytes()),
                None => line
                    .extend([0xe0 | code >> 12, 0x80 | code >> 6 & 63, 0x80 | code & 63].map(|it| it as u8)),
            }
            line.extend(rest.bytes());
        }
        line
    };
    xml.split("<item>").skip(1).map(line).collect()
}

fn seeds() -> Vec<Vec<u8>> {
    let lines = ["100~Müller & Söhne~1.234,50", "", "<'\"\t>", &"0123456789ABCDEF".repeat(9)];
    vec![
        write(&[]),
        write(&lines.map(|line| line.as_bytes().to_vec())),
        b"<T/>".to_vec(),
        b"<T><item><LINE/></item><item><LINE>&amp;&lt;&gt;&quot;&apos;&#x1F600;&#55357;</LINE></item></T>"
            .to_vec(),
    ]
}
