//! Decodes an image into RGBA rows, within fixed limits. Only formats that leave no choice are held whole.

mod icon;
mod jpeg_coding;
mod tiff;

use std::{
    borrow::Cow,
    io::{Cursor, ErrorKind},
};

use icon::IconPicture;
use image::{
    ImageDecoder, ImageError,
    codecs::{bmp::BmpDecoder, gif::GifDecoder, ico::IcoDecoder, webp::WebPDecoder},
    metadata::Orientation,
};
use zune_jpeg::{
    JpegDecoder, SampleRatios, ScanlineReadStatus,
    errors::DecodeErrors,
    zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions},
};

use self::tiff::Tiff;
use crate::{
    Defect, Error, Result,
    file_type::FileType,
    geometry::{Size, Transform},
    svg::Svg,
};

/// This is above a 108-megapixel photo. A larger picture is taken for a decompression bomb, on its header alone.
const MAX_PIXELS: u64 = 150_000_000;
/// This is ten times a very long page capture. It keeps a row, and a resampler's tables, small.
const MAX_EDGE: u32 = 200_000;
/// The most memory for the formats that cannot be decoded row by row.
const MAX_HELD_BYTES: u64 = 800_000_000;
/// The tallest band of rows that a JPEG is coded in.
const JPEG_BAND_ROWS: usize = 32;
const JPEG_END: &[u8] = &[0xff, 0xd9];

/// An image whose header has been read. Its size and rows are as stored, before `orientation` turns them.
pub struct Decoder<'a> {
    /// The kind of file, which is one of those that can be decoded.
    pub file_type: FileType,
    /// The width as stored, in pixels.
    pub width: u32,
    /// The height as stored, in pixels.
    pub height: u32,
    /// The EXIF orientation, which says how the stored rows are to be displayed.
    pub orientation: Orientation,
    /// The orientation that goes into the hash of the pixels. Such hashes are stored, so it is the one
    /// that version 0.2 found, which overlooked EXIF data with a prefix in a PNG or a WebP.
    pub hashed_orientation: Orientation,
    /// Whether the file has more than one frame or page.
    pub animated: bool,
    /// The bytes that the codec holds for each pixel, as measured. It is zero for one that decodes row by row.
    held_per_pixel: u64,
    codec: Codec<'a>,
}

enum Codec<'a> {
    Png(Box<png::Reader<Cursor<&'a [u8]>>>),
    Jpeg {
        decoder: Box<JpegDecoder<ZCursor<Cow<'a, [u8]>>>>,
        /// Whether the file has its end marker.
        terminated: bool,
    },
    Tiff(Box<Tiff<'a>>),
    Svg(Box<Svg>),
    /// A codec that decodes the whole frame at once, and is used up by that.
    Whole(Option<Box<dyn ImageDecoder + 'a>>),
}

/// The way in which a file is broken.
enum Damage {
    CutOff,
    Corrupt,
    /// It may be sound, but we cannot convert it.
    Unsupported,
}

type Decoded<T> = std::result::Result<T, Damage>;

impl<'a> Decoder<'a> {
    /// Reads an image's header. Fails if the file is not an image that we decode, or claims too many pixels.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let file_type = FileType::of(bytes);
        let opened = match file_type {
            FileType::Png => Self::png(bytes),
            FileType::Jpeg => Self::jpeg(bytes),
            FileType::Gif => Self::gif(bytes),
            FileType::Webp => Self::webp(bytes),
            FileType::Bmp => Self::bmp(bytes),
            FileType::Tiff => Self::tiff(bytes),
            FileType::Icon => Self::icon(bytes),
            FileType::Svg => Self::svg(bytes),
            _ => return Err(Error::Unreadable(Defect::WrongType(file_type))),
        };
        let decoder = opened.map_err(|damage| damage.of(file_type))?;
        let width = decoder.width;
        let height = decoder.height;
        if decoder.pixels() == 0 {
            return Err(Damage::Corrupt.of(file_type));
        }
        if decoder.pixels() > MAX_PIXELS || width.max(height) > MAX_EDGE {
            let defect = Defect::TooManyPixels(file_type, (width, height));
            return Err(Error::Unreadable(defect));
        }
        Ok(decoder)
    }

    /// Returns the size as displayed.
    pub fn upright_size(&self) -> Size {
        Transform::of(self.orientation).size((self.width, self.height))
    }

    /// Returns the memory that the codec takes for the whole frame, if it cannot decode row by row.
    pub fn held_bytes(&self) -> u64 {
        self.held_per_pixel * self.pixels()
    }

    /// Calls `take` with each of the first `count` RGBA rows of the first frame, from the top. Call it only once.
    pub fn read_rows(&mut self, count: u32, mut take: impl FnMut(&[u8])) -> Result<()> {
        if self.held_bytes() > MAX_HELD_BYTES {
            return Err(Error::TooLargeToHold {
                width: self.width,
                height: self.height,
            });
        }
        let width = self.width as usize;
        let mut rgba = vec![255; width * 4];
        let mut wanted = count as usize;
        // Takes one or more rows in the decoder's own layout, and says whether more are wanted.
        let mut take_rows = |rows: &[u8], channels: usize| {
            for row in rows.chunks_exact(width * channels).take(wanted) {
                take(expand(row, channels, &mut rgba));
                wanted -= 1;
            }
            wanted > 0
        };
        let outcome = match &mut self.codec {
            Codec::Png(reader) => png_rows(reader, &mut take_rows),
            Codec::Jpeg {
                decoder,
                terminated,
            } => match jpeg_rows(decoder, width, &mut take_rows) {
                Err(_) if !*terminated => Err(Damage::CutOff),
                outcome => outcome,
            },
            Codec::Tiff(tiff) => tiff.rows(&mut take_rows),
            Codec::Svg(svg) => svg.pixels().ok_or(Damage::Corrupt).map(|pixels| {
                take_rows(&pixels, 4);
            }),
            Codec::Whole(decoder) => whole_rows(decoder.take(), &mut take_rows),
        };
        outcome.map_err(|damage| damage.of(self.file_type))
    }

    /// Returns whether the file also ends as its format says it must. Call it after the last row has been read.
    pub fn ends_cleanly(self) -> Result<bool> {
        let mut reader = match self.codec {
            Codec::Png(reader) => reader,
            Codec::Jpeg { terminated, .. } => return Ok(terminated),
            Codec::Tiff(_) | Codec::Svg(_) | Codec::Whole(_) => return Ok(true),
        };
        // The checksum of the last pixels comes after them.
        match reader.next_row().map_err(Damage::from) {
            Err(Damage::Corrupt) => Err(Damage::Corrupt.of(FileType::Png)),
            _ => Ok(reader.finish().is_ok()),
        }
    }

    fn pixels(&self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    fn png(bytes: &'a [u8]) -> Decoded<Self> {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        let reader = decoder.read_info()?;
        let info = reader.info();
        Ok(Self {
            file_type: FileType::Png,
            width: info.width,
            height: info.height,
            orientation: orientation(info.exif_metadata.as_deref().map(without_prefix)),
            hashed_orientation: orientation(info.exif_metadata.as_deref()),
            animated: info
                .animation_control
                .is_some_and(|animation| animation.num_frames > 1),
            held_per_pixel: if info.interlaced { 4 } else { 0 },
            codec: Codec::Png(Box::new(reader)),
        })
    }

    fn jpeg(bytes: &'a [u8]) -> Decoded<Self> {
        // Lenient, like the libjpeg behind most endpoints: cameras bend the format, and only missing data is fatal.
        let options = DecoderOptions::default()
            .set_strict_mode(false)
            .set_max_width(usize::MAX)
            .set_max_height(usize::MAX)
            .jpeg_set_out_colorspace(ColorSpace::RGB);
        let mut decoder =
            JpegDecoder::new_with_options(ZCursor::new(Cow::Borrowed(bytes)), options);
        match decoder.decode_headers() {
            Err(_) if jpeg_coding::is_rare(bytes) => {
                let has_end = memchr::memmem::rfind(bytes, JPEG_END).is_some();
                return Err(if has_end {
                    Damage::Unsupported
                } else {
                    Damage::CutOff
                });
            }
            outcome => outcome?,
        }
        // Some cameras leave the end marker out. Given one, only strict decoding tells that from a file cut off,
        // and only with a single scan.
        let position = decoder.inner_reader().position();
        let scan_start = position.map_err(|_| Damage::Corrupt)? as usize;
        let last_end_marker = memchr::memmem::rfind(bytes, JPEG_END);
        let terminated = last_end_marker.is_some_and(|end| end >= scan_start);
        if !terminated && decoder.buffers_all_coefficients() == Some(false) {
            let completed = ZCursor::new(Cow::Owned([bytes, JPEG_END].concat()));
            decoder = JpegDecoder::new_with_options(completed, options.set_strict_mode(true));
            decoder.decode_headers()?;
        }
        let info = decoder.info().ok_or(Damage::Corrupt)?;
        let orientation = orientation(decoder.exif().map(Vec::as_slice));
        let held_per_pixel = if decoder.buffers_all_coefficients() == Some(false) {
            0
        } else if info.components == 3 && matches!(info.sample_ratio, SampleRatios::HV) {
            7
        } else {
            4 * u64::from(info.components) + 1
        };
        Ok(Self {
            file_type: FileType::Jpeg,
            width: info.width.into(),
            height: info.height.into(),
            orientation,
            hashed_orientation: orientation,
            animated: false,
            held_per_pixel,
            codec: Codec::Jpeg {
                decoder: Box::new(decoder),
                terminated,
            },
        })
    }

    fn gif(bytes: &'a [u8]) -> Decoded<Self> {
        let mut options = gif::DecodeOptions::new();
        options.skip_frame_decoding(true);
        let mut frames = options.read_info(bytes).map_err(|_| Damage::Corrupt)?;
        let mut has_frame = || matches!(frames.next_frame_info(), Ok(Some(_)));
        let animated = has_frame() && has_frame();
        Self::whole(
            FileType::Gif,
            GifDecoder::new(Cursor::new(bytes))?,
            animated,
        )
    }

    fn webp(bytes: &'a [u8]) -> Decoded<Self> {
        // The lossy decoder reads zeros past the end without complaint, so the container's length has to tell.
        let stated_length = u32::from_le_bytes([bytes[4], bytes[5], bytes[6], bytes[7]]);
        if stated_length as usize > bytes.len() {
            return Err(Damage::CutOff);
        }
        let decoder = WebPDecoder::new(Cursor::new(bytes))?;
        let animated = decoder.has_animation();
        Self::whole(FileType::Webp, decoder, animated)
    }

    fn bmp(bytes: &'a [u8]) -> Decoded<Self> {
        Self::whole(FileType::Bmp, BmpDecoder::new(Cursor::new(bytes))?, false)
    }

    fn tiff(bytes: &'a [u8]) -> Decoded<Self> {
        let tiff = Tiff::open(bytes)?;
        let (width, height) = tiff.size;
        Ok(Self {
            file_type: FileType::Tiff,
            width,
            height,
            orientation: tiff.orientation,
            hashed_orientation: tiff.orientation,
            animated: tiff.has_more_pages,
            held_per_pixel: tiff.bytes_per_pixel(),
            codec: Codec::Tiff(Box::new(tiff)),
        })
    }

    fn icon(bytes: &'a [u8]) -> Decoded<Self> {
        match icon::best_picture(bytes).ok_or(Damage::CutOff)? {
            IconPicture::Png(png) => Ok(Self {
                file_type: FileType::Icon,
                ..Self::png(png)?
            }),
            IconPicture::Bitmap(icon) => {
                Self::whole(FileType::Icon, IcoDecoder::new(Cursor::new(icon))?, false)
            }
        }
    }

    fn svg(bytes: &[u8]) -> Decoded<Self> {
        let text = crate::svg::decode_text(bytes).ok_or(Damage::Unsupported)?;
        let svg = Svg::parse(&text).ok_or(Damage::Corrupt)?;
        if svg.loses_text || svg.loses_graphics {
            return Err(Damage::Unsupported);
        }
        let (width, height) = svg.size();
        Ok(Self {
            file_type: FileType::Svg,
            width,
            height,
            orientation: Orientation::NoTransforms,
            hashed_orientation: Orientation::NoTransforms,
            animated: false,
            held_per_pixel: 4,
            codec: Codec::Svg(Box::new(svg)),
        })
    }

    fn whole(
        file_type: FileType,
        mut decoder: impl ImageDecoder + 'a,
        animated: bool,
    ) -> Decoded<Self> {
        let mut limits = image::Limits::default();
        limits.max_alloc = Some(MAX_HELD_BYTES);
        decoder.set_limits(limits)?;
        let (width, height) = decoder.dimensions();
        let exif = decoder.exif_metadata().ok().flatten();
        let codec = Codec::Whole(Some(Box::new(decoder)));
        Ok(Self {
            file_type,
            width,
            height,
            orientation: orientation(exif.as_deref().map(without_prefix)),
            hashed_orientation: orientation(exif.as_deref()),
            animated,
            held_per_pixel: 8,
            codec,
        })
    }
}

fn png_rows(
    reader: &mut png::Reader<Cursor<&[u8]>>,
    take: &mut dyn FnMut(&[u8], usize) -> bool,
) -> Decoded<()> {
    let channels = reader.output_color_type().0.samples();
    if reader.info().interlaced {
        let mut frame = vec![0; reader.output_buffer_size().ok_or(Damage::Corrupt)?];
        reader.next_frame(&mut frame)?;
        take(&frame, channels);
        return Ok(());
    }
    loop {
        let row = reader.next_row()?.ok_or(Damage::CutOff)?;
        if !take(row.data(), channels) {
            return Ok(());
        }
    }
}

fn jpeg_rows(
    decoder: &mut JpegDecoder<ZCursor<Cow<'_, [u8]>>>,
    width: usize,
    take: &mut dyn FnMut(&[u8], usize) -> bool,
) -> Decoded<()> {
    let stride = width * 3;
    let mut band = vec![0; stride * JPEG_BAND_ROWS];
    let mut session = decoder.scanline_output();
    while let ScanlineReadStatus::RowsProcessed { rows } =
        session.read_scanlines(&mut band, stride)?
    {
        if !take(&band[..rows * stride], 3) {
            return Ok(());
        }
    }
    Err(Damage::CutOff)
}

fn whole_rows(
    decoder: Option<Box<dyn ImageDecoder + '_>>,
    take: &mut dyn FnMut(&[u8], usize) -> bool,
) -> Decoded<()> {
    let decoder = decoder.ok_or(Damage::CutOff)?;
    let channels = decoder.color_type().channel_count().into();
    let mut frame = vec![0; decoder.total_bytes() as usize];
    decoder.read_image_boxed(&mut frame)?;
    take(&frame, channels);
    Ok(())
}

/// Returns a row of grey, grey with alpha, RGB or RGBA as RGBA. `rgba` is the buffer to use, and must start out opaque.
fn expand<'r>(row: &'r [u8], channels: usize, rgba: &'r mut [u8]) -> &'r [u8] {
    let pixels = rgba.as_chunks_mut::<4>().0.iter_mut();
    match channels {
        1 => {
            for (pixel, &grey) in pixels.zip(row) {
                *pixel = [grey, grey, grey, 255];
            }
        }
        2 => {
            for (pixel, &[grey, alpha]) in pixels.zip(row.as_chunks().0) {
                *pixel = [grey, grey, grey, alpha];
            }
        }
        3 => {
            for (pixel, rgb) in pixels.zip(row.as_chunks::<3>().0) {
                pixel[..3].copy_from_slice(rgb);
            }
        }
        _ => return row,
    }
    rgba
}

fn orientation(exif: Option<&[u8]>) -> Orientation {
    exif.and_then(Orientation::from_exif_chunk)
        .unwrap_or(Orientation::NoTransforms)
}

/// Only a JPEG should have this prefix before its EXIF data, but converters copy it along.
fn without_prefix(exif: &[u8]) -> &[u8] {
    exif.strip_prefix(b"Exif\0\0").unwrap_or(exif)
}

impl Damage {
    fn of(self, file_type: FileType) -> Error {
        Error::Unreadable(match self {
            Self::CutOff => Defect::CutOff(file_type),
            Self::Corrupt => Defect::Corrupt(file_type),
            Self::Unsupported => Defect::Unsupported(file_type),
        })
    }
}

impl From<png::DecodingError> for Damage {
    fn from(error: png::DecodingError) -> Self {
        // Reading from memory fails only at its end.
        if matches!(error, png::DecodingError::IoError(_)) {
            Self::CutOff
        } else {
            Self::Corrupt
        }
    }
}

impl From<DecodeErrors> for Damage {
    fn from(error: DecodeErrors) -> Self {
        if error.is_recoverable_eof() {
            Self::CutOff
        } else {
            Self::Corrupt
        }
    }
}

impl From<ImageError> for Damage {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => Self::CutOff,
            ImageError::Unsupported(_) => Self::Unsupported,
            _ => Self::Corrupt,
        }
    }
}
