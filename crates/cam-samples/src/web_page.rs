//! A screenshot of the film's web page.

use super::{canvas::chance, story};
use cam_media::{font, picture::Picture};

const WIDTH: u32 = 1280;
const HEADER: u32 = 80;
const SECTION: u32 = 360;

/// A PNG, 1280 pixels wide, of the page from its section `first` on.
pub fn web_page(first: u32, height: u32) -> Vec<u8> {
    let mut page = Picture::filled((WIDTH, height), [250, 247, 242]);
    page.fill([0, 0, WIDTH, HEADER], [29, 26, 43]);
    font::write(&mut page, "The Last Light", (64, 26), 4, [255, 226, 154]);
    font::write(
        &mut page,
        "Story   Frames   Tickets",
        (930, 33),
        2,
        [235; 3],
    );

    for (place, section) in (0..height.saturating_sub(HEADER) / SECTION).zip(first..) {
        let top = HEADER + place * SECTION + 30;
        let (still, text) = if section % 2 == 0 {
            (64, 580)
        } else {
            (766, 64)
        };
        page.paste(
            &story::scene(section as usize).draw(450).develop(0.0),
            still,
            top,
        );
        font::write(
            &mut page,
            &format!("Scene {}", section + 1),
            (text, top + 20),
            5,
            [29, 26, 43],
        );
        for line in 0..5 {
            let width = 420 + (chance(section * 5 + line) * 200.0) as u32;
            page.fill([text, top + 90 + line * 26, width, 10], [208, 202, 196]);
        }
        page.fill([text, top + 240, 140, 44], [200, 64, 47]);
        font::write(&mut page, "Watch", (text + 41, top + 255), 2, [255; 3]);
    }
    cam_media::png(&page)
}
