//! Packed numbers: two decimal digits in each byte, the highest first, and a sign in place of the last. The type, and
//! not the value, says where the decimal point is.

const PLUS: u8 = 0x0c;
const MINUS: u8 = 0x0d;

/// `None` if a digit or the sign is not valid.
#[inline]
pub fn decode(bytes: &[u8]) -> Option<i128> {
    let (last, pairs) = bytes.split_last()?;
    if last & 0x0f < 0x0a {
        // ABAP programs leave this behind when they clear a whole structure with blanks or zero bytes.
        let is_blank = |fill: &[u8]| bytes.iter().zip(fill.iter().cycle()).all(|(byte, fill)| byte == fill);
        return [&[0][..], b" ", b" \0", b"\0 "].into_iter().any(is_blank).then_some(0);
    }
    let mut is_valid = last >> 4 < 10;
    // Nine pairs fit into 64 bits, which are much faster than 128.
    let mut number = pairs.chunks(9).fold(0, |number: i128, pairs| {
        let part = pairs.iter().fold(0, |part: u64, pair| {
            is_valid &= pair >> 4 < 10 && pair & 0x0f < 10;
            100 * part + u64::from(10 * (pair >> 4) + (pair & 0x0f))
        });
        if number == 0 { part.into() } else { number * 100i128.pow(pairs.len() as u32) + i128::from(part) }
    });
    number = 10 * number + i128::from(last >> 4);
    is_valid.then_some(if matches!(last & 0x0f, 0x0b | MINUS) { -number } else { number })
}

/// `None` if the digits do not fit.
pub fn encode(digits: i128, slot: &mut [u8]) -> Option<()> {
    let (last, pairs) = slot.split_last_mut()?;
    let mut rest = digits.unsigned_abs();
    *last = ((rest % 10) as u8) << 4 | if digits < 0 { MINUS } else { PLUS };
    rest /= 10;
    for pair in pairs.iter_mut().rev() {
        let two = (rest % 100) as u8;
        *pair = ((two / 10) << 4) | (two % 10);
        rest /= 100;
    }
    (rest == 0).then_some(())
}

/// The number with all its decimals, as in `-123.40`.
pub fn format(digits: i128, decimals: usize) -> String {
    let mut text = format!("{:0width$}", digits, width = decimals + 1 + usize::from(digits < 0));
    if decimals > 0 {
        text.insert(text.len() - decimals, '.');
    }
    text
}
