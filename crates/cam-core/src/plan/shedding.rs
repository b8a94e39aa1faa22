//! Leaves out the older tool images of a long turn, in batches.
//!
//! Each batch makes the provider write the images that stay again. So the older ones are kept until
//! reading them has cost as much as that, which makes the sum of the two costs smallest.

use cam_api::Reason;

use super::{
    PlanInput, Prefer,
    draft::Draft,
    in_use::LIGHT,
    timing::{add_leaving, reusable_tokens, text_at_stake},
};
use crate::{
    cost::{Edit, file_tokens},
    state::Fate,
    units::Tokens,
};

/// A turn with no more tool images than this keeps all, since the model may be comparing them.
const LONG_TURN: usize = 20;
/// How many of the newest answered images the model needs, to follow what has changed.
const KEPT: usize = 3;
/// On a WebSocket, each heavy byte that shedding uploads again must take this many out.
const SHED_BYTES_PER_UPLOADED: u64 = 10;

/// Leaves out all but the newest tool images of a long turn, when the time has come.
pub fn shed_long_turn(drafts: &mut [Draft<'_>], input: PlanInput<'_>) {
    let is_answered =
        |&index: &usize| drafts[index].tracked.is_current && drafts[index].is_answered_tool_image();
    let mut held: Vec<_> = (0..drafts.len()).filter(is_answered).collect();
    if !input.situation.conversation.is_auto() || held.len() <= LONG_TURN {
        return;
    }
    held.retain(|&index| drafts[index].is_movable());
    let shed = &held[..held.len().saturating_sub(KEPT)];
    let is_due = match input.prefer {
        _ if shed.is_empty() => false,
        Prefer::Size => held.len() > LONG_TURN,
        Prefer::Cost => is_worth_shedding(drafts, &held, shed, input),
    };
    if is_due {
        for &index in shed {
            drafts[index].fate = Fate::LeftOut(Reason::Shed);
        }
    }
}

fn is_worth_shedding(
    drafts: &[Draft<'_>],
    held: &[usize],
    shed: &[usize],
    input: PlanInput<'_>,
) -> bool {
    if !shed.iter().any(|&index| drafts[index].was_sent()) {
        return true;
    }
    let outlook = input.outlook;
    let edit = edit_of(drafts, shed, input);
    let affordable_upload = LIGHT
        .bytes
        .max(edit.leaving_bytes / SHED_BYTES_PER_UPLOADED);
    if outlook.is_on_socket && edit.uploaded_bytes > affordable_upload {
        return false;
    }
    // Tiny images never cost enough to be overdue, but they must not gather without end.
    if held.len() > LONG_TURN && outlook.rewrites_little(edit) {
        return true;
    }
    outlook.is_overdue(edit, tokens_read_in_vain(drafts, held, input)) && outlook.pays_off(edit)
}

fn edit_of(drafts: &[Draft<'_>], shed: &[usize], input: PlanInput<'_>) -> Edit {
    let mut edit = Edit {
        uploaded_bytes: input.text_bytes,
        ..Edit::default()
    };
    for (index, draft) in drafts.iter().enumerate() {
        if shed.binary_search(&index).is_ok() {
            add_leaving(&mut edit, draft, input);
        } else if draft.was_sent() && draft.fate.is_sent() {
            edit.uploaded_bytes += draft.outgoing().encoded_size();
            if index > shed[0] {
                edit.rewritten_files += file_tokens(input.profile, draft.outgoing());
            }
        }
    }
    let first = &drafts[shed[0]];
    edit.rewritten_text = text_at_stake(input).saturating_sub(reusable_tokens(first, input));
    edit.voided_thinking = first.thinking_after(input);
    edit
}

/// Adds up the tokens of the held images, over the requests in which newer ones had replaced them.
fn tokens_read_in_vain(drafts: &[Draft<'_>], held: &[usize], input: PlanInput<'_>) -> Tokens {
    let mut total = Tokens::ZERO;
    for (&older, &newer) in held.iter().zip(&held[KEPT..]) {
        let decision = drafts[newer].record().decision.as_ref();
        let replaced_in = decision.map_or(input.request_number, |made| made.since);
        let requests = input.request_number.saturating_sub(replaced_in);
        total += file_tokens(input.profile, drafts[older].outgoing()) * requests;
    }
    total
}
