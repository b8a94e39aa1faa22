//! A refusal that is about an attachment or an edit is dealt with before the agent sees it.

use cam_api::{NoticeKind, Reason};
use cam_core::profiles::Limit;
use insta::assert_snapshot;

use super::{with_every_agent, with_every_agent_and};
use crate::{
    agent::{Agent, Item, Purpose},
    chat::Chat,
    picture::{Encoding, picture},
    provider::{Received, VoidedThinking, refusals},
};

#[test]
fn a_refusal_is_fixed_before_the_agent_sees_it() {
    let cases = [
        (refusals::max_images(2), vec![3, 5]),
        (refusals::no_images(), vec![]),
        (refusals::max_bytes(100_000), vec![1, 3, 5]),
        (refusals::max_edge(600), vec![1, 3, 5]),
    ];
    for (rule, subjects) in cases {
        with_every_agent(|mut chat| {
            chat.refuse(rule.clone());
            let sent = chat.turn(&[1, 3, 5].map(picture));
            assert_eq!(sent.subjects(), subjects);
            assert_eq!(chat.notices(), [NoticeKind::Recovered]);
        });
    }
}

#[test]
fn a_limit_is_learned_once_for_every_conversation() {
    with_every_agent(|mut chat| {
        chat.refuse(refusals::max_images(2));
        chat.turn(&[1, 2, 3].map(picture));
        chat.another().turn(&[4, 5, 6].map(picture));
        assert_eq!(chat.provider.borrow().refused, 1);
    });
}

#[test]
fn an_unreadable_picture_is_encoded_again_before_it_is_set_aside() {
    with_every_agent(|mut chat| {
        chat.refuse(refusals::unreadable_original(1));
        chat.refuse(refusals::unreadable(3));
        assert_eq!(
            chat.prompt(&[picture(1)]).files()[0].encoding,
            Encoding::Copy
        );
        assert_eq!(chat.tool("Taken.", &[picture(3)]).subjects(), [1]);
        assert_eq!(chat.attachments()[1].reason, Some(Reason::Refused));
        chat.tool("Fine.", &[]);
        assert_eq!(chat.attempts.len(), 1);
    });
}

#[test]
fn what_the_model_reads_of_a_refused_picture() {
    let mut chat = Chat::new(Agent::Pi);
    chat.refuse(refusals::unreadable(1));
    assert_snapshot!(chat.prompt(&[picture(1)]));
}

#[test]
fn guesses_that_did_not_help_are_not_kept() {
    with_every_agent_and(super::manual(), |mut chat| {
        chat.turn(&[picture(1)]);
        chat.refuse(refusals::refuse_if(400, "Invalid image.", |_| true));
        chat.history.push(Item::prompt("Look.", &[picture(3)]));
        assert!(chat.request(Purpose::Turn).is_err());
        assert!(chat.attempts.len() > 1);
        chat.provider.borrow_mut().refusal_rules.clear();
        assert_eq!(chat.send().files(), [1, 3].map(picture));
    });
}

#[test]
fn an_error_about_the_account_is_relayed_at_once() {
    with_every_agent(|mut chat| {
        chat.refuse(refusals::refuse_if(429, "Too many images.", |_| true));
        chat.history.push(Item::prompt("Look.", &[picture(1)]));
        assert_eq!(chat.request(Purpose::Turn).unwrap_err().status, 429);
        assert_eq!(chat.attempts.len(), 1);
    });
}

#[test]
fn an_edit_that_the_endpoint_refuses_is_not_made_again() {
    let cases = [
        (Agent::ClaudeCode, refusals::no_late_system_messages()),
        (Agent::Codex, refusals::no_late_system_messages()),
        (Agent::Codex, refusals::no_breakpoints()),
    ];
    for (agent, rule) in cases {
        let mut chat = Chat::new(agent);
        chat.refuse(rule);
        chat.turn(&[]);
        chat.turn(&[picture(1)]);
        assert!(chat.turn(&[picture(3)]).says("[cam] "));
        assert_eq!(chat.provider.borrow().refused, 1, "{agent:?}");
    }
}

#[test]
fn voided_thinking_is_dropped_by_the_provider_or_else_removed() {
    for knows_the_setting in [true, false] {
        let mut chat = Chat::new(Agent::ClaudeCode);
        chat.session.model = "claude-opus-5-5";
        chat.provider.borrow_mut().voided_thinking = VoidedThinking::Refuses;
        if !knows_the_setting {
            chat.refuse(refusals::no_thinking_control());
        }
        chat.turn(&[picture(1).weighing(3_000_000)]);
        let next = chat.turn(&[]);
        assert_eq!(next.files(), []);
        assert_eq!(next.drops_voided_thinking, knows_the_setting);
        assert_eq!(chat.notices(), [NoticeKind::ThinkingDropped]);
        chat.turn(&[]);
        assert_eq!(chat.attempts.len(), 1);
        assert_eq!(chat.stats().thinking_dropped, 1);
    }
}

#[test]
fn two_bad_files_are_not_taken_for_a_lack_of_vision() {
    with_every_agent(|mut chat| {
        chat.refuse(refusals::refuse_if(400, "error", |request| {
            request.subjects().iter().any(|&subject| subject < 5)
        }));
        chat.turn(&[picture(1)]);
        assert!(chat.turn(&[picture(3)]).says("<a blank picture>"));
        let next = chat.turn(&[picture(5)]);
        assert_eq!(next.subjects(), [5]);
        assert!(!next.says("<a blank picture>"));
    });
}

#[test]
fn a_large_picture_shrinks_to_a_low_limit_that_is_not_stated() {
    let limits: [fn(&Received) -> bool; 3] = [
        |request| request.files().iter().any(|file| file.width > 600),
        |request| request.files().iter().any(|file| file.bytes > 90_000),
        |request| request.size > 300_000,
    ];
    for is_over in limits {
        let mut chat = Chat::new(Agent::Pi);
        chat.refuse(refusals::refuse_if(400, "error", is_over));
        let large = |subject| picture(subject).sized(1920, 1080).weighing(900_000);
        assert_eq!(chat.turn(&[large(1), large(2)]).subjects(), [1, 2]);
        assert!(chat.turn(&[large(3)]).subjects().contains(&3));
        assert_eq!(chat.attempts.len(), 1);
    }
}

#[test]
fn a_small_picture_that_is_refused_without_a_reason_is_never_copied() {
    with_every_agent(|mut chat| {
        chat.refuse(refusals::refuse_if(400, "error", |request| {
            request.files().contains(&picture(1))
        }));
        assert_eq!(chat.prompt(&[picture(1)]).files(), []);
    });
}

#[test]
fn a_picture_whose_format_and_size_were_accepted_is_not_copied_along_with_others() {
    let screenshot = |subject| picture(subject).sized(1920, 1080).weighing(600_000);
    with_every_agent(|mut chat| {
        chat.refuse(refusals::refuse_if(400, "error", |request| {
            request.subjects().contains(&3)
        }));
        chat.turn(&[screenshot(1)]);
        let larger = picture(5).sized(2880, 1800).weighing(2_500_000);
        assert_eq!(chat.turn(&[larger, screenshot(3)]).subjects(), [5]);
        let files = chat.attempts.iter().flat_map(Received::files);
        let (flagged, others): (Vec<_>, Vec<_>) = files.partition(|file| file.subject == 3);
        assert!(flagged.iter().all(|&file| file == screenshot(3)));
        assert!(others.iter().any(|file| file.encoding == Encoding::Copy));
    });
}

#[test]
fn once_a_filter_is_satisfied_the_other_pictures_may_shrink() {
    with_every_agent(|mut chat| {
        chat.refuse(refusals::refuse_if(400, "It is sensitive.", |request| {
            request.subjects().contains(&1)
        }));
        chat.refuse(refusals::refuse_if(400, "error", |request| {
            request.files().iter().any(|file| file.width > 1500)
        }));
        let wide = picture(3).sized(1920, 1080);
        assert_eq!(chat.turn(&[picture(1), wide]).subjects(), [3]);
    });
}

#[test]
fn a_bad_picture_is_told_from_one_too_many_in_the_first_diagnosis() {
    let has_bad_picture: fn(&Received) -> bool = |request| request.subjects().contains(&3);
    let has_too_many: fn(&Received) -> bool = |request| request.files().len() > 1;
    for (rule, reason, next_subjects) in [
        (has_bad_picture, Reason::Refused, vec![7, 9]),
        (has_too_many, Reason::Budget, vec![9]),
    ] {
        with_every_agent(|mut chat| {
            chat.refuse(refusals::refuse_if(400, "error", rule));
            chat.turn(&[picture(1)]);
            chat.prompt(&[]);
            let sent = chat.tool("Two.", &[3, 5].map(picture));
            assert!(sent.subjects().iter().all(|&subject| subject == 5));
            assert_eq!(sent.says("is repeated here"), reason == Reason::Refused);
            assert_eq!(chat.attachments()[1].reason, Some(reason));
            chat.reply("Done.");
            assert_eq!(chat.turn(&[7, 9].map(picture)).subjects(), next_subjects);
            assert_eq!(chat.attempts.len(), 1);
        });
    }
}

#[test]
fn a_limit_on_the_number_is_found_exactly_at_the_cost_of_older_pictures() {
    with_every_agent_and(super::manual(), |mut chat| {
        chat.refuse(refusals::refuse_if(400, "error", |request| {
            request.files().len() > 3
        }));
        chat.turn(&[1, 2].map(picture));
        assert_eq!(chat.turn(&[3, 4].map(picture)).subjects(), [2, 3, 4]);
        assert_eq!(chat.turn(&[5, 6, 7].map(picture)).subjects(), [5, 6, 7]);
        assert_eq!(chat.attempts.len(), 1);
    });
}

#[test]
fn no_older_picture_takes_the_place_of_those_that_an_endpoint_has_stopped_taking() {
    let mut config = super::limited(Limit::Images, 2);
    config.auto = false;
    with_every_agent_and(config, |mut chat| {
        chat.turn(&[1, 2].map(picture));
        chat.turn(&[picture(3)]);
        chat.refuse(refusals::no_images());
        assert_eq!(chat.turn(&[picture(4)]).files(), []);
    });
}

#[test]
fn an_outage_is_relayed_at_once_and_words_about_an_image_are_not() {
    for (status, error, is_relayed) in [
        (503, "Service Temporarily Unavailable", true),
        (
            400,
            "Image exceeds the maximum of 1280 tokens per image",
            false,
        ),
        (400, "Image count exceeds the quota of this model", false),
    ] {
        let mut chat = Chat::new(Agent::Pi);
        chat.refuse(refusals::refuse_if(status, error, |request| {
            !request.files().is_empty()
        }));
        chat.history.push(Item::prompt("Look.", &[picture(1)]));
        assert_eq!(chat.request(Purpose::Turn).is_err(), is_relayed, "{error}");
        assert_eq!(chat.attempts.len() == 1, is_relayed);
    }
}
