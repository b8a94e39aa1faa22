# What is wrong with a file. $defect says it in English, and $kind names it for the translations.

file-defect = { $kind ->
    [cut-off] 不完整的文件，结尾缺失
    [corrupt] 数据已损坏的文件
    [too-many-pixels] 声称的像素过多、无法解码的图片
    [stops-decoder] 已损坏、无法解码的文件
    [unsupported] cam 无法如实转换的图片，需要先转换为 PNG 或 JPEG
    [too-complex] 过于复杂、无法转换的图片
    [encrypted] 需要密码的加密 PDF
    [no-pages] 没有任何页面的 PDF
    [heic] HEIC 照片，需要先转换为 PNG 或 JPEG
    [avif] AVIF 图片，需要先转换为 PNG 或 JPEG
    [jpeg-xl] JPEG XL 图片，需要先转换为 PNG 或 JPEG
    [jpeg-2000] JPEG 2000 图片，需要先转换为 PNG 或 JPEG
    [netpbm] Netpbm 图片（PBM、PGM、PPM 或 PAM），需要先转换为 PNG 或 JPEG
    [photoshop] Photoshop 文档，不是普通图片
    [video] 视频，不是图片
    [zip] ZIP 压缩包，不是图片
    [gzip] gzip 压缩数据，不是图片
    [html] HTML 网页，不是图片
    [xml] XML 文本，不是图片
    [json] JSON 文本，不是图片
    [text] 纯文本，不是图片
    [lfs-pointer] Git LFS 指针，不是它指向的图片
    [base64] 图片的 base64 文本，需要先解码
    [unknown] 二进制数据，不属于 cam 认识的任何图片格式
    [empty] 空文件（0 字节）
   *[other] { $defect }
}
