//! The reply reader never panics, and reads the same reply however the body was cut into chunks, in every wire format.

#![no_main]

use arbitrary::Arbitrary;
use cam_core::{formats::Format, reply::ReplyReader};
use cam_fuzz::{Chunking, Edit};
use libfuzzer_sys::fuzz_target;

const FORMATS: [Format; 4] = [
    Format::Responses,
    Format::Messages,
    Format::Chat,
    Format::Gemini,
];

/// Events of all four formats, because random bytes would hardly ever nest the right keys. Each `#` is a number.
const SAMPLES: &[&str] = &[
    r#"{"type":"response.output_item.done","item":{"type":"message","role":"assistant","content":[{"type":"output_text","text":"雨\n"}]}}"#,
    r#"{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c#","name":"f","arguments":"{}"}}"#,
    r#"{"type":"response.completed","response":{"output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"a"}]}],"usage":{"input_tokens":#,"input_tokens_details":{"cached_tokens":#,"cache_write_tokens":#}}}}"#,
    r#"{"type":"message_start","message":{"usage":{"input_tokens":#,"cache_read_input_tokens":#,"cache_creation_input_tokens":#},"input_transformations":[{"type":"thinking_dropped"}]}}"#,
    r#"{"type":"content_block_start","index":#,"content_block":{"type":"tool_use","id":"c#","name":"f","input":{}}}"#,
    r#"{"type":"content_block_delta","delta":{"type":"text_delta","text":"雨\ud83d"}}"#,
    r#"{"type":"content_block_delta","delta":{"type":"input_json_delta","partial_json":"{\"a\":"}}"#,
    r#"{"type":"content_block_delta","delta":{"type":"signature_delta","signature":"s#"}}"#,
    r#"{"type":"content_block_stop"}"#,
    r#"{"type":"message_delta","usage":{"input_tokens":#}}"#,
    r#"{"type":"message_stop"}"#,
    r#"{"type":"message","content":[{"type":"thinking","signature":"s"},{"type":"text","text":"a"},{"type":"tool_use","id":"c","name":"f","input":{"a":#}}]}"#,
    r#"{"choices":[{"delta":{"content":"雨"}}]}"#,
    r#"{"choices":[{"delta":{"tool_calls":[{"index":#,"id":"c#","function":{"name":"f","arguments":"{"}}]}}]}"#,
    r#"{"choices":[{"message":{"tool_calls":[{"function":{"arguments":"}"}}]},"finish_reason":"stop"}],"usage":{"prompt_tokens":#,"prompt_tokens_details":{"cached_tokens":#}}}"#,
    "[DONE]",
    r#"{"candidates":[{"content":{"parts":[{"text":"雨"},{"functionCall":{"id":"c#","name":"f","args":{}}}]}}]}"#,
    r#"[{"response":{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":#,"cachedContentTokenCount":#}}}]"#,
];

#[derive(Debug, Arbitrary)]
struct Input {
    chunking: Chunking,
    parts: Vec<Part>,
    edits: Vec<Edit>,
}

#[derive(Debug, Arbitrary)]
enum Part {
    Bytes(Vec<u8>),
    Sample {
        index: u8,
        number: u64,
        framing: Framing,
    },
}

#[derive(Debug, Arbitrary)]
enum Framing {
    PlainJson,
    Event,
    EventAfterBlankLine,
    NamedEventWithCrlf,
}

fuzz_target!(|input: Input| {
    let body = build_body(&input);
    let chunks = input.chunking.split(&body);
    for format in FORMATS {
        assert_eq!(
            read(format, &[&body]),
            read(format, &chunks),
            "the chunks changed a {format:?} reply: {}",
            body.escape_ascii(),
        );
    }
});

fn build_body(input: &Input) -> Vec<u8> {
    let mut body = Vec::new();
    for part in &input.parts {
        match part {
            Part::Bytes(bytes) => body.extend_from_slice(bytes),
            Part::Sample {
                index,
                number,
                framing,
            } => {
                let sample = SAMPLES[usize::from(*index) % SAMPLES.len()];
                let json = sample.replace('#', &number.to_string());
                let framed = match framing {
                    Framing::PlainJson => json,
                    Framing::Event => format!("data: {json}\n\n"),
                    Framing::EventAfterBlankLine => format!("\ndata: {json}\n\n"),
                    Framing::NamedEventWithCrlf => format!("event: e\r\ndata:{json}\r\n\r\n"),
                };
                body.extend_from_slice(framed.as_bytes());
            }
        }
    }
    for edit in &input.edits {
        edit.apply(&mut body);
    }
    body
}

/// Returns the reply's debug form, which has its private fields too.
fn read(format: Format, chunks: &[&[u8]]) -> String {
    let mut reader = ReplyReader::new(format);
    for chunk in chunks {
        reader.feed(chunk);
    }
    reader.end_event();
    format!("{:?}", reader.reply)
}
