### What `cam import` says.

import-running = 另一次导入正在进行。请等它结束，或在发起它的地方停止。
import-progress = 已读取 { $read }，共 { $total }。新图片：{ $pictures }
import-no-files = { $folders } 中没有历史文件。
import-read = 已读取 { $files } 个历史文件中的 { $size }。含图片的对话：{ $conversations } 个。
import-stored = { $count ->
        [0] 没有需要保存的新图片。
       *[other] 已保存 { $count } 张图片，共 { $size }。
    }
import-would-store = { $count ->
        [0] 导入不会保存任何新图片。
       *[other] 导入将保存 { $count } 张图片，共 { $size }。本次未做任何更改。
    }
import-already-stored = 此前已保存的图片：{ $count } 张。
import-stopped = 导入已停止。已保存的内容会保留，再次导入即可补齐其余部分。

## What was passed over. The files that it concerns are listed after each.

import-skipped-unreadable = 有 { $count } 个文件或文件夹无法完整读取。
import-skipped-not-a-history = 已跳过 { $count } 个文件，因为其开头不是历史记录的格式。
import-skipped-missing-beginning = 有 { $count } 个文件接续的是一个不存在的文件，只读取了它们自身的内容。
import-skipped-cut-off-line = 已跳过 { $count } 个末行，因为它们被截断或仍在写入。
import-skipped-damaged-line = 已跳过 { $count } 行，因为它们已损坏。
import-skipped-huge-line = 已跳过 { $count } 行，因为它们比任何请求都大。
import-skipped-unknown-record = 已跳过 { $count } 条未知类型的记录。
import-skipped-forgotten-picture = 已跳过 { $count } 张图片，因为你已将它们删除。
import-skipped-forgotten-conversation = 已跳过 { $count } 个对话，因为你已将它们删除。
import-skipped-unchecked-picture = 有 { $count } 张图片未加入正在使用的对话，因为你已在某个对话中取消勾选它们。
import-skipped-no-room = 已跳过 { $count } 个对话，因为存储将超过大小上限的 90%。要导入它们，请调高 config.toml 中的 keep.gigabytes。
