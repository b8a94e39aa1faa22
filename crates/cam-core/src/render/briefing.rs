//! Places the briefing, and the reminders that follow batches of placeholders.

use std::collections::BTreeMap;

use cam_api::Reason;

use crate::{
    edits::{Edits, NewPart},
    formats::Format,
    plan::Plan,
    request::{ParsedRequest, Role},
    state::Fate,
};

/// Adds the briefing beside the first edit. A request without edits needs none.
pub fn add(
    request: &ParsedRequest<'_>,
    plan: &Plan,
    takes_system_messages: bool,
    edits: &mut Edits,
) {
    let (Some(briefing), Some(&first_edited)) = (&plan.briefing, edits.messages.keys().next())
    else {
        return;
    };
    let place = last_before_reply(request, first_edited);
    if briefing.as_system_message && takes_system_messages {
        edits
            .message(place)
            .system_texts
            .push(briefing.text.clone());
        if request.format == Format::Messages {
            add_reminders(request, plan, &briefing.reminder, edits);
        }
    } else if briefing.in_system_prompt {
        edits.system_prompt = Some(briefing.text.clone());
    } else {
        let text = format!("<system-reminder>\n{}\n</system-reminder>", briefing.text);
        edits.message(place).appended.push(NewPart::Text(text));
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
