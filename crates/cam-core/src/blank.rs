//! The blank files that stand in for a hidden attachment where no text can.

/// A file with nothing on it.
pub struct BlankFile {
    pub media_type: &'static str,
    pub base64: &'static str,
}

/// A white square of 64 pixels. Some endpoints refuse much smaller ones.
const PICTURE: BlankFile = BlankFile {
    media_type: "image/png",
    base64: "\
        iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAAAAACPAi4CAAAAKUlEQVR42u3MQREAAAwCIPuX1hD77SAA6VEEAoFA\
        IBAIBAKBQCAQfA8Gpwvw4qrwDDIAAAAASUVORK5CYII=",
};

/// One empty page.
const DOCUMENT: BlankFile = BlankFile {
    media_type: "application/pdf",
    base64: "\
        JVBERi0xLjQKMSAwIG9iago8PCAvVHlwZSAvQ2F0YWxvZyAvUGFnZXMgMiAwIFIgPj4KZW5kb2JqCjIgMCBvYmoK\
        PDwgL1R5cGUgL1BhZ2VzIC9LaWRzIFszIDAgUl0gL0NvdW50IDEgPj4KZW5kb2JqCjMgMCBvYmoKPDwgL1R5cGUg\
        L1BhZ2UgL1BhcmVudCAyIDAgUiAvTWVkaWFCb3ggWzAgMCA2MTIgNzkyXSAvUmVzb3VyY2VzIDw8ID4+ID4+CmVu\
        ZG9iagp4cmVmCjAgNAowMDAwMDAwMDAwIDY1NTM1IGYgCjAwMDAwMDAwMDkgMDAwMDAgbiAKMDAwMDAwMDA1OCAw\
        MDAwMCBuIAowMDAwMDAwMTE1IDAwMDAwIG4gCnRyYWlsZXIKPDwgL1NpemUgNCAvUm9vdCAxIDAgUiA+PgpzdGFy\
        dHhyZWYKMjAzCiUlRU9GCg==",
};

pub fn file(is_pdf: bool) -> BlankFile {
    if is_pdf { DOCUMENT } else { PICTURE }
}
