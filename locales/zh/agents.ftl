### OpenCode、Gemini CLI、Qwen Code 和 pi。

agent-sandboxed = 它会在沙箱中重新启动自身，cam 无法跟进去。
json-not-object = 无法设置 { $key }，因为它的某个上级不是对象。请修正该文件后重试。
json-not-array = 无法向 { $key } 添加内容，因为它不是列表。请修正该文件后重试。
plugin-file-taken = { $file } 不是 cam 的文件。请将其改名后重试。
opencode-pure = --pure 会关闭插件，而 cam 正是通过插件接入的。
gemini-run-only = 无论 cam 如何安装，在带有 .env 文件的项目中，它的请求都会绕过 cam。请用 `cam run gemini` 启动。
qwen-run-only = 它的 settings.json 中没有哪个模型能在不改变服务商请求格式的前提下替换 base URL。请用 `cam run qwen` 启动，这样所有模型都会经过 cam。
qwen-behind-proxy = 它会把发给 cam 的请求交给你的代理。请把 127.0.0.1 加入 NO_PROXY 后重试，或改用 `cam run qwen`。
qwen-some-direct = 以下模型仍然直连，因为改用路由会改变其请求格式，或者其 base URL 没有直接写明：{ $models }。`cam run qwen` 也能覆盖它们。
qwen-installed = 以后添加的模型，以及项目设置中列出的模型，都会直连。添加模型后请再次运行 `cam install qwen`，或改用 `cam run qwen`。
qwen-cam-gone = 没有发送任何内容，因为 cam 已不存在，而你有已隐藏的图片。请重新安装 cam。如果要不经过 cam 继续使用，请用 settings.json.cam-backup 恢复 Qwen Code 的设置。
qwen-prompt-refused = 没有发送任何内容，因为正在使用的某个模型会绕过 cam，而 Qwen Code 的一些对话中有你已隐藏的图片。请用 `cam run qwen --resume` 继续，这样所有模型都会经过 cam。
qwen-disconnected = 没有发送任何内容，因为 cam 已断开，其端口可能已被其他程序占用。请重启 Qwen Code，之后它会直连。
finding-models-direct = { $agent } 的以下模型是直连的：{ $detail }。
remedy-models-direct = 请再次运行 `cam install { $name }`。对于仍然直连的模型，请使用 `cam run { $name }`。
