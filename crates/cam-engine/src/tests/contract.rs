//! What holds in every wire format.

use cam_api::{Action, Status};
use cam_core::{price::text_tokens, reply::Call, view::Format};

use super::{
    chat::{Chat, noise, picture},
    wire::{FORMATS, Item, Received},
};
use crate::tools::Origin;

fn in_every_format(settings: &str, script: impl Fn(Chat)) {
    for format in FORMATS {
        println!("{format:?}");
        script(Chat::new(format, settings));
    }
}

#[test]
fn text_goes_as_it_came() {
    in_every_format("", |mut chat| {
        chat.turn(&[]);
        chat.prompt(&[]);
        assert_eq!(
            chat.tool("shell", "Fine.", &[]).bytes,
            chat.body().as_bytes()
        );
    });
}

#[test]
fn a_picture_is_sent_for_its_turn_and_can_be_fetched_pinned_and_indexed() {
    in_every_format("", |mut chat| {
        chat.prompt(&[picture(1)]);
        let sent = chat.tool("screenshot", "Taken.", &[picture(2), picture(3)]);
        assert_eq!(sent.files, [1, 2, 3].map(picture));
        assert_eq!(
            [sent.text("[IMG-001"), sent.text("[IMG-003")],
            ["[IMG-001]", "[IMG-003]"]
        );
        assert!(text_tokens(sent.text("[cam] ")) < 140);
        chat.reply(
            "[//]: # (cam IMG-002 screen: Login | an empty form)\n[//]: # (cam IMG-002 feedback: too dark)\n\nSeen.",
        );

        let next = chat.prompt(&[]);
        assert!(next.files.is_empty());
        assert_eq!(
            next.text("[IMG-001"),
            "[IMG-001 left out: upload, turn 1, 24x24. cam_view_image shows it]"
        );
        assert_eq!(
            next.text("[IMG-002"),
            r#"[IMG-002 left out: from a tool, turn 1, 4x4, note "Login | an empty form", feedback "too dark". cam_view_image shows it]"#
        );
        assert_eq!(chat.fetch("IMG-003").files, [picture(3)]);
        chat.reply("Seen again.");
        assert!(chat.turn(&[]).files.is_empty());

        chat.select(Action::Pin, "IMG-003".parse().unwrap());
        assert_eq!(chat.turn(&[]).files, [picture(3)]);
        chat.compact();
        let after = chat.turn(&[picture(4)]);
        assert_eq!(after.files, [3, 4].map(picture));
        assert_eq!(
            [after.text("[IMG-003"), after.text("[IMG-004")],
            ["[IMG-003 put back by cam]", "[IMG-004]"]
        );
        assert_eq!(
            after
                .text("[cam index]")
                .lines()
                .skip(1)
                .map(|line| &line[..7])
                .collect::<Vec<_>>(),
            ["IMG-001", "IMG-002"]
        );
        let detail = chat.detail();
        assert_eq!(detail.conversation.turns, 5);
        assert_eq!(
            detail
                .attachments
                .iter()
                .filter_map(|shown| shown.status)
                .collect::<Vec<_>>(),
            [Status::Gone, Status::Gone, Status::Sent, Status::Sent]
        );
    });
}

#[test]
fn a_compaction_within_a_turn_keeps_its_uploads_and_newest_tool_images() {
    in_every_format("", |mut chat| {
        chat.turn(&[picture(1)]);
        chat.prompt(&[picture(2)]);
        chat.tool("screenshot", "Taken.", &[3, 4, 5, 6].map(picture));
        chat.compact();
        assert_eq!(chat.send("").files, [2, 4, 5, 6].map(picture));
        chat.reply("Done.");
        assert!(chat.turn(&[]).files.is_empty());
    });
}

#[test]
fn a_long_turn_sheds_in_batches() {
    in_every_format("", |mut chat| {
        chat.prompt(&[picture(0)]);
        let counts: Vec<_> = (1..=45)
            .map(|seed| {
                chat.tool("screenshot", "Taken.", &[picture(seed)])
                    .files
                    .len()
            })
            .collect();
        assert!(
            counts.iter().all(|count| (2..=22).contains(count)),
            "{counts:?}"
        );
        assert!(
            counts.windows(2).filter(|pair| pair[1] <= pair[0]).count() <= 4,
            "{counts:?}"
        );
        assert_eq!(chat.send("").files[0], picture(0));
    });
}

#[test]
fn the_budget_fits_copies_before_it_leaves_uploads_out() {
    in_every_format("[limits]\nrequest_bytes = 600_000", |mut chat| {
        let uploads = [1, 2, 3].map(|seed| noise(seed, 280));
        let sent = chat.prompt(&uploads);
        assert!(sent.bytes.len() <= 600_000 && sent.files.len() == 3 && sent.files != uploads);
        assert_eq!(chat.tool("shell", "Fine.", &[]).files, sent.files);
    });
}

#[test]
fn what_no_endpoint_takes_becomes_a_line_and_a_pdf_is_an_attachment() {
    in_every_format("", |mut chat| {
        let document = cam_samples::document(&["First page", "Second page"]);
        let sent = chat.turn(&[b"<html>404</html>".to_vec(), document.clone()]);
        assert_eq!(sent.files, [document]);
        assert!(sent.text("[IMG-001 left out").contains("HTML"));
        assert!(
            chat.prompt(&[])
                .text("[PDF-002 left out")
                .contains("2 pages")
        );
        assert!(
            chat.view(serde_json::json!({"ids": ["PDF-002"], "pages": "2"}))
                .0
                .contains("Second page")
        );
    });
}

#[test]
fn a_refusal_is_mended_before_the_agent_sees_it() {
    type Refuses = fn(&Received) -> Option<(u16, &'static str)>;
    let cases: [(Refuses, usize); 3] = [
        (
            |sent| (sent.files.len() > 2).then_some((400, "At most 2 images may be provided")),
            2,
        ),
        (
            |sent| (!sent.files.is_empty()).then_some((400, "This model does not support images.")),
            0,
        ),
        (
            |sent| (sent.bytes.len() > 6000).then_some((413, "<html>")),
            0,
        ),
    ];
    for (refuses, at_least) in cases {
        in_every_format("", |mut chat| {
            chat.refuses = refuses;
            assert!(chat.turn(&[1, 3, 5].map(picture)).files.len() >= at_least);
            assert_eq!(chat.detail().notices.len(), 1);
        });
    }
}

#[test]
fn the_model_reads_chinese_where_that_is_set() {
    in_every_format("language = 'zh'\nnotes = true", |mut chat| {
        chat.turn(&[picture(1)]);
        let next = chat.turn(&[]);
        assert_eq!(
            next.text("[IMG-001"),
            "[IMG-001 已省略：上传, 第1轮, 24x24。可用 cam_view_image 查看]"
        );
        assert!(next.text("[cam] ").contains("此前的回答依然成立"));
    });
}

#[test]
fn nothing_is_put_back_into_a_side_request_that_lacks_the_history() {
    in_every_format("", |mut chat| {
        chat.turn(&[picture(1)]);
        chat.select(Action::Pin, "IMG-001".parse().unwrap());
        chat.aside = true;
        for history in [
            vec![],
            vec![
                Item::Prompt("Name this.".into(), vec![]),
                Item::Reply("{".into()),
            ],
        ] {
            chat.history = history;
            assert_eq!(chat.send("").bytes, chat.body().as_bytes());
        }
    });
}

#[test]
fn a_picture_that_was_unchecked_and_sent_again_outlives_a_compaction() {
    in_every_format("auto = false", |mut chat| {
        chat.turn(&[picture(1)]);
        chat.select(Action::Uncheck, "IMG-001".parse().unwrap());
        assert_eq!(chat.turn(&[picture(1)]).files, [picture(1)]);
        chat.compact();
        assert_eq!(chat.turn(&[]).files, [picture(1)]);
        chat.select(Action::Uncheck, "IMG-001".parse().unwrap());
        assert!(chat.turn(&[]).files.is_empty());
    });
}

#[test]
fn a_prompt_that_begins_like_a_caption_starts_a_turn() {
    in_every_format("", |mut chat| {
        chat.turn(&[picture(1)]);
        chat.history.push(Item::Prompt(
            "The next image should be darker.".into(),
            vec![],
        ));
        assert!(chat.send("").files.is_empty());
    });
}

#[test]
fn a_screenshot_that_a_script_takes_after_a_fetch_is_an_attachment() {
    let mut chat = Chat::new(Format::Responses, "");
    chat.turn(&[picture(1)]);
    chat.prompt(&[]);
    let (text, _) = chat.view(serde_json::json!({"ids": ["IMG-001"]}));
    chat.tool("exec", &text, &[picture(1), picture(3)]);
    assert_eq!(
        chat.view(serde_json::json!({"ids": ["IMG-002"]})).1,
        [picture(3)]
    );
}

#[test]
fn a_fetch_that_was_served_does_not_make_the_next_conversations_ambiguous() {
    let (mut chat, arguments) = (
        Chat::new(Format::Chat, ""),
        serde_json::json!({"ids": ["IMG-001"]}),
    );
    chat.calls = vec![Call {
        id: "call".into(),
        name: "cam_view_image".into(),
        arguments: arguments.to_string(),
    }];
    for seed in [1, 3] {
        let mut chat = chat.clone();
        chat.id = format!("conversation-{seed}");
        chat.prompt(&[picture(seed)]);
        assert_eq!(
            chat.view_from(&Origin::default(), arguments.clone()).1,
            [picture(seed)]
        );
    }
}

#[test]
fn an_uncheck_holds_when_the_next_prompt_joins_one_that_had_no_reply() {
    in_every_format("auto = false", |mut chat| {
        chat.history = vec![Item::Prompt("Look.".into(), vec![picture(1), picture(3)])];
        chat.send("");
        chat.select(Action::Uncheck, "IMG-001".parse().unwrap());
        chat.history = vec![Item::Merged(
            "Look.".into(),
            vec![picture(1), picture(3)],
            "Only the second.".into(),
        )];
        assert_eq!(chat.send("").files, [picture(3)]);
        chat.history = vec![Item::Prompt(
            "Rewound, and sent anew.".into(),
            vec![picture(1)],
        )];
        assert_eq!(chat.send("").files, [picture(1)]);
    });
}
