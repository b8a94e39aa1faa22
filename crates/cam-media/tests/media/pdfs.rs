use cam_media::{Error, Fit, inspect, pdf_text, render_page, thumbnail};
use cam_samples::document;

use crate::{ROOMY, open};

const PAGES: [&str; 3] = [
    "One\nThe keeper (Mira) wakes.",
    "Two\nA storm.\nThe lamp is out.",
    "",
];

fn edited(from: &str, to: &str) -> Vec<u8> {
    String::from_utf8(document(&PAGES))
        .unwrap()
        .replace(from, to)
        .into_bytes()
}

fn defect(bytes: &[u8]) -> String {
    let found = inspect(bytes);
    assert_eq!(
        (found.file_type.media_type(), found.pages),
        ("application/pdf", None)
    );
    assert_eq!(
        pdf_text(bytes, &[1]),
        Err(Error::Unreadable(found.defect.unwrap()))
    );
    found.defect.unwrap().to_string()
}

#[test]
fn pages_are_counted_and_read() {
    let file = document(&PAGES);
    assert_eq!(
        (inspect(&file).pages, inspect(&file).defect),
        (Some(3), None)
    );
    assert_eq!(
        pdf_text(&file, &[2, 3, 1]).unwrap(),
        [PAGES[1], PAGES[2], PAGES[0]]
    );
    for page in [0, 4] {
        assert_eq!(
            pdf_text(&file, &[page]),
            Err(Error::NoSuchPage { page, pages: 3 })
        );
        assert_eq!(
            render_page(&file, page, ROOMY),
            Err(Error::NoSuchPage { page, pages: 3 })
        );
    }
}

#[test]
fn gaps_become_spaces_and_kerning_does_not() {
    // As long as what it replaces, so that the stream's length holds.
    let spaced = format!(
        "{:1$}",
        "[(Wa)80(ter)-250(line)]TJ",
        "<> Tj".len() + 2 * "A storm at sea".len()
    );
    let hex: String = "A storm at sea"
        .bytes()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let file = String::from_utf8(document(&["A storm at sea"]))
        .unwrap()
        .replace(&format!("<{hex}> Tj"), &spaced);
    assert_eq!(pdf_text(file.as_bytes(), &[1]).unwrap(), ["Water line"]);
}

#[test]
fn a_page_is_drawn_with_its_text() {
    let ink = |page| {
        let image = open(
            &render_page(
                &document(&PAGES),
                page,
                Fit {
                    max_edge: 842,
                    ..ROOMY
                },
            )
            .unwrap(),
        );
        assert_eq!(
            (image.dimensions(), image[(300, 800)].0),
            ((595, 842), [255; 4])
        );
        image
            .enumerate_pixels()
            .filter(|(_, y, pixel)| *y > 160 && pixel[0] < 128)
            .count()
    };
    assert!(ink(2) > 200);
    assert_eq!(ink(3), 0);
    assert_eq!(thumbnail(&document(&PAGES)).unwrap().height, 384);
}

#[test]
fn a_giant_page_is_drawn_within_the_limit() {
    let poster = render_page(&edited("0 0 595 842", "0 0 9000000 90000"), 1, ROOMY).unwrap();
    assert_eq!((poster.width, poster.height), (3000, 30));
}

#[test]
fn broken_and_encrypted_files_say_so() {
    let file = document(&PAGES);
    assert!(defect(&file[..file.len() / 2]).contains("cut off"));
    assert!(defect(b"%PDF-1.7\nnothing more\n%%EOF").contains("corrupt"));
    let key = "ab".repeat(32);
    let lock = format!(
        "/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}> >> /ID [<01> <01>] /Root"
    );
    assert!(defect(&edited("/Root", &lock)).contains("password"));
}
