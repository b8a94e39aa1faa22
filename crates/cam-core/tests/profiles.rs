//! The built-in facts about endpoints.

use cam_core::{
    cost::file_tokens,
    formats::Format,
    profiles::{Endpoint, Profile},
    state::FileInfo,
    units::Tokens,
};

fn profile(format: Format, upstream: &str, model: &str) -> Profile {
    Profile::of(Endpoint::new(format, upstream, model), &[])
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

#[test]
fn a_model_has_its_own_price_for_cached_tokens_in_every_format() {
    for (model, price) in [
        ("gpt-6-astra", 0.1),
        ("gpt-6.3-astra", 0.05),
        ("gpt-4.1-mini", 0.25),
        ("gpt-4o", 0.5),
        ("deepseek-flash", 0.02),
        ("gemini-3-pro", 0.1),
        ("gemini-4-pro", 0.05),
    ] {
        let found = profile(Format::Chat, "example.com", model);
        assert_eq!(found.cache_read, price, "{model}");
    }
    let claude = profile(Format::Chat, "example.com", "anthropic/claude-opus-4.8");
    assert_eq!((claude.cache_write, claude.max_patches), (1.25, 4784));
}

#[test]
fn an_openai_request_says_for_how_long_it_is_cached() {
    use std::time::Duration;

    use cam_core::{json::Json, request::Caching};

    let hours = |count: u64| Caching::For(Duration::from_secs(count * 3600));
    for (member, caching) in [
        (r#""prompt_cache_retention":"24h""#, hours(24)),
        (r#""prompt_cache_retention":"in_memory""#, Caching::Default),
        (r#""prompt_cache_options":{"ttl":"12h"}"#, hours(12)),
        (r#""prompt_cache_options":{"ttl":"60m"}"#, hours(1)),
        (
            r#""prompt_cache_options":{"mode":"explicit"}"#,
            Caching::Off,
        ),
    ] {
        let body = format!(r#"{{"input":[],"messages":[],{member}}}"#);
        let json = Json::parse(body.as_bytes()).unwrap();
        for format in [Format::Responses, Format::Chat] {
            assert_eq!(format.read(json.root(), "").unwrap().caching, caching);
        }
    }
}

#[test]
fn a_name_alone_does_not_keep_files_in_a_tools_result() {
    for (upstream, server, call_id, stays) in [
        ("api.anthropic.com", "", "any", true),
        ("gateway.example.com", "", "toolu_bdrk_01", true),
        ("gateway.example.com", "", "call_1a2b3c4d", false),
        ("localhost:11434", "ollama", "toolu_01", false),
    ] {
        let endpoint = Endpoint {
            server,
            call_id,
            ..Endpoint::new(Format::Messages, upstream, "claude-sonnet-4-5")
        };
        let found = Profile::of(endpoint, &[]);
        assert_eq!(found.files_in_tool_results, stays, "{endpoint:?}");
    }
}
