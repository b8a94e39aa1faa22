//! The errors that providers really write, and what is made of them.

use cam_core::{
    exchange::Refusal::{self, *},
    profiles::Limit::*,
};

#[test]
fn refusals_are_known_in_many_wordings() {
    let cases = [
        (
            413,
            "<html><title>413 Request Entity Too Large</title></html>",
            OverLimit(RequestBytes, None),
        ),
        (
            400,
            "Request payload size exceeds the limit: 20971520 bytes.",
            OverLimit(RequestBytes, None),
        ),
        (1009, "", OverLimit(RequestBytes, None)),
        (
            400,
            "Too much media: 0 document pages + 104 images > 100",
            OverLimit(Images, Some(100)),
        ),
        (
            400,
            "Exceeded maximum number of images (50) allowed in the request.",
            OverLimit(Images, Some(50)),
        ),
        (
            400,
            "At most 4 image(s) may be provided in one request.",
            OverLimit(Images, Some(4)),
        ),
        (422, "Too many images in request.", OverLimit(Images, None)),
        (
            400,
            "messages.3.content.0.image.source.base64: image exceeds 5 MB maximum: 6000000 bytes > 5242880 bytes",
            OverLimit(ImageBytes, Some(5_242_880)),
        ),
        (
            400,
            "One of the image dimensions exceed max allowed size for many-image requests: 2000 pixels",
            OverLimit(ImageEdge, Some(2000)),
        ),
        (
            400,
            "A maximum of 100 PDF pages may be provided.",
            OverLimit(PdfPages, Some(100)),
        ),
        (
            400,
            "This model does not support image input.",
            OverLimit(Images, Some(0)),
        ),
        (
            400,
            "Invalid content type. image_url is only supported by certain models.",
            OverLimit(Images, Some(0)),
        ),
        (
            404,
            "No endpoints found that support image input",
            OverLimit(Images, Some(0)),
        ),
        (
            400,
            "unknown variant `image_url`, expected `text`",
            OverLimit(Images, Some(0)),
        ),
        (
            500,
            "qwen3 is not a multimodal model",
            OverLimit(Images, Some(0)),
        ),
        (400, "该模型不支持图片输入", OverLimit(Images, Some(0))),
        (400, "Could not process image", UnreadableFile),
        (
            0,
            r#"{"type":"response.failed","response":{"instructions":"Mind the safety policy.","error":{"code":"invalid_image"}}}"#,
            UnreadableFile,
        ),
        (
            400,
            "Unable to process input image. Please retry.",
            UnreadableFile,
        ),
        (
            400,
            "The image data you provided does not represent a valid image.",
            UnreadableFile,
        ),
        (
            400,
            "You uploaded an unsupported image. Please make sure your image is below 20 MB in size.",
            UnreadableFile,
        ),
        (
            400,
            "The PDF specified is password protected.",
            UnreadableFile,
        ),
        (
            400,
            "Invalid `signature` in `thinking` block. The block is bound to a different conversation. Set `thinking.block_binding`.",
            VoidedThinking,
        ),
        (
            400,
            "thinking.block_binding: Extra inputs are not permitted",
            ThinkingControl,
        ),
        (
            400,
            "Unknown parameter: 'input[2].content[0].prompt_cache_breakpoint'.",
            Breakpoints,
        ),
        (
            400,
            r#"{"message":"messages: Unexpected role \"system\"."}"#,
            SystemMessages,
        ),
    ];
    for (status, text, expected) in cases {
        assert_eq!(Refusal::of(status, text), Some(expected), "{text}");
    }
}

#[test]
fn other_errors_are_no_refusals() {
    let cases = [
        (400, "prompt is too long: 210000 tokens > 200000 maximum"),
        (
            413,
            "Request too large for model on tokens per min (TPM): Limit 6000",
        ),
        (429, "Too many images per minute"),
        (401, "invalid x-api-key"),
        (
            400,
            "Your input image may contain content that is not allowed by our safety system.",
        ),
        (400, "tools.3.input_schema: invalid"),
        (
            400,
            r#"{"error":{"message":"max_tokens is too large: 32768.","type":"invalid_request_error"}}"#,
        ),
        (
            400,
            r#"{"error":{"message":"Unknown tool: image_generation","type":"invalid_request_error"}}"#,
        ),
        (
            0,
            r#"{"type":"response.failed","response":{"error":{"code":"server_error"},"instructions":"Images are not supported in commits."}}"#,
        ),
        (
            500,
            r#"File "pool.py": Max retries exceeded: Temporary failure in name resolution"#,
        ),
        (
            400,
            "The maximum number of dimensions for this profile is 256",
        ),
        (529, "Overloaded"),
        (502, "<html><img src='error-image.png'>Bad gateway</html>"),
    ];
    for (status, text) in cases {
        assert_eq!(Refusal::of(status, text), None, "{text}");
    }
}
