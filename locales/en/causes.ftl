### Why something happened. Each is made with `phrase!` and may be stored, so its key never changes.

## Joining

because = { $what }: { $cause }
advised = { $what }. { $advice }
list = { $first }, { $next }
internal-error = an internal error

## Why a request cannot be read or planned

body-invalid-json = the body is not valid JSON
body-too-deep = the JSON is nested more than { $most } deep
body-too-many-values = the JSON has more than { $most } values
body-no-history = the body has no history in a shape that is known
body-too-many-items = the body has more than { $most } messages, parts and other items
body-too-many-attachments = the body has more than { $most } images and PDFs
body-unknown-encoding = its content encoding is unknown
body-unscreenable = it cannot be decoded, and may hold a hidden file
large-attachment = one attachment is over { $most } MB of base64
large-text = the request has over { $most } MB that is not images or PDFs
large-unplanned = it is over { $most } MB, and cannot be searched for hidden pictures
large-body = the request is over { $most } GB
large-count = the request has over { $most } images and PDFs
unplanned-no-conversation = it belongs to no conversation
unplanned-text-increment = it adds only text to a history that the provider holds
unplanned-increment = it adds to a history that only the provider holds
unplanned-overlap = its edits overlap

## The log's errors that are not the provider's

own-error = cam: { $cause }
own-cut = cam: the reply was cut short: { $cause }
own-challenged = cam: the provider's CDN has challenged the request
own-redirect = cam: a redirect to { $origin } was refused, since it could carry a hidden file past cam
socket-closed = the socket was closed with code { $code }. { $words }
stream-unfinished = the stream lacks its last event
# Only the stored logs of earlier builds have this cause.
server-drops-parts = this kind of server silently drops a part of the request
own-refusal = cam refused it: { $cause }

## What cured a refusal

cure-as-it-came = it went as it came, less what is hidden
cure-limit = { $limit } is now { $value }
cure-set-aside = { $ids } set aside
cure-clean-copy = a clean copy was sent
cure-no-links = links were left out
cure-plain-images = images go as PNG or JPEG, and tiny ones padded
cure-moved-files = tools' images go in a user message

## The store

store-has-newer-format = the store has format { $format }, from a newer version of cam
store-is-damaged = the database is damaged
store-is-locked = the database is locked
store-is-full = the database or its disk is full
store-is-read-only = the database is read-only
store-does-not-open = the database's file cannot be opened
store-disk-error = the disk reported an I/O error
store-unwritable = the database cannot be written
store-lacks-conversation = a conversation's row is missing
store-took-no-picture = a picture could not be stored
stored-file-damaged = the stored file was damaged

## Decoding a file

file-is = the file is { file-defect }
file-too-large-to-hold = its { $size } pixels are too many to decode in its format
file-no-such-page = the pages are numbered from 1 to { $pages }
worker-not-started = cam could not start the process that reads it ({ $cause })
worker-too-slow = it was not done after { $seconds } seconds, so cam stopped
worker-out-of-memory = it takes more than { $megabytes } MB of memory, so cam stopped
worker-crashed = the process that reads it crashed

## The network

net-unreachable = cannot reach { $host }
net-silent = no answer from { $host } in { $seconds } s
net-silent-through-proxy = { net-silent } through the proxy { $proxy }
net-broken = the connection to { $host } broke before it answered
net-socket-cut = the WebSocket was cut without a close
net-stalled = the peer stopped reading
net-untrusted = the certificate of { $host } is not trusted
net-handshake = the TLS handshake with { $host } failed
net-answered = it answered { $status }
net-bad-upstream = the upstream is not an http or https URL
net-proxy-unreachable = cannot reach the proxy { $proxy }
net-proxy-declined = the proxy { $proxy } did not connect us to { $host }
net-proxy-other-method = the proxy { $proxy } asks for { $methods } authentication, and cam has only Basic
net-proxy-refused-credentials = the proxy { $proxy } refused our user name and password
net-proxy-wants-credentials = the proxy { $proxy } asks for a user name and password
net-bad-proxy-setting = `proxy` in config.toml is neither "direct" nor an http, https, socks4 or socks5 URL
net-bad-proxy-variable = { $scheme }_PROXY or ALL_PROXY is not an http, https, socks4 or socks5 URL
net-variables-unreadable = cannot read the proxy variables
net-system-unreadable = cannot read the system's proxy settings
net-bad-pac-setting = `pac` in config.toml is neither a URL nor an absolute path
net-pac-unloadable = cannot load the PAC script from { $place }
net-pac-not-local = it is not a local path
net-pac-failed = cannot tell which proxy to use
net-pac-no-proxy = the PAC script names no usable proxy
net-redirects = it redirects too often
net-tls-setup = cannot set up TLS
net-bad-ca-file = cannot use the CA file { $file }
net-bad-client-certificate = cannot use the client certificate { $file }
net-no-certificate = it holds no certificate in PEM or DER form
net-no-key = it holds no unencrypted private key in PEM form
net-file-ignored = { $variable } names { $file }, which is ignored: { $cause }
net-variable-ignored = { $variable } is ignored: { $cause }
net-advice-settings = Fix it, or set `proxy` or `ca_files` under [network] in cam's config.toml
net-advice-unreachable = Check the network. If it needs a proxy, set `proxy` under [network] in cam's config.toml
net-advice-proxy = Check the proxy, or set `proxy` under [network] in cam's config.toml
net-advice-credentials = Set `proxy_credentials` under [network] in cam's config.toml
net-advice-certificate = If your network inspects TLS, add its CA to `ca_files` under [network] in cam's config.toml

## Text recognition

ocr-model-unloadable = the model cannot be loaded: { $cause }
ocr-model-failed = the model failed: { $cause }
ocr-model-unwritable = Cannot write to { $dir }: { $cause }
ocr-download-failed = Cannot download { $url }: { $cause }. Nothing has changed. Try again, or fetch the files yourself and run "cam ocr on --from DIR".
ocr-download-cut = the download was interrupted
ocr-download-silent = nothing arrived for { $seconds } seconds
ocr-download-redirects = too many redirects
ocr-bad-source = CAM_OCR_URL is not a valid URL: { $url }
ocr-file-unreadable = Cannot read the model's file { $file }: { $cause }
ocr-file-wrong = { $file } is not the model's file: its SHA-256 should be { $sha256 }. Nothing has changed.
ocr-cannot-run = Text recognition cannot run: { $cause }. "cam ocr on" checks the model, and fetches it again if it is damaged.

## The store cannot be used, and what to do

store-failed = The store in { $dir } cannot be used: { $cause }. Check that the folder is writable, has free space, and is not held by another program.
store-newer = The store in { $dir } is from a newer version of cam. Update cam, then run "cam stop".
store-damaged = The database in { $dir } is damaged, so cam no longer writes to it. Export what you can, then move the cam.db files and the blobs folder elsewhere to start again.
