### Running, installing and checking agents.

## The engine

home-unknown = 找不到你的主目录。请设置 HOME 或 CAM_DATA_DIR。
home-unwritable = 无法写入数据文件夹 { $dir }。请让它可写，或设置 CAM_DATA_DIR
program-unknown = 无法确定 cam 程序的路径。请用完整路径启动。
port-invalid = CAM_PORT 的值“{ $port }”不是端口。请用不超过 65535 的数字，0 表示任意端口。
port-taken = 端口 { $port } 已被其他程序占用，或被其他用户、其他数据文件夹的引擎占用。请先停止它，或通过 CAM_PORT 或 config.toml 中的 `port` 另选端口。
port-refused = 无法监听端口 { $port }：{ $cause }。请通过 CAM_PORT 或 config.toml 中的 `port` 另选端口。
engine-already-running = 引擎已在端口 { $port } 上运行（进程 { $pid }）。请先运行 `cam stop`。
engine-silent = 引擎在运行，但没有响应。它的进程号在数据文件夹的 engine.json 中：请结束该进程后重试。
engine-elsewhere = 数据文件夹 { $dir } 位于网络上，另一台电脑上的 cam 正在使用它。请把 CAM_DATA_DIR 设为本机的文件夹，然后重新运行 `cam install`。
engine-gone = 引擎已停止。请重试。
engine-not-started = 引擎未能启动
engine-stopped = 引擎已停止。智能体需要时它会再次启动。
engine-not-running = 引擎未运行。智能体需要时它会自动启动。
route-invalid = 这不是基础 URL。请提供类似 https://api.openai.com/v1 的地址。
route-credentials = 无法转发带用户名或密码的基础 URL。请改用请求头传递凭据。
route-loop = 这个 URL 是引擎自己的地址。请提供服务商的基础 URL。
refused-foreign = cam 只通过 127.0.0.1 响应本机程序，除自己的面板外不响应任何网页。
refused-secret = 此地址缺少 cam 的密钥。运行 `cam panel` 打开面板，或运行 `cam route URL` 获取基础 URL。
refused-route = cam 不认识这个基础 URL，可能是数据文件夹被替换了。请重新运行 `cam install`，或运行 `cam route URL` 获取新地址。
engine-restarting = 引擎已停止，但仍有打开的智能体需要它，正在重新启动。
standby-stays = 值守进程仍占用着端口，以免 Codex 把令牌发给其他程序。`cam stop --all` 可将它一并结束并释放端口。
standby-stopped = 值守进程已结束，Codex 不再使用该端口。下次登录或运行 `cam install` 时会重新接入 Codex。如果在此之前启动 Codex，它的第一个对话会绕过 cam；若有你已隐藏的图片，该对话会被拒绝，再试一次即可。
standby-in-use = 值守进程仍在运行，因为打开着的 Codex 仍会向该端口发送令牌。请关闭 Codex 后重试。
standby-route-stuck = 未停止任何进程，因为无法修改 Codex 的设置，而它仍指向该端口
standby-not-started = 值守进程未能启动，因此 Codex 保持未接入：否则其他程序可能占用 Codex 发送令牌的端口。请使用 `cam run codex`。

## Agents

agent-unknown = 没有名为“{ $name }”的智能体。可选：{ $known }。其他客户端请用 `cam route`。
agent-missing = 未安装 { $agent }：PATH 中没有 `{ $name }`。
agent-managed = 管理员在 { $file } 中固定了它的服务地址。如需使用 cam，请联系管理员。
agent-suspended = { $cause } { $agent } 已改为直连：请新开一个对话。问题解决后，请运行 `cam install { $name }`。
agent-paused = { $cause } { $agent } 已改为直连，端口可用后会自动恢复：请新开一个对话。
agent-blocked = { $cause } { $agent } 的一些对话中有你已隐藏的图片，因此不能改为直连。在 cam 恢复之前它不会发送任何内容，恢复后会自动重新接入。
agent-reconnecting = 由于有你已隐藏的图片，{ $agent } 此前一直保持离线。cam 已恢复，正在重新接入它：请过几秒再新开一个对话。如果此消息一直出现，请运行 `cam install { $name }`。
codex-guard-refused = 没有发送任何内容。Codex 读取设置时，它与 cam 的连接正处于暂停状态；由于有你已隐藏的图片，它不能直连。请过几秒再试。如果此消息一直出现，请运行 `cam doctor`。
agent-read-old-settings = 没有发送任何内容。{ $agent } 的设置中有一个绕过 cam 的服务商，而你有已隐藏的图片。该服务商现已接入，请过几秒再试。
codex-left-route = Codex 已切换到绕过 cam 的服务商，而它的一些对话中有你已隐藏的图片。请运行 `cam install codex` 接入该服务商；如果它是由配置档或命令行参数定义的，请使用 `cam run codex`。运行 `cam uninstall codex` 则可不经过 cam 继续使用。
codex-cannot-route = Codex 的一些对话中有你已隐藏的图片，因此它必须经过 cam。运行 `cam uninstall codex` 则可不经过 cam 继续使用。原因
codex-spare-direct = cam 无法修改 Codex 的 config.toml 中的 { $key }，继续旧对话时可能会发送你已隐藏的图片。请为该服务商单独写一个 [model_providers.名称] 表，或将它删除。运行 `cam uninstall codex` 则可不经过 cam 继续使用。
run-refused = 没有启动 { $agent }：cam 无法接管它的请求，而它的一些对话中有你已隐藏的图片。如要不经过 cam 启动，请自行运行 `{ $name }`（如已安装，先运行 `cam uninstall { $name }`），但继续那些对话时会发送这些图片。原因：{ $cause }
run-resume = 要通过 cam 继续“{ $title }”：{ $command }
run-resume-any = 要通过 cam 继续某个对话：{ $command }
run-suggestion = “{ $name }”是智能体，不是命令。要通过 cam 启动它：{ $command }
host-challenged = { $host } 不接受来自 cam 的连接。cam 会在一天后或运行 `cam install` 后重试。
challenge-direct = { $host } 对 cam 的连接发起了人机验证，cam 不会尝试绕过。一天之内，智能体会直连该主机并发送所有图片：请重启你的智能体。使用 `cam route` 的客户端需要改回原来的基础 URL。
challenge-hidden = { $host } 对 cam 的连接发起了人机验证，cam 不会尝试绕过。一天之内，智能体重启后会直连该主机，但有你已隐藏图片的智能体除外：它们仍经过 cam，验证持续期间请求都会失败。如果仍要直连（这会再次发送已隐藏的图片），请运行 `cam uninstall`，或不使用 `cam run`。
run-direct = { $agent } 本次不经过 cam：{ $cause }
provider-unsupported = 它使用 { $provider }，cam 不接管这种服务。
flag-unsupported = 以 { $flag } 启动时，cam 无法接管。
original-tool-active = 原版 Context Attachment Manager（TypeScript 版）正在使用，两者会改写同一批请求。请先卸载它。
codex-dotenv-proxied = { $file } 中的 NO_PROXY 会让发往引擎的请求走你的代理。请在其中加上 127.0.0.1，或运行 `cam install codex`。
codex-marketplace-taken = 它的设置中已有名为“cam”的插件市场，且其他插件来自该市场，而 cam 需要这个名称。请重命名该市场，或改用 `cam run codex`。
codex-from-marketplace = 你从插件市场添加的插件会保留，并且仍会启动 cam。移除请运行 `codex plugin remove cam@cam`。
codex-installed =
    如果 Codex 已打开，请重启它。面板在“上下文素材”标签页，也可运行 `cam panel`。
    使用 cam 时，绑定区域的工作区需要在 `openai_base_url` 中填写自己的地址；终端版退出会慢约两秒。
    移除请用 `cam uninstall codex`。
codex-standby = 登录项会启动一个很小的值守进程，在引擎未运行时占住端口。
claude-installed =
    对新会话生效。在会话中输入 /cam 即可打开面板。
    使用 cam 时，Claude Code 无法使用 Remote Control、服务端托管设置和 HIPAA 配置。
claude-from-marketplace = 插件来自插件市场，由 Claude Code 自己管理。移除请运行 `claude plugin uninstall cam@cam`。
claude-mods-off = 它的设置关闭了钩子（disableAllHooks 或 allowManagedHooksOnly），而插件需要钩子。请改用 `cam run claude`。
claude-folder-taken = { $dir } 中已有别的内容。请将其改名后重试。
claude-untrusted = { $file } 设置了基础 URL，而你尚未信任此文件夹。信任后，cam 会从下次启动起接管。
claude-command = 打开此对话的图片面板，或对它运行 cam 命令
claude-argument-hint = [list | pin ID | unpin ID | forget ID | log | pause | …]
claude-needs-terminal = 该命令需要在单独的终端中运行。
claude-link = 打开面板：
claude-stopped = 此对话中有你已隐藏的图片，因此在能重新经过 cam 之前不会发送任何内容：{ $cause }

## Files

file-unreadable = 无法读取 { $file }
file-unwritable = 无法写入 { $file }
file-invalid = 第 { $line } 行有语法错误。请修正后重试。
file-unusual = cam 无法安全地编辑 `{ $key }` 的这种写法。请改写成普通的表后重试。
file-changed = 另一个程序刚刚修改了 { $file }。请重试。
file-read-only = { $file } 是只读的，说明它由别的工具管理。请让它可写，或改用 `cam run`。
edit-create = 将创建 { $file }
edit-change = 将修改 { $file }
edit-remove = 将删除 { $file }

## Install, uninstall and status

install-none-found = 本机没有找到智能体。请先安装一个，或直接指定：`cam install codex`。
install-unproven = 引擎未通过测试，因此没有做任何改动。请运行 `cam doctor`
install-done = { $agent } 已接入。
install-failed = { $agent } 未能接入：{ $cause }
uninstall-done = { $agent } 已恢复直连。如果它已打开，请重启。
uninstall-failed = { $agent } 未能断开：{ $cause }
uninstall-nothing = 没有已接入的智能体。
uninstall-data-kept = 已保存的附件仍在 { $dir }。运行 `cam uninstall --purge` 可删除。
bypass-refused = cam 无法连接到引擎，而此智能体的一些对话中有你已隐藏的图片，因此在连接恢复前不会发送任何内容。请运行“cam doctor”。
bypass-refused-request = cam 无法修改发往此服务商的请求，而此请求中有你已隐藏的图片，因此没有发送。请换一个服务商，或新开一个对话。
uninstall-hidden = 有些对话中有你已遗忘或取消勾选的图片。智能体自己的历史中仍保留着它们，在没有 cam 的情况下继续这些对话会再次发送它们。
purge-in-use = 仍有打开的智能体在使用引擎，因此保留了数据。请关闭它后重新运行。
purge-in-use-codex = Codex 的后台服务仍在使用引擎，因此保留了数据。请关闭 Codex，运行 `codex app-server daemon stop`，然后重新运行。
purge-question = 删除 { $dir } 中存储的所有附件和设置？
purge-foreign = { $dir } 不是 cam 的数据文件夹，因此没有删除其中任何内容。
purge-done = 已删除 { $dir }。
purge-partly = 已删除 { $dir } 中 cam 的数据，其他文件保持原样。
status-running = 引擎 { $version } 正在 { $url } 运行（进程 { $pid }）。
status-standby = 值守进程正在照看 Codex。
status-data = 数据：{ $dir }
status-stored = 其中有 { cli-attachments }，共占 { $size }。
status-unreadable = 无法读取：{ $cause }
status-paused = cam 已暂停，请求原样通过。恢复：cam unpause
status-live = 最近一小时的对话：
status-in-use = 正通过 `cam run { $name }` 使用
status-open = { $state }，已打开 { $count } 个
status-connected = 已接入
connect-hint = { $name ->
        [gemini] `cam run gemini`
       *[other] `cam run { $name }`，或用 `cam install { $name }` 长期接入
    }
status-not-connected = 未接入：可用 { connect-hint }
status-not-found = 未找到

## Findings

statusline-idle = cam：尚无请求
statusline-unreadable = cam：无法读取数据，请运行 cam doctor
statusline-paused = cam：已暂停
statusline-empty = cam：没有图片
statusline-sent = cam：已发送 { $sent }/{ $count }
statusline-pinned = 已固定 { $count }
statusline-saved = 节省 { $size }
statusline-invalid = cam statusline 读取 Claude Code 传给状态栏命令的 JSON，但其中没有 session_id。

probe-proxy-refused = 你的代理要求提供凭据。
finding-engine-works = { $detail } 上的引擎能正常转发请求。
finding-engine = 引擎无法工作：{ $detail }
remedy-engine = 解决后请再次运行 `cam doctor`。引擎日志在 { $detail }。
finding-config = 设置未生效：{ $detail }
remedy-config = 请修正该文件，然后运行 `cam stop`。
finding-store = 图片正未经管理直接发出：{ $detail }
remedy-store = 在此期间智能体照常工作。修复后请运行 `cam stop`。
finding-port-changed = 引擎仍在监听端口 { $detail }，而不是现在设置的端口。
remedy-port-changed = 请先运行 `cam stop`，再运行 `cam install`。
finding-connected = { $agent } 已接入。
finding-not-connected = { $agent } 未接入。
remedy-not-connected = 请用 { connect-hint }。
finding-unreadable = 无法读取 { $agent } 的设置：{ $detail }
remedy-unreadable = 请修正该文件，然后运行 `cam install { $name }`。
finding-program-moved = { $agent } 从 { $detail } 启动 cam，但该文件已不存在。
remedy-program-moved = 请运行 `cam install { $name }`。
finding-bypassed = { $agent } 最近似乎在使用，但它的请求没有经过引擎。
remedy-bypassed = 请重启它。如果问题依旧，请检查是否有配置档、参数或其他工具改了它的基础 URL 或关闭了插件，再运行 `cam install { $name }`。
finding-reachable = { $agent } 能经过引擎连到 { $detail }。
decided-by-loopback = 本机
decided-by-noproxy = no_proxy
decided-by-settings = config.toml
decided-by-environment = 环境变量
decided-by-system = 系统
finding-ca-ignored = 有证书文件无法使用：{ $detail }
remedy-ca-ignored = 请修正该文件或取消该变量，然后运行“cam stop”。
finding-unreachable = { $agent } 无法经过引擎连到服务商：{ $detail }
remedy-unreachable = 请检查网络。代理或私有 CA 写在 config.toml 的 [network] 下。
finding-left-alone = { $agent } 正在直连：{ $detail }
remedy-left-alone = 如果本应如此，请运行 `cam uninstall { $name }`。
finding-original-tool = { $agent } 中同时启用了原版 TypeScript 工具。
remedy-original-tool = 请卸载其中一个。
finding-codex-no-plugin = Codex 指向引擎，但负责启动引擎的插件已关闭或被移除。
remedy-codex-no-plugin = 运行 `cam install codex` 恢复插件，或运行 `cam uninstall codex`。
finding-codex-disabled = Codex 中装有插件，但请求是直连的。
remedy-codex-disabled = 请在面板中选择“启用插件”，或运行 `cam install codex`。
finding-challenged = { $detail } 对 cam 的连接发起了人机验证。一天之内，智能体会直连该主机，但有你已隐藏图片的智能体除外。
remedy-challenged = `cam install` 会立即重试。验证持续期间，有已隐藏图片的智能体的请求都会失败。`cam uninstall` 可让它直连，但会再次发送那些图片。
finding-blocked = 引擎无法为 { $agent } 提供服务，而它有你已隐藏的图片，因此它暂时不会发送任何内容。
remedy-blocked = 请释放引擎的端口，或在 config.toml 中另设 `port`。引擎运行后，{ $agent } 会自动重新接入。
finding-codex-paused = 引擎的端口被其他程序占用，或服务商对 cam 发起了人机验证，Codex 暂时改为直连。
remedy-codex-paused = 问题消失后，Codex 会自动重新接入。如果端口一直被占用，请在 config.toml 中另设 `port`。
finding-codex-no-standby = 值守进程未在运行，而只有它占住端口时 Codex 才能保持接入。
remedy-codex-no-standby = 请运行 `cam install codex`。
finding-codex-no-login-item = 缺少 { $detail }，值守进程不会在登录时启动。
remedy-codex-no-login-item = 请确认你能写入它所在的文件夹，然后运行 `cam install codex`。
finding-codex-other-provider = Codex 已切换到不经过引擎的服务商。
remedy-codex-other-provider = 请运行 `cam install codex`。
finding-codex-proxied = Codex 会把发往引擎的请求交给你的代理。
remedy-codex-proxied = 请运行 `cam install codex`，它会在 Codex 的 .env 中把 127.0.0.1 加入 NO_PROXY。
finding-claude-disabled = 插件在 Claude Code 中已关闭。
remedy-claude-disabled = 运行 `claude plugin enable cam@skills-dir` 可将其打开。
finding-claude-mods-off = Claude Code 的设置关闭了钩子，因此请求是直连的。
remedy-claude-mods-off = 请去掉 `disableAllHooks`，或改用 `cam run claude`。

## cam doctor --live

live-question = 这会用你自己的账号，通过 { $agent } 发送三条简短的提示和一张小图片。该对话会留在它的历史中。是否继续？[y/N]
live-needs-yes = 此检查会使用你的账号。请在终端中运行，或加上 --yes。
live-declined = 没有发送任何内容。
live-completed = 智能体回答了全部三条提示
live-edits = 服务商接受 cam 修改后的请求
live-fetched = 模型取回了图片
live-answered = 模型读出了正确的数字
live-cache = 服务商报告了缓存命中
