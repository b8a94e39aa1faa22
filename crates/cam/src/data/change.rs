//! `cam pin`, `unpin`, `drop`, `check`, `uncheck` and `auto`.

use anyhow::{Result, bail};
use cam_api::{Action, AttachmentId, Conversation, Relation};
use cam_host::text::t;

use super::naming::{Selection, find_conversation};
use crate::{
    api::Api,
    terminal::{NORMAL, Output, bytes, key_of, say, warn},
};

/// Beyond this, a sentence gives their number instead.
const MAX_LISTED_IDS: usize = 12;

/// Runs `cam pin`, `unpin`, `drop`, `check` or `uncheck`, and warns if that has no effect in this mode.
pub fn select(api: &Api, action: Action, selection: &Selection) -> Result<()> {
    let (before, target) = selection.resolve(api)?;
    let conversation = before.conversation.id;
    let ids = api.select(&conversation, action, target)?;

    let detail = api.detail(&conversation)?;
    let changed: Vec<_> = detail
        .attachments
        .iter()
        .filter(|attachment| ids.contains(&attachment.id))
        .collect();
    selection.output.show(&changed, || match ids[..] {
        [] => say(NORMAL, &t!("cli-no-attachments")),
        _ => say(NORMAL, &t!(&key_of("cli-did", action), ids = id_list(&ids))),
    })?;
    match (action, detail.conversation.auto) {
        (Action::Pin | Action::Unpin, false) => warn(&t!("cli-pins-idle", id = conversation)),
        (Action::Drop, false) => warn(&t!("cli-drop-idle", id = conversation)),
        (Action::Uncheck, true) => {
            warn(&t!("cli-checks-idle", id = conversation.as_str()));
            warn(&t!("cli-uncheck-is-no-hiding", id = conversation));
        }
        (Action::Check, true) => warn(&t!("cli-checks-idle", id = conversation)),
        _ => warn_of_budget(&detail),
    }
    if detail.estimate.voids_thinking {
        warn(&t!("panel-voids-thinking"));
    }
    Ok(())
}

/// Runs `cam auto`.
pub fn auto(api: &Api, words: &[String], children: bool, output: Output) -> Result<()> {
    let (state, named) = words.split_last().expect("one word is required");
    let on = match state.to_lowercase().as_str() {
        "on" => true,
        "off" => false,
        _ => bail!(t!("cli-on-or-off", word = state)),
    };
    let named = named.first().map(String::as_str);
    let conversation = find_conversation(api, named)?.conversation;
    warn_if_child(&conversation);
    let id = conversation.id;
    if children {
        api.set_auto_for_children(&id, on)?;
    } else {
        api.set_auto(&id, on)?;
    }
    let done = match (children, on) {
        (false, true) => "cli-auto-on",
        (false, false) => "cli-auto-off",
        (true, true) => "cli-auto-children-on",
        (true, false) => "cli-auto-children-off",
    };
    output.show(&api.detail(&id)?.conversation, || say(NORMAL, &t!(done)))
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
pub fn warn_of_budget(detail: &cam_api::Detail) {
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
