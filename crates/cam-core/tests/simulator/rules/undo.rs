//! An undo that names no attachment takes back only the forgettings of its own conversation.

use cam_store::Forgetting;

use super::manual;
use crate::{
    agent::Agent,
    chat::{Chat, id},
    picture::picture,
};

#[test]
fn an_undo_in_a_fork_leaves_what_was_forgotten_in_its_parent() {
    let mut parent = Chat::with(Agent::Codex, manual());
    parent.turn(&[1, 2].map(picture));
    let mut fork = parent.fork();
    fork.turn(&[picture(3)]);
    parent.turn(&[picture(4)]);
    parent.forget(id("IMG-002"));
    parent.forget(id("IMG-004"));
    fork.forget_whole();
    assert_eq!(fork.turn(&[]).files(), []);

    assert_eq!(fork.undo_forgetting(&[]), ["IMG-001", "IMG-003"].map(id));
    assert_eq!(parent.turn(&[]).subjects(), [1]);
    assert_eq!(fork.turn(&[]).subjects(), [1, 3]);

    assert_eq!(parent.undo_forgetting(&[]), ["IMG-002", "IMG-004"].map(id));
    assert_eq!(parent.turn(&[]).subjects(), [1, 2, 4]);
}

#[test]
fn an_undo_in_a_subagent_leaves_what_was_forgotten_in_its_parent() {
    let mut parent = Chat::with(Agent::Codex, manual());
    parent.turn(&[picture(1)]);
    let mut subagent = parent.subagent();
    subagent.turn(&[]);
    parent.forget(id("IMG-001"));
    assert_eq!(subagent.undo_forgetting(&[]), []);
    assert_eq!(parent.turn(&[]).files(), []);
}

#[test]
fn what_is_forgotten_everywhere_comes_back_only_by_its_id_or_where_it_was_forgotten() {
    for is_named in [false, true] {
        let mut first = Chat::new(Agent::Codex);
        first.turn(&[picture(1)]);
        let everywhere = Forgetting::Everywhere(first.conversation().key, vec![id("IMG-001")]);
        first.machine.forget(&everywhere);
        let mut second = first.another();
        second.prompt(&[]);
        second.tool("Shots.", &[1, 2].map(picture));
        second.forget_whole();

        assert_eq!(second.undo_forgetting(&[]), [id("IMG-002")]);
        assert_eq!(first.another().turn(&[picture(1)]).files(), []);
        if is_named {
            second.undo_forgetting(&[id("IMG-001")]);
        } else {
            first.undo_forgetting(&[]);
        }
        assert_eq!(first.another().turn(&[picture(1)]).subjects(), [1]);
    }
}
