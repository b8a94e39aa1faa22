### What `cam ocr` says.

ocr-is-on = 文字识别已开启。已读取 { $read } 个文件，还有 { $backlog } 个等待读取。
ocr-is-off = 文字识别未开启。运行 "cam ocr on" 会下载模型（{ $size }），来源：{ $url }
ocr-is-off-with-data = 文字识别已关闭。模型和 { $count } 个文件的文字仍然保留；"cam ocr off --delete" 可将其删除。
ocr-some-failed = 有 { $count } 个文件无法读取。"cam ocr on" 会重试。
ocr-hint = 也可以按图片中的文字查找图片。运行 "cam ocr on" 即可开启，识别只在本机进行。
ocr-delete-question = 文字识别已关闭。是否同时删除模型（{ $size }）和 { $count } 个文件的文字？
ocr-downloading = 正在下载文字识别模型 PP-OCRv6 small（{ $size }），来源：{ $url }
ocr-download-failed = 无法下载 { $url }：{ $cause }。未做任何更改。请重试，或自行下载文件后运行 "cam ocr on --from DIR"。
ocr-download-cut = 下载中断
ocr-download-silent = { $seconds } 秒内没有收到数据
ocr-download-redirects = 重定向次数过多
ocr-bad-source = CAM_OCR_URL 不是有效的地址：{ $url }
ocr-file-unreadable = 无法读取模型文件 { $file }
ocr-file-wrong = { $file } 不是所需的模型文件：其 SHA-256 应为 { $sha256 }。未做任何更改。
ocr-cannot-run = 文字识别无法运行：{ $cause }。"cam ocr on" 会检查模型，如有损坏则重新获取。
