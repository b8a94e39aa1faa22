### What `cam log`, `cam pause` and `cam unpause` say.

log-empty = The log has no requests.
log-no-status = no status
log-purpose-turn = turn { $turn }
log-purpose-side = side request
log-purpose-compaction = compaction
log-purpose-other = other
log-unchanged = Sent unchanged.
log-bypass = Sent unchanged, except for hidden images: { $why }.
log-bypass-paused = cam is paused
log-bypass-unmanaged-child = "Auto-select too" is off
log-bypass-edits-refused = the provider refused it in every other form
log-bypass-no-conversation = it belongs to no conversation
log-bypass-increment = it adds to a history that only the provider holds
log-bypass-other-path = it does not ask for a model's reply
log-bypass-other-protocol = it opens a connection of another kind
log-bypass-failed = cam could not rewrite it ({ $cause })
log-blanked = A hidden file was replaced with a blank one, or with a marker where it stood in a text.
log-sent = Sent: { $ids }
log-added = Added by cam: { $ids }
log-fitted = Sent as copies that fit the provider's limits or formats: { $ids }
log-fitted-because = Sent as a copy, since { $why }: { $ids }
log-fit-image-edge = an image may be at most { $pixels } pixels long
log-fit-image-bytes = an image may have at most { $size } of base64
log-fit-request-bytes = a request may have at most { $size }
log-fit-short-edge = an image must be at least { $pixels } pixels on each side
log-fit-format = the provider does not take the original's format
log-fit-flawed = the original's file does not end as it should
log-fit-refused = the provider refused the original
log-fit-learned = { $why } (learned from a refusal)
log-duplicates = Sent only once, although repeated: { $ids }
log-left-out = Left out, { $why }: { $ids }
log-reason-earlier-turn = from an earlier turn
log-reason-unchecked = unchecked
log-reason-shed = already acted on in a long turn
log-reason-budget = for lack of room
log-reason-no-vision = since the model cannot read it
log-reason-broken = not a readable file
log-reason-refused = refused by the provider
log-reason-forgotten = forgotten
log-same-texts = + { $count ->
        [one] 1 text that is shown above
       *[other] { $count } texts that are shown above
    }
log-error = Error: { $error }
log-attempt = Attempt { $number } ({ $facts }):
log-remedy-lower-limit = within a lower limit
log-remedy-set-aside = without suspected files
log-remedy-reencoded = with converted files
log-remedy-no-links = without links
log-remedy-moved-files = with tools' files in a user message
log-remedy-fewer-additions = without cam's optional additions
log-remedy-less-thinking = without earlier thinking
log-remedy-as-it-came = as the agent sent it
log-suspects = No retry helped. If an attachment is the cause, it is among { $ids }. To remove one: cam forget { $conversation } { $id }. To check whether cam is the cause: cam pause { $conversation }

pause-all = cam is paused. Requests pass unchanged, except that what you have hidden stays out. To resume: cam unpause
pause-one = This conversation is paused. Its requests pass unchanged, except that what you have hidden stays out.
pause-costs = The first request of a pause includes every image again, and misses the provider's prompt cache.
unpause-all = cam is active again in every conversation.
unpause-one = cam is active again in this conversation.
unpause-one-of-all = All conversations are still paused. To resume them: cam unpause --all
