//! Tells a JPEG in a coding that the decoder lacks from one that is damaged.

/// Returns whether the frame header names arithmetic, lossless or hierarchical coding, or 12 bits
/// for each sample.
pub fn is_rare(jpeg: &[u8]) -> bool {
    let mut rest = jpeg.get(2..).unwrap_or_default();
    loop {
        rest = match rest {
            // Any number of such bytes may pad a marker.
            [0xff, 0xff, ..] => &rest[1..],
            [0xff, 0xc0..=0xc2, _, _, bits, ..] => return *bits == 12,
            [0xff, 0xc3 | 0xc5..=0xc7 | 0xc9..=0xcb | 0xcd..=0xcf, ..] => return true,
            [0xff, _, high, low, ..] => {
                let length = usize::from(u16::from_be_bytes([*high, *low]));
                rest.get(2 + length..).unwrap_or_default()
            }
            _ => return false,
        };
    }
}
