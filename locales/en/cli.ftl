### The commands that show and change stored data. Sources, statuses and notices are worded in panel.ftl.

cli-chose = The latest conversation is { $id }: { $title }
cli-seconds = { $count } s
cli-minutes = { $count } min
cli-hours = { $count } h
cli-days = { $count } days
cli-on = on
cli-off = off
cli-attachments = { $count ->
        [one] 1 attachment
       *[other] { $count } attachments
    }

## Tables

cli-column-conversation = Conversation
cli-column-agent = Agent
cli-column-turns = Turns
cli-column-attachments = Attachments
cli-column-auto = Auto
cli-column-idle = Idle
cli-column-title = Title
cli-column-id = ID
cli-column-turn = Turn
cli-column-source = Source
cli-column-size = Size
cli-column-state = Latest request
cli-column-name = Name
cli-column-note = Note
cli-column-upstream = Upstream
cli-column-model = Model
cli-column-limit = Limit
cli-column-value = Value
cli-column-expires = Expires in

## list and search

cli-no-conversations = No conversations yet. Start one with `cam run codex` or `cam run claude`, or try `cam demo`.
cli-no-attachments = There are no attachments here.
cli-no-matches = Nothing found. Search looks at IDs, file names, notes, your feedback and the words around each image.
cli-search-partial = Nothing has all of these words. The results have some of them.
cli-search-more = Showing { $shown } of { $total } matches. For the next ones, add --offset { $next }
cli-search-last = Showing the last { $shown } of { $total } matches.
cli-search-past-end = --offset skips every match. The number of matches is { $total }.
cli-search-field-id = ID
cli-search-field-name = name
cli-search-field-note = note
cli-search-field-feedback = feedback
cli-search-field-recognized-text = text in it
cli-search-field-address = page
cli-search-field-prompt = prompt
cli-search-field-tool-call = tool call
cli-search-field-reply = reply
cli-mode-on = Auto-select on
cli-mode-off = Auto-select off
cli-wait-unfinished = under discussion
cli-wait-fetched = needed again
cli-wait-like-fetched = likely needed
cli-wait-cache = keeps the cache
cli-wait-thinking = keeps thinking
cli-mark-pinned = pinned
cli-mark-unchecked = unchecked
cli-mark-fetched = fetched
cli-mark-fitted = fitted
cli-estimate = The next request will be about { $size }. Without cam, it would be { $full }.
cli-reference = Turn { $turn } has a link to an image, which cam does not change: { $name }
cli-needed = The model asked for { $ids }.
cli-checks-over-budget = The checked images do not fit in { $budget }, so { $ids } will be left out. Uncheck some to choose which.
cli-pins-over-budget = The pins no longer fit in { $budget }, so { $ids } will be left out. Unpin some to choose which.

## Selection and notes

cli-did-pin = Pinned { $ids }.
cli-did-unpin = Unpinned { $ids }.
cli-did-drop = Dropped { $ids }. The model can still fetch dropped attachments.
cli-drop-idle = While Auto-select is off, every checked attachment is sent. To leave one out: cam uncheck { $id } ID
cli-did-check = Checked { $ids }.
cli-did-uncheck = Unchecked { $ids }.
cli-pins-idle = Pins count only while Auto-select is on. To turn it on: cam auto { $id } on
cli-checks-idle = Checks count only while Auto-select is off. To turn it off: cam auto { $id } off
cli-choice-paused = This conversation is paused, so for now its requests pass unchanged, except for what you have hidden. To resume: cam unpause { $id }
cli-uncheck-is-no-hiding = The model can still fetch it. To keep it from the model in every mode: cam forget { $id } ID
cli-auto-on = Auto-select is on: requests carry this turn's attachments and your pins.
cli-auto-off = Auto-select is off: requests carry every attachment that is checked.
cli-auto-children-on = Side chats and subagents are auto-selected too.
cli-auto-children-off = In side chats and subagents, cam now leaves out only the images that you have hidden.
cli-unknown-id = { $id } is not in this conversation. `cam list { $conversation }` shows its attachments.
cli-no-note = { $id } has no note.
cli-feedback = Feedback: { $text }

## export

cli-nothing-to-export = There is nothing to export there. `cam list { $conversation }` shows the attachments and their turns.
cli-export-incomplete = { $missing } of { $count } could not be exported.
cli-export-unwritable = Cannot write to { $dir }; choose another folder

## forget

cli-forget-all = Delete all that cam has stored, from { $count ->
        [one] 1 conversation
       *[other] { $count } conversations
    }?
cli-forget-conversation = Delete "{ $title }" ({ $id }) with its { cli-attachments }?
cli-forget-some = Delete { $ids } from "{ $title }"?
cli-forget-losing = It will also be removed from { $others }.
cli-forget-keeping = The same image stays in { $others }. To delete it there too, forget it with --everywhere.
cli-forget-keeping-some = Some of its images are also in { $others }, and stay there.
cli-thinking-prompt = Change it anyway? [y/N]
cli-thinking-declined = Nothing was changed.
cli-forget-prompt = cam's copies will be deleted permanently. [y/N]
cli-forget-needs-yes = Nothing was deleted, because cam cannot ask for confirmation without a terminal. Add --yes to go ahead.
cli-forget-declined = Nothing was deleted.
cli-forgot = Deleted { cli-attachments }. The provider has already seen what was sent, and the agent's own history file still holds it.
cli-forgot-losing = It was also removed from { $others }.
cli-conversation-forgotten = Conversation { $id } was forgotten. To let its images be stored and sent again: cam forget --undo { $id }
cli-conversation-expired = Conversation { $id } is no longer stored, but the images that you unchecked in it stay hidden. To end that: cam check { $id } --all
cli-unchecks-cleared = Its unchecks are cleared. Those images are stored and sent again if you resume it.
cli-nothing-forgotten = No attachment or conversation is forgotten here.
cli-column-kept-out = Kept out
cli-kept-out-conversation = whole conversation
cli-kept-out-attachments = some attachments
cli-kept-out-unchecks = unchecked images
cli-forgotten-hint = `cam list --forgotten CONV` shows the IDs, and `cam forget --undo CONV` lets them back.
cli-lasting-unchecks-hint = The unchecked images are no longer stored, but stay hidden until you run `cam check CONV --all`.
cli-undo-unknown = Nothing was undone, because no forgotten attachment has such an ID. `cam list --forgotten { $conversation }` shows those that there are.
cli-forget-undone = { $count ->
        [0] No attachment was forgotten there. To bring back one that you forgot in another conversation, give its ID.
       *[other] { cli-attachments } may come back, under new IDs, with the next request whose history holds them.
    }

## stats and limits

cli-stats-none = No requests have come through yet.
cli-none-since = There are no requests since that time.
cli-stats-requests = Requests
cli-stats-bytes-in = Without cam
cli-stats-bytes-out = With cam
cli-stats-bytes-saved = Bytes saved
cli-stats-bytes-added = Bytes added (a loss)
cli-stats-input-tokens = Input tokens
cli-stats-cache-read = Read from the cache
cli-stats-cache-write = Written to the cache
cli-stats-thinking-dropped = Thinking blocks dropped
cli-stats-tokens-saved = Tokens saved
cli-stats-tokens-added = Tokens added (a loss)
cli-stats-cost-saved = Input cost saved
cli-stats-cost-added = Input cost added (a loss)
cli-stats-estimate = estimate
cli-stats-legend = Bytes are measured before compression. Tokens without ~ are the provider's count.
cli-column-scope = Conversation
cli-scope-all = all
cli-no-limits = No limits have been learned. One is learned when a provider refuses an attachment.
cli-limits-reset = The learned limits have been cleared.

## Naming things

cli-needs-ids = Say which attachments: IDs such as IMG-004, 4 or 6-9, or --all, --turn N or --pinned.
cli-needs-one-id = Say which attachment, by an ID such as IMG-004 or 4.
cli-ids-and-flag = Give either IDs or a flag such as --all, --turn N or --pinned, not both.
cli-not-an-id = "{ $word }" is not an ID such as IMG-001 or PDF-002, nor a range such as 6-9.
cli-not-one-id = "{ $word }" is not an ID such as IMG-001 or PDF-002.
cli-empty-range = This conversation has no attachment in the range { $range }.
cli-own-conversation-unknown = This shell's conversation has sent no request through cam yet, so nothing was done. To use another conversation, give its id from `cam list`.
cli-own-conversation-forgotten = This shell's conversation has been forgotten, so nothing was done. To use another conversation, give its id from `cam list`.
cli-on-or-off = Say on or off, not "{ $word }".
cli-bad-time = give a span such as 10m, 2h or 7d, "today", "yesterday", a date such as 2026-03-14, or a date and a time
cli-follows-parent = A side chat or a subagent follows its parent, so this applies to { $parent } too.
cli-forget-needs-id = Nothing was deleted. To delete a whole conversation without being asked, name it by its id: { $id }
cli-no-text = No text has been read from it. `cam ocr` shows whether text recognition is on.
cli-paused = paused
cli-column-day = Day
cli-column-cost = Input cost
