### What `cam import` says.

import-running = Another import is under way. Wait for it to end, or stop it where it was started.
import-progress = Read { $read } of { $total }. New pictures: { $pictures }
import-no-files = There are no history files in { $folders }.
import-read = Read { $size } of { $files ->
        [1] 1 history file
       *[other] { $files } history files
    }. Conversations with pictures: { $conversations }.
import-stored = { $count ->
        [0] There was nothing new to store.
        [1] Stored 1 picture, { $size }.
       *[other] Stored { $count } pictures, { $size } in all.
    }
import-would-store = { $count ->
        [0] An import would store nothing new.
        [1] An import would store 1 picture, { $size }. Nothing was changed.
       *[other] An import would store { $count } pictures, { $size } in all. Nothing was changed.
    }
import-already-stored = Pictures that were stored already: { $count }.
import-stopped = The import was stopped. What it has stored stays, and another import adds the rest.

## What was passed over. The files that it concerns are listed after each.

import-skipped-unreadable = Files or folders that could not be read to their end: { $count }.
import-skipped-not-a-history = Files that were skipped because they do not begin as a history does: { $count }.
import-skipped-missing-beginning = Files that continue one which is not there, and were read without it: { $count }.
import-skipped-cut-off-line = Last lines that were skipped because they are cut off or still being written: { $count }.
import-skipped-damaged-line = Lines that were skipped because they are damaged: { $count }.
import-skipped-huge-line = Lines that were skipped because they are larger than any request: { $count }.
import-skipped-unknown-record = Records that were skipped because their kind is unknown: { $count }.
import-skipped-forgotten-picture = Pictures that were skipped because you have had them forgotten: { $count }.
import-skipped-forgotten-conversation = Conversations that were skipped because you have had them forgotten: { $count }.
import-skipped-no-room = Conversations that were skipped because the store would pass 90% of its size limit: { $count }. To import them, raise keep.gigabytes in config.toml.
