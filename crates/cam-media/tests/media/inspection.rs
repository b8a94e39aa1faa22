use std::io::Write;

use cam_media::{Error, Inspection, extension, fit, inspect, thumbnail};
use flate2::{Compression, write::ZlibEncoder};
use image::{DynamicImage, Frame, GrayImage, ImageFormat, codecs::gif::GifEncoder};

use crate::{FORMATS, ROOMY, noise, open, random, save, stripes};

#[test]
fn sound_images_pass() {
    for format in FORMATS {
        let found = inspect(&save(&stripes(70, 45), format));
        assert_eq!(
            (found.file_type.media_type(), found.width, found.height),
            (format.to_mime_type(), 70, 45)
        );
        assert_eq!(
            (found.defect, found.animated, found.flawed),
            (None, false, false),
            "{format:?}"
        );
    }
}

#[test]
fn the_pixel_hash_follows_the_pixels_and_not_the_file() {
    let hash = |image: &DynamicImage, format| inspect(&save(image, format)).pixels.unwrap();
    let image = stripes(64, 32);
    let expected = hash(&image, ImageFormat::Png);
    for format in [ImageFormat::Gif, ImageFormat::WebP, ImageFormat::Bmp] {
        assert_eq!(hash(&image, format), expected, "{format:?}");
    }
    assert_eq!(hash(&image.to_rgba16().into(), ImageFormat::Png), expected);

    let grey = image.grayscale();
    assert_eq!(
        hash(&grey, ImageFormat::Png),
        hash(&grey.to_rgb8().into(), ImageFormat::Png)
    );
    assert_eq!(
        hash(&grey, ImageFormat::Png),
        hash(&grey.to_luma_alpha8().into(), ImageFormat::Png)
    );

    let mut edited = image.to_rgb8();
    edited.get_pixel_mut(63, 31).0[2] += 1;
    assert_ne!(hash(&edited.into(), ImageFormat::Png), expected);
    let blank = |width, height| hash(&DynamicImage::new_rgb8(width, height), ImageFormat::Png);
    assert_ne!(blank(4, 6), blank(6, 4));
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let cases: [(&[u8], &str, &str); 16] = [
        (b"", "bin", "empty"),
        (b"bash: scrot: command not found\n", "txt", "plain text"),
        (b"BMW is a make of car, not a bitmap", "txt", "plain text"),
        ("\u{feff}找不到文件\r\n".as_bytes(), "txt", "plain text"),
        (
            b"\r\n<!DOCTYPE HTML><html><body><svg/>404</body></html>",
            "html",
            "HTML page",
        ),
        (
            b"<?xml version=\"1.0\"?>\n<!-- logo -->\n<svg onload=\"x()\"",
            "svg",
            "SVG",
        ),
        (b"{\"error\": \"expired\"}", "json", "JSON"),
        (
            b"version https://git-lfs.github.com/spec/v1\n",
            "txt",
            "Git LFS",
        ),
        (b"iVBORw0KGgoAAAANSUhEUg", "txt", "base64"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "heic", "HEIC"),
        (b"\0\0\0\x18ftypavif\0\0\0\0mif1miaf", "avif", "AVIF"),
        (b"\0\0\0\x0cjP  \r\n\x87\n", "jp2", "JPEG 2000"),
        (b"P6\n# made by hand\n2 1\n255\nabcdef", "pnm", "Netpbm"),
        (b"P7\nWIDTH 2\nHEIGHT 1\nDEPTH 3\n", "pnm", "Netpbm"),
        (b"P1 bugs: 2 open", "txt", "plain text"),
        (b"\x01\x02\x03\x04", "bin", "binary data"),
    ];
    for (bytes, expected_extension, words) in cases {
        let found = inspect(bytes);
        assert_eq!(extension(found.file_type.media_type()), expected_extension);
        assert!(
            found.defect.unwrap().to_string().contains(words),
            "{found:?}"
        );
        assert_eq!(
            fit(bytes, ROOMY),
            Err(Error::Unreadable(found.defect.unwrap()))
        );
    }
}

#[test]
fn a_half_written_file_is_a_defect() {
    for format in FORMATS {
        let file = save(&noise(96, 96), format);
        for percent in [1, 30, 60, 97] {
            let found = inspect(&file[..file.len() * percent / 100]);
            assert_eq!(
                (found.file_type.media_type(), found.pixels),
                (format.to_mime_type(), None)
            );
            let defect = found
                .defect
                .unwrap_or_else(|| panic!("{format:?} at {percent}%"));
            assert!(
                format == ImageFormat::Gif || defect.to_string().contains("cut off"),
                "{defect} at {percent}%"
            );
        }
    }
}

#[test]
fn one_wrong_byte_in_a_png_is_noticed() {
    let mut file = save(&noise(64, 64), ImageFormat::Png);
    file[5000] ^= 0x10;
    assert_eq!(
        inspect(&file)
            .defect
            .map(|defect| defect.to_string())
            .as_deref(),
        Some("a PNG image with corrupt data")
    );
}

#[test]
fn a_png_with_only_a_wrong_checksum_can_be_mended() {
    let file = save(&noise(64, 64), ImageFormat::Png);
    let checksum_of_pixels = file.len() - 13;
    let mut flawed = file.clone();
    flawed[checksum_of_pixels] ^= 1;
    let expected = Inspection {
        flawed: true,
        ..inspect(&file)
    };
    assert_eq!(inspect(&flawed), expected);
    assert_eq!(fit(&flawed, ROOMY), fit(&file, ROOMY));
    assert_eq!(thumbnail(&flawed), thumbnail(&file));
}

#[test]
fn a_jpeg_in_a_rare_coding_is_not_called_corrupt() {
    let file = save(&noise(64, 64), ImageFormat::Jpeg);
    let frame = memchr::memmem::find(&file, &[0xff, 0xc0]).unwrap();
    let arithmetic = (frame + 1, 0xc9);
    let lossless = (frame + 1, 0xc3);
    let twelve_bits = (frame + 4, 12);
    for (at, byte) in [arithmetic, lossless, twelve_bits] {
        let mut rare = file.clone();
        rare[at] = byte;
        let kind = |bytes: &[u8]| inspect(bytes).defect.map(|defect| defect.name());
        assert_eq!(kind(&rare), Some("unsupported"), "{byte:x}");
        assert_eq!(kind(&rare[..rare.len() / 2]), Some("cut-off"), "{byte:x}");
    }
}

#[test]
fn a_png_that_lacks_only_its_end_marker_can_be_mended() {
    let file = save(&noise(64, 64), ImageFormat::Png);
    let cut = &file[..file.len() - 12];
    let found = inspect(cut);
    assert_eq!((found.flawed, found.defect), (true, None));
    assert_eq!(inspect(&fit(cut, ROOMY).unwrap().bytes), inspect(&file));
}

#[test]
fn a_jpeg_that_lacks_only_its_end_marker_can_be_mended() {
    let file = save(&noise(64, 64), ImageFormat::Jpeg);
    let cut = &file[..file.len() - 2];
    assert_eq!(
        inspect(cut),
        Inspection {
            flawed: true,
            ..inspect(&file)
        }
    );
    assert_eq!(fit(cut, ROOMY), fit(&file, ROOMY));
}

#[test]
fn an_interlaced_png_has_the_same_pixels() {
    let mut info = png::Info::with_size(2, 2);
    info.interlaced = true;
    // At this size the passes hold one pixel, one pixel and the second row, each after its filter byte.
    let mut passes = ZlibEncoder::new(Vec::new(), Compression::fast());
    passes.write_all(&[0, 10, 0, 20, 0, 30, 40]).unwrap();
    let mut file = Vec::new();
    let mut writer = png::Encoder::with_info(&mut file, info)
        .unwrap()
        .write_header()
        .unwrap();
    writer
        .write_chunk(png::chunk::IDAT, &passes.finish().unwrap())
        .unwrap();
    drop(writer);
    let plain = GrayImage::from_raw(2, 2, vec![10, 20, 30, 40]).unwrap();
    assert_eq!(
        inspect(&file),
        inspect(&save(&plain.into(), ImageFormat::Png))
    );
}

#[test]
fn bytes_after_the_end_are_harmless() {
    for format in FORMATS {
        let file = save(&stripes(40, 40), format);
        assert_eq!(
            inspect(&[&file[..], b"trailer"].concat()),
            inspect(&file),
            "{format:?}"
        );
    }
}

#[test]
fn an_animation_is_recognised_and_its_first_frame_can_be_had() {
    let mut file = Vec::new();
    let frames =
        [stripes(24, 16), stripes(24, 16).fliph()].map(|image| Frame::new(image.to_rgba8()));
    GifEncoder::new(&mut file).encode_frames(frames).unwrap();
    let found = inspect(&file);
    assert_eq!(
        (found.animated, found.pixels, found.defect),
        (true, None, None)
    );
    assert_eq!(
        open(&fit(&file, ROOMY).unwrap()),
        stripes(24, 16).to_rgba8()
    );
}

#[test]
fn a_pixel_bomb_is_refused_on_its_header() {
    let mut png = Vec::new();
    let mut writer = png::Encoder::new(&mut png, 40_000, 40_000)
        .write_header()
        .unwrap();
    writer.write_chunk(png::chunk::IDAT, &[0x78, 0x9c]).unwrap();
    drop(writer);
    let mut gif = save(&stripes(8, 8), ImageFormat::Gif);
    gif[6..10].copy_from_slice(&[0x40, 0x9c, 0x40, 0x9c]);
    let mut jpeg = save(&stripes(8, 8), ImageFormat::Jpeg);
    let frame = memchr::memmem::find(&jpeg, &[0xff, 0xc0]).unwrap();
    jpeg[frame + 5..frame + 9].copy_from_slice(&[0x9c, 0x40, 0x9c, 0x40]);

    for file in [png, gif, jpeg] {
        assert!(
            inspect(&file)
                .defect
                .unwrap()
                .to_string()
                .contains("claims 40000x40000 pixels")
        );
        assert!(thumbnail(&file).is_err());
    }
}

#[test]
fn a_picture_too_large_to_hold_is_not_called_broken() {
    let mut gif = save(&stripes(8, 8), ImageFormat::Gif);
    gif[6..10].copy_from_slice(&[0xe0, 0x2e, 0xe0, 0x2e]);
    let found = inspect(&gif);
    assert_eq!(
        (found.width, found.pixels, found.defect),
        (12_000, None, None)
    );
    assert_eq!(
        fit(&gif, ROOMY),
        Err(Error::TooLargeToHold {
            width: 12_000,
            height: 12_000
        })
    );
}

#[test]
fn whatever_passes_inspection_after_random_damage_can_be_drawn() {
    let mut files = FORMATS
        .map(|format| save(&stripes(33, 21), format))
        .to_vec();
    files.push(cam_samples::document(&["One"]));
    for seed in 0..1200 {
        let mut file = files[seed as usize % files.len()].clone();
        for hit in 0..1 + seed % 3 {
            let chance = random(seed * 4 + hit);
            let at = (chance >> 8) as usize % file.len();
            file[at] = chance as u8;
        }
        let found = inspect(&file);
        if found.pixels.is_some() && found.width * found.height < 100_000 {
            let copy = fit(&file, ROOMY).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            assert_eq!(
                (copy.width, copy.height),
                (found.width, found.height),
                "seed {seed}"
            );
        }
    }
}
