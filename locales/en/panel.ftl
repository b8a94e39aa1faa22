## The engine and `cam panel`

panel-bad-request = The engine cannot read this request: { $cause }. If cam was just upgraded, reopen the panel.
panel-note-too-long = The note was not saved. Each of its parts can have at most { $most } characters.
panel-too-much-feedback = The note was not saved. It can have at most { $most } lines of feedback.
panel-page-failed = Page { $page } cannot be shown: { $cause }.
panel-no-browser = No browser could be opened. Paste the address above into one.

## The frame

panel-title = Context Assets
panel-conversations = Conversations
panel-untitled = Untitled conversation
panel-other-agent = Other client
panel-to-parent = Back to the main conversation
panel-show-more = Show more
panel-show-text-only = Show { $count } without attachments
panel-and-more = and { $count } more
panel-try-again = Try again
panel-just-now = just now
panel-close = Close
panel-cancel = Cancel
panel-dismiss = Dismiss
panel-relation-fork = Fork
panel-relation-side-chat = Side chat
panel-relation-subagent = Subagent
panel-attachments = { $count ->
        [one] 1 attachment
       *[other] { $count } attachments
    }
panel-turns = { $count ->
        [one] 1 turn
       *[other] { $count } turns
    }

## Empty states

panel-no-conversation = No conversations yet
panel-no-conversation-hint = Send a message in a connected agent and it appears here. Use the button at the top right to connect an agent or import earlier conversations.
panel-not-begun = Waiting for a message
panel-not-begun-hint = This conversation appears here with its next message.
panel-which-task = Which task is this?
panel-which-task-hint = If the task beside this panel is listed, choose it. If not, send its first message.
panel-no-images = No images yet
panel-no-images-hint = Images and PDFs that you attach, or that the model views or makes, appear here turn by turn.
panel-no-matches = Nothing found
panel-no-matches-hint = Search looks at IDs, file names, notes, your feedback and the words around each image.
panel-not-shown = This cannot be shown
panel-search-everywhere = Search all conversations
panel-show-all-sources = Show all sources
panel-clear-search = Clear the search

## The toolbar

panel-search = Search
panel-search-hint = Search names, notes and words
panel-scope = Where to search
panel-scope-here = This chat
panel-scope-everywhere = All chats
panel-view = Group by
panel-view-turns = Turns
panel-view-subjects = Subjects
panel-source = Source
panel-source-all = All sources
panel-source-upload = Upload
panel-source-viewed = Viewed
panel-source-generated = Generated
panel-source-tool = Tool
panel-source-web-screenshot = Web screenshot
panel-source-library = Library
panel-source-attached = Attached
panel-source-pdf-page = PDF comment

## The gallery

panel-gallery = Attachments
panel-turn = Turn { $number }
panel-page = page { $page }
panel-quoted = “{ $words }”
panel-matches = { $count ->
        [one] 1 match
       *[other] { $count } matches
    }
panel-partial-matches = none has all the words
panel-previous-matches = Previous matches
panel-next-matches = Next matches
panel-matched-words = Words that matched
panel-field-id = ID
panel-field-name = Name
panel-field-note = Note
panel-field-feedback = Feedback
panel-field-recognized-text = In the image
panel-field-address = Address
panel-field-prompt = Prompt
panel-field-tool-call = Tool call
panel-field-reply = Reply
panel-kind-character = Character
panel-kind-place = Place
panel-kind-screen = Screen
panel-kind-document = Document
panel-kind-other = Other
panel-kind-none = No note
panel-pin-named = Pin { $name }
panel-send-named = Send { $name }
panel-select-named = Select { $name }
panel-select-all = Select all of { $name }
panel-all = All
panel-pin-all = Pin all of { $name }
panel-send-all = Send all of { $name }
panel-screenshots = { $count } screenshots
panel-sent-count = { $sent } sent
panel-left-out-count = { $left_out } left out
panel-fold = Stack again
panel-no-picture = No preview
panel-reference = A link only, so cam has no copy
panel-not-here = { $id } is not in this conversation.

## What became of an attachment in the latest request

panel-status-sent = Sent
panel-status-waiting = Still sent
panel-status-left-out = Left out
panel-status-duplicate = Duplicate
panel-status-not-removable = Not removable
panel-status-gone = Left out
panel-status-abandoned = Rewound
panel-status-undelivered = Not delivered
panel-same-as = Same as { $id }
panel-about-sent = The model saw it in the latest request.
panel-wait-unfinished = Its turn ended with a question or was interrupted, so it is still under discussion.
panel-wait-fetched = The model had to fetch it, so it stays for the next turns.
panel-wait-like-fetched = The model had to fetch an image like it, so it stays for the next turns.
panel-wait-cache = Leaving it out now would invalidate the prompt cache, which costs more than it saves.
panel-wait-thinking = Leaving it out now would drop the model's thinking since then.
panel-wait-dropped = It will be left out from the next request.
panel-drop = Stop sending it
panel-about-left-out = A short placeholder was sent instead.
panel-about-duplicate = Another copy of the same image was sent, so this one points to it.
panel-about-not-removable = The provider's format offers no way to leave it out.
panel-about-gone = The agent's history no longer has it. cam still does, and can bring it back.
panel-about-abandoned = Its turn was rewound. It keeps its ID and can still be saved.
panel-about-undelivered = The model has not seen it: the provider has not yet accepted a request that contained it.
panel-reason-earlier-turn = It is from an earlier turn. The model can fetch it, or you can pin it.
panel-reason-unchecked = You unchecked it. The model has to ask you for it.
panel-reason-shed = The model has already looked at it, and newer screenshots followed.
panel-reason-budget = The provider's limits on size or number left no room for it.
panel-reason-no-vision = This model does not accept images.
panel-reason-broken = The provider would refuse this file, so the model was told what it is.
panel-reason-refused = The provider refused it, so the request was sent again without it.
panel-reason-forgotten = You told cam to forget it.
panel-mark-fetched = Fetched
panel-about-fetched = The model fetched it in the latest turn.
panel-mark-fitted = Fitted
panel-about-fitted = A copy of { $size } and { $bytes } was sent, since { $why }. The original is kept.
panel-fit-unknown = the provider would not take it as it is
panel-mark-before-compaction = Before compaction
panel-about-before-compaction = The agent has since replaced this part of the conversation with a summary.

## The preview

panel-preview = Preview of { $id }
panel-previous = Previous
panel-next = Next
panel-pin = Pin
panel-send = Send
panel-compare = Compare
panel-compare-hint = Keep this one in view and step through the others
panel-copy-id = Copy ID
panel-copied = Copied { $id }
panel-copy-by-hand = The ID is selected. Copy it with your keyboard.
panel-save = Save the original
panel-saved = { $count ->
        [one] Saved as { $path }
       *[other] Saved { $count } files, the last as { $path }
    }
panel-zoom-in = Zoom in
panel-zoom-out = Zoom out
panel-zoom-toggle = Switch between fitted and full size
panel-loading = Loading…
panel-only-thumbnail = The browser can show only a thumbnail of this file
panel-previous-page = Previous page
panel-next-page = Next page
panel-page-number = Page
panel-note = Note
panel-note-name = Name
panel-note-hint = The model sees the start of a note in search results, in new placeholders and after a compaction. Placeholders that were already sent do not change, so that the prompt cache stays valid.
panel-feedback-line = Feedback { $number }
panel-remove-feedback = Remove feedback { $number }
panel-add-feedback = Add feedback
panel-add-note = Add a note
panel-edit-note = Edit note
panel-save-note = Save note
panel-defect = This file is { $defect }.
panel-pages = { $count ->
        [one] 1 page
       *[other] { $count } pages
    }
panel-occurrences = { $count } times in the history
panel-forget = Forget…
panel-forget-question = Delete cam's copy of { $id } and its note? It then stays out of this conversation.
panel-forget-elsewhere-question = Delete cam's copy of { $id } in “{ $title }”, and its note? It then stays out of that conversation.
panel-forget-truth = The provider has already seen what was sent. Your own files stay, and so does the agent's history file.
panel-forget-losing = It will also be removed from: { $others }
panel-forget-keeping = These keep their own copies: { $others }
panel-forget-confirm = Forget it
panel-forget-everywhere = Forget it everywhere
panel-forget-everywhere-hint = Also removes it from every other conversation, and keeps it out of future ones
panel-forgotten = Forgotten.
panel-forgotten-unerased = Forgotten, but its text stays in cam's database until another program stops reading that.
panel-locate = Show in its conversation
panel-belongs-to = This is { $id } of another conversation: “{ $title }”

## The summary

panel-summary = Size and switches
panel-next-request = Next request
panel-about-size = ≈ { $size }
panel-at-most-size = ≤ { $size }
panel-instead-of = instead of { $size }
panel-voids-thinking = With this change, the next request will drop the model's thinking since that image. To keep the thinking, undo the change before your next prompt.
panel-thinking-title = The model would lose some of its thinking
panel-thinking-question = This changes an image that the model has already reasoned about, so the provider will drop its thinking from that point on. Its replies are not affected.
panel-thinking-confirm = Change it anyway
panel-pins-over-budget = Your pins no longer fit in { $budget }, so { $count } will be left out:
panel-checks-over-budget = The checked images do not fit in { $budget }, so { $count } will be left out:
panel-limit-request-bytes = { $size }
panel-limit-images = the limit of { $value } images
panel-limit-pdf-pages = the limit of { $value } PDF pages
panel-limit-restored-tokens = the { $value } tokens that cam puts back after a compaction
panel-chart = Request size
panel-chart-sent = Sent, up to { $size }
panel-chart-made = Without cam, up to { $size }
panel-chart-peaks = The largest request was { $sent }, compared with { $made } without cam.
panel-chart-bar = Turn { $number }: { $sent }, compared with { $made } without cam
panel-figures = So far
panel-figure-requests = Requests
panel-figure-uploaded = Sent
panel-figure-bytes-saved = Saved
panel-figure-bytes-added = Added
panel-figure-input-tokens = Input tokens
panel-figure-cache-hits = Read from cache
panel-figure-tokens-saved = Tokens saved
panel-figure-tokens-added = Tokens added
panel-figure-cost = Input cost vs. without cam
panel-figure-thinking-dropped = Thinking blocks dropped
panel-estimates = ≈ marks an estimate.
panel-auto = Auto-select
panel-auto-on = Sends new images and your pins
panel-auto-off = Sends every image that is checked
panel-auto-off-short = Sends the checked images that fit
panel-auto-shared = Auto-select in side tasks
panel-auto-shared-hint = The main conversation's switch for all its side chats and subagents. They share its pins and checks too.
panel-auto-children = Auto-select too
panel-no-request = No request yet
panel-side-tasks = { $count } side tasks
panel-side-chats = { $count ->
        [one] 1 side chat
       *[other] { $count } side chats
    }
panel-subagents = { $count ->
        [one] 1 subagent
       *[other] { $count } subagents
    }

## The tabs, and selecting many

panel-tabs = What to show
panel-select = Select
panel-done = Done
panel-selection = Selected attachments
panel-selected = { $count } selected
panel-select-every = Select all
panel-select-none = Select none
panel-save-many = Save
panel-forget-many-question = Delete cam's copies of { $count ->
        [one] this attachment and its note
       *[other] these { $count } attachments and their notes
    }? What is forgotten stays out of its conversation.

## The library

panel-library = Library
panel-library-empty = Nothing is starred yet
panel-library-empty-hint = Star an image in its preview. The model can then find it in every conversation of this project, and it never expires.
panel-no-project = This conversation's folder is not known yet
panel-star = Star
panel-project-pin = Pin for project
panel-project-pin-named = Pin { $name } for the project
panel-project-pin-all = Pin all of { $name } for the project
panel-attach = Use in this chat
panel-attached = Your next message in this chat will include { $ids }.
panel-take-back = Do not send it
panel-mark-starred = Starred
panel-about-starred = It is in the project's library. The model can find it from every conversation of the project, and it never expires.
panel-mark-project-pin = Project pin
panel-about-project-pin = A project pin is sent in every conversation of the project, new ones included. To drop it for one conversation, unpin it there.
panel-mark-attached = Next message
panel-about-attached = It goes with your next message.
panel-mark-postponed = On hold
panel-about-postponed = You attached it, but cam adds nothing while it is paused, or while “Auto-select too” is off for this chat. It goes with your first message after that.
panel-forget-library = It will also be removed from the project's library.

## The log and the pause. They share log.ftl with the command line.

panel-log = Log
panel-log-scope = Whose requests to show
panel-log-empty-hint = Each request appears here with what cam did to it, and what the provider answered.
panel-log-attempts = { $count } attempts
panel-log-inserted = Text that cam inserted
panel-log-suspects = No retry helped. If an attachment is the cause, the likeliest are:
panel-log-way-out = Open one to forget it, or rewind to before it. To check whether cam is the cause, pause it and send the message again.
panel-pause = Pause cam
panel-pause-hint = While cam is paused, requests pass unchanged, except that what you have hidden stays out.
panel-pause-here = Pause this conversation
panel-pause-shared = A side chat or a subagent follows its parent, so pausing it pauses the parent conversation too.
panel-pause-all = Pause all conversations
panel-paused = cam is paused, so every image is sent unless you have hidden it.
panel-resume = Resume…
panel-all-still-paused = All conversations are paused. Turn that off first.
panel-auto-paused = Has no effect while cam is paused

## Totals by period

panel-usage = Usage
panel-usage-open = By day and conversation…
panel-usage-scope = What to count
panel-period = Period
panel-period-today = Today
panel-period-week = 7 days
panel-period-month = 30 days
panel-by-day = By day
panel-by-conversation = By conversation
panel-column-cost = Cost
panel-disk = cam uses { $size } of disk for { $count ->
        [one] 1 attachment
       *[other] { $count } attachments
    }.

## Notices

panel-notices = Notices
panel-needed = The model asks for
panel-grant-by-pin = { $count ->
        [one] Pin it
       *[other] Pin them
    } for my next message
panel-grant-by-check = { $count ->
        [one] Check it
       *[other] Check them
    } for my next message
panel-granted = { $count ->
        [one] It goes
       *[other] They go
    } with your next message.
panel-not-grantable = Some of those cannot be sent. Each image's preview says why.
panel-notice-not-rewritten = A request was sent with all its images, except those that you have hidden: { $detail }
panel-notice-not-stored = An attachment could not be stored, so it stays in every request: { $detail }
panel-notice-recovered = The provider refused a request, so cam adjusted it and sent it again: { $detail }
panel-notice-refused = The provider refused a request, and nothing that cam tried helped. If { $detail } is at fault, forget it or rewind to before it. Otherwise compact the conversation or choose another model.
panel-notice-thinking-dropped = The provider did not accept the model's earlier thinking after images were left out, so { $count ->
        [one] 1 block was
       *[other] { $count } blocks were
    } dropped. Its replies are intact.
panel-stopped = The engine is not running, so nothing was changed.
panel-unreachable = The engine is not answering. This loads again as soon as it is back.
panel-stopped-browser = The engine has stopped or is not answering. It starts again with your agent, or with “cam panel”, and this page then reconnects.
panel-stopped-hosted = The engine is not answering. If it is not back in a moment, restart the app.

## Set-up

panel-setup = Set-up
panel-connected = Connected
panel-not-connected = Not connected
panel-enable-plugin = Enable plugin
panel-disable-plugin = Disable plugin
panel-remove-agent = Remove…
panel-remove-agent-question = Remove the plugin, and everything else that cam has added to the files of { $agent }? Stored images are kept.
panel-remove-agent-confirm = Remove it
panel-direct-sends-hidden = { $agent } has conversations with images that you forgot or unchecked. Its own history still holds them, so continuing without cam sends them again.
panel-plugin-off = { $agent } sends its requests directly, with every image.
panel-restart = Restart { $agent } to apply the change to its open conversations.
panel-no-agents = No supported agent was found on this computer.
panel-no-findings = No problems found.
panel-open-agents = { $count } open through cam
panel-test-connections = Test the connection to the providers
panel-testing = Testing…
panel-nothing-to-test = No agent's provider is known yet.
panel-other-clients = Other clients
panel-route-hint = Any client that takes a base URL can go through cam. Enter its provider's.
panel-route-url = The provider's base URL
panel-route-make = Get a URL
panel-route-made = Give the client this base URL. It contains a secret.
panel-import-from = Whose history to read
panel-import-both = Both
panel-limits = Limits learned from refusals
panel-reset-limits = Reset limits
panel-import = Earlier conversations
panel-import-hint = cam can read the history files of Codex and Claude Code, and store their images and PDFs. It changes none of those files.
panel-import-start = Import
panel-import-count = Only count
panel-import-stop = Stop the import
panel-stored = Stored on this computer
panel-stored-hint = cam keeps a copy of each attachment, with its note and the words around it. Forgetting does not change your own files or the agents' history.
panel-forget-conversation = Forget this conversation…
panel-forget-conversation-question = Delete cam's copies, notes and pins for this conversation? Images that only cam still has are lost.
panel-forget-all = Forget everything…
panel-forget-all-question = Delete cam's copies, notes and pins for every conversation? Images that only cam still has are lost.
panel-undo-forget = Let forgotten images come back…
panel-undo-forget-question = Images that an agent's history still holds are then stored again, and can reach the provider again.
panel-undo-forget-here = In this conversation
panel-undo-forget-everywhere = Everywhere
panel-undo-forget-one = Or only one:
panel-undo-forget-conversation = { $agent } conversation of { $time }
panel-lasting-unchecks = Some unchecked images are no longer stored, but stay hidden. Check all the images of:
panel-unchecks-cleared = Its images are checked, and can reach the provider again.
panel-undone = { $count ->
        [0] Nothing was forgotten there.
        [one] 1 image may come back.
       *[other] { $count } images may come back.
    }
panel-keys = Keyboard
panel-key-search = Search
panel-key-move = Move between images
panel-key-choose = Pin or check
panel-key-open = Open the preview
panel-key-zoom = Zoom in, out, to fit, to full size
panel-key-compare = Compare, in the preview
panel-key-pin = Pin or check, in the preview

## Text recognition

panel-ocr = Text recognition
panel-ocr-about = Finds screenshots by the text in them. It runs on this machine.
panel-ocr-question = This downloads the model PP-OCRv6 small ({ $size }) from { $url }
panel-ocr-folder = Or give a folder that has its two files:
panel-ocr-download = Download { $size }
panel-ocr-use-folder = Use this folder
panel-ocr-read = { $count } read
panel-ocr-waiting = { $count } waiting
panel-ocr-failed = { $count } unreadable
panel-ocr-delete = Delete the text and the model ({ $size })
panel-ocr-mention = To find images by the text in them, turn on text recognition under Set-up.
panel-text = Text
panel-text-copy = Copy the text
panel-text-copied = Copied the text.
panel-text-caveat = Recognised text can have mistakes.
panel-text-failed = The text could not be read: { $cause }
