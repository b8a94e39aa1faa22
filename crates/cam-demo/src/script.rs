//! What the demo's user and model do. Their words are in `demo.ftl`, whose notes rely on the order
//! of the attachments.

use std::ops::Range;

use anyhow::Result;
use cam_api::{Action, Request, Target};
use cam_host::text::t;
use cam_samples::{document, frame, web_page};

use crate::{
    item::{image, pdf, text, upload},
    stage::Stage,
    thread::Thread,
};

const GENERATE: &str = "generatedImage(await tools.image_gen__imagegen({prompt}))";
const SCREENSHOT: &str =
    "for (const y of stops) image(await tools.mcp__browser__take_screenshot({y}))";
const FULL_PAGE: &str = "image(await tools.mcp__browser__take_screenshot({fullPage: true}))";
const VIEW_POSTER: &str = r#"image((await tools.view_image({path:"/site/poster.png"})).image_url)"#;
const SHOT_LIST: [&str; 2] = [
    "Shot list\n1. Mira on the hill at dawn\n2. The lighthouse, dark\n3. A fox watches\n4. Into the pines\n5. The shore",
    "Shot list, continued\n6. The forest at night\n7. The lamp is lit\n8. The boats come home",
];

/// Returns the id of the main conversation.
pub fn play(stage: &Stage) -> Result<String> {
    let mut film = Thread::new(stage, "last-light");
    let mira = frame(0);
    nine_pictures(&mut film, &mira)?;
    stage.observer.opening_ended()?;
    by_hand(stage)?;

    select(stage, &film, Action::Pin, "IMG-001")?;
    film.compact()?;
    // Other bytes with the same pixels, as when a file is saved again.
    let copy = upload("/art/mira copy.png", &[&mira[..], b"\n"].concat());
    film.ask(
        &t!("demo-8-ask"),
        vec![copy, pdf("shot-list.pdf", &document(&SHOT_LIST))],
    )
    .answer(&t!("demo-8-answer"))?;
    film.subagent()
        .ask(&t!("demo-subagent-ask"), vec![])
        .answer(&t!("demo-subagent-answer"))?;

    let screenshots = |sections: Range<u32>| {
        sections
            .map(|section| image(&web_page(section, 800)))
            .collect()
    };
    film.ask(&t!("demo-9-ask"), vec![])
        .run(SCREENSHOT, screenshots(0..7))?
        .run(SCREENSHOT, screenshots(7..14))?
        .answer(&t!("demo-9-answer"))?;
    film.side_chat()
        .ask(&t!("demo-side-ask"), vec![])
        .answer(&t!("demo-side-answer"))?;
    film.ask(&t!("demo-10-ask"), vec![])
        .run(FULL_PAGE, vec![image(&web_page(0, 5480))])?
        .run(
            VIEW_POSTER,
            vec![image(
                b"<!doctype html><title>404</title><h1>This page could not be found.</h1>",
            )],
        )?
        .answer(&t!("demo-10-answer"))?;

    film.ask(&t!("demo-11-ask"), vec![])
        .fetch("IMG-005")?
        .run(GENERATE, frames(9..10))?;
    film.answer(&t!("demo-11-answer"))?;
    Ok(film.id)
}

/// Two uploads and seven generated pictures over six turns, and then a turn that needs none of
/// them.
fn nine_pictures(film: &mut Thread<'_>, mira: &[u8]) -> Result<()> {
    let uploads = vec![
        upload("/art/mira.png", mira),
        upload("/art/lighthouse.png", &frame(1)),
    ];
    film.ask(&t!("demo-1-ask"), uploads)
        .answer(&t!("demo-1-answer"))?;
    for (turn, generated) in (2..).zip([2..3, 3..5, 5..6, 6..8, 8..9]) {
        film.ask(&t!(&format!("demo-{turn}-ask")), vec![])
            .run(GENERATE, frames(generated))?;
        film.answer(&t!(&format!("demo-{turn}-answer")))?;
    }
    film.ask(&t!("demo-7-ask"), vec![])
        .answer(&t!("demo-7-answer"))
}

/// A second conversation, with Auto-select off, in which the model has to ask for a picture.
fn by_hand(stage: &Stage) -> Result<()> {
    let mut poster = Thread::new(stage, "poster");
    let uploads = vec![
        upload("/art/day.png", &frame(10)),
        upload("/art/dusk.png", &frame(11)),
    ];
    poster
        .ask(&t!("demo-poster-1-ask"), uploads)
        .answer(&t!("demo-poster-1-answer"))?;
    stage.change(&Request::Auto {
        conversation: poster.id.clone(),
        on: false,
    })?;
    select(stage, &poster, Action::Uncheck, "IMG-002")?;
    poster
        .ask(&t!("demo-poster-2-ask"), vec![])
        .answer(&t!("demo-poster-2-answer"))
}

/// Returns generated pictures, each with the line in which Codex says where it saved it.
fn frames(indices: Range<usize>) -> Vec<String> {
    let saved = |index| {
        text(&format!(
            "Saved as /art/frame-{:02}.png by default.",
            index + 1
        ))
    };
    indices
        .flat_map(|index| [image(&frame(index)), saved(index)])
        .collect()
}

fn select(stage: &Stage, thread: &Thread<'_>, action: Action, id: &str) -> Result<()> {
    stage.change(&Request::Select {
        conversation: thread.id.clone(),
        action,
        target: Target::Ids(vec![id.parse()?]),
    })
}
