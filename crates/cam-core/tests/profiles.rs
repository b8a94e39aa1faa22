//! The built-in facts about endpoints.

use cam_core::{
    cost::file_tokens,
    formats::Format,
    profiles::{Endpoint, Profile},
    state::FileInfo,
    units::Tokens,
};

fn profile(format: Format, upstream: &str, model: &str) -> Profile {
    let endpoint = Endpoint {
        format,
        upstream,
        vendor_host: None,
        model,
    };
    Profile::of(endpoint, &[])
}

#[test]
fn image_tokens_follow_the_providers_examples() {
    let claude = profile(Format::Messages, "api.anthropic.com", "claude-opus-5-5");
    let gpt = profile(Format::Responses, "api.openai.com", "gpt-6-astra");
    let cases = [
        (&claude, 1000, 1000, 1296),
        (&claude, 1920, 1080, 2691),
        (&claude, 3840, 2160, 4784),
        (&gpt, 1024, 1024, 1229),
    ];
    for (profile, width, height, tokens) in cases {
        let image = FileInfo {
            width,
            height,
            ..FileInfo::default()
        };
        assert_eq!(file_tokens(profile, &image), Tokens(tokens));
    }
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
        models.map(
            |model| profile(Format::Responses, "api.openai.com", model).cache_needs_breakpoints
        ),
        [false, false, false, true, true]
    );
}
