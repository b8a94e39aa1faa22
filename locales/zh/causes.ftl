### Why something happened. Each is made with `phrase!` and may be stored, so its key never changes.

## Joining

because = { $what }：{ $cause }
advised = { $what }。{ $advice }
list = { $first }，{ $next }
internal-error = 内部错误

## Why a request cannot be read or planned

body-invalid-json = 请求体不是有效的 JSON
body-too-deep = JSON 的嵌套超过 { $most } 层
body-too-many-values = JSON 中的值超过 { $most } 个
body-no-history = 请求体中没有可识别的历史记录
body-too-many-items = 请求体中的消息、片段等条目超过 { $most } 个
body-too-many-attachments = 请求体中的图片和 PDF 超过 { $most } 个
body-unknown-encoding = 它的内容编码未知
body-unscreenable = 它无法解码，且可能含有已隐藏的文件
large-attachment = 有一个附件的 base64 超过 { $most } MB
large-text = 请求中图片和 PDF 以外的内容超过 { $most } MB
large-unplanned = 它超过 { $most } MB，无法检查其中是否有已隐藏的图片
large-body = 请求超过 { $most } GB
large-count = 请求中的图片和 PDF 超过 { $most } 个
unplanned-no-conversation = 它不属于任何对话
unplanned-text-increment = 它只是向服务商保存的历史追加文字
unplanned-increment = 它追加在只有服务商保存的历史之后
unplanned-overlap = 对它的修改互相重叠

## The log's errors that are not the provider's

own-error = cam：{ $cause }
own-cut = cam：回复中途中断：{ $cause }
own-challenged = cam：服务商的 CDN 对此请求发起了人机验证
own-redirect = cam：已拒绝指向 { $origin } 的重定向，因为它可能让隐藏的文件绕过 cam
socket-closed = 连接以代码 { $code } 关闭。{ $words }
stream-unfinished = 数据流缺少最后一个事件
server-drops-parts = 这类服务器会悄悄丢弃请求的一部分
own-refusal = cam 拒绝了它：{ $cause }

## What cured a refusal

cure-as-it-came = 除已隐藏的内容外原样发出
cure-limit = 上限 { $limit } 现为 { $value }
cure-set-aside = 已搁置 { $ids }
cure-clean-copy = 发送了重新编码的副本
cure-no-links = 省略了链接
cure-plain-images = 图片改以 PNG 或 JPEG 发送，过小的会补边
cure-moved-files = 工具的图片改放在用户消息中

## The store

store-has-newer-format = 存储的格式为 { $format }，来自更新版本的 cam
store-is-damaged = 数据库已损坏
store-is-locked = 数据库已被锁定
store-is-full = 数据库或其所在磁盘已满
store-is-read-only = 数据库是只读的
store-does-not-open = 无法打开数据库文件
store-disk-error = 磁盘报告了读写错误
store-unwritable = 无法写入数据库
store-lacks-conversation = 缺少某个对话的记录
store-took-no-picture = 有一张图片未能存储
stored-file-damaged = 存储的文件已损坏

## Decoding a file

file-is = 这是{ file-defect }
file-too-large-to-hold = 它有 { $size } 像素，以这种格式无法解码
file-no-such-page = 页码范围是 1 到 { $pages }
worker-not-started = cam 无法启动读取它的进程（{ $cause }）
worker-too-slow = { $seconds } 秒后仍未完成，cam 已停止处理
worker-out-of-memory = 它需要的内存超过 { $megabytes } MB，cam 已停止处理
worker-crashed = 读取它的进程崩溃了

## The network

net-unreachable = 无法连接 { $host }
net-silent = { $host } 在 { $seconds } 秒内没有应答
net-silent-through-proxy = 经过代理 { $proxy }，{ net-silent }
net-broken = 与 { $host } 的连接在应答之前中断
net-socket-cut = WebSocket 连接没有正常关闭就中断了
net-stalled = 对方停止了读取
net-untrusted = { $host } 的证书不受信任
net-handshake = 与 { $host } 的 TLS 握手失败
net-answered = 它的应答是 { $status }
net-bad-upstream = 上游地址不是 http 或 https 地址
net-proxy-unreachable = 无法连接代理 { $proxy }
net-proxy-declined = 代理 { $proxy } 没有为我们连接 { $host }
net-proxy-other-method = 代理 { $proxy } 要求 { $methods } 认证，而 cam 只支持 Basic
net-proxy-refused-credentials = 代理 { $proxy } 拒绝了我们的用户名和密码
net-proxy-wants-credentials = 代理 { $proxy } 要求提供用户名和密码
net-bad-proxy-setting = config.toml 中的 `proxy` 既不是 "direct"，也不是 http、https、socks4 或 socks5 地址
net-bad-proxy-variable = { $scheme }_PROXY 或 ALL_PROXY 不是 http、https、socks4 或 socks5 地址
net-variables-unreadable = 无法读取代理环境变量
net-system-unreadable = 无法读取系统的代理设置
net-bad-pac-setting = config.toml 中的 `pac` 既不是网址，也不是绝对路径
net-pac-unloadable = 无法从 { $place } 加载 PAC 脚本
net-pac-not-local = 它不是本机路径
net-pac-failed = 无法确定该用哪个代理
net-pac-no-proxy = PAC 脚本没有给出可用的代理
net-redirects = 重定向次数过多
net-tls-setup = 无法初始化 TLS
net-bad-ca-file = 无法使用 CA 文件 { $file }
net-bad-client-certificate = 无法使用客户端证书 { $file }
net-no-certificate = 其中没有 PEM 或 DER 格式的证书
net-no-key = 其中没有未加密的 PEM 格式私钥
net-file-ignored = { $variable } 指向的 { $file } 已被忽略：{ $cause }
net-variable-ignored = { $variable } 已被忽略：{ $cause }
net-advice-settings = 请修正它，或在 cam 的 config.toml 的 [network] 下设置 `proxy` 或 `ca_files`
net-advice-unreachable = 请检查网络。如果需要代理，请在 cam 的 config.toml 的 [network] 下设置 `proxy`
net-advice-proxy = 请检查代理，或在 cam 的 config.toml 的 [network] 下设置 `proxy`
net-advice-credentials = 请在 cam 的 config.toml 的 [network] 下设置 `proxy_credentials`
net-advice-certificate = 如果你的网络会检查 TLS，请把它的 CA 加到 cam 的 config.toml 中 [network] 下的 `ca_files`

## Text recognition

ocr-model-unloadable = 无法加载模型：{ $cause }
ocr-model-failed = 模型运行失败：{ $cause }
ocr-model-unwritable = 无法写入 { $dir }：{ $cause }
ocr-download-failed = 无法下载 { $url }：{ $cause }。未做任何更改。请重试，或自行下载文件后运行 "cam ocr on --from DIR"。
ocr-download-cut = 下载中断
ocr-download-silent = { $seconds } 秒内没有收到数据
ocr-download-redirects = 重定向次数过多
ocr-bad-source = CAM_OCR_URL 不是有效的地址：{ $url }
ocr-file-unreadable = 无法读取模型文件 { $file }：{ $cause }
ocr-file-wrong = { $file } 不是所需的模型文件：其 SHA-256 应为 { $sha256 }。未做任何更改。
ocr-cannot-run = 文字识别无法运行：{ $cause }。"cam ocr on" 会检查模型，如有损坏则重新获取。

## The store cannot be used, and what to do

store-failed = 无法使用 { $dir } 中的存储：{ $cause }。请确认该文件夹可写、有剩余空间，且未被其他程序占用。
store-newer = { $dir } 中的存储来自更新版本的 cam。请更新 cam，然后运行“cam stop”。
store-damaged = { $dir } 中的数据库已损坏，不会再写入。请先导出仍可读取的内容，再将各个 cam.db 文件和 blobs 文件夹移到别处，即可重新开始。
