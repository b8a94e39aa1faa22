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
