//! Places the briefing, and the reminders that follow batches of placeholders.

use std::collections::BTreeMap;

use cam_api::Reason;

use crate::{
    edits::{Edits, NewPart},
    formats::Format,
    history::History,
    plan::Plan,
    request::{ParsedRequest, Role},
    state::Fate,
};

/// Adds the briefing beside the first edit. A request without edits needs none.
pub fn add(history: &History<'_>, plan: &Plan, takes_system_messages: bool, edits: &mut Edits) {
    let request = history.request;
    let (Some(briefing), Some(&first_edited)) = (&plan.briefing, edits.messages.keys().next())
    else {
        return;
    };
    let is_system_message = briefing.as_system_message && takes_system_messages;
    let has_place = history.has_system_prompt() || !briefing.needs_system_prompt;
    if !is_system_message && briefing.in_system_prompt && has_place {
        edits.system_prompt = Some(briefing.whole_text());
        return;
    }
    let add_text = |edits: &mut Edits, message: usize, text: String| {
        let edit = edits.message(message);
        if is_system_message {
            edit.system_texts.push(text);
        } else {
            let text = format!("<system-reminder>\n{text}\n</system-reminder>");
            edit.appended.push(NewPart::Text(text));
        }
    };

    // Straight after a tool's result, Claude may take an order to write something for an
    // injection. So there the notes are asked for after the user's next prompt.
    let place = last_before_reply(request, first_edited);
    let mut prompts = history.turns.prompts.iter().copied();
    let next_prompt = prompts.find(|&prompt| prompt >= first_edited);
    let follows_result = request.format == Format::Messages
        && request.messages[place].has_tool_result()
        && next_prompt.is_none_or(|prompt| prompt > place);
    if follows_result {
        add_text(edits, place, briefing.text.clone());
    } else {
        add_text(edits, place, briefing.whole_text());
    }
    if is_system_message && request.format == Format::Messages {
        add_reminders(request, plan, &briefing.reminder, edits);
    }
    if follows_result && let (Some(notes), Some(prompt)) = (&briefing.notes, next_prompt) {
        let place = last_before_reply(request, prompt);
        add_text(edits, place, format!("[cam] {notes}"));
    }
}

/// Claude does not connect a placeholder with a distant briefing, so a reminder follows the
/// placeholders that each turn got at one time.
fn add_reminders(request: &ParsedRequest<'_>, plan: &Plan, reminder: &str, edits: &mut Edits) {
    let mut batch_ends = BTreeMap::new();
    for record in plan.occurrences.iter().map(|tracked| &tracked.record) {
        if let Some(decision) = &record.decision
            && matches!(
                decision.fate,
                Fate::LeftOut(Reason::EarlierTurn | Reason::Shed)
            )
            && record.own_id().is_some()
        {
            batch_ends.insert((record.turn, decision.since), record.position.message);
        }
    }
    for message in batch_ends.into_values() {
        let texts = &mut edits
            .message(last_before_reply(request, message))
            .system_texts;
        if texts.is_empty() {
            texts.push(reminder.to_owned());
        }
    }
}

/// Returns the last message of the run that `message` is in. Nothing of ours may part a call from
/// its results, and in Anthropic's format a system entry may not precede a user's message.
pub fn last_before_reply(request: &ParsedRequest<'_>, message: usize) -> usize {
    let continues_run =
        |role| role == Role::Tool || role == Role::User && request.format == Format::Messages;
    let later = request.messages[message + 1..].iter();
    message + later.take_while(|next| continues_run(next.role)).count()
}
