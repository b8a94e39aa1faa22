### What the engine tells the user.

config-invalid = { $file } 第 { $line } 行：{ $cause }
config-unreadable = 无法读取 { $file }：{ $cause }。请将它保存为可读的 UTF-8 文本，或删除它。
config-typo = 无法识别“{ $typed }”。是否想写“{ $nearest }”？
config-unknown = 无法识别“{ $typed }”。可选：{ $known }。
config-misplaced = “{ $typed }”应写在文件开头，位于所有 [...] 行之前。
config-host = 只需写主机名，例如 [limits."api.example.com"]。
config-bytes = 此上限以字节为单位：16 MB 应写作 16_000_000。

finding-unerased = 另一个程序正在读取 cam.db，因此已删除的备注、名称和文字仍留在数据库文件中。
remedy-unerased = 请关闭那个程序。之后引擎会在一秒内抹除它们；若引擎未运行，则由下一条 cam 命令抹除。
finding-files-missing = 这些附件的存储文件丢失或不完整：{ $detail }。
remedy-files-missing = 继续这些对话或运行 `cam import`，cam 会重新存储智能体仍持有的那些。其余的请从备份恢复 blobs 文件夹，或删除这些附件。
missing-file = “{ $title }”中的 { $id }
missing-more = 以及另外 { $count } 个
upstream-unreachable = cam：{ $cause }。请运行“cam doctor”测试连接。
request-too-large = cam 拒绝了此请求：{ $cause }。请从对话中移除该文件，或开始新对话。
request-unreadable = cam 无法读取请求：{ $cause }。
request-unscreenable = cam 拒绝了此请求：无法解码请求体，因此无法判断其中是否有你已隐藏的图片。请不要压缩，或改用 gzip、deflate、zstd 或 br。
redirect-refused = cam 拒绝了指向 { $origin } 的重定向：跟随它会绕过 cam，可能发出你已隐藏的图片。如果你信任该地址，请把智能体的 base URL 设为它。
socket-declined = cam 不转发此 WebSocket，请改用 HTTP。

conversation-none = 还没有对话。请用“cam run codex”或“cam run claude”开始。
conversation-unknown = 没有 id 以“{ $name }”开头的对话。最近的有 { $latest }；“cam list”可列出全部。
conversation-ambiguous = 有多个 id 以“{ $name }”开头：{ $ids }。请多输入几位。
conversation-ambiguous-title = 多个标题含有“{ $name }”：{ $conversations }。请换一个词，或使用 id。
attachment-unknown = 此对话中没有 { $id }。{ $known ->
        [none] 它没有附件。
       *[some] 现有 { $known }。
    }
attachment-forgotten = { $id } 已被删除或已过期。
attachment-other-kind = 没有 { $id }，因此未删除任何内容。该编号属于 { $other }。
attachment-missing = 无法读取 { $id } 的存储文件：{ $cause }。若智能体仍持有它，下次请求时会重新存储。
turn-empty = 第 { $turn } 轮没有附件。{ $known ->
        [none] 其他轮次也没有。
       *[some] 有附件的轮次：{ $known }。
    }
