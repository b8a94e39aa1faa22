### Running, installing and checking agents.

## The engine

home-unknown = Your home folder is unknown. Set HOME, or CAM_DATA_DIR.
home-unwritable = Cannot write to the data folder { $dir }. Make it writable, or set CAM_DATA_DIR
program-unknown = The path of the cam program is unknown. Start it by its full path.
port-invalid = CAM_PORT is "{ $port }", which is not a port. Use a number up to 65535, or 0 for any.
port-taken = Port { $port } is taken by another program, or by the engine of another user or data folder. Stop that program, or choose a free port with CAM_PORT or with `port` in config.toml.
port-refused = Cannot listen on port { $port }: { $cause }. Choose another with CAM_PORT or with `port` in config.toml.
engine-already-running = The engine is already running on port { $port } (process { $pid }). Run `cam stop` first.
engine-silent = The engine is running but does not answer. Its process id is in engine.json in the data folder: end that process and try again.
engine-elsewhere = The data folder { $dir } is on a network, and cam is using it on another computer. Set CAM_DATA_DIR to a folder on this one, and run `cam install` again.
engine-gone = The engine has stopped. Try again.
engine-not-started = The engine did not start
engine-stopped = The engine has stopped. It starts again when an agent needs it.
engine-not-running = The engine is not running. It starts when an agent needs it.
route-invalid = That is not a base URL. Give one such as https://api.openai.com/v1.
route-credentials = cam cannot use a base URL that contains a user name or password. Pass the credentials in a header instead.
route-loop = That URL is the engine's own address. Give the provider's base URL.
refused-foreign = cam accepts requests only from programs on this machine, at 127.0.0.1, and from its own web page.
refused-secret = This address lacks cam's secret. Run `cam panel` for the panel, or `cam route URL` for a base URL.
refused-route = cam does not know this base URL, perhaps because its data folder was replaced. Run `cam install` again, or `cam route URL` for a new one.
engine-restarting = The engine has stopped, but an open agent needs it and is starting it again.
standby-stays = The standby keeps other programs off the port, because Codex would send them its token. `cam stop --all` stops it too, and frees the port.
standby-stopped = The standby has ended, and Codex no longer uses the port. The next login or `cam install` connects Codex again. If you start Codex before then, its first conversation bypasses cam. If you have hidden images, that conversation is refused instead, and works when you try again.
standby-in-use = The standby stays, because an open Codex still sends its token to the port. Close Codex and try again.
standby-route-stuck = Nothing was stopped, because Codex's settings cannot be changed and would still lead to the port
standby-not-started = The standby did not start, so Codex stays disconnected: nothing would keep other programs off the port that it sends its token to. Use `cam run codex`.

## Agents

agent-unknown = There is no agent called "{ $name }". Choose from: { $known }. For any other client, see `cam route`.
agent-missing = { $agent } is not installed: there is no `{ $name }` on the PATH.
agent-managed = An administrator has set its endpoint in { $file }. Ask them about using cam.
agent-suspended = { $cause } { $agent } now connects directly: start a new conversation. Once the problem is fixed, run `cam install { $name }`.
agent-paused = { $cause } { $agent } now connects directly, until the port can be used again: start a new conversation.
agent-blocked = { $cause } { $agent } has conversations with images that you have hidden, so it must not connect directly. It sends nothing until cam works again, and then reconnects by itself.
agent-reconnecting = { $agent } was kept offline because of images that you have hidden. cam works again and is reconnecting it: start a new conversation in a few seconds. If this message stays, run `cam install { $name }`.
codex-guard-refused = Nothing was sent. Codex read its settings while its connection to cam was suspended, and it must not connect directly because of images that you have hidden. Try again in a few seconds. If this message stays, run `cam doctor`.
agent-read-old-settings = Nothing was sent. The settings of { $agent } had a provider that bypassed cam, and you have hidden images. That provider is connected now. Try again in a few seconds.
codex-left-route = Codex has switched to a provider that bypasses cam, and has conversations with images that you have hidden. Run `cam install codex` to connect that provider, or use `cam run codex` if a profile or a flag defines it. Run `cam uninstall codex` to go on without cam.
codex-cannot-route = Codex has conversations with images that you have hidden, so it must go through cam. Run `cam uninstall codex` to go on without cam. The cause
codex-spare-direct = cam cannot set { $key } in Codex's config.toml, so a resumed thread could send images that you have hidden. Give that provider a [model_providers.NAME] table of its own, or remove it. Run `cam uninstall codex` to go on without cam.
run-refused = { $agent } was not started, because it cannot go through cam and some of its conversations have images that you have hidden. To start it without cam, run `{ $name }` yourself, after `cam uninstall { $name }` if you have installed it. If you then resume those conversations, the hidden images are sent. The cause: { $cause }
run-resume = To continue "{ $title }" through cam: { $command }
run-resume-any = To continue a conversation through cam: { $command }
run-suggestion = "{ $name }" is an agent, not a command. To start it through cam: { $command }
host-challenged = { $host } does not accept connections from cam. cam tries again after a day, or after `cam install`.
challenge-direct = { $host } has challenged cam's connection as a possible bot, and cam does not try to bypass that check. For a day, agents connect to it directly and send every image. Restart your agent. If a client uses `cam route`, restore its original base URL.
challenge-hidden = { $host } has challenged cam's connection as a possible bot, and cam does not try to bypass that check. For a day, agents connect to it directly after a restart, unless they have images that you have hidden. Those agents stay with cam, and fail for as long as the challenge lasts. To connect directly anyway, run `cam uninstall` or start the agent without `cam run`. That sends the hidden images again.
run-direct = { $agent } runs without cam: { $cause }
provider-unsupported = It uses { $provider }, which cam does not support.
flag-unsupported = It cannot go through cam when it is started with { $flag }.
original-tool-active = The original Context Attachment Manager (the TypeScript tool) is active, and the two would rewrite the same requests. Uninstall that one first.
codex-dotenv-proxied = NO_PROXY in { $file } would send requests for the engine to your proxy. Add 127.0.0.1 to it, or run `cam install codex`.
codex-marketplace-taken = Its settings have a marketplace called "cam" that provides other plugins, and cam needs that name. Rename the marketplace, or use `cam run codex`.
codex-from-marketplace = The plugin that you added from a marketplace stays, and still starts cam. To remove it: `codex plugin remove cam@cam`.
codex-installed =
    Restart Codex if it is open. The panel is the Context Assets tab, or `cam panel`.
    With cam, a workspace that is bound to a region needs its own address in `openai_base_url`, and the terminal app takes about two seconds longer to exit.
    Remove it with `cam uninstall codex`.
codex-standby = A login item starts a small standby process, which holds the port while the engine is not running.
claude-installed =
    It applies to new sessions. Type /cam in one to open the panel.
    With cam, Claude Code has no Remote Control, no server-managed settings and no HIPAA configuration.
claude-from-marketplace = The plugin comes from a marketplace, so Claude Code manages it. To remove it: `claude plugin uninstall cam@cam`.
claude-mods-off = Its settings turn hooks off (disableAllHooks or allowManagedHooksOnly), and the plugin needs them. Use `cam run claude` instead.
claude-folder-taken = { $dir } already contains something else. Rename it and try again.
claude-untrusted = { $file } sets a base URL, and you have not yet trusted this folder. Once you have, cam uses that URL from the next start.
claude-command = Open the panel of this conversation's images, or run a cam command on it
claude-argument-hint = [list | pin ID | unpin ID | forget ID | log | pause | …]
claude-needs-terminal = That command needs a terminal of its own.
claude-link = Open the panel:
claude-stopped = This conversation has images that you have hidden, so nothing is sent until it can go through cam again: { $cause }

## Files

file-unreadable = Cannot read { $file }
file-unwritable = Cannot write { $file }
file-invalid = Line { $line } has a syntax error. Fix it and try again.
file-unusual = `{ $key }` is written in a form that cam cannot edit safely. Write it as an ordinary table and try again.
file-changed = Another program changed { $file } just now. Try again.
file-read-only = { $file } is read-only, so something else manages it. Make it writable, or use `cam run` instead.
edit-create = Would create { $file }
edit-change = Would change { $file }
edit-remove = Would remove { $file }

## Install, uninstall and status

install-none-found = No agent was found on this machine. Install one first, or name it: `cam install codex`.
install-unproven = The engine failed its test, so nothing was changed. Run `cam doctor`
install-done = { $agent } is connected.
install-failed = { $agent } was not connected: { $cause }
uninstall-done = { $agent } connects directly again. Restart it if it is open.
uninstall-failed = { $agent } was not disconnected: { $cause }
uninstall-nothing = No agent was connected.
uninstall-data-kept = Stored attachments stay in { $dir }. `cam uninstall --purge` deletes them.
bypass-refused = cam cannot reach its engine, and some of this agent's conversations have images that you have hidden, so nothing is sent until it can. Run "cam doctor".
bypass-refused-request = cam cannot edit requests to this provider, and this one holds an image that you have hidden, so it was not sent. Choose another provider, or start a new conversation.
uninstall-hidden = Some conversations have images that you forgot or unchecked. The agents' own histories still hold them, so resuming those conversations without cam sends them again.
purge-in-use = An open agent still uses the engine, so the data was kept. Close it and run this again.
purge-in-use-codex = Codex's background server still uses the engine, so the data was kept. Close Codex, run `codex app-server daemon stop`, and run this again.
purge-question = Delete all stored attachments and the settings in { $dir }?
purge-foreign = { $dir } is not a cam data folder, so nothing in it was deleted.
purge-done = Deleted { $dir }.
purge-partly = Deleted cam's data in { $dir }. Other files there were left.
status-running = Engine { $version } is running at { $url } (process { $pid }).
status-standby = The standby is running for Codex.
status-data = Data: { $dir }
status-stored = It holds { cli-attachments } in { $size }.
status-unreadable = It cannot be read: { $cause }
status-paused = cam is paused, so requests pass unchanged. To resume: cam unpause
status-live = Conversations of the last hour:
status-in-use = in use through `cam run { $name }`
status-open = { $state }, { $count } open
status-connected = connected
connect-hint = { $name ->
        [gemini] `cam run gemini`
       *[other] `cam run { $name }`, or `cam install { $name }` to connect it permanently
    }
status-not-connected = not connected: use { connect-hint }
status-not-found = not found

## cam statusline

statusline-idle = cam: no request yet
statusline-unreadable = cam: cannot read its data, see cam doctor
statusline-paused = cam: paused
statusline-empty = cam: no images
statusline-sent = cam: { $sent } of { $count } sent
statusline-pinned = { $count } pinned
statusline-saved = { $size } saved
statusline-invalid = cam statusline reads the JSON that Claude Code passes to a status line command, and found no session_id in it.

## Findings

probe-proxy-refused = Your proxy requires credentials.
finding-engine-works = The engine at { $detail } forwards requests.
finding-engine = The engine does not work: { $detail }
remedy-engine = Fix that and run `cam doctor` again. The engine's log is { $detail }.
finding-config = The settings are ignored: { $detail }
remedy-config = Fix the file and run `cam stop`.
finding-store = Images are passing through unmanaged: { $detail }
remedy-store = Your agents keep working meanwhile. Once it is fixed, run `cam stop`.
finding-port-changed = The engine still listens on port { $detail }, not the one that is set now.
remedy-port-changed = Run `cam stop`, then `cam install`.
finding-connected = { $agent } is connected.
finding-not-connected = { $agent } is not connected.
remedy-not-connected = Use { connect-hint }.
finding-unreadable = The settings of { $agent } cannot be read: { $detail }
remedy-unreadable = Fix that file, then run `cam install { $name }`.
finding-program-moved = { $agent } starts cam from { $detail }, which no longer exists.
remedy-program-moved = Run `cam install { $name }`.
finding-bypassed = { $agent } seems to have been used recently, but its requests did not come through the engine.
remedy-bypassed = Restart it. If that does not help, look for a profile, flag or other tool that sets its base URL or turns plugins off, and run `cam install { $name }`.
finding-reachable = { $agent } reaches { $detail } through the engine.
decided-by-loopback = loopback
decided-by-noproxy = no_proxy
decided-by-settings = config.toml
decided-by-environment = environment
decided-by-system = system
finding-ca-ignored = A certificate file cannot be used: { $detail }
remedy-ca-ignored = Fix the file or unset the variable, then run "cam stop".
finding-unreachable = { $agent } cannot reach its provider through the engine: { $detail }
remedy-unreachable = Check the connection. A proxy or a private CA goes under [network] in config.toml.
finding-left-alone = { $agent } connects directly: { $detail }
remedy-left-alone = If that is what you want, run `cam uninstall { $name }`.
finding-original-tool = The original TypeScript tool is enabled in { $agent } too.
remedy-original-tool = Uninstall one of the two.
finding-codex-no-plugin = Codex points at the engine, but the plugin that starts the engine is turned off or missing.
remedy-codex-no-plugin = Run `cam install codex` to bring it back, or `cam uninstall codex`.
finding-codex-disabled = The plugin is installed in Codex, but Codex's requests bypass cam.
remedy-codex-disabled = Choose "Enable plugin" in the panel, or run `cam install codex`.
finding-challenged = { $detail } has challenged cam's connection. For a day, agents connect to it directly, unless they have images that you have hidden.
remedy-challenged = `cam install` tries again at once. An agent with hidden images fails while the challenge lasts. `cam uninstall` connects it directly, which sends those images again.
finding-blocked = { $agent } sends nothing for now, because the engine cannot serve it and it has images that you have hidden.
remedy-blocked = Free the engine's port, or set another `port` in config.toml. { $agent } is connected again once the engine runs.
finding-codex-paused = Codex bypasses cam for now, because another program has the engine's port or the provider has challenged cam.
remedy-codex-paused = Codex is reconnected automatically once that ends. If the port stays taken, set another `port` in config.toml.
finding-codex-no-standby = The standby is not running, and Codex can stay connected only while it holds the port.
remedy-codex-no-standby = Run `cam install codex`.
finding-codex-no-login-item = The standby will not start at login, as { $detail } is missing.
remedy-codex-no-login-item = Make sure that you can write to its folder, and run `cam install codex`.
finding-codex-other-provider = Codex has switched to a provider that does not go through the engine.
remedy-codex-other-provider = Run `cam install codex`.
finding-codex-proxied = Codex would send requests that are meant for the engine to your proxy.
remedy-codex-proxied = Run `cam install codex`, which adds 127.0.0.1 to NO_PROXY in its .env.
finding-claude-disabled = The plugin is turned off in Claude Code.
remedy-claude-disabled = Turn it on with `claude plugin enable cam@skills-dir`.
finding-claude-mods-off = Claude Code's settings turn hooks off, so its requests bypass cam.
remedy-claude-mods-off = Remove `disableAllHooks`, or use `cam run claude`.

## cam doctor --live

live-question = This sends three short prompts and one small image through { $agent }, on your own account. The conversation stays in its history. Go ahead? [y/N]
live-needs-yes = This check uses your account. Run it in a terminal, or add --yes.
live-declined = Nothing was sent.
live-completed = The agent answers all three prompts
live-edits = The provider accepts the requests as cam edits them
live-fetched = The model fetches the image back
live-answered = The model reads the right number
live-cache = The provider reports a cache hit
