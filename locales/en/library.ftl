### What the commands for a project's library say.

library-did-star = Starred { $ids }. The model can find starred attachments in every conversation of the project, and they never expire.
library-did-unstar = Removed { $ids } from the library, and from the conversations that got it only from there.
library-did-pin = Pinned { $ids } for the project. Each of its conversations gets it with the next prompt, and new ones with the first.
library-did-unpin = Unpinned { $ids } for the project. It stays in the library.
library-needless-unstar = Not in the project's library: { $ids }
library-needless-unpin = Not pinned for the project: { $ids }
library-project = Project: { $project }
library-no-project = cam does not know this conversation's project yet, so no other conversation can use its attachments. Send one more prompt in it. A client that states no working folder can send the header x-cam-project.
library-pins-too-large = Nothing was pinned. The project's pins would take about { $tokens } tokens in every conversation, and the limit is { $most }. Star it instead, so that the model can fetch what it needs.
library-empty = Nothing is starred in this project. To add to its library: cam star CONV ID
library-of-latest = The current folder is in no project that cam knows, so this is the library of that conversation's project.
library-attached = The next prompt of "{ $title }" will include { $ids }. To cancel that, run `cam drop` on it in that conversation.
library-taken-back = Took back { $ids }. What was attached and never sent is no longer in this conversation.
library-attach-needs-to = Say which conversation should get it, with --to CONV.
library-attach-unmanaged = cam adds nothing to that conversation while it is paused, or while "Auto-select too" is off for it.
library-attach-broken = { $id } is not a readable image or PDF, so nothing was attached.
library-mark-starred = starred
library-mark-project-pinned = project pin
library-mark-attached = goes with the next prompt
library-mark-postponed = attached, on hold
library-forget = It will also be removed from the project's library.
library-forgot = It was also removed from the project's library.
