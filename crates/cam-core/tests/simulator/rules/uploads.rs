//! Only a new upload of the user's lifts a hiding, and not an earlier one that has come again.

use cam_api::Action;

use super::{manual, with_every_agent_and};
use crate::{
    agent::{Agent, Item, Part},
    chat::{Chat, id},
    picture::picture,
};

/// The ways to hide the first picture of a conversation that goes on.
const HIDINGS: [fn(&Chat); 2] = [
    |chat| chat.forget(id("IMG-001")),
    |chat| chat.select(Action::Uncheck, id("IMG-001")),
];

fn upload_without_words() -> Item {
    Item::User(vec![Part::File(picture(1))])
}

/// The agent adds the next prompt to the message that has had no reply.
fn join_prompt(chat: &mut Chat, text: &str) {
    let Some(Item::User(parts)) = chat.history.last_mut() else {
        panic!("the history ends with a prompt");
    };
    parts.push(Part::Text(text.to_owned()));
}

#[test]
fn an_upload_that_the_next_prompt_joins_stays_hidden() {
    let prompts = [
        upload_without_words(),
        Item::prompt("[Image #1]", &[picture(1)]),
        Item::prompt("[Image #1] compare with [Image #2]", &[picture(1)]),
    ];
    for hide in HIDINGS {
        for prompt in &prompts {
            with_every_agent_and(manual(), |mut chat| {
                chat.turn(&[]);
                chat.history.push(prompt.clone());
                chat.send();
                hide(&chat);
                join_prompt(&mut chat, "Never mind.");
                assert_eq!(chat.send().files(), []);
                assert_eq!(chat.send().files(), []);
                chat.reply("Fine.");
                assert_eq!(chat.turn(&[]).files(), []);
                assert_eq!(chat.turn(&[picture(1)]).files(), [picture(1)]);
            });
        }
    }
}

#[test]
fn a_second_copy_in_the_joined_prompt_is_a_new_upload() {
    for hide in HIDINGS {
        with_every_agent_and(manual(), |mut chat| {
            chat.history.push(upload_without_words());
            chat.send();
            hide(&chat);
            let file = Part::File(picture(1));
            let words = Part::Text("Take it after all.".to_owned());
            chat.history = vec![Item::User(vec![file.clone(), words, file])];
            assert_eq!(chat.send().files(), [picture(1)]);
        });
    }
}

#[test]
fn a_prompt_that_a_compaction_has_moved_brings_no_new_upload() {
    for hide in HIDINGS {
        with_every_agent_and(manual(), |mut chat| {
            chat.turn(&[]);
            chat.say("Look.", &[picture(1)]);
            hide(&chat);
            chat.rewind();
            chat.compact();
            assert_eq!(chat.say("Look.", &[picture(1)]).files(), []);
        });
    }
}

#[test]
fn a_prompt_that_is_repeated_after_a_compaction_within_its_turn_brings_no_new_upload() {
    for hide in HIDINGS {
        with_every_agent_and(manual(), |mut chat| {
            chat.turn(&[]);
            chat.say("Look.", &[picture(1)]);
            chat.tool("Built.", &[]);
            hide(&chat);
            chat.compact();
            assert_eq!(chat.say("Look.", &[picture(1)]).files(), []);
        });
    }
}

#[test]
fn an_upload_after_a_compaction_is_new_if_its_file_came_in_an_earlier_turn() {
    for hide in HIDINGS {
        with_every_agent_and(manual(), |mut chat| {
            chat.turn(&[picture(1)]);
            chat.say("Go on.", &[]);
            chat.reply("Done.");
            hide(&chat);
            chat.compact();
            assert_eq!(chat.say("Go on.", &[picture(1)]).files(), [picture(1)]);
        });
    }
}

#[test]
fn a_local_command_is_no_second_prompt_beside_a_new_upload() {
    for hide in HIDINGS {
        let mut chat = Chat::with(Agent::ClaudeCode, manual());
        chat.turn(&[picture(1)]);
        hide(&chat);
        chat.compact();
        let command = Item::prompt("<command-name>/compact</command-name>", &[]);
        chat.history.push(command);
        let request = chat.say("Here it is again.", &[picture(1)]);
        assert_eq!(request.files(), [picture(1)]);
    }
}

#[test]
fn an_upload_with_other_words_after_a_rewind_is_new() {
    for hide in HIDINGS {
        with_every_agent_and(manual(), |mut chat| {
            chat.turn(&[]);
            chat.turn(&[picture(1)]);
            hide(&chat);
            chat.rewind();
            assert_eq!(chat.turn(&[picture(1)]).files(), [picture(1)]);
        });
    }
}

#[test]
fn a_rewind_to_the_second_of_two_joined_prompts_leaves_the_upload_hidden() {
    let mut chat = Chat::new(Agent::ClaudeCode);
    chat.say("[Image #1]", &[picture(1)]);
    chat.forget(id("IMG-001"));
    let unanswered = chat.history.clone();
    join_prompt(&mut chat, "Never mind.");
    chat.send();
    chat.reply("Fine.");
    chat.turn(&[]);
    chat.history = unanswered;
    join_prompt(&mut chat, "Something else.");
    assert_eq!(chat.send().files(), []);
}

#[test]
fn an_unanswered_upload_stays_out_of_a_conversation_that_was_forgotten_whole() {
    with_every_agent_and(manual(), |mut chat| {
        chat.prompt(&[picture(1)]);
        chat.interrupt();
        chat.forget_whole();
        assert_eq!(chat.say("Never mind.", &[]).files(), []);
    });
}

#[test]
fn a_request_that_is_sent_again_after_its_conversation_was_forgotten_brings_no_new_upload() {
    for turns_before in [0, 1] {
        with_every_agent_and(manual(), |mut chat| {
            for _ in 0..turns_before {
                chat.turn(&[]);
            }
            chat.say("Look.", &[picture(1)]);
            chat.forget_whole();
            assert_eq!(chat.send().files(), []);
            assert_eq!(chat.send().files(), []);
            chat.reply("I see no picture.");
            assert_eq!(chat.turn(&[picture(1)]).files(), [picture(1)]);
        });
    }
}

#[test]
fn a_prompt_that_is_joined_to_a_bare_upload_without_an_id_brings_no_new_upload() {
    for hide in HIDINGS.into_iter().chain([Chat::forget_whole as fn(&Chat)]) {
        let mut chat = Chat::with(Agent::Pi, manual());
        chat.session.id = None;
        chat.history = vec![Item::User(vec![Part::File(picture(1))])];
        chat.send();
        hide(&chat);
        join_prompt(&mut chat, "Never mind.");
        assert_eq!(chat.send().files(), []);
    }
}

#[test]
fn a_request_without_an_id_that_is_sent_again_brings_no_new_upload() {
    for hide in HIDINGS.into_iter().chain([Chat::forget_whole as fn(&Chat)]) {
        let mut chat = Chat::with(Agent::Pi, manual());
        chat.session.id = None;
        chat.say("Look.", &[picture(1)]);
        hide(&chat);
        assert_eq!(chat.send().files(), []);
        chat.rewind();
        assert_eq!(chat.say("Anew.", &[picture(1)]).files(), [picture(1)]);
    }
}

#[test]
fn a_further_prompt_without_an_id_brings_no_new_upload() {
    for hide in HIDINGS.into_iter().chain([Chat::forget_whole as fn(&Chat)]) {
        let mut chat = Chat::with(Agent::Pi, manual());
        chat.session.id = None;
        chat.say("Look.", &[picture(1)]);
        hide(&chat);
        assert_eq!(chat.say("Never mind.", &[]).files(), []);
    }
}

#[test]
fn an_earlier_request_without_an_id_brings_no_new_upload_either() {
    for hide in HIDINGS {
        for turns_before in [0, 1] {
            let mut chat = Chat::with(Agent::Pi, manual());
            chat.session.id = None;
            for _ in 0..turns_before {
                chat.turn(&[]);
            }
            chat.prompt(&[picture(1)]);
            let earlier = chat.history.clone();
            chat.reply("Done.");
            chat.turn(&[]);
            hide(&chat);
            chat.history = earlier;
            assert_eq!(chat.send().files(), []);
        }
    }
}

#[test]
fn a_second_conversation_that_begins_alike_keeps_its_upload_when_the_first_forgets() {
    let mut first = Chat::new(Agent::Pi);
    first.session.id = None;
    first.say("Look.", &[picture(1)]);
    let mut second = first.another();
    first.reply("Done.");
    first.turn(&[]);
    second.session.id = None;
    second.say("Look.", &[picture(1)]);
    second.reply("Seen.");
    second.select(Action::Pin, id("IMG-001"));
    first.forget(id("IMG-001"));
    assert_eq!(second.turn(&[]).files(), [picture(1)]);
}
