//! What providers and models really write, and what we make of it.

use cam_core::{
    json::Json,
    limits::Limit::*,
    notes::{self, Noted},
    price::{has_breakpoints, image_tokens},
    refusal::Refusal::{self, *},
    view::Format,
};

#[test]
fn refusals_are_known_in_many_wordings() {
    let cases = [
        (
            413,
            "<html><title>413 Request Entity Too Large</title></html>",
            Over(RequestBytes, None),
        ),
        (
            400,
            "Request payload size exceeds the limit: 20971520 bytes.",
            Over(RequestBytes, None),
        ),
        (1009, "", Over(RequestBytes, None)),
        (
            400,
            "Too much media: 0 document pages + 104 images > 100",
            Over(Images, Some(100)),
        ),
        (
            400,
            "Exceeded maximum number of images (50) allowed in the request.",
            Over(Images, Some(50)),
        ),
        (
            400,
            "At most 4 image(s) may be provided in one request.",
            Over(Images, Some(4)),
        ),
        (422, "Too many images in request.", Over(Images, None)),
        (
            400,
            "messages.3.content.0.image.source.base64: image exceeds 5 MB maximum: 6000000 bytes > 5242880 bytes",
            Over(ImageBytes, Some(5_242_880)),
        ),
        (
            400,
            "One of the image dimensions exceed max allowed size for many-image requests: 2000 pixels",
            Over(ImageEdge, Some(2000)),
        ),
        (
            400,
            "A maximum of 100 PDF pages may be provided.",
            Over(PdfPages, Some(100)),
        ),
        (
            400,
            "This model does not support image input.",
            Over(Images, Some(0)),
        ),
        (
            400,
            "Invalid content type. image_url is only supported by certain models.",
            Over(Images, Some(0)),
        ),
        (
            404,
            "No endpoints found that support image input",
            Over(Images, Some(0)),
        ),
        (
            400,
            "unknown variant `image_url`, expected `text`",
            Over(Images, Some(0)),
        ),
        (
            500,
            "qwen3 is not a multimodal model",
            Over(Images, Some(0)),
        ),
        (400, "该模型不支持图片输入", Over(Images, Some(0))),
        (400, "Could not process image", Unreadable),
        (
            0,
            r#"{"type":"response.failed","response":{"instructions":"Mind the safety policy.","error":{"code":"invalid_image"}}}"#,
            Unreadable,
        ),
        (
            400,
            "Unable to process input image. Please retry.",
            Unreadable,
        ),
        (
            400,
            "The image data you provided does not represent a valid image.",
            Unreadable,
        ),
        (
            400,
            "You uploaded an unsupported image. Please make sure your image is below 20 MB in size.",
            Unreadable,
        ),
        (400, "The PDF specified is password protected.", Unreadable),
        (
            400,
            "Invalid `signature` in `thinking` block. The block is bound to a different conversation. Set `thinking.block_binding`.",
            VoidThinking,
        ),
        (
            400,
            "thinking.block_binding: Extra inputs are not permitted",
            NoThinkingControl,
        ),
        (
            400,
            "Unknown parameter: 'input[2].content[0].prompt_cache_breakpoint'.",
            NoCacheMarks,
        ),
        (
            400,
            r#"{"message":"messages: Unexpected role \"system\"."}"#,
            NoSystemEntries,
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

#[test]
fn a_request_for_an_image_is_known_as_models_phrase_it() {
    let cases: [(&str, &[u32]); 13] = [
        ("need IMG-004", &[4]),
        ("I need **IMG-004** and `IMG-12` to compare them.", &[4, 12]),
        ("Could you re-attach IMG-002? IMG-001 was fine.", &[2]),
        (
            "Please restore these:\n\n- IMG-003\n- IMG-001\n\nIMG-009 stays.",
            &[1, 3],
        ),
        ("IMG-007 is needed for that.", &[7]),
        ("I'd have to see PDF-002 again.", &[2]),
        ("我需要IMG-005才能回答。", &[5]),
        ("请重新勾选 IMG-006。", &[6]),
        ("I don't need IMG-004 any more.", &[]),
        ("不需要 IMG-004。", &[]),
        ("IMG-003 needs more contrast.", &[]),
        ("You need to brighten IMG-003.", &[]),
        ("[//]: # (cam IMG-001 feedback: I need IMG-001 darker)", &[]),
    ];
    for (reply, numbers) in cases {
        assert_eq!(
            notes::needed(reply)
                .iter()
                .map(|id| id.number)
                .collect::<Vec<_>>(),
            numbers,
            "{reply}"
        );
    }
}

#[test]
fn the_first_note_wins_until_corrected_and_the_users_wins_for_good() {
    let mut noted = Noted::default();
    let hear = |noted: &mut Noted, line: &str| {
        notes::lines(&format!("Hello.\r\n[//]: # (cam IMG-001 {line})\r\n"))
            .iter()
            .for_each(|line| noted.hear(line));
        let note = noted.note.clone().unwrap();
        format!(
            "{}/{}/{}/{}",
            note.kind.unwrap(),
            note.name.unwrap_or_default(),
            note.text,
            note.feedback.join("+")
        )
    };
    assert_eq!(
        hear(&mut noted, "character: Mira | red coat"),
        "character/Mira/red coat/"
    );
    assert_eq!(
        hear(&mut noted, "place: harbour | fog"),
        "character/Mira/red coat/"
    );
    hear(&mut noted, "feedback: best face");
    assert_eq!(
        hear(&mut noted, "feedback: best face"),
        "character/Mira/red coat/best face"
    );
    assert_eq!(
        hear(&mut noted, "Corrected：蓝色外套"),
        "character/Mira/蓝色外套/best face"
    );
    noted.edit("my own words");
    assert_eq!(
        hear(&mut noted, "corrected other: x | y"),
        "character/Mira/my own words/best face"
    );
    assert_eq!(
        notes::lines("[//]: # (cam IMG-020~IMG-034 screen: checkout)")[0]
            .ids
            .len(),
        15
    );
}

#[test]
fn image_tokens_follow_the_providers_examples() {
    assert_eq!(
        image_tokens(Format::Messages, "claude-opus-5-5", 1000, 1000),
        1296
    );
    assert_eq!(
        image_tokens(Format::Messages, "claude-opus-5-5", 1920, 1080),
        2691
    );
    assert_eq!(
        image_tokens(Format::Messages, "claude-opus-5-5", 3840, 2160),
        4784
    );
    assert_eq!(
        image_tokens(Format::Responses, "gpt-6-astra", 1024, 1024),
        1229
    );
}

#[test]
fn a_date_in_a_models_name_is_not_its_version() {
    let models = [
        "gpt-5-2025-08-07",
        "gpt-5-mini-2025-08-07",
        "gpt-5.5",
        "gpt-5.6-sol",
        "openai/gpt-6-astra",
    ];
    assert_eq!(
        models.map(has_breakpoints),
        [false, false, false, true, true]
    );
}

#[test]
fn a_document_that_may_be_cited_stays_in_its_place() {
    let fixed = [true, false].map(|enabled| {
        let source = serde_json::json!({"type": "base64", "media_type": "application/pdf", "data": "JVBERi0="});
        let document = serde_json::json!({"type": "document", "source": source, "citations": {"enabled": enabled}});
        let body = serde_json::json!({"messages": [{"role": "user", "content": [document]}]}).to_string();
        let json = Json::parse(body.as_bytes()).unwrap();
        let view = Format::Messages.read(json.root(), "").unwrap();
        view.messages[0].blocks[0].media().unwrap().fixed
    });
    assert_eq!(fixed, [true, false]);
}

#[test]
#[expect(
    clippy::disallowed_methods,
    reason = "it checks every file in the folder"
)]
fn both_languages_have_the_same_strings() {
    let keys = |path: std::path::PathBuf| {
        let text = std::fs::read_to_string(path).unwrap();
        let entries = text
            .lines()
            .filter(|line| line.starts_with(char::is_alphabetic))
            .filter_map(|line| line.split(' ').next());
        entries
            .map(str::to_owned)
            .collect::<std::collections::BTreeSet<_>>()
    };
    let locales = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../locales");
    for file in std::fs::read_dir(locales.join("en"))
        .unwrap()
        .map(Result::unwrap)
    {
        assert_eq!(
            keys(file.path()),
            keys(locales.join("zh").join(file.file_name())),
            "{file:?}"
        );
    }
}
