//! Files that need more than a plain decoder: TIFF, icons, SVG, and WebP as converters write it.

use cam_media::{Defect, FileType, Fit, fit, inspect};
use image::{DynamicImage, ImageEncoder, ImageFormat, codecs::webp::WebPEncoder};

use crate::{ROOMY, open, save, stripes};

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const BLACK: [u8; 4] = [0, 0, 0, 255];
const WHITE: [u8; 4] = [255; 4];

fn pixels_of(file: &[u8]) -> Vec<[u8; 4]> {
    assert_eq!(inspect(file).defect, None);
    let image = open(&fit(file, ROOMY).unwrap());
    image.pixels().map(|pixel| pixel.0).collect()
}

/// Writes an uncompressed TIFF of two pixels side by side. Every tag's values are shorts.
fn tiff(tags: &[(u16, &[u16])], samples: &[u8]) -> Vec<u8> {
    let length = [samples.len() as u16];
    let mut all_tags = std::collections::BTreeMap::<u16, &[u16]>::new();
    all_tags.extend([(256, &[2][..]), (257, &[1]), (273, &[8]), (279, &length)]);
    all_tags.extend(tags.iter().copied());

    let mut file = [b"II*\0....", samples].concat();
    let mut directory = (all_tags.len() as u16).to_le_bytes().to_vec();
    for (tag, values) in all_tags {
        let mut field: Vec<_> = values.iter().copied().flat_map(u16::to_le_bytes).collect();
        if field.len() > 4 {
            let offset = file.len() as u32;
            file.append(&mut field);
            field.extend(offset.to_le_bytes());
        }
        field.resize(4, 0);
        let count = (values.len() as u32).to_le_bytes();
        directory.extend([&tag.to_le_bytes()[..], &[3, 0], &count, &field].concat());
    }
    let offset = (file.len() as u32).to_le_bytes();
    file[4..8].copy_from_slice(&offset);
    [file, directory, vec![0; 4]].concat()
}

#[test]
fn each_kind_of_tiff_has_its_colours() {
    const BITS: u16 = 258;
    const COLOURS: u16 = 262;
    const SAMPLES: u16 = 277;
    let check = |tags: &[(u16, &[u16])], samples: &[u8], expected: [[u8; 4]; 2]| {
        assert_eq!(pixels_of(&tiff(tags, samples)), expected, "{tags:?}");
    };
    let rgb: [(u16, &[u16]); 3] = [(BITS, &[8; 3]), (COLOURS, &[2]), (SAMPLES, &[3])];
    check(&rgb, &[255, 0, 0, 0, 0, 255], [RED, BLUE]);
    let mirrored = [&rgb[..], &[(274, &[2])]].concat();
    check(&mirrored, &[255, 0, 0, 0, 0, 255], [BLUE, RED]);
    let planar = [
        &rgb[..],
        &[(284, &[2]), (273, &[8, 10, 12]), (279, &[2; 3])],
    ]
    .concat();
    check(&planar, &[255, 0, 0, 0, 0, 255], [RED, BLUE]);
    check(&[(BITS, &[1]), (COLOURS, &[0])], &[0x80], [BLACK, WHITE]);
    check(
        &[(BITS, &[1]), (COLOURS, &[1]), (266, &[2])],
        &[0x01],
        [WHITE, BLACK],
    );
    check(
        &[(BITS, &[16]), (COLOURS, &[1])],
        &[0, 0, 255, 255],
        [BLACK, WHITE],
    );
    let twelve_bits = [0, 0, 0xff, 0x0f];
    check(
        &[(BITS, &[16]), (COLOURS, &[1])],
        &twelve_bits,
        [BLACK, WHITE],
    );
    for white in [1.0, 255.0] {
        let floats = [white * 0.2, white].map(f32::to_le_bytes);
        check(
            &[(BITS, &[32]), (COLOURS, &[1]), (339, &[3])],
            floats.as_flattened(),
            [[51, 51, 51, 255], WHITE],
        );
    }
    let palette = [0xffff, 0, 0, 0, 0, 0xffff];
    check(
        &[(BITS, &[1]), (COLOURS, &[3]), (320, &palette)],
        &[0x40],
        [RED, BLUE],
    );
    let cmyk: [(u16, &[u16]); 3] = [(BITS, &[8; 4]), (COLOURS, &[5]), (SAMPLES, &[4])];
    check(&cmyk, &[0, 255, 255, 0, 0, 0, 0, 255], [RED, BLACK]);
    let premultiplied: [(u16, &[u16]); 4] = [
        (BITS, &[8; 2]),
        (COLOURS, &[1]),
        (SAMPLES, &[2]),
        (338, &[1]),
    ];
    check(
        &premultiplied,
        &[51, 51, 0, 255],
        [[255, 255, 255, 51], BLACK],
    );

    let lab = tiff(
        &[(BITS, &[8; 3]), (COLOURS, &[8]), (SAMPLES, &[3])],
        &[0; 6],
    );
    assert_eq!(
        inspect(&lab).defect,
        Some(Defect::Unsupported(FileType::Tiff))
    );
}

#[test]
fn an_icon_gives_its_largest_picture() {
    // A bitmap of one red pixel states twice its height, because its mask follows it.
    let header = [40, 1, 2, 32 << 16 | 1, 0, 0, 0, 0, 0, 0].map(u32::to_le_bytes);
    let bitmap = [header.as_flattened(), &[0, 0, 255, 255], &[0; 4]].concat();
    let png = save(&stripes(48, 48), ImageFormat::Png);
    let icon = |pictures: &[(u8, &[u8])]| {
        let mut file = vec![0, 0, 1, 0, pictures.len() as u8, 0];
        let mut offset = 6 + 16 * pictures.len() as u32;
        for &(edge, data) in pictures {
            file.extend([edge, edge, 0, 0, 1, 0, 32, 0]);
            file.extend((data.len() as u32).to_le_bytes());
            file.extend(offset.to_le_bytes());
            offset += data.len() as u32;
        }
        file.extend(pictures.iter().flat_map(|(_, data)| *data));
        file
    };
    assert_eq!(pixels_of(&icon(&[(1, &bitmap)])), [RED]);
    let both = icon(&[(48, &png), (1, &bitmap)]);
    assert_eq!(pixels_of(&both), pixels_of(&png));
    assert_eq!(
        inspect(&both[..60]).defect,
        Some(Defect::CutOff(FileType::Icon))
    );
}

fn svg(content: &str) -> String {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20">{content}</svg>"#)
}

#[test]
fn an_svg_is_drawn_however_it_was_saved() {
    let drawing = svg(r#"<rect width="40" height="20" fill="red"/>"#);
    let licence = format!("<!-- {} -->", "All rights reserved. ".repeat(100));
    for start in ["", "\u{feff}\r\n<?xml version=\"1.0\"?>\r\n", &licence] {
        assert_eq!(
            pixels_of(format!("{start}{drawing}").as_bytes()),
            [RED; 800]
        );
    }
    let words = svg(r#"<text y="16" font-family="No Such Font">Hi</text>"#);
    assert!(
        pixels_of(words.as_bytes())
            .iter()
            .any(|pixel| pixel[3] > 128)
    );
}

#[test]
fn an_svg_without_a_width_is_drawn_large_enough_to_see() {
    let found = inspect(br#"<svg viewBox="0 0 2 1"/>"#);
    assert_eq!((found.width, found.height), (512, 256));
}

#[test]
fn an_svg_loads_no_file() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("private.png");
    std::fs::write(&path, save(&stripes(40, 20), ImageFormat::Png)).unwrap();
    let image = format!(
        r#"<image href="{}" width="40" height="20"/>"#,
        path.display()
    );
    let defect = inspect(svg(&image).as_bytes()).defect;
    assert_eq!(defect, Some(Defect::Unsupported(FileType::Svg)));
}

#[test]
fn an_svg_has_the_colours_of_its_light_theme() {
    for paint in [
        r#"style="fill: light-dark(rgb(255, 0, 0), var(--dark, #121212))""#,
        r#"fill="var(--undefined, red)""#,
        r#"fill="var(--accent, blue)""#,
        r#"class="box""#,
    ] {
        let style = "<style>:root{--accent:light-dark(red,blue)} .box{fill:var(--accent)}</style>";
        let drawing = svg(&format!(r#"{style}<rect width="40" height="20" {paint}/>"#));
        assert_eq!(pixels_of(drawing.as_bytes()), [RED; 800], "{paint}");
    }
}

#[test]
fn an_svg_that_would_be_drawn_wrongly_is_not_converted() {
    let mut files = Vec::from(
        [
            r#"<rect fill="var(--undefined)"/>"#,
            r#"<rect style="--loop:var(--loop); fill:var(--loop)"/>"#,
            "<style>rect { stroke: oklch(70% 0.1 200) }</style>",
            r#"<use href="icons.svg#home"/>"#,
            "<switch><foreignObject><p>Start</p></foreignObject></switch>",
        ]
        .map(|content| svg(content).into_bytes()),
    );
    files.push(b"<?xml version='1.0' encoding='GB2312'?><svg><text>\xd6\xd0</text></svg>".to_vec());
    for (index, file) in files.iter().enumerate() {
        let defect = inspect(file).defect;
        assert_eq!(defect, Some(Defect::Unsupported(FileType::Svg)), "{index}");
    }
}

#[test]
fn an_svg_that_would_lose_its_words_is_not_converted() {
    let label = r#"<foreignObject width="40" height="20"><body>Start</body></foreignObject>"#;
    let defect = inspect(svg(label).as_bytes()).defect;
    assert_eq!(defect, Some(Defect::Unsupported(FileType::Svg)));
    let with_fallback = svg(&format!(
        r#"<switch>{label}<text y="16">Start</text></switch>"#
    ));
    assert_eq!(inspect(with_fallback.as_bytes()).defect, None);
}

#[test]
fn exif_with_a_jpeg_prefix_turns_a_webp_but_leaves_its_hash() {
    let image = stripes(16, 8);
    let quarter_turn = b"Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    let mut file = Vec::new();
    let mut encoder = WebPEncoder::new_lossless(&mut file);
    encoder.set_exif_metadata(quarter_turn.to_vec()).unwrap();
    image.write_with_encoder(encoder).unwrap();

    assert_eq!(
        open(&fit(&file, ROOMY).unwrap()),
        image.rotate90().to_rgba8()
    );
    // Version 0.2 overlooked the turn, and may have stored the hash of a file that is now forgotten.
    assert_eq!(
        inspect(&file).pixels,
        inspect(&save(&image, ImageFormat::WebP)).pixels
    );
}

#[test]
fn a_webp_of_26_megapixels_is_fitted() {
    let file = save(&DynamicImage::new_luma8(6500, 4000), ImageFormat::WebP);
    let copy = fit(
        &file,
        Fit {
            max_edge: 650,
            ..ROOMY
        },
    )
    .unwrap();
    assert_eq!((copy.width, copy.height), (650, 400));
}
