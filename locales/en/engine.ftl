### What the engine tells the user.

config-invalid = { $file }, line { $line }: { $cause }
config-unreadable = Cannot read { $file }: { $cause }. Save it as UTF-8 text and check its permissions, or remove it.
config-typo = "{ $typed }" is not known. Did you mean "{ $nearest }"?
config-unknown = "{ $typed }" is not known. Choose from: { $known }.
config-misplaced = "{ $typed }" belongs at the top of the file, above every [...] line.
config-host = Name only the host, as in [limits."api.example.com"].
config-bytes = This limit is in bytes: 16 MB is 16_000_000.

finding-unerased = Another program is reading cam.db, so the notes, names and words that were deleted are still in the database's files.
remedy-unerased = Close that program. The engine then erases them within a second, and without an engine the next cam command does.
finding-files-missing = The stored files of these attachments are missing or cut short: { $detail }.
remedy-files-missing = Continue their conversations or run `cam import`, and cam stores again those that the agent still has. For the others, restore the blobs folder from a backup, or forget them.
missing-file = { $id } in "{ $title }"
missing-more = and { $count } more
upstream-unreachable = cam: { $cause }. Run "cam doctor" to test the connection.
request-too-large = cam refused the request: { $cause }. Remove the file from the conversation, or start a new one.
request-unreadable = cam could not read the request: { $cause }.
request-unscreenable = cam refused the request: it cannot decode the body, so it cannot check it for images that you have hidden. Send it without compression, or with gzip, deflate, zstd or br.
redirect-refused = cam refused a redirect to { $origin }: following it would bypass cam, and could send images that you have hidden. If you trust that address, set the agent's base URL to it.
socket-declined = cam does not relay this WebSocket. Use HTTP.

conversation-none = There are no conversations yet. Start one with "cam run codex" or "cam run claude".
conversation-unknown = No conversation's id starts with "{ $name }", and no title has that word. The latest are { $latest }; "cam list" shows all.
conversation-ambiguous = Several ids start with "{ $name }": { $ids }. Type more of it.
conversation-ambiguous-title = Several titles have "{ $name }": { $conversations }. Use another word, or the id.
attachment-unknown = This conversation has no { $id }. { $known ->
        [none] It has no attachments.
       *[some] It has { $known }.
    }
attachment-forgotten = { $id } was forgotten, or has expired.
attachment-other-kind = There is no { $id }, so nothing was deleted. That number belongs to { $other }.
attachment-missing = The stored file of { $id } cannot be read: { $cause }. It is stored again if the agent still has it and sends another request.
turn-empty = Turn { $turn } has no attachments. { $known ->
        [none] No other turn has any either.
       *[some] These turns have some: { $known }.
    }
