//! What is said around an attachment finds it later, and describes it in the index.

use cam_api::SearchField;
use cam_store::{Scope, Search};
use serde_json::{Value, json};

use super::with_every_agent;
use crate::{
    agent::{Answer, Call},
    chat::Chat,
    picture::picture,
};

fn call_for_picture(chat: &mut Chat, tool: &str, arguments: Value, subject: u32) {
    let call = chat.call(tool, arguments);
    chat.add_result(call, "Done.", &[picture(subject)]);
    chat.send();
}

/// Each of its pictures has its most telling words in another place.
fn play(chat: &mut Chat) {
    let street = "A wet street at night.\n".repeat(200);
    chat.say(&format!("{street}{}灯塔", "雨".repeat(60)), &[picture(1)]);
    chat.reply("Seen.");

    chat.say("go on", &[]);
    let prompt = format!("Mira at the harbour. {street}She holds a\nred umbrella.");
    call_for_picture(
        chat,
        "generate_image",
        json!({"format": "png", "prompt": prompt}),
        2,
    );
    chat.reply("Here it is.");

    chat.say("go on", &[]);
    let url = "http://me:secret@localhost:3000/billing?key=secret";
    let call = chat.call("browser_navigate", json!({ "url": url }));
    chat.add_result(call, "Done.", &[]);
    chat.send();
    call_for_picture(chat, "take_screenshot", json!({}), 3);
    chat.reply("The invoice table overflows.");

    chat.say("Check the dark theme.", &[]);
    call_for_picture(chat, "grab_window", json!({}), 4);
    chat.reply("Let me take another look.");
}

/// Returns the number of each hit's ID, and where its first match is.
fn find(chat: &Chat, query: &str) -> Vec<(u32, SearchField)> {
    let search = Search {
        query,
        scope: Scope::Everything,
        offset: 0,
        limit: 10,
    };
    let page = chat
        .machine
        .database
        .sqlite
        .read(|rows| rows.search(search));
    let hits = page.unwrap().hits.into_iter();
    hits.map(|hit| (hit.attachment.id.number, hit.matches[0].field))
        .collect()
}

#[test]
fn search_covers_long_prompts_calls_replies_and_the_page() {
    with_every_agent(|mut chat| {
        play(&mut chat);
        assert_eq!(find(&chat, "灯塔"), [(1, SearchField::Prompt)]);
        assert_eq!(find(&chat, "red umbrella"), [(2, SearchField::ToolCall)]);
        assert_eq!(find(&chat, "billing"), [(3, SearchField::Address)]);
        assert_eq!(find(&chat, "invoice"), [(3, SearchField::Reply)]);
        assert_eq!(find(&chat, "grab_window"), [(4, SearchField::ToolCall)]);
        assert_eq!(find(&chat, "secret"), []);
    });
}

#[test]
fn the_reply_that_ends_a_turn_finds_its_upload() {
    with_every_agent(|mut chat| {
        chat.prompt(&[picture(1)]);
        let call = Call {
            id: "call_with_words".to_owned(),
            tool: "shell".to_owned(),
            arguments: json!({}),
        };
        chat.end_reply(Some(Answer {
            text: "Let me look.".to_owned(),
            call: Some(call),
            ..Answer::default()
        }));
        chat.add_result("call_with_words".to_owned(), "Taken.", &[picture(2)]);
        chat.send();
        chat.reply("The sidebar now matches.");
        assert_eq!(
            find(&chat, "sidebar"),
            [(2, SearchField::Reply), (1, SearchField::Reply)]
        );
        assert_eq!(find(&chat, "look"), [(1, SearchField::Reply)]);
    });
}

#[test]
fn the_index_gives_the_most_telling_words() {
    with_every_agent(|mut chat| {
        play(&mut chat);
        chat.compact();
        let text = chat.say("Go on.", &[]).to_string();
        for line in [
            r#"IMG-001 upload, turn 1, with "A wet street at night."#,
            r#"IMG-002 generated, turn 2, by "generate_image Mira at the harbour."#,
            r#"IMG-003 from a tool, turn 3, at "localhost:3000/billing", you said "The invoice table overflows.""#,
            r#"IMG-004 from a tool, turn 4, with "Check the dark theme.""#,
        ] {
            assert!(text.contains(line), "{line} is not in {text}");
        }
    });
}
