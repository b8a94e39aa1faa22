//! Turns the first page of a TIFF into RGBA. The library decompresses, but leaves the colours to us.

use std::{
    borrow::Cow,
    io::{Cursor, ErrorKind},
};

use image::metadata::Orientation;
use tiff::{
    ColorType, TiffError,
    decoder::{BufferLayoutPreference, Decoder, DecodingResult, Limits},
    tags::{SampleFormat, Tag},
};

use super::{Damage, Decoded};

/// The values of the tag `PhotometricInterpretation` that we handle ourselves.
const BLACK_IS_ZERO: u16 = 1;
const PALETTE: u16 = 3;
/// The values of the tag `ExtraSamples` for alpha that is premultiplied, and for alpha that is not.
const PREMULTIPLIED_ALPHA: u16 = 1;
const STRAIGHT_ALPHA: u16 = 2;
/// A value of the tag `FillOrder`.
const LOWEST_BIT_FIRST: u16 = 2;
/// The brightest floating-point sample is read as this.
const FLOAT_SCALE: u32 = 255;
/// Floating-point samples run from 0 to 1, with some overshoot. A larger one shows another scale.
const MAX_FLOAT_OVERSHOOT: f32 = 2.0;
/// Cameras and microscopes store up to 12 bits in samples of 16, which would look black unscaled.
const MAX_SENSOR_VALUE: u32 = 4095;

/// A TIFF whose first directory has been read.
pub struct Tiff<'a> {
    pub size: (u32, u32),
    pub orientation: Orientation,
    pub has_more_pages: bool,
    decoder: Decoder<Cursor<Cow<'a, [u8]>>>,
    colours: Colours,
    /// The number of samples in a pixel, with its alpha.
    samples: usize,
    bits_per_sample: usize,
    /// The tag `ExtraSamples`, if it says that the last sample is alpha.
    alpha: Option<u16>,
}

/// What a pixel's samples mean.
enum Colours {
    Grey,
    /// The 16-bit reds of all entries, then their greens, then their blues.
    Palette(Vec<u16>),
    Rgb,
    Cmyk,
    YCbCr,
}

impl<'a> Tiff<'a> {
    pub fn open(bytes: &'a [u8]) -> Decoded<Self> {
        let mut decoder = Decoder::new(Cursor::new(bytes))?;
        let mut bytes = Cow::Borrowed(bytes);
        if decoder.find_tag_unsigned(Tag::FillOrder)? == Some(LOWEST_BIT_FIRST) {
            // The library overlooks this, and fax software writes it.
            let offsets = decoder.get_tag_u64_vec(Tag::StripOffsets)?;
            let lengths = decoder.get_tag_u64_vec(Tag::StripByteCounts)?;
            for (offset, length) in offsets.into_iter().zip(lengths) {
                let rest = bytes.to_mut().get_mut(offset as usize..);
                for byte in rest.into_iter().flatten().take(length as usize) {
                    *byte = byte.reverse_bits();
                }
            }
        }
        let mut palette = None;
        if decoder.find_tag_unsigned(Tag::PhotometricInterpretation)? == Some(PALETTE) {
            palette = Some(decoder.get_tag_u16_vec(Tag::ColorMap)?);
            bytes = palette_as_grey(&bytes).ok_or(Damage::Unsupported)?.into();
        }
        let mut decoder = Decoder::new(Cursor::new(bytes))?;
        let extra_samples = decoder.find_tag_unsigned_vec::<u16>(Tag::ExtraSamples)?;
        let mut alpha = extra_samples.and_then(|kinds| kinds.first().copied());
        let colour_type = decoder.colortype()?;
        let (colours, samples) = match colour_type {
            ColorType::Gray(_) => (palette.map_or(Colours::Grey, Colours::Palette), 1),
            ColorType::Multiband { num_samples: 2, .. } => {
                (palette.map_or(Colours::Grey, Colours::Palette), 2)
            }
            ColorType::RGB(_) => (Colours::Rgb, 3),
            ColorType::RGBA(_) => (Colours::Rgb, 4),
            ColorType::CMYK(_) => (Colours::Cmyk, 4),
            ColorType::CMYKA(_) => (Colours::Cmyk, 5),
            ColorType::YCbCr(_) => (Colours::YCbCr, 3),
            _ => return Err(Damage::Unsupported),
        };
        if samples > colours.samples() {
            alpha = alpha.or(Some(STRAIGHT_ALPHA));
            alpha.take_if(|kind| !matches!(*kind, PREMULTIPLIED_ALPHA | STRAIGHT_ALPHA));
        } else {
            alpha = None;
        }
        let orientation = decoder.find_tag_unsigned(Tag::Orientation).ok().flatten();
        Ok(Self {
            size: decoder.dimensions()?,
            orientation: orientation
                .and_then(Orientation::from_exif)
                .unwrap_or(Orientation::NoTransforms),
            has_more_pages: decoder.more_images(),
            // The caller has limits of its own, and the library's would refuse a large scan.
            decoder: decoder.with_limits(Limits::unlimited()),
            colours,
            samples,
            bits_per_sample: colour_type.bit_depth().into(),
            alpha,
        })
    }

    /// Returns the bytes that decoding holds for each pixel.
    pub fn bytes_per_pixel(&self) -> u64 {
        (self.samples * self.bits_per_sample).div_ceil(8) as u64
    }

    /// Calls `take` with each RGBA row and its number of channels, for as long as it wants more.
    pub fn rows(&mut self, take: &mut dyn FnMut(&[u8], usize) -> bool) -> Decoded<()> {
        let mut frame = DecodingResult::U8(Vec::new());
        let layout = self.decoder.read_image_to_buffer(&mut frame)?;
        let is_float = match (layout.sample_format, self.bits_per_sample) {
            (SampleFormat::Uint, 1 | 2 | 4 | 8 | 16) => false,
            (SampleFormat::IEEEFP, 32) => true,
            _ => return Err(Damage::Unsupported),
        };
        let buffer = frame.as_buffer(0);
        let mut frame = Frame {
            bytes: buffer.as_bytes(),
            layout,
            samples: self.samples,
            bits_per_sample: self.bits_per_sample,
            float_white: 1.0,
        };
        let mut most = if is_float {
            FLOAT_SCALE
        } else {
            (1 << self.bits_per_sample) - 1
        };
        if self.alpha.is_none() && matches!(self.colours, Colours::Grey | Colours::Rgb) {
            if is_float {
                frame.float_white = float_white(frame.bytes);
            } else if self.bits_per_sample == 16 {
                most = white_of_16_bits(frame.bytes);
            }
        }
        let (width, height) = self.size;
        let mut row = vec![[0; 4]; width as usize];
        let mut values = vec![0; self.samples];
        for y in 0..height as usize {
            for (x, pixel) in row.iter_mut().enumerate() {
                for (sample, value) in values.iter_mut().enumerate() {
                    *value = frame.value(x, y, sample);
                }
                *pixel = self.rgba(&values, most);
            }
            if !take(row.as_flattened(), 4) {
                break;
            }
        }
        Ok(())
    }

    /// Converts one pixel's samples, each of which is at most `most`.
    fn rgba(&self, values: &[u32], most: u32) -> [u8; 4] {
        let byte = |sample: usize| ((values[sample] * 255 + most / 2) / most) as u8;
        let [red, green, blue] = match &self.colours {
            Colours::Grey => [byte(0); 3],
            Colours::Palette(palette) => [0, 1, 2].map(|channel| {
                let entry = channel * (palette.len() / 3) + values[0] as usize;
                palette.get(entry).map_or(0, |value| (value >> 8) as u8)
            }),
            Colours::Rgb => [0, 1, 2].map(byte),
            Colours::Cmyk => [0, 1, 2]
                .map(|ink| (u32::from(255 - byte(ink)) * u32::from(255 - byte(3)) / 255) as u8),
            Colours::YCbCr => rgb_of_ycbcr([0, 1, 2].map(byte)),
        };
        let alpha = self.alpha.map_or(255, |_| byte(self.samples - 1));
        if self.alpha != Some(PREMULTIPLIED_ALPHA) || alpha == 0 {
            return [red, green, blue, alpha];
        }
        let divide = |channel: u8| (u32::from(channel) * 255 / u32::from(alpha)).min(255) as u8;
        [divide(red), divide(green), divide(blue), alpha]
    }
}

impl Colours {
    fn samples(&self) -> usize {
        match self {
            Self::Grey | Self::Palette(_) => 1,
            Self::Rgb | Self::YCbCr => 3,
            Self::Cmyk => 4,
        }
    }
}

/// Decompressed samples, either pixel by pixel or in one plane for each.
struct Frame<'a> {
    bytes: &'a [u8],
    layout: BufferLayoutPreference,
    samples: usize,
    bits_per_sample: usize,
    /// The floating-point sample that stands for full brightness.
    float_white: f32,
}

impl Frame<'_> {
    fn value(&self, x: usize, y: usize, sample: usize) -> u32 {
        let mut start = y * self.layout.row_stride.map_or(0, usize::from);
        let mut index = x * self.samples + sample;
        if self.layout.planes > 1 {
            start += sample * self.layout.plane_stride.map_or(0, usize::from);
            index = x;
        }
        let bit = index * self.bits_per_sample;
        let bytes = &self.bytes[start + bit / 8..];
        match self.bits_per_sample {
            32 => {
                let value = f32::from_ne_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
                ((value / self.float_white).clamp(0.0, 1.0) * FLOAT_SCALE as f32).round() as u32
            }
            16 => u16::from_ne_bytes([bytes[0], bytes[1]]).into(),
            bits => u32::from(bytes[0] << (bit % 8) >> (8 - bits)),
        }
    }
}

fn float_white(samples: &[u8]) -> f32 {
    let values = samples
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(f32::from_ne_bytes);
    let brightest = values.filter(|value| value.is_finite()).fold(0.0, f32::max);
    if brightest > MAX_FLOAT_OVERSHOOT {
        brightest
    } else {
        1.0
    }
}

/// Returns the largest value of as many bits as the samples use.
fn white_of_16_bits(samples: &[u8]) -> u32 {
    let values = samples
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u16::from_ne_bytes);
    let brightest = u32::from(values.max().unwrap_or(0));
    if brightest > MAX_SENSOR_VALUE {
        return u16::MAX.into();
    }
    (brightest.max(255) + 1).next_power_of_two() - 1
}

/// The weights are those of JPEG, which is the compression that such files have.
fn rgb_of_ycbcr([luma, blue, red]: [u8; 3]) -> [u8; 3] {
    let luma = f32::from(luma);
    let blue = f32::from(blue) - 128.0;
    let red = f32::from(red) - 128.0;
    let rgb = [
        luma + 1.402 * red,
        luma - 0.344_136 * blue - 0.714_136 * red,
        luma + 1.772 * blue,
    ];
    rgb.map(|channel| channel.round() as u8)
}

/// The library refuses a palette, so this returns a copy of the file that calls its indices grey.
fn palette_as_grey(bytes: &[u8]) -> Option<Vec<u8>> {
    const SHORT: u16 = 3;
    let is_big_endian = bytes.starts_with(b"MM");
    let short = |value: u16| {
        if is_big_endian {
            value.to_be_bytes()
        } else {
            value.to_le_bytes()
        }
    };
    let count_of_one = if is_big_endian {
        [0, 0, 0, 1]
    } else {
        [1, 0, 0, 0]
    };
    let tag = short(Tag::PhotometricInterpretation.to_u16());
    let entry = [&tag[..], &short(SHORT), &count_of_one, &short(PALETTE)].concat();
    let directory = Decoder::new(Cursor::new(bytes)).ok()?.ifd_pointer()?.0 as usize;
    let end = directory + memchr::memmem::find(bytes.get(directory..)?, &entry)? + entry.len();
    let mut copy = bytes.to_vec();
    copy[end - 2..end].copy_from_slice(&short(BLACK_IS_ZERO));
    Some(copy)
}

impl From<TiffError> for Damage {
    fn from(error: TiffError) -> Self {
        match error {
            TiffError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => Self::CutOff,
            TiffError::UnsupportedError(_) => Self::Unsupported,
            _ => Self::Corrupt,
        }
    }
}
