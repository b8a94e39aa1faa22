use cam_media::{Error, Fit, MAX_TILES, contact_sheet, crop, fit, inspect, thumbnail};
use image::{
    DynamicImage, ImageEncoder, ImageFormat, Rgb, RgbImage, Rgba, RgbaImage,
    codecs::{jpeg::JpegEncoder, png::PngEncoder},
    imageops::FilterType,
    metadata::Orientation,
};

use crate::{ROOMY, noise, open, random, save, stripes};

fn png(image: impl Into<DynamicImage>) -> Vec<u8> {
    save(&image.into(), ImageFormat::Png)
}

fn exif(orientation: u8) -> Vec<u8> {
    [
        b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0",
        &[orientation, 0, 0, 0, 0, 0, 0, 0][..],
    ]
    .concat()
}

#[test]
fn shrinking_agrees_with_a_whole_frame_filter() {
    for seed in 0..40 {
        let [width, height, max_edge] = [0, 1, 2].map(|aspect| 1 + random(seed * 3 + aspect) % 60);
        let image = noise(width, height);
        let copy = open(&fit(&png(image.clone()), Fit { max_edge, ..ROOMY }).unwrap());
        assert_eq!(
            copy.width().max(copy.height()),
            width.max(height).min(max_edge)
        );
        let expected = image
            .resize_exact(copy.width(), copy.height(), FilterType::CatmullRom)
            .into_rgba8();
        assert!(
            copy.iter()
                .zip(expected.iter())
                .all(|(ours, theirs)| ours.abs_diff(*theirs) <= 1),
            "seed {seed}"
        );
    }
}

#[test]
fn exactness_goes_before_pixels_do() {
    let file = png(noise(300, 200));
    let within = |max_bytes| {
        let copy = fit(&file, Fit { max_bytes, ..ROOMY }).unwrap();
        assert!(copy.bytes.len() as u64 <= max_bytes);
        assert_eq!(fit(&file, Fit { max_bytes, ..ROOMY }).unwrap(), copy);
        open(&copy);
        copy
    };
    assert_eq!(open(&within(250_000)), noise(300, 200).into_rgba8());
    let lossy = within(130_000);
    assert_eq!((lossy.media_type, lossy.width), ("image/jpeg", 300));
    for max_bytes in [40_000, 15_000] {
        assert!(
            within(max_bytes).bytes.len() as u64 > max_bytes * 3 / 4,
            "shrunk further than needed"
        );
    }
    assert_eq!(
        fit(
            &file,
            Fit {
                max_bytes: 20,
                ..ROOMY
            }
        ),
        Err(Error::NoRoom(20))
    );
}

#[test]
fn every_orientation_is_applied_to_sizes_and_regions() {
    for orientation in 1..=8 {
        let mut file = Vec::new();
        let mut encoder = PngEncoder::new(&mut file);
        encoder.set_exif_metadata(exif(orientation)).unwrap();
        let mut image = noise(30, 20);
        image.write_with_encoder(encoder).unwrap();
        image.apply_orientation(Orientation::from_exif(orientation).unwrap());

        let found = inspect(&file);
        assert_eq!((found.width, found.height), (image.width(), image.height()));
        assert_eq!(
            open(&crop(&file, [2, 5, 11, 7], ROOMY).unwrap()),
            image.crop_imm(2, 5, 11, 7).into_rgba8()
        );
        let small = fit(
            &file,
            Fit {
                max_edge: 15,
                ..ROOMY
            },
        )
        .unwrap();
        assert_eq!(
            (small.width * 2, small.height * 2),
            (image.width(), image.height())
        );
    }
}

#[test]
fn a_phone_photo_comes_out_upright_and_still_a_jpeg() {
    let mut file = Vec::new();
    let mut encoder = JpegEncoder::new(&mut file);
    encoder.set_exif_metadata(exif(6)).unwrap();
    let left_is_white = RgbImage::from_fn(80, 40, |x, _| Rgb([if x < 40 { 255 } else { 0 }; 3]));
    left_is_white.write_with_encoder(encoder).unwrap();
    let copy = fit(
        &file,
        Fit {
            max_edge: 40,
            ..ROOMY
        },
    )
    .unwrap();
    assert_eq!(
        (copy.media_type, copy.width, copy.height),
        ("image/jpeg", 20, 40)
    );
    assert!(open(&copy)[(10, 5)][0] > 240 && open(&copy)[(10, 35)][0] < 15);
}

#[test]
fn transparency_survives_and_hidden_colour_does_not_bleed() {
    let image = RgbaImage::from_fn(60, 60, |x, _| {
        Rgba(if x < 31 {
            [200, 0, 0, 255]
        } else {
            [0, 255, 0, 0]
        })
    });
    let copy = open(
        &fit(
            &png(image),
            Fit {
                max_edge: 20,
                ..ROOMY
            },
        )
        .unwrap(),
    );
    assert_eq!((copy[(0, 0)][3], copy[(19, 0)][3]), (255, 0));
    assert!(
        copy.pixels()
            .all(|pixel| pixel[3] == 0 || pixel.0[..3] == [200, 0, 0])
    );
}

#[test]
fn a_jpeg_gets_a_backdrop_that_the_picture_shows_on() {
    for (ink, light_backdrop) in [(0, true), (240, false)] {
        let mut image = noise(128, 128).into_rgba8();
        for (x, _, pixel) in image.enumerate_pixels_mut() {
            *pixel = Rgba([
                ink + pixel[0] % 16,
                ink + pixel[1] % 16,
                ink + pixel[2] % 16,
                if x < 96 { 255 } else { 0 },
            ]);
        }
        let copy = fit(
            &png(image),
            Fit {
                max_bytes: 12_000,
                ..ROOMY
            },
        )
        .unwrap();
        assert_eq!(copy.media_type, "image/jpeg");
        assert_eq!(open(&copy)[(120, 60)][0] > 128, light_backdrop);
    }
}

#[test]
fn a_long_capture_is_fitted_previewed_and_read_at_full_detail() {
    let file = cam_samples::web_page(0, 20_000);
    let found = inspect(&file);
    assert_eq!(
        (found.width, found.height, found.defect),
        (1280, 20_000, None)
    );
    let copy = fit(
        &file,
        Fit {
            max_edge: 2000,
            max_bytes: 3_750_000,
        },
    )
    .unwrap();
    assert_eq!(
        (copy.media_type, copy.width, copy.height),
        ("image/png", 128, 2000)
    );
    let small = thumbnail(&file).unwrap();
    assert_eq!((small.width, small.height), (128, 384));

    let expected = image::load_from_memory(&file)
        .unwrap()
        .crop_imm(60, 19_500, 900, 200)
        .into_rgba8();
    assert_eq!(
        open(&crop(&file, [60, 19_500, 900, 200], ROOMY).unwrap()),
        expected
    );
}

#[test]
fn a_region_is_clipped_and_one_that_misses_says_how_to_aim() {
    let file = png(noise(50, 40));
    let corner = crop(&file, [45, 30, u32::MAX, 99], ROOMY).unwrap();
    assert_eq!(
        open(&corner),
        noise(50, 40).crop_imm(45, 30, 5, 10).into_rgba8()
    );
    for region in [[50, 0, 5, 5], [0, u32::MAX, 5, 5], [5, 5, 0, 5]] {
        let message = crop(&file, region, ROOMY).unwrap_err().to_string();
        assert!(
            message.contains("50x40") && message.contains("[x, y, width, height]"),
            "{message}"
        );
    }
}

#[test]
fn a_sample_frame_is_heavy_and_its_thumbnail_light() {
    let file = cam_samples::frame(0);
    assert!(
        (3_300_000..3_700_000).contains(&file.len()),
        "{}",
        file.len()
    );
    let small = thumbnail(&file).unwrap();
    assert_eq!(open(&small).dimensions(), (384, 256));
    assert!(small.bytes.len() <= 32 << 10);
}

#[test]
fn a_sheet_shows_every_tile_in_reading_order_under_its_label() {
    let colour = |tile: usize| [tile as u8 * 4, 200, 7];
    let sheet = |last_label: &str| {
        let tiles = (0..60).map(|tile| {
            let label = if tile == 59 {
                last_label.to_owned()
            } else {
                format!("IMG-{tile:03}")
            };
            (
                label,
                if tile == 3 {
                    b"404".to_vec()
                } else {
                    png(RgbImage::from_pixel(8, 8, Rgb(colour(tile))))
                },
            )
        });
        open(
            &contact_sheet(
                tiles,
                Fit {
                    max_edge: 2000,
                    max_bytes: 3_750_000,
                },
            )
            .unwrap(),
        )
    };
    let image = sheet("IMG-059");
    assert!(image.width().max(image.height()) <= 1568);
    let places: Vec<_> = (0..60)
        .map(|tile| {
            image
                .pixels()
                .position(|pixel| pixel.0[..3] == colour(tile))
        })
        .collect();
    assert_eq!(places.iter().flatten().count(), 59);
    assert!(places.iter().flatten().is_sorted());
    assert_ne!(image, sheet("IMG-058"));
}

#[test]
fn a_sheet_keeps_to_its_limits() {
    let file = png(stripes(300, 20));
    let tiles = |count| std::iter::repeat_n(("IMG-001", &file), count);
    let tight = contact_sheet(
        tiles(5),
        Fit {
            max_edge: 300,
            max_bytes: 9000,
        },
    )
    .unwrap();
    assert!(tight.width <= 300 && tight.bytes.len() <= 9000);
    for count in [0, MAX_TILES + 1] {
        assert_eq!(
            contact_sheet(tiles(count), ROOMY),
            Err(Error::TileCount(count))
        );
    }
}
