//! Writes a plain PDF.

/// Writes a PDF with one A4 page for each of `pages`. A page's text must be ASCII, and its first line is the heading.
pub fn document(pages: &[&str]) -> Vec<u8> {
    // Objects count from 1. The catalog, the page tree and the font come first, then each page and its content.
    let page_object = |index: usize| 4 + 2 * index;
    let kids: Vec<_> = (0..pages.len())
        .map(|index| format!("{} 0 R", page_object(index)))
        .collect();
    let kids = kids.join(" ");
    let count = pages.len();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {count} /MediaBox [0 0 595 842] >>"),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".to_owned(),
    ];
    for (index, text) in pages.iter().enumerate() {
        let resources = "/Resources << /Font << /F 3 0 R >> >>";
        let contents = page_object(index) + 1;
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R {resources} /Contents {contents} 0 R >>"
        ));
        objects.push(content_stream(text));
    }
    assemble(&objects).into_bytes()
}

/// Returns the object that draws a page: a dark banner with the heading in it, and the other lines below.
fn content_stream(text: &str) -> String {
    let banner = "0.11 0.1 0.17 rg 0 690 595 152 re f";
    let heading_style = "1 0.89 0.6 rg BT /F 38 Tf 60 745 Td 80 TL";
    let body_style = "0.15 g /F 17 Tf 32 TL";
    let mut content = format!("{banner} {heading_style}");
    for line in text.lines() {
        // A string in hexadecimal needs no escapes.
        let hex: String = line.bytes().map(|byte| format!("{byte:02x}")).collect();
        content += &format!("\n<{hex}> Tj T* {body_style}");
    }
    content += " ET";
    let length = content.len();
    format!("<< /Length {length} >>\nstream\n{content}\nendstream")
}

/// Numbers the objects, and adds the file's header, cross-reference table and trailer.
fn assemble(objects: &[String]) -> String {
    let size = objects.len() + 1;
    let mut file = "%PDF-1.4\n".to_owned();
    let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let table_offset = file.len();
    let trailer = format!("trailer\n<< /Size {size} /Root 1 0 R >>");
    format!("{file}{table}{trailer}\nstartxref\n{table_offset}\n%%EOF\n")
}
