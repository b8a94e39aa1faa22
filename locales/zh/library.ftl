### What the commands for a project's library say.

library-did-star = 已收藏 { $ids }。模型可以在本项目的任何对话中找到收藏的附件，它们永不过期。
library-did-unstar = 已将 { $ids } 移出素材库，也移出了只从素材库得到它的对话。
library-did-pin = 已为项目固定 { $ids }。项目中的每个对话会随下一条提示收到它，新对话则随第一条。
library-did-unpin = 已取消 { $ids } 的项目固定。它仍在素材库中。
library-needless-unstar = 不在项目素材库中：{ $ids }
library-needless-unpin = 未为项目固定：{ $ids }
library-project = 项目：{ $project }
library-no-project = cam 还不知道此对话属于哪个项目，因此其他对话无法使用它的附件。请在其中再发送一条提示。不说明工作目录的客户端可以发送请求头 x-cam-project。
library-pins-too-large = 未固定任何内容。项目固定的附件在每个对话中将占约 { $tokens } 个 token，而上限是 { $most }。可以改为收藏，让模型按需获取。
library-empty = 本项目还没有收藏。加入素材库：cam star CONV ID
library-of-latest = 当前文件夹不属于 cam 已知的任何项目，因此这里使用该对话所属项目的素材库。
library-attached = “{ $title }”的下一条提示会带上 { $ids }。要撤回，请在那里 drop 它。
library-taken-back = 已撤回 { $ids }。已附加但从未发送的内容不再留在此对话中。
library-attach-needs-to = 请用 --to CONV 指明由哪个对话接收。
library-attach-unmanaged = 该对话已暂停，或其“也自动选择”已关闭，cam 不会向它添加任何内容。
library-attach-broken = { $id } 不是可读的图片或 PDF，因此没有附加任何内容。
library-mark-starred = 已收藏
library-mark-project-pinned = 项目固定
library-mark-attached = 随下一条提示发送
library-mark-postponed = 已附加，暂缓发送
library-forget = 它也会从项目素材库中移除。
library-forgot = 它也已从项目素材库中移除。
