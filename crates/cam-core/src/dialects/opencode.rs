//! OpenCode. It names its session in a header, and its summary is a reply of the model's.

use cam_api::Relation;

use super::{Caller, Dialect, Markers, TextKind};
use crate::{
    hash::fold,
    history::{Summary, UploadOrigin},
    json::{Value, quote},
    keys::SummaryKey,
    pattern::pattern,
    request::{BlockIndex, ParsedRequest, RequestHead, Role},
};

const SESSION_HEADER: &str = "x-opencode-session-id";
/// After a compaction the history opens with this question, and the summary is the reply to it.
const SUMMARY_QUESTION: &str = "What did we do so far?";

pub struct OpenCode;

impl Dialect for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn is_user_agent(&self, user_agent: &str) -> bool {
        user_agent.starts_with("opencode/")
    }

    fn has_own_metadata(&self, head: &RequestHead, _request: &ParsedRequest<'_>) -> bool {
        head.header(SESSION_HEADER).is_some()
    }

    fn markers(&self) -> Markers {
        use TextKind::*;
        &[
            ("<system-reminder>", Context),
            ("Called the Read tool with the following input", Context),
            ("Image read successfully", Context),
            ("PDF read successfully", Context),
            (SUMMARY_QUESTION, Context),
            ("Continue if you have next steps", Context),
            ("Attached media from tool result:", Carrier),
        ]
    }

    fn identify(&self, caller: &mut Caller, head: &RequestHead, _request: &ParsedRequest<'_>) {
        if let Some(session) = head.header(SESSION_HEADER) {
            caller.conversation = Some(session.to_owned());
        }
        if let Some(parent) = head.header("x-opencode-parent-session-id") {
            caller.parent = Some((parent.to_owned(), Relation::Subagent));
        }
    }

    fn find_summary(&self, request: &ParsedRequest<'_>) -> Option<Summary> {
        let mut user_messages = request.messages_of(Role::User);
        let (index, question) = user_messages.next()?;
        let answer = request.messages.get(index + 1)?;
        let is_question = |text: Value<'_>| text.raw() == SUMMARY_QUESTION.as_bytes();
        if answer.role != Role::Assistant || !question.texts().any(is_question) {
            return None;
        }
        // Nothing can be added to a reply, so what follows a summary goes into the next message.
        let (next, _) = user_messages.next()?;
        Some(Summary::of_text(next, answer.texts().next()?))
    }

    /// The summary is the whole reply. Any side request may be the one that asks for it.
    fn summary_key_of_reply(&self, reply: &str) -> Option<SummaryKey> {
        let quoted = quote(reply);
        let as_json_spells_it = quoted.strip_prefix('"')?.strip_suffix('"')?;
        Some(SummaryKey(fold(0, as_json_spells_it)))
    }

    fn forks_without_parent(&self) -> bool {
        true
    }

    fn describe_upload(&self, request: &ParsedRequest<'_>, at: BlockIndex) -> UploadOrigin {
        let paths = pattern!(r#"Called the Read tool[^"]*"filePath":"([^"]+)""#);
        UploadOrigin::named_nearby(request, at, paths)
    }
}
