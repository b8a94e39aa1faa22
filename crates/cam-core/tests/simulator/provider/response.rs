//! Spells the provider's reply in each wire format.

use cam_core::formats::Format;
use serde_json::{Value, json};

use super::Receipt;

/// Returns the body of a response whose output is these messages.
pub fn response_body(format: Format, output: &[Value], receipt: Receipt) -> String {
    let usage = receipt.usage;
    let details = json!({"cached_tokens": usage.read, "cache_write_tokens": usage.written});
    let mut message = output.first().cloned().unwrap_or_default();
    let body = match format {
        Format::Responses => json!({
            "output": output,
            "usage": {"input_tokens": usage.input, "input_tokens_details": details},
        }),
        Format::Messages => json!({
            "type": "message",
            "content": message["content"],
            "input_transformations": vec!["thinking_dropped"; receipt.thinking_dropped],
            "usage": {
                "input_tokens": usage.uncached(),
                "cache_read_input_tokens": usage.read,
                "cache_creation_input_tokens": usage.written,
            },
        }),
        Format::Chat => {
            // A reply has a string where a history may have a list of parts.
            if message["content"].is_array() {
                message["content"] = message["content"][0]["text"].clone();
            }
            json!({
                "choices": [{"message": message, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": usage.input, "prompt_tokens_details": details},
            })
        }
        Format::Gemini => json!({
            "candidates": [{"content": message, "finishReason": "STOP"}],
            "usageMetadata": {
                "promptTokenCount": usage.input,
                "cachedContentTokenCount": usage.read,
            },
        }),
    };
    body.to_string()
}
