### What `cam ocr` says.
