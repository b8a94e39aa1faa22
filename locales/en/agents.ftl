### OpenCode, Gemini CLI, Qwen Code and pi.

agent-sandboxed = It restarts itself inside a sandbox, which cam cannot connect to.
json-not-object = Cannot set { $key }, because one of its parent keys is not an object. Fix the file and try again.
json-not-array = Cannot add to { $key }, because it is not a list. Correct the file and try again.
plugin-file-taken = { $file } was not written by cam. Rename it and try again.
opencode-pure = --pure turns off plugins, and cam connects through one.
gemini-run-only = It cannot be connected permanently, because its requests would bypass cam in any project with a .env file. Start it with `cam run gemini`.
qwen-run-only = Its settings.json lists no model whose base URL cam can replace without changing how requests are formatted. Start it with `cam run qwen`, which covers every model.
qwen-behind-proxy = It would send requests that are meant for cam to your proxy. Add 127.0.0.1 to NO_PROXY and try again, or use `cam run qwen`.
qwen-some-direct = These models still bypass cam, because their base URL is not in the file, or changing it would change how requests are formatted: { $models }. `cam run qwen` covers them too.
qwen-installed = Models that you add later, or that a project's settings list, bypass cam. Run `cam install qwen` again after adding one, or use `cam run qwen`.
qwen-cam-gone = Nothing was sent, because cam is gone and you have hidden images. Install cam again. To go on without it, restore the settings of Qwen Code from settings.json.cam-backup.
qwen-prompt-refused = Nothing was sent, because a model in use bypasses cam and Qwen Code has conversations with images that you have hidden. Continue with `cam run qwen --resume`, which covers every model.
qwen-disconnected = Nothing was sent, because cam has been disconnected and another program may have its port. Restart Qwen Code, which then connects directly.
finding-models-direct = These models of { $agent } bypass cam: { $detail }.
remedy-models-direct = Run `cam install { $name }` again. For models that it cannot connect, use `cam run { $name }`.
