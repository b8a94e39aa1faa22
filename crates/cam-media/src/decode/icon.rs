//! Picks the best of the pictures in a Windows icon.

const HEADER_BYTES: usize = 6;
const ENTRY_BYTES: usize = 16;

/// One of an icon's pictures.
pub enum IconPicture<'a> {
    /// A PNG file.
    Png(&'a [u8]),
    /// A bitmap with its mask, as an icon that has nothing else.
    Bitmap(Vec<u8>),
}

/// Returns the largest picture, and of those the one with the most colours. Returns `None` if the
/// file ends before that picture does.
pub fn best_picture(bytes: &[u8]) -> Option<IconPicture<'_>> {
    let count = u16::from_le_bytes(*bytes.get(4..)?.first_chunk()?);
    let directory = bytes.get(HEADER_BYTES..HEADER_BYTES + usize::from(count) * ENTRY_BYTES)?;
    let (entries, _) = directory.as_chunks::<ENTRY_BYTES>();
    let entry = entries.iter().max_by_key(|entry| {
        // A width of zero stands for 256 pixels or more.
        let width = entry[0].wrapping_sub(1);
        let bits_per_pixel = entry[6];
        (width, bits_per_pixel)
    })?;
    let length = u32::from_le_bytes(*entry[8..].first_chunk()?) as usize;
    let offset = u32::from_le_bytes(*entry[12..].first_chunk()?) as usize;
    let data = bytes.get(offset..)?.get(..length)?;
    if data.starts_with(b"\x89PNG") {
        return Some(IconPicture::Png(data));
    }
    let header_of_one = [0, 0, 1, 0, 1, 0];
    let new_offset = ((HEADER_BYTES + ENTRY_BYTES) as u32).to_le_bytes();
    let icon = [&header_of_one, &entry[..12], &new_offset, data].concat();
    Some(IconPicture::Bitmap(icon))
}
