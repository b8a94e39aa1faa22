### What `cam import` says.

import-running = Another import is running. Wait for it to finish, or stop it where it was started.
import-progress = Read { $read } of { $total }. New images: { $pictures }
import-no-files = There are no history files in { $folders }.
import-read = Read { $size } of { $files ->
        [1] 1 history file
       *[other] { $files } history files
    }. Conversations with images: { $conversations }.
import-stored = { $count ->
        [0] There was nothing new to store.
        [1] Stored 1 image, { $size }.
       *[other] Stored { $count } images, { $size } in all.
    }
import-would-store = { $count ->
        [0] An import would store nothing new.
        [1] An import would store 1 image, { $size }. Nothing was changed.
       *[other] An import would store { $count } images, { $size } in all. Nothing was changed.
    }
import-already-stored = Images that were stored already: { $count }.
import-stopped = The import was stopped. What it has stored stays, and another import adds the rest.

## What was passed over. The files that it concerns are listed after each.

import-skipped-unreadable = Files or folders that could not be read to their end: { $count }.
import-skipped-not-a-history = Files that were skipped because they are not history files: { $count }.
import-skipped-missing-beginning = Files that continue a missing file, and were read without it: { $count }.
import-skipped-cut-off-line = Last lines that were skipped because they are cut off or still being written: { $count }.
import-skipped-damaged-line = Lines that were skipped because they are damaged: { $count }.
import-skipped-huge-line = Lines that were skipped because they are larger than any request: { $count }.
import-skipped-unknown-record = Records that were skipped because their kind is unknown: { $count }.
import-skipped-forgotten-picture = Images that were skipped because you told cam to forget them: { $count }.
import-skipped-forgotten-conversation = Conversations that were skipped because you told cam to forget them: { $count }.
import-skipped-unchecked-picture = Images that were not added to a conversation in use, because you unchecked them in a conversation: { $count }.
import-skipped-no-room = Conversations that were skipped because the store would exceed 90% of its size limit: { $count }. To import them, raise keep.gigabytes in config.toml.
