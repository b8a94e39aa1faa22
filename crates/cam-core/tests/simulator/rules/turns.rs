//! A picture is sent for its turn. These scripts say where turns begin, and what the model reads.

use cam_api::{Action, Status};
use cam_core::{strings::Language, text::count_tokens, units::Tokens};
use insta::assert_snapshot;
use serde_json::json;

use super::{statuses, with_every_agent, with_every_agent_and};
use crate::{
    agent::{Agent, Item},
    chat::{Chat, id},
    machine::Config,
    picture::{Encoding, picture},
};

#[test]
fn text_goes_as_it_came() {
    with_every_agent(|mut chat| {
        chat.turn(&[]);
        chat.prompt(&[]);
        assert_eq!(chat.tool("Fine.", &[]).body, chat.sent_by_agent);
    });
}

#[test]
fn what_the_model_reads_in_each_format() {
    with_every_agent(|mut chat| {
        chat.say("Fix this.", &[picture(1)]);
        let during = chat.tool("Taken.", &[picture(2)]);
        chat.reply("Fixed.");
        let after = chat.say("And this.", &[picture(3)]);
        let name = format!("two_turns_{:?}", chat.session.agent);
        assert_snapshot!(name, format!("{during}\n{after}"));
    });
}

#[test]
fn a_picture_is_sent_for_its_turn_and_can_be_fetched_pinned_and_indexed() {
    with_every_agent_and(super::strict(), |mut chat| {
        chat.prompt(&[picture(1)]);
        let sent = chat.tool("Taken.", &[picture(2), picture(3)]);
        assert_eq!(sent.files(), [1, 2, 3].map(picture));
        assert_eq!(sent.text("[IMG-001"), "[IMG-001]");
        assert_eq!(sent.text("[IMG-003"), "[IMG-003]");
        assert!(count_tokens(sent.text("[cam] ")) < Tokens(140));
        chat.reply(concat!(
            "[//]: # (cam IMG-002 screen: Login | an empty form)\n",
            "[//]: # (cam IMG-002 feedback: too dark)\n\nSeen.",
        ));

        let next = chat.prompt(&[]);
        assert_eq!(next.files(), []);
        assert_eq!(
            next.text("[IMG-001"),
            "[IMG-001 left out: upload, turn 1, 640x480. cam_view_image shows it]"
        );
        assert_eq!(
            next.text("[IMG-002"),
            r#"[IMG-002 left out: from a tool, turn 1, 640x480, note "Login | an empty form", feedback "too dark". cam_view_image shows it]"#
        );
        assert_eq!(chat.fetch("IMG-003").files(), [picture(3)]);
        chat.reply("Seen again.");
        assert_eq!(chat.turn(&[]).files(), []);

        chat.select(Action::Pin, id("IMG-003"));
        assert_eq!(chat.turn(&[]).files(), [picture(3)]);
        chat.compact();
        let after = chat.turn(&[picture(4)]);
        assert_eq!(after.files(), [3, 4].map(picture));
        assert_eq!(after.text("[IMG-003"), "[IMG-003 put back by cam]");
        assert_eq!(after.text("[IMG-004"), "[IMG-004]");
        let index = after.text("[cam index]").lines().skip(1);
        let listed: Vec<_> = index.map(|line| &line[..7]).collect();
        assert_eq!(listed, ["IMG-001", "IMG-002"]);
        assert_eq!(chat.conversation().turns, 5);
        assert_eq!(
            statuses(&chat),
            [Status::Gone, Status::Gone, Status::Sent, Status::Sent]
        );
    });
}

#[test]
fn the_briefing_explains_the_way_back() {
    let mut chat = Chat::new(Agent::ClaudeCode);
    let with_tool = chat.turn(&[picture(1)]);
    chat.session.has_fetch_tool = false;
    let without_tool = chat.turn(&[]);
    assert_snapshot!(format!(
        "{}\n\n{}\n{}",
        with_tool.text("[cam] "),
        without_tool.text("[cam] "),
        without_tool.text("[IMG-001")
    ));
}

#[test]
fn a_late_briefing_leaves_a_long_cached_system_prompt_alone() {
    let mut chat = Chat::new(Agent::Pi);
    chat.say(&super::filler(20_000), &[]);
    chat.reply("Read.");
    let sent = chat.say("Look.", &[picture(1)]);
    assert_eq!(sent.texts().next(), Some("You are an agent."));
    let last = sent.texts().last().unwrap();
    assert!(last.starts_with("<system-reminder>\n[cam] "), "{last}");
}

#[test]
fn the_briefing_creates_no_system_prompt_and_keeps_its_place_when_one_appears() {
    let mut chat = Chat::new(Agent::Pi);
    chat.session.instructions.clear();
    let first = chat.turn(&[picture(1)]);
    assert!(first.blocks.iter().all(|block| block.role != "system"));
    let briefing = first.text("<system-reminder>\n[cam] ");

    chat.session.instructions = "Be brief.".to_owned();
    let next = chat.turn(&[]);
    assert_eq!(next.texts().next(), Some("Be brief."));
    assert_eq!(next.text("<system-reminder>"), briefing);
}

#[test]
fn the_briefing_creates_no_system_prompt_once_the_agent_has_dropped_its_own() {
    let mut chat = Chat::new(Agent::Pi);
    chat.turn(&[picture(1)]);
    chat.session.instructions.clear();
    let next = chat.turn(&[]);
    assert!(next.blocks.iter().all(|block| block.role != "system"));
    assert!(next.says("<system-reminder>\n[cam] "));
}

#[test]
fn the_model_reads_chinese_where_that_is_set() {
    let config = Config {
        language: Language::Zh,
        notes: Some(true),
        ..Config::default()
    };
    with_every_agent_and(config, |mut chat| {
        chat.turn(&[picture(1)]);
        let next = chat.turn(&[]);
        assert_eq!(
            next.text("[IMG-001"),
            "[IMG-001 已省略：上传, 第1轮, 640x480。可用 cam_view_image 查看]"
        );
        assert!(next.text("[cam] ").contains("此前的回答依然成立"));
    });
}

#[test]
fn what_no_endpoint_takes_becomes_a_line_and_a_pdf_is_an_attachment() {
    with_every_agent(|mut chat| {
        let page = picture(2).encoded_as(Encoding::Html);
        let document = picture(1).encoded_as(Encoding::Pdf(2));
        let sent = chat.turn(&[page, document]);
        assert_eq!(sent.files(), [document]);
        assert!(sent.text("[IMG-001 left out").contains("HTML"));
        assert!(chat.prompt(&[]).text("[PDF-002").contains("2 pages"));
        assert_eq!(chat.fetch("PDF-002").files(), [document]);
    });
}

#[test]
fn a_prompt_that_begins_like_another_agents_phrase_starts_a_turn() {
    for words in ["The next image should be darker.", "What did we do so far?"] {
        with_every_agent(|mut chat| {
            chat.turn(&[picture(1)]);
            assert_eq!(chat.say(words, &[]).files(), []);
        });
    }
}

#[test]
fn what_the_agent_adds_by_itself_starts_no_turn() {
    let phrases = [
        (Agent::Codex, "<subagent_notification>Done."),
        (Agent::ClaudeCode, "<task-notification>Done."),
        (Agent::GeminiCli, "System: Potential loop detected."),
    ];
    for (agent, phrase) in phrases {
        let mut chat = Chat::new(agent);
        chat.turn(&[picture(1)]);
        assert_eq!(chat.say(phrase, &[]).files(), [picture(1)], "{agent:?}");
        assert_eq!(chat.conversation().turns, 1);
    }
}

#[test]
fn steering_continues_the_turn() {
    with_every_agent(|mut chat| {
        chat.prompt(&[picture(1)]);
        let call = chat.call("shell", json!({}));
        chat.add_result(call, "Fine.", &[]);
        assert_eq!(chat.say("Use tabs.", &[]).files(), [picture(1)]);
        assert_eq!(chat.conversation().turns, 1);
    });
}

#[test]
fn an_interrupt_before_any_reply_continues_the_turn() {
    with_every_agent(|mut chat| {
        chat.prompt(&[picture(1)]);
        chat.interrupt();
        assert_eq!(chat.say("In blue.", &[]).files(), [picture(1)]);
        assert_eq!(chat.conversation().turns, 1);
    });
}

#[test]
fn a_prompt_after_an_interrupt_of_the_work_starts_a_turn() {
    for agent in [Agent::Codex, Agent::ClaudeCode] {
        let mut chat = Chat::new(agent);
        chat.prompt(&[]);
        chat.tool("Taken.", &[picture(1)]);
        chat.interrupt();
        assert_eq!(chat.say("Do something else.", &[]).files(), []);
        assert_eq!(chat.conversation().turns, 2);
    }
}

#[test]
fn a_rewound_picture_is_abandoned_and_keeps_its_id() {
    with_every_agent(|mut chat| {
        chat.turn(&[]);
        chat.turn(&[picture(1)]);
        chat.rewind();
        assert_eq!(chat.turn(&[picture(2)]).text("[IMG-0"), "[IMG-002]");
        assert_eq!(statuses(&chat), [Status::Abandoned, Status::Sent]);
        chat.prompt(&[]);
        assert_eq!(chat.fetch("IMG-001").files(), [picture(1)]);
    });
}

#[test]
fn a_screenshot_that_a_script_takes_after_a_fetch_is_an_attachment() {
    let mut chat = Chat::new(Agent::Codex);
    chat.turn(&[picture(1)]);
    chat.prompt(&[]);
    let call = chat.call("exec", json!("await tools.mcp__cam__cam_view_image()"));
    chat.add_result(call, "[IMG-001 fetched]", &[picture(1), picture(3)]);
    chat.send();
    assert_eq!(chat.call_fetch_tool(id("IMG-002")), Ok(picture(3)));
}

#[test]
fn a_screenshot_that_a_script_takes_before_a_fetch_is_an_attachment() {
    let mut chat = Chat::new(Agent::Codex);
    chat.turn(&[picture(1)]);
    chat.prompt(&[]);
    let call = chat.call("exec", json!("await tools.mcp__cam__cam_view_image()"));
    chat.add_result(call, "[IMG-001 fetched]", &[picture(3), picture(1)]);
    chat.send();
    assert_eq!(chat.call_fetch_tool(id("IMG-002")), Ok(picture(3)));
}

#[test]
fn a_socket_gets_only_new_items_until_an_old_one_changes() {
    let mut chat = Chat::new(Agent::CodexSocket);
    chat.prompt(&[picture(1)]);
    let increment = chat.tool("Fine.", &[]);
    assert!(increment.size < picture(1).bytes);
    assert_eq!(increment.files(), [picture(1)]);
    chat.reply("Done.");
    chat.history.push(Item::prompt("Next.", &[]));
    let whole = chat.send();
    assert!(chat.sent_by_agent.contains("previous_response_id"));
    assert!(!whole.body.contains("previous_response_id"));
    assert_eq!(whole.files(), []);
}
