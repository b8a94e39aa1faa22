### What `cam ocr` says.

ocr-is-on = 文字识别已开启。已读取 { $read } 个文件，还有 { $backlog } 个等待读取。
ocr-is-off = 文字识别未开启。运行 "cam ocr on" 会下载模型（{ $size }），来源：{ $url }
ocr-is-off-with-data = 文字识别已关闭。模型和 { $count } 个文件的文字仍然保留；"cam ocr off --delete" 可将其删除。
ocr-some-failed = 有 { $count } 个文件无法读取。"cam ocr on" 会重试。
ocr-hint = 也可以按图片中的文字查找图片。运行 "cam ocr on" 即可开启，识别只在本机进行。
ocr-delete-question = 文字识别已关闭。是否同时删除模型（{ $size }）和 { $count } 个文件的文字？
ocr-downloading = 正在下载文字识别模型 PP-OCRv6 small（{ $size }），来源：{ $url }
