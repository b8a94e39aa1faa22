//! A request stays within the endpoint's limits, and gives up as little as it can.

use cam_api::{Action, FitCause, FitReason, Reason};
use cam_core::profiles::Limit;
use insta::assert_snapshot;

use super::{limited, with_every_agent, with_every_agent_and};
use crate::{
    agent::Agent,
    chat::{Chat, id},
    picture::{Encoding, picture},
};

#[test]
fn the_budget_fits_copies_before_it_leaves_uploads_out() {
    with_every_agent_and(limited(Limit::RequestBytes, 600_000), |mut chat| {
        let uploads = [1, 2, 3].map(|subject| picture(subject).weighing(240_000));
        let sent = chat.prompt(&uploads);
        assert!(sent.size <= 600_000);
        assert_eq!(sent.subjects(), [1, 2, 3]);
        assert_ne!(sent.files(), uploads);
        assert_eq!(chat.tool("Fine.", &[]).files(), sent.files());
    });
}

#[test]
fn tool_images_give_way_first_then_pins_and_then_this_turns_uploads() {
    with_every_agent_and(limited(Limit::Images, 2), |mut chat| {
        chat.turn(&[picture(1)]);
        chat.select(Action::Pin, id("IMG-001"));
        chat.prompt(&[picture(2)]);
        assert_eq!(chat.tool("Taken.", &[picture(3)]).subjects(), [1, 2]);
        chat.reply("Done.");
        assert_eq!(chat.turn(&[4, 5].map(picture)).subjects(), [4, 5]);
        assert_eq!(chat.attachments()[0].reason, Some(Reason::Budget));
        assert_eq!(chat.turn(&[]).subjects(), [1]);
    });
}

#[test]
fn answered_tool_images_leave_with_room_to_spare() {
    with_every_agent_and(limited(Limit::Images, 6), |mut chat| {
        chat.prompt(&[]);
        let counts: Vec<_> = (1..=10)
            .map(|subject| chat.tool("Taken.", &[picture(subject)]).files().len())
            .collect();
        assert_eq!(counts, [1, 2, 3, 4, 5, 6, 4, 5, 6, 4]);
    });
}

#[test]
fn a_pdf_that_could_not_go_alone_pushes_nothing_out() {
    with_every_agent_and(limited(Limit::PdfPages, 10), |mut chat| {
        let short = picture(1).encoded_as(Encoding::Pdf(4));
        let long = picture(3).encoded_as(Encoding::Pdf(40));
        assert_eq!(chat.prompt(&[short, long]).files(), [short]);
    });
}

#[test]
fn an_image_that_the_endpoint_would_refuse_goes_as_a_copy_and_is_fetched_whole() {
    with_every_agent(|mut chat| {
        let wide = picture(1).sized(12_000, 600);
        let bitmap = picture(3).encoded_as(Encoding::Bitmap);
        let sent = chat.prompt(&[wide, bitmap, picture(5)]).files();
        let encodings: Vec<_> = sent.iter().map(|file| file.encoding).collect();
        assert_eq!(encodings, [Encoding::Copy, Encoding::Copy, Encoding::Png]);
        assert!(sent[0].width <= 8000);
        assert_eq!(chat.call_fetch_tool(id("IMG-001")), Ok(wide));
    });
}

#[test]
fn what_the_model_reads_of_limits() {
    let uploads = [
        picture(1),
        picture(3).sized(12_000, 600),
        picture(5).encoded_as(Encoding::Bitmap),
        picture(7).encoded_as(Encoding::Html),
        picture(9).encoded_as(Encoding::Pdf(2000)),
    ];
    let limits = [(Limit::Images, 2), (Limit::Images, 0), (Limit::PdfPages, 0)];
    let requests = limits.map(|(limit, value)| {
        let mut chat = Chat::with(Agent::Pi, limited(limit, value));
        format!("{} = {value}\n{}", limit.name(), chat.prompt(&uploads))
    });
    assert_snapshot!(requests.join("\n"));
}

#[test]
fn the_estimate_foresees_the_next_request_and_pins_without_room() {
    let mut chat = Chat::with(Agent::Pi, limited(Limit::Images, 1));
    chat.turn(&[picture(1)]);
    chat.turn(&[picture(3)]);
    chat.select(Action::Pin, id("IMG-001"));
    chat.select(Action::Pin, id("IMG-002"));
    let estimate = chat.estimate();
    assert_eq!(estimate.pins_over_budget, [id("IMG-001")]);
    let next = chat.turn(&[]);
    assert_eq!(next.subjects(), [3]);
    assert!(estimate.bytes.abs_diff(next.size) < 500, "{estimate:?}");
}

#[test]
fn only_a_picture_that_was_never_sent_is_said_to_have_had_no_room() {
    let mut chat = Chat::with(Agent::Pi, limited(Limit::Images, 1));
    chat.prompt(&[]);
    chat.tool("Taken.", &[picture(1)]);
    let sent = chat.tool("Taken.", &[2, 3].map(picture));
    assert!(!sent.text("[IMG-001 left out").contains("no room"));
    assert!(
        sent.text("[IMG-002 left out")
            .contains("You have not seen it")
    );
}

#[test]
fn a_copy_keeps_the_limit_that_it_was_made_for() {
    let cases = [
        (Limit::RequestBytes, 200_000, FitReason::RequestBytes),
        (Limit::ImageBytes, 200_000, FitReason::ImageBytes),
        (Limit::ImageEdge, 500, FitReason::ImageEdge),
    ];
    for (limit, value, reason) in cases {
        let mut chat = Chat::with(Agent::Codex, limited(limit, value));
        chat.prompt(&[picture(1).sized(800, 600).weighing(240_000)]);
        chat.tool("Fine.", &[]);
        let cause = chat.attachments()[0].fitted.as_ref().unwrap().cause;
        let expected = FitCause {
            reason,
            limit: value,
            is_learned: false,
        };
        assert_eq!(cause, Some(expected));
    }
}
