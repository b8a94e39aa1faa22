//! Reads the text that a PDF holds outside its pages, such as a form field's value.

use hayro::hayro_syntax::object::Object;

/// The characters 0x80 to 0xa0 of PDFDocEncoding. The others are those of Latin-1.
const BEYOND_LATIN_1: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";

/// Returns the text of a string, a name or a stream.
pub fn text_of(object: &Object<'_>) -> Option<String> {
    match object {
        Object::String(string) => Some(decode(string.as_bytes())),
        Object::Name(name) => Some(name.as_str().to_owned()),
        Object::Stream(stream) => Some(decode(&stream.decoded().ok()?)),
        _ => None,
    }
}

fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], read_unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(read_unit).collect();
        String::from_utf16_lossy(&units)
    };
    let text = match bytes {
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ => bytes.iter().copied().map(character_of).collect(),
    };
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn character_of(byte: u8) -> char {
    let index = usize::from(byte).checked_sub(0x80);
    let special = index.and_then(|index| BEYOND_LATIN_1.chars().nth(index));
    special.unwrap_or(char::from(byte))
}
