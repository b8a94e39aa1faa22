//! Hands out a picture's pixels row by row, so that a very tall one is never held whole.

use image::metadata::Orientation;

use crate::{
    Result, catch_panic,
    decode::Decoder,
    geometry::{Size, shrink_into},
    picture::Picture,
    resample::Resampler,
};

/// The upright RGBA rows of an image or of a page.
pub struct Scanlines<'a> {
    /// The size of the picture as displayed.
    pub full_size: Size,
    /// The size that the rows make, which may be smaller.
    pub size: Size,
    source: Source<'a>,
}

enum Source<'a> {
    Streamed(Decoder<'a>),
    Held(Picture),
}

impl<'a> Scanlines<'a> {
    /// Opens an image, which is shrunk if it is wider than `max_width`. One that has to be turned
    /// upright is held whole, and so is shrunk to that height too.
    pub fn of_image(bytes: &'a [u8], max_width: u32) -> Result<Self> {
        catch_panic(|| {
            let decoder = Decoder::open(bytes)?;
            let full_size = decoder.upright_size();
            if decoder.orientation == Orientation::NoTransforms {
                return Ok(Self {
                    full_size,
                    size: shrink_into(full_size, (max_width, u32::MAX)),
                    source: Source::Streamed(decoder),
                });
            }
            let size = shrink_into(full_size, (max_width, max_width));
            let picture = Picture::decode(decoder, [0, 0, full_size.0, full_size.1], size)?;
            Ok(Self {
                full_size,
                ..picture.into()
            })
        })
    }

    /// Calls `take` with each row, from the top.
    pub fn for_each(self, mut take: impl FnMut(&[u8])) -> Result<()> {
        catch_panic(|| match self.source {
            Source::Held(picture) => {
                let rows = picture.pixels.chunks(picture.width as usize);
                rows.for_each(|row| take(row.as_flattened()));
                Ok(())
            }
            Source::Streamed(mut decoder) if self.size == self.full_size => {
                decoder.read_rows(self.full_size.1, take)
            }
            Source::Streamed(mut decoder) => {
                let mut resampler = Resampler::new(self.full_size, self.size);
                decoder.read_rows(self.full_size.1, |row| resampler.push(row, &mut take))
            }
        })
    }
}

impl From<Picture> for Scanlines<'_> {
    fn from(picture: Picture) -> Self {
        let size = (picture.width, picture.height);
        Self {
            full_size: size,
            size,
            source: Source::Held(picture),
        }
    }
}
