## The engine and `cam panel`

panel-bad-request = 引擎无法读取此请求：{ $cause }。如果刚升级过 cam，请重新打开面板。
panel-note-too-long = 备注未保存：每一部分最多 { $most } 个字符。
panel-too-much-feedback = 备注未保存：评价最多 { $most } 条。
panel-page-failed = 无法显示第 { $page } 页：{ $cause }。
panel-no-browser = 无法打开浏览器。请把上面的地址粘贴到浏览器中。

## The frame

panel-title = 上下文素材
panel-conversations = 对话
panel-untitled = 未命名对话
panel-other-agent = 其他客户端
panel-to-parent = 返回主对话
panel-show-more = 显示更多
panel-show-text-only = 显示 { $count } 个没有附件的对话
panel-and-more = 及另外 { $count } 个
panel-try-again = 重试
panel-just-now = 刚刚
panel-close = 关闭
panel-cancel = 取消
panel-dismiss = 不再显示
panel-relation-fork = 分支
panel-relation-side-chat = 侧边对话
panel-relation-subagent = 子代理
panel-attachments = { $count } 个附件
panel-turns = { $count } 轮

## Empty states

panel-no-conversation = 还没有对话
panel-no-conversation-hint = 在已连接的智能体中发一条消息，对话就会出现在这里。点右上角的按钮可以连接智能体，或导入以前的对话。
panel-not-begun = 等待消息
panel-not-begun-hint = 发出下一条消息后，这个对话就会出现在这里。
panel-which-task = 这是哪个任务？
panel-which-task-hint = 如果旁边的任务已在列表中，请选择它；否则请先发出第一条消息。
panel-no-images = 还没有图片
panel-no-images-hint = 你上传的，以及模型查看或生成的图片和 PDF，都会按轮次显示在这里。
panel-no-matches = 没有找到
panel-no-matches-hint = 搜索范围包括 ID、文件名、备注、你的评价和图片前后的文字。
panel-not-shown = 无法显示
panel-search-everywhere = 搜索全部对话
panel-show-all-sources = 显示全部来源
panel-clear-search = 清除搜索

## The toolbar

panel-search = 搜索
panel-search-hint = 搜索名称、备注和对话内容
panel-scope = 搜索范围
panel-scope-here = 本对话
panel-scope-everywhere = 全部对话
panel-view = 分组方式
panel-view-turns = 按轮次
panel-view-subjects = 按主题
panel-source = 来源
panel-source-all = 全部来源
panel-source-upload = 上传
panel-source-viewed = 查看
panel-source-generated = 生成
panel-source-tool = 工具
panel-source-web-screenshot = 网页截图
panel-source-library = 素材库
panel-source-attached = 附加
panel-source-pdf-page = PDF 批注

## The gallery

panel-gallery = 附件
panel-turn = 第 { $number } 轮
panel-page = 第 { $page } 页
panel-quoted = “{ $words }”
panel-matches = { $count } 个结果
panel-partial-matches = 没有包含全部词语的结果
panel-previous-matches = 上一页结果
panel-next-matches = 下一页结果
panel-matched-words = 匹配的文字
panel-field-id = ID
panel-field-name = 名称
panel-field-note = 备注
panel-field-feedback = 评价
panel-field-recognized-text = 图中文字
panel-field-address = 网址
panel-field-prompt = 提问
panel-field-tool-call = 工具调用
panel-field-reply = 回复
panel-kind-character = 角色
panel-kind-place = 场景
panel-kind-screen = 界面
panel-kind-document = 文档
panel-kind-other = 其他
panel-kind-none = 没有备注
panel-pin-named = 固定 { $name }
panel-send-named = 发送 { $name }
panel-select-named = 选择 { $name }
panel-select-all = 选择{ $name }的全部
panel-all = 全部
panel-pin-all = 固定{ $name }的全部
panel-send-all = 发送{ $name }的全部
panel-screenshots = { $count } 张截图
panel-sent-count = 发送 { $sent } 张
panel-left-out-count = 省略 { $left_out } 张
panel-fold = 收起
panel-no-picture = 无法预览
panel-reference = 只是链接，cam 没有副本
panel-not-here = 这个对话中没有 { $id }。

## What became of an attachment in the latest request

panel-status-sent = 已发送
panel-status-waiting = 仍在发送
panel-status-left-out = 已省略
panel-status-duplicate = 重复
panel-status-not-removable = 无法移除
panel-status-gone = 已省略
panel-status-abandoned = 已回退
panel-status-undelivered = 未送达
panel-same-as = 同 { $id }
panel-about-sent = 模型在最近一次请求中看到了它。
panel-wait-unfinished = 它所在的一轮以提问或中断结束，仍在讨论中。
panel-wait-fetched = 模型曾取回它，因此接下来几轮继续发送。
panel-wait-like-fetched = 模型曾取回同类图片，因此接下来几轮继续发送。
panel-wait-cache = 现在省略会让提示缓存失效，得不偿失。
panel-wait-thinking = 现在省略会让模型丢失此后的思考。
panel-wait-dropped = 下一次请求起不再发送。
panel-drop = 停止发送
panel-about-left-out = 它被一段简短的占位文字代替。
panel-about-duplicate = 同一张图片的另一份已经发送，这一份只指向它。
panel-about-not-removable = 服务商的格式不允许省略它。
panel-about-gone = 智能体的历史中已经没有它。cam 仍然保存着，可以取回。
panel-about-abandoned = 它所在的轮次已回退。ID 保持不变，仍然可以保存。
panel-about-undelivered = 模型还没有看到它：服务商尚未接受任何带有它的请求。
panel-reason-earlier-turn = 它来自较早的轮次。模型可以自行取回，你也可以固定它。
panel-reason-unchecked = 你取消了勾选。模型需要时会向你索取。
panel-reason-shed = 模型已经看过它，之后又有了新的截图。
panel-reason-budget = 受服务商对大小或数量的限制，请求里放不下它。
panel-reason-no-vision = 这个模型不接受图片。
panel-reason-broken = 服务商会拒绝这个文件，所以只告诉了模型它是什么。
panel-reason-refused = 服务商拒绝了它，请求已在去掉它之后重发。
panel-reason-forgotten = 你已让 cam 删除它。
panel-mark-fetched = 已取回
panel-about-fetched = 模型在最近一轮中取回了它。
panel-mark-fitted = 已缩小
panel-about-fitted = 发送的是 { $size }、{ $bytes } 的副本（{ $why }）。原图仍然保留。
panel-fit-unknown = 服务商不会原样接受它
panel-mark-before-compaction = 压缩之前
panel-about-before-compaction = 智能体已把这部分对话换成了摘要。

## The preview

panel-preview = 预览 { $id }
panel-previous = 上一张
panel-next = 下一张
panel-pin = 固定
panel-send = 发送
panel-compare = 对比
panel-compare-hint = 留住这一张，再逐张翻看其他图片
panel-copy-id = 复制 ID
panel-copied = 已复制 { $id }
panel-copy-by-hand = ID 已选中，请用键盘复制。
panel-save = 保存原文件
panel-saved = { $count ->
        [1] 已保存到 { $path }
       *[other] 已保存 { $count } 个文件，最后一个是 { $path }
    }
panel-zoom-in = 放大
panel-zoom-out = 缩小
panel-zoom-toggle = 在适应窗口和原始大小之间切换
panel-loading = 正在加载…
panel-only-thumbnail = 浏览器只能显示这个文件的缩略图
panel-previous-page = 上一页
panel-next-page = 下一页
panel-page-number = 页码
panel-note = 备注
panel-note-name = 名称
panel-note-hint = 模型会在搜索时、图片下次被省略时以及压缩之后读到备注的开头部分。为保留提示缓存，已有的占位文字不会改动。
panel-feedback-line = 评价 { $number }
panel-remove-feedback = 删除评价 { $number }
panel-add-feedback = 添加评价
panel-add-note = 添加备注
panel-edit-note = 编辑备注
panel-save-note = 保存备注
panel-defect = 这个文件是 { $defect }。
panel-pages = { $count } 页
panel-occurrences = 在历史中出现 { $count } 次
panel-forget = 删除…
panel-forget-question = 删除 cam 保存的 { $id } 副本及其备注？此后它不会再出现在此对话中。
panel-forget-elsewhere-question = 删除 cam 为“{ $title }”保存的 { $id } 副本及其备注？此后它不会再出现在那个对话中。
panel-forget-truth = 已发送的内容服务商已经看到。你自己的文件和智能体的历史文件都会保留。
panel-forget-losing = 它也会从这些对话中删除：{ $others }
panel-forget-keeping = 这些对话会保留各自的副本：{ $others }
panel-forget-confirm = 确认删除
panel-forget-everywhere = 在所有对话中删除
panel-forget-everywhere-hint = 同时从其他所有对话中删除，今后的对话也不再发送它
panel-forgotten = 已删除。
panel-forgotten-unerased = 已删除，但在另一个程序停止读取 cam 的数据库之前，相关文字仍留在其中。
panel-locate = 在所属对话中显示
panel-belongs-to = 这是另一个对话的 { $id }：“{ $title }”

## The summary

panel-summary = 大小与开关
panel-next-request = 下次请求
panel-about-size = ≈ { $size }
panel-at-most-size = ≤ { $size }
panel-instead-of = 原本 { $size }
panel-voids-thinking = 此更改会让模型在下一次请求中丢失该图片之后的思考。在此之前撤销即可保留。
panel-thinking-title = 模型会丢失部分思考
panel-thinking-question = 模型已经基于这张图片做过思考。改动它之后，服务商会丢弃从该处起的思考内容。模型的回复不受影响。
panel-thinking-confirm = 仍然更改
panel-pins-over-budget = 固定的图片超出了上限 { $budget }，有 { $count } 张将被省略：
panel-checks-over-budget = 勾选的图片超出了上限 { $budget }，有 { $count } 张将被省略：
panel-limit-request-bytes = { $size }
panel-limit-images = { $value } 张图片
panel-limit-pdf-pages = { $value } 页 PDF
panel-limit-restored-tokens = { $value } 个 token（压缩后可放回的量）
panel-chart = 请求大小
panel-chart-sent = 实际发送，最大 { $size }
panel-chart-made = 不用 cam，最大 { $size }
panel-chart-peaks = 最大的请求为 { $sent }，不用 cam 则为 { $made }。
panel-chart-bar = 第 { $number } 轮：{ $sent }，不用 cam 则为 { $made }
panel-figures = 累计
panel-figure-requests = 请求数
panel-figure-uploaded = 已发送
panel-figure-bytes-saved = 已节省
panel-figure-bytes-added = 多发送
panel-figure-input-tokens = 输入 token
panel-figure-cache-hits = 缓存命中
panel-figure-tokens-saved = 节省 token
panel-figure-tokens-added = 多用 token
panel-figure-cost = 输入成本（相对不用 cam）
panel-figure-thinking-dropped = 丢弃的思考块
panel-estimates = ≈ 表示估算值。
panel-auto = 自动选择
panel-auto-on = 只发送本轮的图片和固定的图片
panel-auto-off = 发送所有勾选的图片
panel-auto-off-short = 发送放得下的已勾选图片
panel-auto-shared = 子任务也自动选择
panel-auto-shared-hint = 这是主对话的开关，作用于它所有的侧边对话和子代理。固定和勾选也与主对话共用。
panel-auto-children = 也自动选择
panel-no-request = 还没有请求
panel-side-tasks = { $count } 个子任务
panel-side-chats = { $count } 个侧边对话
panel-subagents = { $count } 个子代理

## The tabs, and selecting many

panel-tabs = 显示内容
panel-select = 多选
panel-done = 完成
panel-selection = 已选附件
panel-selected = 已选 { $count } 个
panel-select-every = 全选
panel-select-none = 全不选
panel-save-many = 保存
panel-forget-many-question = 删除 cam 保存的这 { $count } 个附件的副本及备注？此后它们不会再出现在所属对话中。

## The library

panel-library = 素材库
panel-library-empty = 还没有收藏
panel-library-empty-hint = 在预览中收藏一张图片后，模型在这个项目的所有对话里都能找到它，而且它永不过期。
panel-no-project = 还不知道这个对话所在的文件夹
panel-star = 收藏
panel-project-pin = 固定到项目
panel-project-pin-named = 把 { $name } 固定到项目
panel-project-pin-all = 把{ $name }的全部固定到项目
panel-attach = 用于本对话
panel-attached = 本对话的下一条消息会带上 { $ids }。
panel-take-back = 不再带上
panel-mark-starred = 已收藏
panel-about-starred = 收藏到项目的素材库后，模型在该项目的所有对话里都能找到它，而且它永不过期。
panel-mark-project-pin = 项目固定
panel-about-project-pin = 固定到项目的图片会在该项目的每个对话中发送，包括新对话。只想在某个对话中不发送，就在那里取消固定。
panel-mark-attached = 随下条消息
panel-about-attached = 它将随你的下一条消息发送。
panel-mark-postponed = 暂缓发送
panel-about-postponed = 你已附加它，但暂停期间或此对话的“也自动选择”关闭时，cam 不会添加任何内容。之后它会随你的第一条消息发送。
panel-forget-library = 它也会从项目的素材库中移除。

## The log and the pause. They share log.ftl with the command line.

panel-log = 日志
panel-log-scope = 显示哪些请求
panel-log-empty-hint = 每个请求都会记在这里，包括 cam 对它做了什么，以及服务商的答复。
panel-log-attempts = 尝试 { $count } 次
panel-log-inserted = cam 插入的文字
panel-log-suspects = 重试都无效。如果是附件的问题，最可疑的是：
panel-log-way-out = 可以打开它并删除，或回退到它之前。想排除 cam 的影响，请暂停后重发这条消息。
panel-pause = 暂停 cam
panel-pause-hint = 暂停期间，请求会原样发出，只有你隐藏的内容仍然不发送。
panel-pause-here = 暂停本对话
panel-pause-shared = 侧边聊天和子代理跟随其父对话，因此暂停它也会暂停父对话。
panel-pause-all = 暂停全部对话
panel-paused = cam 已暂停，除你隐藏的以外，所有图片都会发送。
panel-resume = 恢复…
panel-all-still-paused = 全部对话都已暂停，请先关闭那个开关。
panel-auto-paused = 暂停期间不起作用

## Totals by period

panel-usage = 用量
panel-usage-open = 按日期和对话查看…
panel-usage-scope = 统计范围
panel-period = 时间段
panel-period-today = 今天
panel-period-week = 7 天
panel-period-month = 30 天
panel-by-day = 按日期
panel-by-conversation = 按对话
panel-column-cost = 成本
panel-disk = cam 保存了 { $count } 个附件，占用磁盘 { $size }。

## Notices

panel-notices = 通知
panel-needed = 模型需要
panel-grant-by-pin = 固定，随下一条消息发送
panel-grant-by-check = 勾选，随下一条消息发送
panel-granted = 将随你的下一条消息发送。
panel-not-grantable = 其中有些无法发送，原因见图片的预览。
panel-notice-not-rewritten = 有一个请求带着全部图片发出（你隐藏的除外）：{ $detail }
panel-notice-not-stored = 有一个附件无法保存，因此每次请求都会带上它：{ $detail }
panel-notice-recovered = 服务商拒绝了一个请求，cam 已调整后重发：{ $detail }
panel-notice-refused = 服务商拒绝了一个请求，cam 的各种尝试都无效。如果问题出在 { $detail }，请删除它，或回退到它之前；否则请压缩对话或换一个模型。
panel-notice-thinking-dropped = 省略图片后，服务商不再接受模型之前的思考内容，因此丢弃了 { $count } 个思考块。模型的回复不受影响。
panel-stopped = 引擎没有运行，更改未生效。
panel-unreachable = 引擎没有响应。恢复后会自动重新加载。
panel-stopped-browser = 引擎已停止或没有响应。启动智能体或运行“cam panel”即可重新启动，本页面会自动恢复。
panel-stopped-hosted = 引擎没有响应。如果稍后仍未恢复，请重启应用。

## Set-up

panel-setup = 设置
panel-connected = 已连接
panel-not-connected = 未连接
panel-enable-plugin = 启用插件
panel-disable-plugin = 停用插件
panel-remove-agent = 移除…
panel-remove-agent-question = 要移除插件以及 cam 添加到 { $agent } 文件中的其他所有内容吗？已存储的图片会保留。
panel-remove-agent-confirm = 确认移除
panel-direct-sends-hidden = { $agent } 的一些对话中有你已删除或取消勾选的图片。它自己的历史记录中仍有这些图片，不经过 cam 继续对话会再次发送它们。
panel-plugin-off = { $agent } 正在直接发送请求，并带上全部图片。
panel-restart = 重启 { $agent } 后，更改才会对已打开的对话生效。
panel-no-agents = 这台电脑上没有找到支持的智能体。
panel-no-findings = 没有发现问题。
panel-open-agents = 有 { $count } 个正经过 cam 运行
panel-test-connections = 测试与服务商的连接
panel-testing = 正在测试…
panel-nothing-to-test = 还不知道任何智能体的服务商。
panel-other-clients = 其他客户端
panel-route-hint = 任何可以设置 base URL 的客户端都能经过 cam。请输入其服务商的地址。
panel-route-url = 服务商的 base URL
panel-route-make = 获取地址
panel-route-made = 请把这个 base URL 填入客户端。它含有密钥。
panel-import-from = 读取谁的历史
panel-import-both = 两者
panel-limits = 从拒绝中得知的限制
panel-reset-limits = 重置限制
panel-import = 以前的对话
panel-import-hint = cam 可以读取 Codex 和 Claude Code 的历史文件，保存其中的图片和 PDF，不会改动这些文件。
panel-import-start = 导入
panel-import-count = 只统计
panel-import-stop = 停止导入
panel-stored = 保存在本机的数据
panel-stored-hint = cam 会保存每个附件的副本、备注和前后的文字。删除它们不会影响你自己的文件和智能体的历史记录。
panel-forget-conversation = 删除这个对话的数据…
panel-forget-conversation-question = 删除 cam 为这个对话保存的副本、备注和固定项？只存在于 cam 中的图片将无法找回。
panel-forget-all = 删除全部数据…
panel-forget-all-question = 删除 cam 为所有对话保存的副本、备注和固定项？只存在于 cam 中的图片将无法找回。
panel-undo-forget = 允许已删除的图片恢复…
panel-undo-forget-question = 智能体历史中仍有的图片会被重新保存，并可能再次发给服务商。
panel-undo-forget-here = 仅此对话
panel-undo-forget-everywhere = 全部对话
panel-undo-forget-one = 或者只恢复一项：
panel-undo-forget-conversation = { $time } 的 { $agent } 对话
panel-lasting-unchecks = 有些取消勾选的图片已不再保存，但仍处于隐藏状态。勾选以下对话的全部图片：
panel-unchecks-cleared = 该对话的图片已全部勾选，可能再次发给服务商。
panel-undone = { $count ->
        [0] 这里没有删除过图片。
       *[other] { $count } 张图片可以恢复了。
    }
panel-keys = 键盘
panel-key-search = 搜索
panel-key-move = 在图片之间移动
panel-key-choose = 固定或勾选
panel-key-open = 打开预览
panel-key-zoom = 放大、缩小、适应窗口、原始大小
panel-key-compare = 对比（预览中）
panel-key-pin = 固定或勾选（预览中）

## Text recognition

panel-ocr = 文字识别
panel-ocr-about = 按截图中的文字查找截图。识别只在本机进行。
panel-ocr-question = 将下载模型 PP-OCRv6 small（{ $size }），来源：{ $url }
panel-ocr-folder = 也可以指定一个含有这两个模型文件的文件夹：
panel-ocr-download = 下载 { $size }
panel-ocr-use-folder = 使用此文件夹
panel-ocr-read = 已读取 { $count } 个
panel-ocr-waiting = { $count } 个等待中
panel-ocr-failed = { $count } 个无法读取
panel-ocr-delete = 删除文字和模型（{ $size }）
panel-ocr-mention = 如需按图片中的文字查找，请在设置中开启文字识别。
panel-text = 文字
panel-text-copy = 复制文字
panel-text-copied = 已复制文字。
panel-text-caveat = 识别出的文字可能有误。
panel-text-failed = 无法读取文字：{ $cause }
