//! Writes a plain PDF.

/// One A4 page for each of `pages`. The text is ASCII, and its first line is the heading.
pub fn document(pages: &[&str]) -> Vec<u8> {
    const FIRST_PAGE: usize = 4;
    let kids: Vec<_> = (0..pages.len())
        .map(|page| format!("{} 0 R", FIRST_PAGE + 2 * page))
        .collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!(
            "<< /Type /Pages /Kids [{}] /Count {} /MediaBox [0 0 595 842] >>",
            kids.join(" "),
            pages.len()
        ),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".to_owned(),
    ];
    for text in pages {
        let mut content =
            "0.11 0.1 0.17 rg 0 690 595 152 re f 1 0.89 0.6 rg BT /F 38 Tf 60 745 Td 80 TL"
                .to_owned();
        for line in text.lines() {
            let hex: String = line.bytes().map(|byte| format!("{byte:02x}")).collect();
            content += &format!("\n<{hex}> Tj T* 0.15 g /F 17 Tf 32 TL");
        }
        content += " ET";
        let resources = "/Resources << /Font << /F 3 0 R >> >>";
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R {resources} /Contents {} 0 R >>",
            objects.len() + 2
        ));
        objects.push(format!(
            "<< /Length {} >>\nstream\n{content}\nendstream",
            content.len()
        ));
    }

    let size = objects.len() + 1;
    let mut file = "%PDF-1.4\n".to_owned();
    let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!(
        "{file}{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n",
        file.len()
    )
    .into_bytes()
}
