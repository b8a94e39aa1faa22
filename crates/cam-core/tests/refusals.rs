//! The errors that providers really write, and what is made of them.

use cam_core::{
    exchange::{Failure, NO_STATUS, Refusal::*},
    profiles::Limit::*,
};

fn read(status: u16, error: &str) -> Failure {
    Failure::of(status, error, true)
}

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
        assert_eq!(read(status, text), Failure::Worded(expected), "{text}");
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
        assert!(!matches!(read(status, text), Failure::Worded(_)), "{text}");
    }
}

#[test]
fn the_limit_is_told_from_the_size_that_broke_it() {
    for (text, limit, value) in [
        (
            "Image dimensions 390x1900 pixels exceed the maximum of 1568 pixels",
            ImageEdge,
            Some(1568),
        ),
        (
            "Image dimensions exceed 2048x2048 px: got 900 x 4000 px",
            ImageEdge,
            Some(2048),
        ),
        (
            "Image size exceeds the limit: 2.1 MB, max 2 MB",
            ImageBytes,
            Some(2_000_000),
        ),
        ("Image size exceeds 3.75 MB", ImageBytes, Some(3_750_000)),
        ("Image size exceeds 0 MB", ImageBytes, None),
    ] {
        assert_eq!(
            read(400, text),
            Failure::Worded(OverLimit(limit, value)),
            "{text}"
        );
    }
}

#[test]
fn an_error_inside_a_stream_is_judged_by_the_status_that_it_states() {
    for (code, message, expected) in [
        (429, "Provider returned error", Failure::Unrelated),
        (401, "User not found.", Failure::Unrelated),
        (
            503,
            "The service is currently unavailable.",
            Failure::Unrelated,
        ),
        (504, "error", Failure::Unrelated),
        (400, "Provider returned error", Failure::Unexplained),
    ] {
        let error = format!(r#"{{"error":{{"code":{code},"message":"{message}"}}}}"#);
        assert_eq!(read(NO_STATUS, &error), expected, "{error}");
    }
}

#[test]
fn a_full_context_is_known_in_many_wordings() {
    for text in [
        "Prompt too long",
        "This model's maximum prompt length is 131072 but the request contains 131900 tokens.",
        "Your request exceeded model token limit: 262144",
        "Range of input length should be [1, 129024]",
        "The request has 9000 tokens, which exceeds 8192",
    ] {
        assert_eq!(read(400, text), Failure::ContextLength, "{text}");
    }
}

#[test]
fn a_stray_word_does_not_decide_what_an_error_is_about() {
    let quoting = |prompt| format!(r#"{{"detail":[{{"msg":"Not a string","input":"{prompt}"}}]}}"#);
    for (status, text, expected) in [
        (
            404,
            "No endpoints match your data policy",
            Failure::Unexplained,
        ),
        (500, "The retry policy is exhausted", Failure::Unexplained),
        (400, "It is against our policies", Failure::Filtered),
        (
            400,
            "Daily quota for image inputs exceeded",
            Failure::Unrelated,
        ),
        (400, "Too many tokens, please wait", Failure::Unrelated),
        (
            422,
            &quoting("Fix the privacy policy page"),
            Failure::Unexplained,
        ),
        (
            422,
            &quoting("Why is the context window full?"),
            Failure::Unexplained,
        ),
    ] {
        assert_eq!(read(status, text), expected, "{text}");
    }
}

#[test]
fn a_filter_is_known_under_any_status() {
    for (status, text) in [
        (NO_STATUS, r#"{"error":{"code":"policy_violation"}}"#),
        (1008, "This request violates our policies."),
        (
            400,
            "Invalid 'input': it was flagged by our content policy.",
        ),
    ] {
        assert_eq!(read(status, text), Failure::Filtered, "{text}");
    }
}

#[test]
fn an_error_about_a_file_is_diagnosed_whatever_else_it_mentions() {
    for (status, text) in [
        (
            500,
            "Image tokens (16384) exceed the per-image limit of 8192",
        ),
        (
            400,
            "Number of vision tokens exceeds the limit for a single item",
        ),
        (400, "image_url: input length exceeds 1048576"),
        (400, "Invalid base64 input length"),
        (
            500,
            "code = ResourceExhausted desc = grpc: received message larger than max",
        ),
        (
            500,
            "Failed to process image. Please wait a moment and try again.",
        ),
        (
            400,
            "Failed to download file from URL: context deadline exceeded",
        ),
    ] {
        let failure = read(status, text);
        assert!(
            matches!(failure, Failure::Worded(_) | Failure::Unexplained),
            "{text}"
        );
    }
}
