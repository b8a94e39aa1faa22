//! `cam pin`, `unpin`, `drop`, `check`, `uncheck` and `auto`.

use std::io::{self, IsTerminal};

use anyhow::{Result, bail, ensure};
use cam_api::{
    Action, Attachment, AttachmentId, Choice, Conversation, Detail, Estimate, LibraryMarks,
    Relation, Request, Target,
};
use cam_host::text::t;
use clap::Args;

use super::naming::{Selection, find_conversation};
use crate::{
    api::Api,
    terminal::{NORMAL, Output, ask, bytes, key_of, say, warn},
};

/// Beyond this, a sentence gives their number instead.
const MAX_LISTED_IDS: usize = 12;

/// Some attachments about which the user makes a choice.
#[derive(Args)]
pub struct Choosing {
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub consent: Consent,
}

/// Whether the user accepts in advance what a choice may cost.
#[derive(Args, Clone, Copy)]
pub struct Consent {
    /// Do not ask, even if this drops the model's earlier thinking
    #[arg(short, long)]
    yes: bool,
}

impl Consent {
    /// Warns of a choice that would void thinking, before it is saved. In a terminal it also asks,
    /// and fails unless the user agrees.
    fn obtain(self, api: &Api, before: &Detail, choice: Choice) -> Result<()> {
        if !before.estimate.binds_thinking {
            return Ok(());
        }
        let conversation = before.conversation.id.clone();
        let after: Estimate = api.call(Request::Foresee {
            conversation,
            choice,
        })?;
        if !after.voids_thinking {
            return Ok(());
        }
        // An earlier choice may have given the thinking up already.
        if self.yes || before.estimate.voids_thinking || !io::stdin().is_terminal() {
            warn(&t!("panel-voids-thinking"));
            return Ok(());
        }
        warn(&t!("panel-thinking-question"));
        ensure!(
            ask(&t!("cli-thinking-prompt"))?,
            t!("cli-thinking-declined")
        );
        Ok(())
    }

    /// Does the same for an action on some attachments.
    pub fn obtain_for(
        self,
        api: &Api,
        before: &Detail,
        action: Action,
        target: &Target,
    ) -> Result<()> {
        let mut ids = Vec::new();
        for one in &before.attachments {
            let is_meant = match target {
                Target::Ids(named) => named.iter().any(|id| id.number == one.id.number),
                Target::Turn(turn) => one.turn == *turn || one.later_turns.contains(turn),
                Target::All => true,
            };
            if is_meant {
                ids.push(one.id);
            }
        }
        self.obtain(api, before, Choice::Select { action, ids })
    }
}

/// Runs `cam check`. With `--all` it also takes the id of a conversation that has no attachments any
/// more, but whose unchecks still hold.
pub fn check(api: &Api, choosing: &Choosing) -> Result<()> {
    let selection = &choosing.selection;
    if selection.all
        && let [id] = &selection.words[..]
    {
        let with_unchecks = api.forgotten(None)?.with_unchecks;
        if with_unchecks
            .iter()
            .any(|one| one.id == *id && one.attachments == 0)
        {
            api.select(id, Action::Check, Target::All)?;
            let affected: [Attachment; 0] = [];
            return selection
                .output
                .show(&affected, || say(NORMAL, &t!("cli-unchecks-cleared")));
        }
    }
    select(api, Action::Check, choosing)
}

/// Runs `cam pin`, `unpin`, `drop`, `check` or `uncheck`, and warns if that has no effect in this mode.
pub fn select(api: &Api, action: Action, choosing: &Choosing) -> Result<()> {
    let selection = &choosing.selection;
    let (before, target) = selection.resolve(api)?;
    warn_if_child(&before.conversation);
    choosing.consent.obtain_for(api, &before, action, &target)?;
    let conversation = &before.conversation.id;
    let ids = api.select(conversation, action, target)?;

    let detail = api.detail(conversation)?;
    // Dropping what was attached and never sent takes it out of the conversation altogether.
    let (taken_back, kept): (Vec<_>, Vec<_>) = ids
        .iter()
        .partition(|&&id| find(&before, id).is_some() && find(&detail, id).is_none());
    selection
        .output
        .show(&affected(&ids, &before, &detail), || {
            if ids.is_empty() {
                say(NORMAL, &t!("cli-no-attachments"))?;
            }
            say_of(&key_of("cli-did", action), &kept)?;
            say_of("library-taken-back", &taken_back)
        })?;
    if kept.is_empty() {
        return Ok(());
    }
    // Checks decide what is hidden, and that counts during a pause too.
    if !matches!(action, Action::Check | Action::Uncheck) {
        warn_if_paused(&detail.conversation);
    }
    match (action, detail.conversation.auto) {
        (Action::Pin | Action::Unpin, false) => warn(&t!("cli-pins-idle", id = conversation)),
        (Action::Drop, false) => warn(&t!("cli-drop-idle", id = conversation)),
        (Action::Uncheck, true) => {
            warn(&t!("cli-checks-idle", id = conversation));
            warn(&t!("cli-uncheck-is-no-hiding", id = conversation));
        }
        (Action::Check, true) => warn(&t!("cli-checks-idle", id = conversation)),
        _ => warn_of_budget(&detail),
    }
    Ok(())
}

/// Returns an attachment of a conversation, if its list has it.
pub fn find(detail: &Detail, id: AttachmentId) -> Option<&Attachment> {
    detail.attachments.iter().find(|one| one.id == id)
}

/// Returns these attachments as they are after a change. One that the change has taken out of the
/// conversation is given as it was, without its marks.
pub fn affected(ids: &[AttachmentId], before: &Detail, after: &Detail) -> Vec<Attachment> {
    let mut attachments = Vec::new();
    for &id in ids {
        if let Some(attachment) = find(after, id) {
            attachments.push(attachment.clone());
        } else if let Some(removed) = find(before, id) {
            attachments.push(Attachment {
                pinned: false,
                library: LibraryMarks::default(),
                ..removed.clone()
            });
        }
    }
    attachments
}

/// Prints the sentence `key` about these attachments, if there are any.
pub fn say_of(key: &str, ids: &[AttachmentId]) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    say(NORMAL, &t!(key, ids = id_list(ids)))
}

/// Runs `cam auto`.
pub fn auto(
    api: &Api,
    words: &[String],
    children: bool,
    consent: Consent,
    output: Output,
) -> Result<()> {
    let (state, named) = words.split_last().expect("one word is required");
    let on = match state.to_lowercase().as_str() {
        "on" => true,
        "off" => false,
        _ => bail!(t!("cli-on-or-off", word = state)),
    };
    let named = named.first().map(String::as_str);
    let before = find_conversation(api, named)?;
    warn_if_child(&before.conversation);
    let id = before.conversation.id.clone();
    if children {
        api.set_auto_for_children(&id, on)?;
    } else {
        consent.obtain(api, &before, Choice::Auto(on))?;
        api.set_auto(&id, on)?;
    }
    let done = match (children, on) {
        (false, true) => "cli-auto-on",
        (false, false) => "cli-auto-off",
        (true, true) => "cli-auto-children-on",
        (true, false) => "cli-auto-children-off",
    };
    let after = api.detail(&id)?;
    output.show(&after.conversation, || say(NORMAL, &t!(done)))?;
    warn_if_paused(&after.conversation);
    warn_of_budget(&after);
    Ok(())
}

/// Says that a choice must wait, if the conversation is paused.
pub fn warn_if_paused(conversation: &Conversation) {
    if conversation.paused {
        warn(&t!("cli-choice-paused", id = &conversation.id));
    }
}

/// Says whose choices are changed, if they are not the conversation's own.
pub fn warn_if_child(conversation: &Conversation) {
    if let (Relation::SideChat | Relation::Subagent, Some(parent)) =
        (conversation.relation, &conversation.parent)
    {
        warn(&t!("cli-follows-parent", parent = parent));
    }
}

/// Formats IDs for a sentence, or only their number if there are many.
pub fn id_list(ids: &[AttachmentId]) -> String {
    if ids.len() > MAX_LISTED_IDS {
        return t!("cli-attachments", count = ids.len());
    }
    ids.iter()
        .map(AttachmentId::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}

/// Warns if some pinned or checked attachments do not fit in a request.
pub fn warn_of_budget(detail: &Detail) {
    for shortfall in &detail.estimate.shortfalls {
        let limit = t!(
            &key_of("panel-limit", shortfall.limit),
            value = shortfall.value,
            size = bytes(shortfall.value)
        );
        let key = if detail.estimate.pins_over_budget.is_empty() {
            "cli-checks-over-budget"
        } else {
            "cli-pins-over-budget"
        };
        warn(&t!(key, budget = limit, ids = id_list(&shortfall.ids)));
    }
}
