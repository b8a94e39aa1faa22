### The commands that show and change stored data. Sources, statuses and notices are worded in panel.ftl.

cli-chose = 最近的对话是 { $id }：{ $title }
cli-seconds = { $count } 秒
cli-minutes = { $count } 分钟
cli-hours = { $count } 小时
cli-days = { $count } 天
cli-on = 开
cli-off = 关
cli-attachments = { $count } 个附件

## Tables

cli-column-conversation = 对话
cli-column-agent = 智能体
cli-column-turns = 轮数
cli-column-attachments = 附件
cli-column-auto = 自动
cli-column-idle = 闲置
cli-column-title = 标题
cli-column-id = ID
cli-column-turn = 轮次
cli-column-source = 来源
cli-column-size = 大小
cli-column-state = 最近一次请求
cli-column-name = 名称
cli-column-note = 备注
cli-column-upstream = 上游
cli-column-model = 模型
cli-column-limit = 限制
cli-column-value = 数值
cli-column-expires = 剩余有效期

## list and search

cli-no-conversations = 还没有对话。用 `cam run codex` 或 `cam run claude` 开始一个，或试试 `cam demo`。
cli-no-attachments = 这里没有附件。
cli-no-matches = 没有找到。搜索范围包括 ID、文件名、备注、你的反馈和图片前后的文字。
cli-search-partial = 没有附件包含全部这些词。结果只包含其中一部分。
cli-search-more = 共 { $total } 个匹配项，显示了 { $shown } 个。要看后面的，请加上 --offset { $next }
cli-search-last = 共 { $total } 个匹配项，显示了最后 { $shown } 个。
cli-search-past-end = --offset 跳过了全部匹配项。匹配项共 { $total } 个。
cli-search-field-id = ID
cli-search-field-name = 文件名
cli-search-field-note = 备注
cli-search-field-feedback = 反馈
cli-search-field-recognized-text = 图中文字
cli-search-field-address = 网址
cli-search-field-prompt = 提示词
cli-search-field-tool-call = 工具调用
cli-search-field-reply = 回复
cli-mode-on = 自动选择已开启
cli-mode-off = 自动选择已关闭
cli-wait-unfinished = 仍在讨论
cli-wait-fetched = 再次用到
cli-wait-like-fetched = 可能用到
cli-wait-cache = 为保留缓存
cli-wait-thinking = 为保留思考
cli-mark-pinned = 已固定
cli-mark-unchecked = 未勾选
cli-mark-fetched = 已取回
cli-mark-fitted = 已缩小
cli-estimate = 下一次请求约 { $size }；不用 cam 则为 { $full }。
cli-reference = 第 { $turn } 轮只引用了一张图片，cam 不会改动它：{ $name }
cli-needed = 模型索取了 { $ids }。
cli-checks-over-budget = 勾选的图片超出了 { $budget }，因此 { $ids } 将被省略。取消部分勾选即可自行取舍。
cli-pins-over-budget = 固定的附件已超出 { $budget }，{ $ids } 将被省略。取消固定其中一些，即可自行取舍。

## Selection and notes

cli-did-pin = 已固定 { $ids }。
cli-did-unpin = 已取消固定 { $ids }。
cli-did-drop = 已停止发送 { $ids }。模型仍可取回。
cli-drop-idle = 自动选择关闭时，所有勾选的附件都会发送。如需省略：cam uncheck { $id } ID
cli-did-check = 已勾选 { $ids }。
cli-did-uncheck = 已取消勾选 { $ids }。
cli-pins-idle = 固定只在自动选择开启时生效。开启方法：cam auto { $id } on
cli-checks-idle = 勾选只在自动选择关闭时生效。关闭方法：cam auto { $id } off
cli-choice-paused = 此对话已暂停，因此除你隐藏的内容外，它的请求暂时原样通过。恢复：cam unpause { $id }
cli-uncheck-is-no-hiding = 模型仍然可以取回它。若要在任何模式下都不让模型看到：cam forget { $id } ID
cli-auto-on = 自动选择已开启：请求只带本轮的附件和固定的附件。
cli-auto-off = 自动选择已关闭：请求会带上所有勾选的附件。
cli-auto-children-on = 侧边对话和子代理也会自动选择。
cli-auto-children-off = 侧边对话和子智能体的请求只会去掉你已隐藏的内容。
cli-unknown-id = 这个对话里没有 { $id }。`cam list { $conversation }` 可列出现有的附件。
cli-no-note = { $id } 没有备注。
cli-feedback = 反馈：{ $text }

## export

cli-nothing-to-export = 那里没有可导出的附件。`cam list { $conversation }` 可列出附件及其轮次。
cli-export-incomplete = { $count } 个附件中有 { $missing } 个未能导出。
cli-export-unwritable = 无法写入 { $dir }，请另选文件夹

## forget

cli-forget-all = 要删除 cam 保存的全部数据（{ $count } 个对话）吗？
cli-forget-conversation = 要删除“{ $title }”（{ $id }）及其 { cli-attachments }吗？
cli-forget-some = 要从“{ $title }”中删除 { $ids } 吗？
cli-forget-losing = 它也会从 { $others } 中删除。
cli-forget-keeping = { $others } 中的同一张图片会保留。如需一并删除，请在遗忘时加上 --everywhere。
cli-forget-keeping-some = 其中部分图片也在 { $others } 中，并会在那里保留。
cli-thinking-prompt = 仍要更改吗？[y/N]
cli-thinking-declined = 未做任何更改。
cli-forget-prompt = cam 的副本删除后无法恢复。[y/N]
cli-forget-needs-yes = 没有可供确认的终端，因此未删除任何内容。加上 --yes 即可继续。
cli-forget-declined = 未删除任何内容。
cli-forgot = 已删除 { cli-attachments }。已发送的内容服务商已经看到，智能体自己的历史文件中也仍然保留。
cli-forgot-losing = 它也已从 { $others } 中删除。
cli-conversation-forgotten = 对话 { $id } 已被遗忘。要允许再次存储和发送其中的图片：cam forget --undo { $id }
cli-conversation-expired = 对话 { $id } 已不再存储，但你在其中取消勾选的图片仍然隐藏。要解除隐藏：cam check { $id } --all
cli-unchecks-cleared = 已清除该对话的取消勾选。继续该对话时，这些图片会再次存储并发送。
cli-nothing-forgotten = 这里没有被遗忘的附件或对话。
cli-column-kept-out = 排除的内容
cli-kept-out-conversation = 整个对话
cli-kept-out-attachments = 部分附件
cli-kept-out-unchecks = 取消勾选的图片
cli-forgotten-hint = `cam list --forgotten CONV` 可列出 ID，`cam forget --undo CONV` 可恢复它们。
cli-lasting-unchecks-hint = 取消勾选的图片已不再存储，但在你运行 `cam check CONV --all` 之前仍然隐藏。
cli-undo-unknown = 没有哪个被遗忘的附件是这个 ID，因此未撤销任何内容。`cam list --forgotten { $conversation }` 可列出被遗忘的附件。
cli-forget-undone = { $count ->
        [0] 那里没有被遗忘的附件。要恢复在其他对话中遗忘的附件，请给出它的 ID。
       *[other] { cli-attachments }可以恢复：下一个历史中仍含有它们的请求会以新的 ID 带回。
    }

## stats and limits

cli-stats-none = 还没有请求经过 cam。
cli-none-since = 该时间之后没有请求。
cli-stats-requests = 请求数
cli-stats-bytes-in = 不用 cam
cli-stats-bytes-out = 使用 cam
cli-stats-bytes-saved = 节省流量
cli-stats-bytes-added = 多用流量（损失）
cli-stats-input-tokens = 输入 token
cli-stats-cache-read = 缓存读取
cli-stats-cache-write = 缓存写入
cli-stats-thinking-dropped = 丢弃的思考块
cli-stats-tokens-saved = 节省 token
cli-stats-tokens-added = 多用 token（损失）
cli-stats-cost-saved = 节省输入成本
cli-stats-cost-added = 多花输入成本（损失）
cli-stats-estimate = 估算
cli-stats-legend = 流量按压缩前实测。不带 ~ 的 token 数来自服务商。
cli-column-scope = 对话
cli-scope-all = 全部
cli-no-limits = 还没有学到任何限制。服务商拒绝附件时，cam 会记下相应的限制。
cli-limits-reset = 已清除学到的限制。

## Naming things

cli-needs-ids = 请指明附件：IMG-004、4 或 6-9 这样的 ID，或者 --all、--turn N、--pinned。
cli-needs-one-id = 请用 IMG-004 或 4 这样的 ID 指明附件。
cli-ids-and-flag = ID 和 --all、--turn N、--pinned 等选项只能二选一。
cli-not-an-id = “{ $word }”不是 IMG-001、PDF-002 这样的 ID，也不是 6-9 这样的范围。
cli-not-one-id = “{ $word }”不是 IMG-001 或 PDF-002 这样的 ID。
cli-empty-range = 此对话在 { $range } 范围内没有附件。
cli-own-conversation-unknown = 此 shell 所属的对话还没有通过 cam 发送请求，因此未做任何操作。要操作其他对话，请指明它：`cam list` 会列出所有对话。
cli-own-conversation-forgotten = 此 shell 所属的对话已被遗忘，因此未做任何操作。要操作其他对话，请指明它：`cam list` 会列出所有对话。
cli-on-or-off = 请输入 on 或 off，而不是“{ $word }”。
cli-bad-time = 请给出 10m、2h、7d 这样的时长，或 today、yesterday，或 2026-03-14 这样的日期，或日期加时间
cli-follows-parent = 侧边聊天和子代理跟随其父对话，因此这也作用于 { $parent }。
cli-forget-needs-id = 未删除任何内容。要不经确认删除整个对话，请用它的 id 指明：{ $id }
cli-no-text = 尚未从中读取到文字。`cam ocr` 会显示文字识别是否开启。
cli-paused = 已暂停
cli-column-day = 日期
cli-column-cost = 输入费用
