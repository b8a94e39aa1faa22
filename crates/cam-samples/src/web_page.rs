//! A screenshot of the film's web page.

use cam_media::Picture;

use super::{canvas::random, story};

const WIDTH: u32 = 1280;
const HEADER_HEIGHT: u32 = 80;
const SECTION_HEIGHT: u32 = 360;

const PAPER: [u8; 3] = [250, 247, 242];
const INK: [u8; 3] = [29, 26, 43];
const GOLD: [u8; 3] = [255, 226, 154];
const GREY: [u8; 3] = [208, 202, 196];
const RED: [u8; 3] = [200, 64, 47];

/// Draws a screenshot as a PNG, 1280 pixels wide and `height` high. It shows as many of the page's sections as fit,
/// starting with the one numbered `first`, counted from 0.
pub fn web_page(first: u32, height: u32) -> Vec<u8> {
    let mut page = Picture::filled((WIDTH, height), PAPER);
    page.fill([0, 0, WIDTH, HEADER_HEIGHT], INK);
    page.write_text("The Last Light", (64, 26), 4, GOLD);
    page.write_text("Story   Frames   Tickets", (930, 33), 2, [235; 3]);

    let sections = height.saturating_sub(HEADER_HEIGHT) / SECTION_HEIGHT;
    for index in 0..sections {
        let top = HEADER_HEIGHT + index * SECTION_HEIGHT + 30;
        draw_section(&mut page, first + index, top);
    }
    page.to_png()
}

/// Draws a frame of the film beside a heading, bars that stand for text, and a button.
fn draw_section(page: &mut Picture, section: u32, top: u32) {
    let frame_is_left = section.is_multiple_of(2);
    let frame_left = if frame_is_left { 64 } else { 766 };
    let text_left = if frame_is_left { 580 } else { 64 };

    let frame = story::scene(section as usize).draw(450).into_picture(0.0);
    page.paste(&frame, frame_left, top);

    let heading = format!("Scene {}", section + 1);
    page.write_text(&heading, (text_left, top + 20), 5, INK);
    for line in 0..5 {
        let width = 420 + (random(section * 5 + line) * 200.0) as u32;
        page.fill([text_left, top + 90 + line * 26, width, 10], GREY);
    }
    page.fill([text_left, top + 240, 140, 44], RED);
    page.write_text("Watch", (text_left + 41, top + 255), 2, [255; 3]);
}
