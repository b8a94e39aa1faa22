### What `cam ocr` says.

ocr-is-on = Text recognition is on. Files read: { $read }. Waiting: { $backlog }.
ocr-is-off = Text recognition is off. "cam ocr on" downloads its model ({ $size }) from { $url }
ocr-is-off-with-data = Text recognition is off. The model and the text of { $count ->
        [1] 1 file
       *[other] { $count } files
    } are kept; "cam ocr off --delete" deletes them.
ocr-some-failed = Files that could not be read: { $count }. "cam ocr on" tries them again.
ocr-hint = Images can also be found by the text in them. "cam ocr on" turns that on; it runs on this machine.
ocr-delete-question = Text recognition is off. Also delete the model ({ $size }) and the text of { $count ->
        [1] 1 file
       *[other] { $count } files
    }?
ocr-downloading = Downloading the text recognition model PP-OCRv6 small ({ $size }) from { $url }
ocr-download-failed = Cannot download { $url }: { $cause }. Nothing has changed. Try again, or fetch the files yourself and run "cam ocr on --from DIR".
ocr-download-cut = the download was interrupted
ocr-download-silent = nothing arrived for { $seconds } seconds
ocr-download-redirects = too many redirects
ocr-bad-source = CAM_OCR_URL is not a valid URL: { $url }
ocr-file-unreadable = Cannot read the model's file { $file }
ocr-file-wrong = { $file } is not the model's file: its SHA-256 should be { $sha256 }. Nothing has changed.
ocr-cannot-run = Text recognition cannot run: { $cause }. "cam ocr on" checks the model, and fetches it again if it is damaged.
