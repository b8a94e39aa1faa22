//! What is on real pages: forms, comments, fonts that are not embedded, Arabic, and small print.

use cam_media::{Error, PageGaps, page_content, pdf_text, view_page};
use image::RgbaImage;

use crate::{ROOMY, open};

const HELVETICA: &str = "/Subtype/Type1/BaseFont/Helvetica";
/// The field's box in the page's picture, which has two pixels to a point and counts downwards.
const FIELD_BOX: [u32; 4] = [100, 100, 200, 40];
const FIELD: &str = "/Subtype/Widget/Rect[50 30 150 50]";

/// The parts of a PDF with one page of 200 by 100 points.
#[derive(Default)]
struct Parts<'a> {
    content: &'a str,
    /// The entries of the font `/F`, which is otherwise Helvetica.
    font: Option<&'a str>,
    annotations: &'a [&'a str],
    form: &'a str,
    /// The entries and the data of the stream `6 0 R`, which the page also knows as `/X`.
    stream: (&'a str, &'a str),
}

impl Parts<'_> {
    /// The file has no cross-reference table, which readers make up for.
    fn pdf(&self) -> Vec<u8> {
        let stream = |entries: &str, data: &str| {
            format!(
                "<<{entries}/Length {}>>stream\n{data}\nendstream",
                data.len()
            )
        };
        let annotations = self.annotations.join(">><<");
        let resources = "/Resources<</Font<</F 5 0 R>>/XObject<</X 6 0 R>>>>";
        let objects = [
            format!("<</Type/Catalog/Pages 2 0 R/AcroForm<<{}>>>>", self.form),
            "<</Type/Pages/Count 1/Kids[3 0 R]/MediaBox[0 0 200 100]>>".to_owned(),
            format!(
                "<</Type/Page/Parent 2 0 R/Contents 4 0 R{resources}/Annots[<<{annotations}>>]>>"
            ),
            stream("", self.content),
            format!("<</Type/Font{}>>", self.font.unwrap_or(HELVETICA)),
            stream(self.stream.0, self.stream.1),
        ];
        let mut file = "%PDF-1.7\n".to_owned();
        for (number, object) in (1..).zip(objects) {
            file += &format!("{number} 0 obj\n{object}\nendobj\n");
        }
        (file + "trailer\n<</Root 1 0 R>>\n%%EOF\n").into_bytes()
    }

    fn text(&self) -> String {
        pdf_text(&self.pdf(), &[1]).unwrap().concat()
    }

    fn picture(&self) -> (RgbaImage, PageGaps) {
        let (copy, view) = view_page(&self.pdf(), 1, None, ROOMY).unwrap();
        (open(&copy), view.gaps)
    }

    /// Counts the pixels that are not white, inside [`FIELD_BOX`] and outside it.
    fn ink(&self) -> (usize, usize) {
        let [left, top, width, height] = FIELD_BOX;
        let (picture, _) = self.picture();
        let inked = picture
            .enumerate_pixels()
            .filter(|(_, _, pixel)| pixel.0 != [255; 4]);
        let (inside, outside): (Vec<_>, Vec<_>) = inked.partition(|(x, y, _)| {
            (left - 2..left + width + 2).contains(x) && (top - 2..top + height + 2).contains(y)
        });
        (inside.len(), outside.len())
    }
}

#[test]
fn an_annotation_without_an_appearance_is_read_and_drawn_in_its_place() {
    let cases = [
        (
            "/Subtype/Widget/FT/Tx/T(city)/V(Porto <&>)/DA(/F 0 Tf 0 g)",
            "city: Porto <&>",
        ),
        (
            "/Subtype/Widget/Parent<</FT/Tx/T(f1)/TU(Name)/V<feff674e660e>>>",
            "Name: 李明",
        ),
        (
            "/Subtype/Widget/FT/Tx/Ff 4096/T(notes)/V(One line that is long\\rTwo)",
            "notes: One line that is long\nTwo",
        ),
        (
            "/Subtype/Widget/FT/Ch/T(land)/V(pt)/Opt[[(es)(Spain)][(pt)(Portugal)]]",
            "land: Portugal",
        ),
        (
            "/Subtype/Widget/FT/Btn/T(agreed)/V/Yes/AS/Yes",
            "agreed: Yes",
        ),
        (
            "/Subtype/FreeText/Contents(Sign here)/DA(1 0 0 rg)",
            "[FreeText] Sign here",
        ),
        (
            "/Subtype/Text/Contents(Caf\\351 \\215ok\\216)",
            "[Text] Café “ok”",
        ),
        (
            "/Subtype/Highlight/QuadPoints[50 50 150 50 50 30 150 30]",
            "",
        ),
        ("/Subtype/StrikeOut/C[1 0 0]", ""),
        ("/Subtype/Circle", ""),
        ("/Subtype/Ink/InkList[[60 35 100 45 140 35]]", ""),
    ];
    for (entries, text) in cases {
        let annotation = format!("{entries}/Rect[50 30 150 50]");
        let parts = Parts {
            annotations: &[&annotation],
            ..Parts::default()
        };
        assert_eq!(parts.text(), text);
        let (inside, outside) = parts.ink();
        assert!(
            inside > 50 && outside == 0,
            "{entries}: {inside}, {outside}"
        );
    }
}

#[test]
fn a_hidden_field_and_a_password_are_neither_read_nor_drawn() {
    for flags in ["/F 2", "/Ff 8192"] {
        let field = format!("{FIELD}/FT/Tx/T(pin)/V(1234){flags}");
        let parts = Parts {
            annotations: &[&field],
            ..Parts::default()
        };
        assert_eq!((parts.text(), parts.ink()), (String::new(), (0, 0)));
    }
}

#[test]
fn a_stored_appearance_holds_unless_it_is_stale() {
    let field = format!("{FIELD}/FT/Tx/T(sum)/V(12)/AP<</N 6 0 R>>");
    let text = |appearance, form| {
        let parts = Parts {
            annotations: &[&field],
            form,
            stream: ("/Subtype/Form/BBox[0 0 100 20]", appearance),
            ..Parts::default()
        };
        assert!(parts.ink().0 > 50);
        parts.text()
    };
    let formatted = "BT /F 10 Tf 2 5 Td ($12.00) Tj ET";
    assert_eq!(text(formatted, ""), "sum: $12.00");
    assert_eq!(text(formatted, "/NeedAppearances true"), "sum: 12");
    assert_eq!(text("", ""), "sum: 12");
}

/// It needs a Chinese font on the machine, as the panel's tests do.
#[test]
fn chinese_without_an_embedded_font_is_drawn_with_an_installed_one() {
    let parts = Parts {
        content: "BT /F 16 Tf 55 34 Td <96e8591c> Tj ET",
        font: Some(
            "/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<<\
             /Subtype/CIDFontType0/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 4>>>>]",
        ),
        ..Parts::default()
    };
    assert_eq!(parts.text(), "雨夜");
    assert_eq!(parts.picture().1, PageGaps::default());
    assert!(parts.ink().0 > 200);
}

/// Returns a `ToUnicode` map that gives each code, from 1 on, one of these characters.
fn unicode_map(characters: &str, digits: usize) -> String {
    let entry =
        |(code, character): (u32, char)| format!("<{code:0digits$x}> <{:04x}>\n", character as u32);
    let entries: String = (1..).zip(characters.chars()).map(entry).collect();
    let count = characters.chars().count();
    let range = format!("<{}> <{}>", "0".repeat(digits), "f".repeat(digits));
    format!(
        "begincmap 1 begincodespacerange {range} endcodespacerange {count} beginbfchar\n{entries}endbfchar endcmap"
    )
}

#[test]
fn what_cannot_be_drawn_is_reported() {
    let thai = Parts {
        content: "BT /F 16 Tf 55 34 Td <00010002> Tj ET",
        font: Some(
            "/Subtype/Type0/BaseFont/NoSuchFont/Encoding/Identity-H/ToUnicode 6 0 R\
             /DescendantFonts[<</Subtype/CIDFontType2>>]",
        ),
        stream: ("", &unicode_map("ฝน", 4)),
        ..Parts::default()
    };
    assert_eq!(thai.text(), "ฝน");
    assert!(thai.picture().1.lacks_font);

    let entries =
        "/Subtype/Image/Width 8/Height 8/BitsPerComponent 8/ColorSpace/DeviceRGB/Filter/DCTDecode";
    let broken_image = Parts {
        content: "50 0 0 50 0 0 cm /X Do",
        stream: (entries, "no JPEG"),
        ..Parts::default()
    };
    assert!(broken_image.picture().1.lacks_image);
}

#[test]
fn right_to_left_text_is_in_reading_order_however_it_is_drawn() {
    // Each line's glyphs from left to right, and the text that was typed.
    let cases = [
        ("مالس 25 (ابحرم)", "(مرحبا) 25 سلام"),
        ("مالس )ابحرم(", "(مرحبا) سلام"),
        ("\u{fee1}\u{fefc}\u{feb3}", "سلام"),
        ("Say םולש now", "Say שלום now"),
    ];
    for (glyphs, typed) in cases {
        let count = glyphs.chars().count();
        let font = format!(
            "{HELVETICA}/FirstChar 1/LastChar {count}/Widths[{}]/ToUnicode 6 0 R",
            "500 ".repeat(count)
        );
        let draw = |code: usize| format!("BT /F 10 Tf {} 50 Td <{code:02x}> Tj ET\n", 5 * code);
        let forwards: String = (1..=count).map(draw).collect();
        let backwards: String = (1..=count).rev().map(draw).collect();
        for content in [&forwards, &backwards] {
            let parts = Parts {
                content,
                font: Some(&font),
                stream: ("", &unicode_map(glyphs, 2)),
                ..Parts::default()
            };
            assert_eq!(parts.text(), typed);
        }
    }
}

#[test]
fn a_region_is_drawn_anew_at_a_larger_scale() {
    // Two bars with a gap of a quarter of a pixel, in the page's own picture.
    let bars = Parts {
        content: "50 30 5 20 re 55.125 30 5 20 re f",
        ..Parts::default()
    };
    let (copy, view) = view_page(&bars.pdf(), 1, Some([100, 100, 20, 999]), ROOMY).unwrap();
    assert_eq!((view.whole, view.region), ((400, 200), [100, 100, 20, 100]));
    let picture = open(&copy);
    assert_eq!(picture.dimensions(), (160, 800));
    let reds = [(40, 100), (80, 100), (120, 100), (40, 400)].map(|at| picture[at][0]);
    assert_eq!(reds, [0, 255, 0, 255]);

    let outside = view_page(&bars.pdf(), 1, Some([400, 0, 9, 9]), ROOMY);
    assert!(matches!(
        outside,
        Err(Error::EmptyRegion { width: 400, .. })
    ));
}

#[test]
fn a_field_reads_as_what_is_chosen_in_it() {
    let cases = [
        ("/FT/Ch/V(Pear)/Opt[(Fig)(Pear)]", "", "fruit: Pear"),
        ("/FT/Ch/Opt[(Fig)(Pear)]", "", ""),
        ("/FT/Tx/V()", "/NeedAppearances true", ""),
        ("/FT/Btn/V/Yes/AS/Off", "", "fruit: Off"),
    ];
    for (entries, form, text) in cases {
        let field = format!("{FIELD}/T(fruit){entries}/AP<</N 6 0 R>>");
        let appearance = "BT /F 10 Tf 2 5 Td (Fig Pear) Tj ET";
        let parts = Parts {
            annotations: &[&field],
            form,
            stream: ("/Subtype/Form/BBox[0 0 100 20]", appearance),
            ..Parts::default()
        };
        assert_eq!(parts.text(), text, "{entries}");
    }
}

#[test]
fn text_with_a_shadow_is_read_once() {
    let parts = Parts {
        content: "BT /F 16 Tf 11 49 Td (will 1100) Tj -1 1 Td (will 1100) Tj ET",
        ..Parts::default()
    };
    assert_eq!(parts.text(), "will 1100");
}

#[test]
fn radicals_are_read_as_the_characters_that_they_look_like() {
    let parts = Parts {
        content: "/Span<</ActualText<feff2f422eda>>>BDC BT /F 16 Tf 10 50 Td (ab) Tj ET EMC",
        ..Parts::default()
    };
    assert_eq!(parts.text(), "文页");
}

#[test]
fn a_page_looks_scanned_if_an_image_covers_it_and_has_no_text_layer() {
    let cases = [
        ("q 200 0 0 90 0 0 cm /X Do Q BT /F 9 Tf (Stamp) Tj ET", true),
        (
            "q 200 0 0 90 0 0 cm /X Do Q BT /F 9 Tf 3 Tr (Layer) Tj ET",
            false,
        ),
        ("q 40 0 0 40 0 0 cm /X Do Q", false),
    ];
    for (content, expected) in cases {
        let image = "/Subtype/Image/Width 2/Height 2/ColorSpace/DeviceGray/BitsPerComponent 8";
        let parts = Parts {
            content,
            stream: (image, "abcd"),
            ..Parts::default()
        };
        let found = page_content(&parts.pdf(), 1).unwrap();
        assert_eq!(found.looks_scanned, expected, "{content}");
    }
}
