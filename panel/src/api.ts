// Generated from crates/cam-api by `UPDATE=1 cargo test -p cam-api`.

export type Action = "pin" | "unpin" | "drop" | "check" | "uncheck";

export type AgentStatus = {
/**
 * Its name, as in `cam run NAME`.
 */
name: string,
/**
 * Its name as people write it.
 */
title: string,
/**
 * Whether it is on this machine.
 */
found: boolean,
/**
 * Whether its settings send its requests through `cam`.
 */
connected: boolean,
/**
 * Whether this request changed something that the agent's open conversations only pick up on a restart.
 */
restart_needed: boolean,
/**
 * Whether it can be connected permanently. If not, only `cam run` connects it.
 */
installable: boolean, };

export type Attachment = {
/**
 * Its ID.
 */
id: AttachmentId,
/**
 * The id of the conversation.
 */
conversation: string,
/**
 * The turn of its first occurrence.
 */
turn: number,
/**
 * The later turns in which it was supplied again.
 */
later_turns?: Array<number>,
/**
 * How its first occurrence entered the conversation.
 */
source: Source,
/**
 * The file name of its first occurrence.
 */
name: string | null,
/**
 * The number of the PDF page that it shows, for a comment on a page.
 */
page: number | null,
/**
 * Its media type, judged by its bytes.
 */
media_type: string,
/**
 * The size of its file.
 */
bytes: number,
/**
 * Its width in pixels. It is zero for a PDF, and where it is unknown.
 */
width: number,
/**
 * Its height in pixels, likewise.
 */
height: number,
/**
 * The number of a PDF's pages.
 */
pages: number | null,
/**
 * What the model or the user has written about it.
 */
note: Note | null,
/**
 * Whether it is pinned.
 */
pinned: boolean,
/**
 * Whether its box is ticked.
 */
checked: boolean,
/**
 * What became of it in the latest request. Search results have no status, and neither has
 * one that is still to come in from another conversation.
 */
status: Status | null,
/**
 * Why it was left out.
 */
reason: Reason | null,
/**
 * Why it is still sent, if it is waiting.
 */
wait_reason: WaitReason | null,
/**
 * The copy that is sent in its stead.
 */
same_as: AttachmentId | null,
/**
 * How often it stands in the history.
 */
occurrences: number,
/**
 * Whether the model fetched it in the latest turn.
 */
fetched: boolean,
/**
 * Whether it comes from before the latest compaction.
 */
before_compaction: boolean,
/**
 * Whether the model's search has listed it from the library, and nobody has used it here since.
 * A range, a turn or "all" does not stand for such an attachment.
 */
only_found?: boolean,
/**
 * The copy that went out in the original's place.
 */
fitted: Fitted | null,
/**
 * What the bytes really are, in English, when no endpoint would take them.
 */
defect: string | null,
/**
 * A name for the defect that is the same in every language, such as `html` or `cut-off`.
 */
defect_kind: string | null,
/**
 * Whether its file is in the project's library.
 */
starred: boolean,
/**
 * Whether it is pinned for the project. If the user has dropped that pin for this conversation,
 * `pinned` is false.
 */
project_pinned: boolean,
/**
 * Whether the user has attached it, and it goes with the next prompt.
 */
attached: boolean,
/**
 * Whether the user has attached it, but it must wait for a pause to end or for "Auto-select too".
 */
postponed: boolean, };

export type AttachmentId = string;

export type Binding = {
/**
 * The thread that the host opened the panel on.
 */
thread: string | null,
/**
 * The conversation that took its place.
 */
conversation: string | null, };

export type Bypass = "paused" | "unmanaged_child" | "edits_refused" | "no_conversation" | "increment" | "other_path" | "other_protocol" | "failed";

export type Child = {
/**
 * The conversation itself.
 */
conversation: Conversation,
/**
 * The size of its latest request.
 */
last_request: RequestSize | null, };

export type Choice = { "select": {
/**
 * What it does.
 */
action: Action,
/**
 * The attachments.
 */
ids: Array<AttachmentId>, } } | { "auto": boolean };

export type Conversation = {
/**
 * The agent's own id for it.
 */
id: string,
/**
 * The agent, which is `codex`, `claude`, `opencode`, `gemini`, `qwen`, `pi` or `other`.
 */
agent: string,
/**
 * The id of the conversation that it comes from.
 */
parent: string | null,
/**
 * How it is related to its parent.
 */
relation: Relation,
/**
 * The project folder and the first words.
 */
title: string,
/**
 * Whether Auto-select is on.
 */
auto: boolean,
/**
 * Whether Auto-select applies to its side chats and subagents too.
 */
auto_children: boolean,
/**
 * Whether it is paused, by itself or with all others.
 */
paused: boolean,
/**
 * The folder that the agent works in, if its requests have stated that.
 */
project: string | null,
/**
 * The number of its latest turn.
 */
turns: number,
/**
 * How many attachments it has had, or is about to get from other conversations.
 */
attachments: number,
/**
 * How many of those it has only because they are pinned for its project.
 */
project_pins: number,
/**
 * When it was first seen.
 */
created: number,
/**
 * When it was last in use.
 */
updated: number, };

export type Detail = {
/**
 * The conversation itself.
 */
conversation: Conversation,
/**
 * Its attachments, in order of first appearance.
 */
attachments: Array<Attachment>,
/**
 * The images that its requests only point to.
 */
references: Array<Reference>,
/**
 * The first words of each turn that has an attachment.
 */
turns: Array<Turn>,
/**
 * What the model asked for with `need IMG-004` in the latest turn, and has not fetched.
 */
needed: Array<AttachmentId>,
/**
 * How large its next request will be.
 */
estimate: Estimate,
/**
 * The latest requests, oldest first, without side requests.
 */
requests: Array<RequestSize>,
/**
 * Its side chats and subagents.
 */
children: Array<Child>,
/**
 * What went wrong lately.
 */
notices: Array<Notice>,
/**
 * The totals of its requests and those of its children.
 */
stats: Stats, };

export type Download = {
/**
 * A name that is safe on every file system.
 */
file_name: string,
/**
 * The file.
 */
original: Picture, };

export type Estimate = {
/**
 * Its size. On a WebSocket, that is the size of what has to be uploaded.
 */
bytes: number,
/**
 * Whether it may well be smaller, because it has copies of images that are still being measured.
 */
is_upper_bound: boolean,
/**
 * Its size without `cam`.
 */
full_bytes: number,
/**
 * The largest size that the endpoint takes.
 */
budget_bytes: number,
/**
 * The attachments that the model will see in it.
 */
sent: Array<AttachmentId>,
/**
 * The pinned or checked attachments for which it has no room, by the limit that they exceed.
 */
shortfalls: Array<Shortfall>,
/**
 * The pins among those.
 */
pins_over_budget: Array<AttachmentId>,
/**
 * Whether the history has thinking that an edit would void.
 */
binds_thinking: boolean,
/**
 * Whether the user's latest choices will cost the model some of its earlier thinking.
 */
voids_thinking: boolean, };

export type ExceededLimit = "request_bytes" | "images" | "pdf_pages" | "restored_tokens";

export type Excerpt = {
/**
 * The text that it is from.
 */
field: SearchField,
/**
 * Its pieces in order. An ellipsis stands where the line goes on.
 */
pieces: Array<Piece>, };

export type Failure = {
/**
 * The kind of cause.
 */
kind: FailureKind,
/**
 * The cause and the next step, in the user's language.
 */
message: string, };

export type FailureKind = "unknown_conversation" | "unknown_attachment" | "bad_request" | "store";

export type Finding = {
/**
 * A stable name that holds no content. For example, `bypassed` says that an agent's requests
 * are not coming through.
 */
code: string,
/**
 * How serious it is.
 */
level: Level,
/**
 * The agent that it is about.
 */
agent: string | null,
/**
 * What was found, in the user's language.
 */
message: string,
/**
 * What to do about it, in the user's language.
 */
remedy: string | null, };

export type FitCause = {
/**
 * What is wrong with the original.
 */
reason: FitReason,
/**
 * The value of the limit, in pixels or bytes. It is zero if the reason is no limit.
 */
limit: number,
/**
 * Whether the limit is lower than the endpoint's usual one, because it has refused a request.
 */
is_learned: boolean, };

export type FitReason = "image_edge" | "image_bytes" | "request_bytes" | "short_edge" | "format" | "flawed" | "refused";

export type Fitted = {
/**
 * Its media type.
 */
media_type: string,
/**
 * The size of its file.
 */
bytes: number,
/**
 * Its width in pixels.
 */
width: number,
/**
 * Its height in pixels.
 */
height: number,
/**
 * Why it was made. That is unknown for a copy from an earlier version.
 */
cause?: FitCause, };

export type FittedFor = {
/**
 * The attachments.
 */
ids: Array<AttachmentId>,
/**
 * What is wrong with the original.
 */
reason: FitReason,
/**
 * The value of the limit, in pixels or bytes. It is zero if the reason is no limit.
 */
limit: number,
/**
 * Whether the limit is lower than the endpoint's usual one, because it has refused a request.
 */
is_learned: boolean, };

export type Forgotten = {
/**
 * The attachments of one conversation, in order.
 */
attachments: Array<ForgottenAttachment>,
/**
 * The whole conversations, latest first. They have no titles any more.
 */
conversations: Array<Conversation>,
/**
 * The other conversations whose families have forgotten attachments, latest first.
 */
with_attachments: Array<Conversation>,
/**
 * The conversations that keep something unchecked which has expired or was forgotten, latest
 * first. They may have expired themselves. Checking all of their attachments ends that.
 */
with_unchecks: Array<Conversation>, };

export type ForgottenAttachment = {
/**
 * The ID that it had.
 */
id: AttachmentId,
/**
 * The first turn of this conversation that had it, if any did.
 */
turn: number | null, };

export type Found = {
/**
 * The hits from the offset on, best first.
 */
hits: Array<Hit>,
/**
 * How many hits there are on all pages.
 */
total: number,
/**
 * Whether nothing has all the words, so that the hits have only some of them.
 */
partial: boolean, };

export type Grouping = "day" | "conversation";

export type Hit = {
/**
 * The words that matched, the most telling first.
 */
matches: Array<Excerpt>,
/**
 * Its ID.
 */
id: AttachmentId,
/**
 * The id of the conversation.
 */
conversation: string,
/**
 * The turn of its first occurrence.
 */
turn: number,
/**
 * The later turns in which it was supplied again.
 */
later_turns?: Array<number>,
/**
 * How its first occurrence entered the conversation.
 */
source: Source,
/**
 * The file name of its first occurrence.
 */
name: string | null,
/**
 * The number of the PDF page that it shows, for a comment on a page.
 */
page: number | null,
/**
 * Its media type, judged by its bytes.
 */
media_type: string,
/**
 * The size of its file.
 */
bytes: number,
/**
 * Its width in pixels. It is zero for a PDF, and where it is unknown.
 */
width: number,
/**
 * Its height in pixels, likewise.
 */
height: number,
/**
 * The number of a PDF's pages.
 */
pages: number | null,
/**
 * What the model or the user has written about it.
 */
note: Note | null,
/**
 * Whether it is pinned.
 */
pinned: boolean,
/**
 * Whether its box is ticked.
 */
checked: boolean,
/**
 * What became of it in the latest request. Search results have no status, and neither has
 * one that is still to come in from another conversation.
 */
status: Status | null,
/**
 * Why it was left out.
 */
reason: Reason | null,
/**
 * Why it is still sent, if it is waiting.
 */
wait_reason: WaitReason | null,
/**
 * The copy that is sent in its stead.
 */
same_as: AttachmentId | null,
/**
 * How often it stands in the history.
 */
occurrences: number,
/**
 * Whether the model fetched it in the latest turn.
 */
fetched: boolean,
/**
 * Whether it comes from before the latest compaction.
 */
before_compaction: boolean,
/**
 * Whether the model's search has listed it from the library, and nobody has used it here since.
 * A range, a turn or "all" does not stand for such an attachment.
 */
only_found?: boolean,
/**
 * The copy that went out in the original's place.
 */
fitted: Fitted | null,
/**
 * What the bytes really are, in English, when no endpoint would take them.
 */
defect: string | null,
/**
 * A name for the defect that is the same in every language, such as `html` or `cut-off`.
 */
defect_kind: string | null,
/**
 * Whether its file is in the project's library.
 */
starred: boolean,
/**
 * Whether it is pinned for the project. If the user has dropped that pin for this conversation,
 * `pinned` is false.
 */
project_pinned: boolean,
/**
 * Whether the user has attached it, and it goes with the next prompt.
 */
attached: boolean,
/**
 * Whether the user has attached it, but it must wait for a pause to end or for "Auto-select too".
 */
postponed: boolean, };

export type Holders = {
/**
 * Those that lose it too, which are the parent, the forks, copies of the history, and those that
 * have it only from the library.
 */
losing: Array<Conversation>,
/**
 * Those that keep it.
 */
keeping: Array<Conversation>,
/**
 * Whether any of it is starred, and so leaves the project's library.
 */
leaves_library: boolean, };

export type ImportAgent = "codex" | "claude";

export type ImportProgress = {
/**
 * Whether it is under way, or how it ended.
 */
state: ImportState,
/**
 * Whether it only counts, and stores nothing.
 */
dry_run: boolean,
/**
 * Where it looks.
 */
sources: Array<ImportSource>,
/**
 * How many history files there are.
 */
files: number,
/**
 * Their size.
 */
total_bytes: number,
/**
 * How much of that has been read.
 */
read_bytes: number,
/**
 * How many of their conversations have attachments.
 */
conversations: number,
/**
 * How many different images and PDFs were stored, or would be.
 */
pictures: number,
/**
 * The size of those.
 */
bytes: number,
/**
 * How many more were stored already.
 */
already_stored: number,
/**
 * What was passed over, with one entry for each reason.
 */
skipped: Array<Skipped>,
/**
 * Why it failed.
 */
failure: string | null, };

export type ImportSource = {
/**
 * The agent.
 */
agent: ImportAgent,
/**
 * Its folder, such as `/home/me/.codex`. In a request it may be empty, for the usual one.
 */
folder: string, };

export type ImportState = "idle" | "running" | "done" | "stopped" | "failed";

export type LearnedLimit = {
/**
 * The host that has it.
 */
upstream: string,
/**
 * The model that it applies to.
 */
model: string,
/**
 * Its name as in `config.toml`, such as `request_bytes` or `images`.
 */
limit: string,
/**
 * Its value.
 */
value: number,
/**
 * When it will be tested again.
 */
expires: number,
/**
 * The only conversation that it applies to, while it is a guess that has not been confirmed.
 */
conversation?: string, };

export type LeftOut = {
/**
 * The reason.
 */
reason: Reason,
/**
 * The attachments.
 */
ids: Array<AttachmentId>, };

export type Level = "ok" | "note" | "warning" | "error";

export type LibraryAction = "star" | "unstar" | "pin" | "unpin";

export type LibraryItem = {
/**
 * The project's folder. There is none until the conversation's requests have stated it.
 */
project: string | null,
/**
 * Its ID.
 */
id: AttachmentId,
/**
 * The id of the conversation.
 */
conversation: string,
/**
 * The turn of its first occurrence.
 */
turn: number,
/**
 * The later turns in which it was supplied again.
 */
later_turns?: Array<number>,
/**
 * How its first occurrence entered the conversation.
 */
source: Source,
/**
 * The file name of its first occurrence.
 */
name: string | null,
/**
 * The number of the PDF page that it shows, for a comment on a page.
 */
page: number | null,
/**
 * Its media type, judged by its bytes.
 */
media_type: string,
/**
 * The size of its file.
 */
bytes: number,
/**
 * Its width in pixels. It is zero for a PDF, and where it is unknown.
 */
width: number,
/**
 * Its height in pixels, likewise.
 */
height: number,
/**
 * The number of a PDF's pages.
 */
pages: number | null,
/**
 * What the model or the user has written about it.
 */
note: Note | null,
/**
 * Whether it is pinned.
 */
pinned: boolean,
/**
 * Whether its box is ticked.
 */
checked: boolean,
/**
 * What became of it in the latest request. Search results have no status, and neither has
 * one that is still to come in from another conversation.
 */
status: Status | null,
/**
 * Why it was left out.
 */
reason: Reason | null,
/**
 * Why it is still sent, if it is waiting.
 */
wait_reason: WaitReason | null,
/**
 * The copy that is sent in its stead.
 */
same_as: AttachmentId | null,
/**
 * How often it stands in the history.
 */
occurrences: number,
/**
 * Whether the model fetched it in the latest turn.
 */
fetched: boolean,
/**
 * Whether it comes from before the latest compaction.
 */
before_compaction: boolean,
/**
 * Whether the model's search has listed it from the library, and nobody has used it here since.
 * A range, a turn or "all" does not stand for such an attachment.
 */
only_found?: boolean,
/**
 * The copy that went out in the original's place.
 */
fitted: Fitted | null,
/**
 * What the bytes really are, in English, when no endpoint would take them.
 */
defect: string | null,
/**
 * A name for the defect that is the same in every language, such as `html` or `cut-off`.
 */
defect_kind: string | null,
/**
 * Whether its file is in the project's library.
 */
starred: boolean,
/**
 * Whether it is pinned for the project. If the user has dropped that pin for this conversation,
 * `pinned` is false.
 */
project_pinned: boolean,
/**
 * Whether the user has attached it, and it goes with the next prompt.
 */
attached: boolean,
/**
 * Whether the user has attached it, but it must wait for a pause to end or for "Auto-select too".
 */
postponed: boolean, };

export type LogEntry = {
/**
 * When it was made.
 */
time: number,
/**
 * The id of its conversation, if that is known.
 */
conversation: string | null,
/**
 * What it was for.
 */
purpose: Purpose,
/**
 * The number of its turn.
 */
turn: number | null,
/**
 * The host that it went to.
 */
upstream: string,
/**
 * The path of its URL, without the query.
 */
path: string,
/**
 * The name of the model.
 */
model: string | null,
/**
 * The status of its last attempt.
 */
status: number | null,
/**
 * The error of its last attempt.
 */
error: string | null,
/**
 * Its size as the agent sent it, without compression.
 */
bytes_in: number,
/**
 * Its size as it last went out, likewise.
 */
bytes_out: number,
/**
 * Why `cam` did no more to it than keep out what is hidden.
 */
bypass: Bypass | null,
/**
 * What went wrong, if the bypass was caused by a failure.
 */
bypass_cause: string | null,
/**
 * Whether a blank file took the place of a hidden one, where no plan covered that.
 */
blanked: boolean,
/**
 * Every text that `cam` inserted, in order. The texts about forgotten attachments are missing.
 */
inserted: Array<string>,
/**
 * Each time that it went out.
 */
attempts: Array<LoggedAttempt>,
/**
 * The attachments that may have caused a refusal which nothing cured, likeliest first.
 */
suspects: Array<AttachmentId>,
/**
 * Those that were sent.
 */
sent: Array<AttachmentId>,
/**
 * Those of the sent ones that `cam` put in, because the agent's history lacked them.
 */
added: Array<AttachmentId>,
/**
 * Those of the sent ones that went as copies, made to fit the endpoint's limits or formats.
 */
fitted: Array<AttachmentId>,
/**
 * The fitted ones by their cause, where that is known.
 */
fit_causes?: Array<FittedFor>,
/**
 * Those for which a placeholder stood, by the reason.
 */
left_out: Array<LeftOut>,
/**
 * Those for which a placeholder pointed to another copy of the same picture.
 */
duplicates: Array<AttachmentId>, };

export type LoggedAttempt = {
/**
 * How it differed from the first attempt. It is empty for that one, and for a plain repeat.
 */
remedies: Array<Remedy>,
/**
 * Its size.
 */
bytes_out: number,
/**
 * How many attachments it carried.
 */
attachments: number,
/**
 * The HTTP status or the WebSocket's close code. A reply on a WebSocket counts as 200. There is
 * none if the connection was cut, or if the error came inside a successful response.
 */
status: number | null,
/**
 * The provider's own words, or `cam`'s if they begin with "cam". Credentials are taken out.
 * It is erased when anything in the conversation is forgotten.
 */
error: string | null, };

export type Note = {
/**
 * What it shows, which is `character`, `place`, `screen`, `document` or `other`.
 */
kind: string | null,
/**
 * The name of what it shows.
 */
name: string | null,
/**
 * The description.
 */
text: string,
/**
 * What the user has said of it.
 */
feedback: Array<string>, };

export type Notice = {
/**
 * When it happened.
 */
at: number,
/**
 * What happened.
 */
kind: NoticeKind,
/**
 * The cause, or the number of blocks for `ThinkingDropped`. It never holds a conversation's
 * content.
 */
detail: string, };

export type NoticeKind = "not_rewritten" | "not_stored" | "thinking_dropped" | "recovered" | "refused";

export type OcrState = {
/**
 * Whether it is on.
 */
on: boolean,
/**
 * Whether the model's files are in the data folder, so that turning it on downloads nothing.
 */
installed: boolean,
/**
 * The address that the model is downloaded from.
 */
source: string,
/**
 * The size of the model's files.
 */
model_bytes: number,
/**
 * How many of those bytes have arrived, while the engine downloads them.
 */
downloaded: number | null,
/**
 * How many files have been read.
 */
read: number,
/**
 * How many files are still to be read.
 */
backlog: number,
/**
 * How many files could not be read.
 */
failed: number,
/**
 * Why the latest download failed, or why nothing can be read.
 */
problem: string | null, };

export type Overview = {
/**
 * Whether the user has paused all conversations.
 */
paused: boolean,
/**
 * The latest 20 conversations that have made a request in the last hour, without children.
 */
live: Array<Conversation>,
/**
 * How many attachments are stored.
 */
attachments: number,
/**
 * The size of the stored files and of the database.
 */
disk_bytes: number,
/**
 * Whether deleted text is still in the database's files, because another program is reading them.
 */
has_unerased_text: boolean, };

export type PageText = {
/**
 * The number of the page, from 1. An image has only that one.
 */
page: number,
/**
 * The lines in reading order, with their indentation. It is plain and untrusted.
 */
text: string,
/**
 * Where each line is, as `[x, y, width, height]` in pixels. A blank line has zeros. The list is
 * empty if the text is a PDF's own, and was not recognised.
 */
regions: Array<[number, number, number, number]>,
/**
 * Why the page could not be read.
 */
failure: string | null, };

export type PanelRequest = { "op": "revision" } | { "op": "binding" } | { "op": "bind",
/**
 * The conversation.
 */
conversation: string, } | { "op": "download",
/**
 * The conversation.
 */
conversation: string,
/**
 * The attachment.
 */
id: AttachmentId, } | { "op": "route",
/**
 * The provider's base URL.
 */
url: string, } | { "op": "dismissed_findings" } | { "op": "dismiss_finding",
/**
 * The finding's message.
 */
message: string, } | { "op": "save",
/**
 * The conversation.
 */
conversation: string,
/**
 * The attachment.
 */
id: AttachmentId, };

export type Picture = {
/**
 * The attachment.
 */
id: AttachmentId,
/**
 * The media type of the file.
 */
media_type: string,
/**
 * The file name that an original came with.
 */
name: string | null,
/**
 * The file itself.
 */
base64: string, };

export type Piece = {
/**
 * Its text, which is plain and untrusted.
 */
text: string,
/**
 * Whether it is what matched, and so is to be highlighted.
 */
matched: boolean, };

export type Purpose = "turn" | "side" | "compaction" | "other";

export type Reason = "earlier_turn" | "unchecked" | "shed" | "budget" | "no_vision" | "broken" | "refused" | "forgotten";

export type Reference = {
/**
 * The number of its turn.
 */
turn: number,
/**
 * The file id, or the URL without its query.
 */
name: string, };

export type Relation = "root" | "fork" | "side_chat" | "subagent";

export type Remedy = "lower_limit" | "set_aside" | "reencoded" | "no_links" | "moved_files" | "fewer_additions" | "less_thinking" | "as_it_came";

export type Request = { "op": "conversations" } | { "op": "detail",
/**
 * The conversation.
 */
conversation: string, } | { "op": "select",
/**
 * The conversation.
 */
conversation: string,
/**
 * What to do.
 */
action: Action,
/**
 * Which attachments to do it to.
 */
target: Target, } | { "op": "auto",
/**
 * The conversation.
 */
conversation: string,
/**
 * Whether it is to be on.
 */
on: boolean, } | { "op": "auto_children",
/**
 * The conversation.
 */
conversation: string,
/**
 * Whether it is to be on.
 */
on: boolean, } | { "op": "foresee",
/**
 * The conversation.
 */
conversation: string,
/**
 * The choice.
 */
choice: Choice, } | { "op": "note",
/**
 * The conversation.
 */
conversation: string,
/**
 * The attachment.
 */
id: AttachmentId,
/**
 * The new text.
 */
text: string,
/**
 * The new name of what it shows.
 */
name?: string,
/**
 * The new lines of feedback.
 */
feedback?: Array<string>, } | { "op": "dismiss_notice",
/**
 * The conversation.
 */
conversation: string,
/**
 * The kind of the notice. A conversation has one of each at most.
 */
kind: NoticeKind, } | { "op": "search",
/**
 * The words to look for.
 */
query: string,
/**
 * The conversation whose family is searched. Without one, everything is.
 */
conversation: string | null,
/**
 * The most hits to give, up to 1,000.
 */
limit: number,
/**
 * How many of the best hits to pass over.
 */
offset?: number, } | { "op": "thumbnails",
/**
 * The conversation.
 */
conversation: string,
/**
 * The attachments.
 */
ids: Array<AttachmentId>, } | { "op": "original",
/**
 * The conversation.
 */
conversation: string,
/**
 * The attachment.
 */
id: AttachmentId, } | { "op": "page",
/**
 * The conversation.
 */
conversation: string,
/**
 * The PDF.
 */
id: AttachmentId,
/**
 * The number of the page, counted from one.
 */
page: number, } | { "op": "stats",
/**
 * The conversation, which counts with its children. Without one, everything counts.
 */
conversation: string | null,
/**
 * The time from which requests count.
 */
since?: number,
/**
 * If this is given, the answer is a list of [`StatsGroup`](crate::StatsGroup).
 */
by?: Grouping, } | { "op": "log",
/**
 * The conversation, which counts with its children. Without one, everything counts.
 */
conversation: string | null,
/**
 * The time from which requests count.
 */
since: number | null,
/**
 * The most entries to give.
 */
limit: number, } | { "op": "overview" } | { "op": "pause",
/**
 * The conversation, with its children. Without one, it is about all of them, and ending
 * that pause also ends those of single conversations.
 */
conversation: string | null,
/**
 * Whether it is to be paused.
 */
on: boolean, } | { "op": "library",
/**
 * A conversation of the project. Without one, the libraries of all projects are listed.
 */
conversation: string | null, } | { "op": "change_library",
/**
 * The conversation.
 */
conversation: string,
/**
 * What to do.
 */
action: LibraryAction,
/**
 * Which attachments to do it to.
 */
target: Target, } | { "op": "attach",
/**
 * The conversation that has them.
 */
conversation: string,
/**
 * The attachments.
 */
target: Target,
/**
 * The conversation that is to get them.
 */
to: string, } | { "op": "forget",
/**
 * The conversation.
 */
conversation: string,
/**
 * The attachments. Without any, the whole conversation goes.
 */
ids: Array<AttachmentId>, } | { "op": "forget_everywhere",
/**
 * The conversation, which may itself be forgotten.
 */
conversation: string,
/**
 * The attachments, which may be forgotten there already.
 */
ids: Array<AttachmentId>, } | { "op": "holders",
/**
 * The conversation.
 */
conversation: string,
/**
 * The attachments. Without any, it is about the whole conversation.
 */
ids: Array<AttachmentId>,
/**
 * Whether it is about a `ForgetEverywhere` instead.
 */
everywhere?: boolean, } | { "op": "forgotten",
/**
 * The conversation whose attachments are listed. Without one, none are.
 */
conversation: string | null, } | { "op": "undo_forget",
/**
 * The conversation, which may itself be forgotten. Without one, it is about everything.
 */
conversation: string | null,
/**
 * The IDs that the attachments had. Without any, it is about all of them.
 */
ids: Array<AttachmentId>, } | { "op": "forget_all" } | { "op": "import",
/**
 * What to read. Without any, it is the folders of all agents.
 */
sources: Array<ImportSource>,
/**
 * Whether only to count.
 */
dry_run: boolean, } | { "op": "import_progress" } | { "op": "stop_import" } | { "op": "limits" } | { "op": "reset_limits" } | { "op": "ocr" } | { "op": "ocr_on",
/**
 * A folder that has the model's files. Without one, they are downloaded.
 */
from: string | null, } | { "op": "ocr_off",
/**
 * Whether the text and the model are deleted too.
 */
delete: boolean, } | { "op": "ocr_hint" } | { "op": "text",
/**
 * The conversation.
 */
conversation: string,
/**
 * The attachment.
 */
id: AttachmentId, };

export type RequestSize = {
/**
 * When it was made.
 */
at: number,
/**
 * The number of its turn.
 */
turn: number,
/**
 * Its size as the agent sent it, without compression.
 */
bytes_in: number,
/**
 * Its size as it went out, likewise.
 */
bytes_out: number,
/**
 * How many occurrences were sent.
 */
sent: number,
/**
 * How many occurrences were placeholders.
 */
left_out: number, };

export type SearchField = "id" | "name" | "note" | "feedback" | "recognized_text" | "address" | "prompt" | "tool_call" | "reply";

export type Setup = {
/**
 * Every agent that `cam` knows.
 */
agents: Array<AgentStatus>,
/**
 * The names of those whose files hold anything of `cam`'s.
 */
removable: Array<string>,
/**
 * The names of the removable ones that could send hidden pictures without `cam`.
 */
hiding: Array<string>,
/**
 * The name of each agent that is open and connected, once for each of its processes.
 */
open: Array<string>,
/**
 * The results of the checks.
 */
findings: Array<Finding>, };

export type SetupRequest = { "op": "setup",
/**
 * Whether to spare the look at every stored file.
 */
skips_files?: boolean, } | { "op": "test_connections" } | { "op": "connect",
/**
 * The name of the agent, as in `cam run NAME`.
 */
agent: string,
/**
 * Whether it is to be on.
 */
on: boolean, } | { "op": "remove",
/**
 * The name of the agent, as in `cam run NAME`.
 */
agent: string, };

export type Shortfall = {
/**
 * What the limit counts.
 */
limit: ExceededLimit,
/**
 * The value of the limit.
 */
value: number,
/**
 * The attachments.
 */
ids: Array<AttachmentId>, };

export type SkipReason = "unreadable" | "not_a_history" | "missing_beginning" | "cut_off_line" | "damaged_line" | "huge_line" | "unknown_record" | "forgotten_picture" | "forgotten_conversation" | "unchecked_picture" | "no_room";

export type Skipped = {
/**
 * The reason.
 */
reason: SkipReason,
/**
 * How many lines, files, pictures or conversations it concerns.
 */
count: number,
/**
 * The paths of the first few history files that it concerns.
 */
files: Array<string>,
/**
 * The count and the reason as a sentence, in the user's language.
 */
message: string, };

export type Source = "upload" | "viewed" | "generated" | "tool" | "web_screenshot" | "pdf_page" | "library" | "attached";

export type Stats = {
/**
 * How many requests there were.
 */
requests: number,
/**
 * Their measured size as the agent sent them.
 */
bytes_in: number,
/**
 * Their measured size as they went out.
 */
bytes_out: number,
/**
 * All their input tokens, by the provider's count.
 */
input_tokens: number,
/**
 * Those of the input tokens that were read from the cache.
 */
cache_read_tokens: number,
/**
 * Those of the input tokens that were written to the cache.
 */
cache_write_tokens: number,
/**
 * The price of the input at list-price ratios, counted in uncached tokens.
 */
cost: number,
/**
 * The image tokens that were left out, less the text that was added. A loss is negative.
 */
estimated_tokens_saved: number,
/**
 * What the same conversation would have cost without the engine, in the unit of `cost`.
 */
estimated_direct_cost: number,
/**
 * How many blocks of thinking were dropped.
 */
thinking_dropped: number, };

export type StatsGroup = {
/**
 * The day, as in `2026-03-14`.
 */
day: string | null,
/**
 * The id of the conversation.
 */
conversation: string | null,
/**
 * The title of the conversation.
 */
title: string | null,
/**
 * How many requests there were.
 */
requests: number,
/**
 * Their measured size as the agent sent them.
 */
bytes_in: number,
/**
 * Their measured size as they went out.
 */
bytes_out: number,
/**
 * All their input tokens, by the provider's count.
 */
input_tokens: number,
/**
 * Those of the input tokens that were read from the cache.
 */
cache_read_tokens: number,
/**
 * Those of the input tokens that were written to the cache.
 */
cache_write_tokens: number,
/**
 * The price of the input at list-price ratios, counted in uncached tokens.
 */
cost: number,
/**
 * The image tokens that were left out, less the text that was added. A loss is negative.
 */
estimated_tokens_saved: number,
/**
 * What the same conversation would have cost without the engine, in the unit of `cost`.
 */
estimated_direct_cost: number,
/**
 * How many blocks of thinking were dropped.
 */
thinking_dropped: number, };

export type Status = "sent" | "waiting" | "left_out" | "duplicate" | "not_removable" | "gone" | "abandoned" | "undelivered";

export type Target = { "ids": Array<AttachmentId> } | { "turn": number } | "all";

export type Turn = {
/**
 * Its number, counted from one.
 */
number: number,
/**
 * The first words of the prompt.
 */
words: string, };

export type WaitReason = "unfinished" | "fetched" | "like_fetched" | "cache" | "thinking";
