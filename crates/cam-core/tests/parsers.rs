//! Laws of the lifter, the JSON index, the splicer and the reply reader, held against `serde_json`.

use std::{collections::HashMap, io::Write};

use base64::{Engine as _, engine::general_purpose::STANDARD};
use cam_core::{
    exchange::{Blame, Failure},
    formats::Format,
    hash::Digest,
    json::{self, Json, JsonError, MAX_DEPTH},
    lift::{BLOCK, Lifter, MAX_ATTACHMENT, Sink, Skeleton, TooLarge},
    reply::ReplyReader,
    splice::Splices,
};
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::{Value, json};

#[derive(Default)]
struct Memory {
    run: Vec<u8>,
    kept: HashMap<Digest, Vec<u8>>,
}

impl Sink for Memory {
    fn take(&mut self, block: &[u8]) -> bool {
        let sound = STANDARD.decode(block).is_ok() && !block.ends_with(b"=");
        self.run.extend(if sound { block } else { &[] });
        sound
    }

    fn finish(&mut self, block: &[u8]) -> Option<Digest> {
        let text = [&self.run, block].concat();
        let digest = Digest::of(&STANDARD.decode(&text).ok()?);
        self.run.clear();
        self.kept.insert(digest, text);
        Some(digest)
    }

    fn give_back(&mut self, text: &mut Vec<u8>) -> std::io::Result<()> {
        text.append(&mut self.run);
        Ok(())
    }
}

impl Memory {
    fn fill(&self, skeleton: &Skeleton) -> Vec<u8> {
        let mut body = skeleton.text.clone();
        for hole in skeleton.holes.iter().rev() {
            let mut text = hole.spelling.spell(self.kept[&hole.blob.digest].clone(), 0);
            text.extend(hole.spelling.ending());
            assert_eq!(text.len() as u64, hole.blob.length);
            body.splice(hole.at..hole.at, text);
        }
        body
    }
}

fn chunks<'a>(body: &'a [u8], cuts: &[Index]) -> Vec<&'a [u8]> {
    let mut ends: Vec<_> = cuts
        .iter()
        .map(|cut| cut.index(body.len() + 1))
        .chain([0, body.len()])
        .collect();
    ends.sort();
    ends.windows(2)
        .map(|pair| &body[pair[0]..pair[1]])
        .collect()
}

fn lift<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> (Skeleton, Memory) {
    let mut lifter = Lifter::new(Memory::default());
    chunks
        .into_iter()
        .for_each(|chunk| lifter.write_all(chunk).unwrap());
    lifter.finish().unwrap()
}

fn png_base64(bytes: usize, seed: u8) -> String {
    STANDARD.encode(
        [
            &b"\x89PNG\r\n\x1a\n"[..],
            &(0..bytes)
                .map(|at| (at as u8).wrapping_mul(seed))
                .collect::<Vec<_>>(),
        ]
        .concat(),
    )
}

/// Pictures of the sizes at which the lifter changes its ways, sound and spoilt.
fn picture() -> impl Strategy<Value = String> {
    let block = BLOCK / 4 * 3 - 8;
    let size = prop_oneof![4 => 0..1200usize, 1 => block - 4..block + 4, 1 => 2 * block - 1..2 * block + 2];
    let start = prop::sample::select(vec![
        "",
        "data:image/png;base64,",
        "data:application/pdf;base64,",
        "see \"",
    ]);
    let end = prop::sample::select(vec!["", "", "", "\n", "!", "\\", "\""]);
    (start, size, any::<u8>(), end)
        .prop_map(|(start, size, seed, end)| format!("{start}{}{end}", png_base64(size, seed)))
}

fn document() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        (-1000..1000).prop_map(|eighths| json!(f64::from(eighths) / 8.0)),
        r#"[a-z"\\/\n\u{0}雨😀]{0,8}"#.prop_map(Value::from),
        picture().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 16, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            vec((r#"[a-z"\\]{0,3}"#, inner), 0..4).prop_map(Value::from_iter)
        ]
    })
}

fn spelled(document: &Value, pretty: bool) -> Vec<u8> {
    if pretty {
        format!("{document:#}\r\n")
    } else {
        document.to_string()
    }
    .into_bytes()
}

fn rebuilt(value: json::Value<'_>) -> Value {
    match value.source()[0] {
        b'[' => value.items().map(rebuilt).collect(),
        b'{' => value
            .members()
            .map(|(key, value)| (key.text().into_owned(), rebuilt(value)))
            .collect(),
        b'"' => value.text().into(),
        _ => serde_json::from_slice(value.source()).unwrap(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_skeleton_and_its_blobs_are_the_body_whatever_the_chunks(document in document(), pretty: bool, cuts in vec(any::<Index>(), 0..12), end: Index) {
        let whole = spelled(&document, pretty);
        for body in [&whole[..], &whole[..end.index(whole.len())]] {
            let (skeleton, memory) = lift(chunks(body, &cuts));
            prop_assert!(memory.fill(&skeleton) == body);
            prop_assert_eq!(skeleton.length(), body.len() as u64);
            prop_assert!(skeleton == lift([body]).0);
            prop_assert!(body.len() > 5000 || skeleton == lift(body.chunks(1)).0);
        }
        prop_assert!(serde_json::from_slice::<Value>(&lift([&whole[..]]).0.text).is_ok());
    }

    #[test]
    fn the_index_reads_what_serde_json_reads(document in document(), pretty: bool) {
        let text = spelled(&document, pretty);
        prop_assert_eq!(rebuilt(Json::parse(&text).unwrap().root()), document);
    }

    #[test]
    fn the_index_refuses_the_structures_that_serde_json_refuses(text in r#"([\[\]{}:, ]|"a"|1|-|\.|e|true|nul){0,9}"#) {
        prop_assert_eq!(Json::parse(text.as_bytes()).is_ok(), serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok());
    }

    #[test]
    fn bytes_outside_a_splice_never_change(document in document(), cuts in vec(any::<Index>(), 0..9), with in "[a-z]{0,3}") {
        let (skeleton, memory) = lift([&spelled(&document, false)[..]]);
        let (mut splices, mut expected, mut at) = (Splices::default(), Skeleton::default(), 0);
        for (index, chunk) in chunks(&skeleton.text, &cuts).into_iter().enumerate() {
            let range = at..at + chunk.len();
            at = range.end;
            if index % 2 == 0 {
                let mut kept = Skeleton::default();
                kept.push_from(&skeleton, range);
                expected.push(&memory.fill(&kept));
            } else {
                splices.replace(range, with.clone());
                expected.push(with.as_bytes());
            }
        }
        prop_assert!(memory.fill(&splices.apply(&skeleton).skeleton) == expected.text);
    }

    #[test]
    fn removing_items_leaves_the_others(removed in vec(any::<bool>(), 0..6), pretty: bool) {
        let text = spelled(&(0..removed.len()).collect(), pretty);
        let (json, mut splices) = (Json::parse(&text).unwrap(), Splices::default());
        splices.remove(json.root().items().map(|item| item.span()).zip(removed.iter().copied()));
        let left: Vec<usize> = serde_json::from_slice(&splices.apply(&lift([&text[..]]).0).skeleton.text).unwrap();
        prop_assert_eq!(left, (0..removed.len()).filter(|&index| !removed[index]).collect::<Vec<_>>());
    }

    #[test]
    fn a_reply_reads_the_same_whatever_the_chunks(words in vec(r#"[a-z"\n雨]{0,6}"#, 0..5), cuts in vec(any::<Index>(), 0..12), crlf: bool) {
        let events = words.iter().map(|text| json!({"choices": [{"delta": {"content": text}}]}).to_string()).chain(["[DONE]".to_owned()]);
        let stream: String = events.map(|event| format!(": ping\n\ndata: {event}\n\n").replace('\n', if crlf { "\r\n" } else { "\n" })).collect();
        let mut reader = ReplyReader::new(Format::Chat);
        chunks(stream.as_bytes(), &cuts).into_iter().for_each(|chunk| reader.feed(chunk));
        prop_assert_eq!((reader.reply.text, reader.reply.is_done), (words.concat(), true));
    }

    #[test]
    fn no_error_text_upsets_its_readers(text in r"(messages|input|\.content|\.[0-9]{1,22}|\[1\]|image|exceeds|pixels| |雨|>){0,12}", status: u16) {
        let (skeleton, _) = lift([&br#"{"messages":[{"content":[1,2]}],"input":[0,[]]}"#[..]]);
        let blame = Blame::find(&text, &skeleton.text, &Splices::default().apply(&skeleton));
        prop_assert_eq!(blame.and_then(|blame| blame.translated), None);
        let is_worded = matches!(Failure::of(status, &text, true), Failure::Worded(_));
        prop_assert!(!is_worded || text.contains("image") || matches!(status, 413 | 1009));
    }
}

#[test]
fn long_pictures_are_lifted_and_other_text_is_not() {
    let long = png_base64(3 * BLOCK, 7);
    let body = json!([
        format!("data:image/png;base64,{long}"),
        long,
        png_base64(9, 7),
        "A".repeat(5000)
    ])
    .to_string();
    let (skeleton, _) = lift(body.as_bytes().chunks(1000));
    assert_eq!(
        skeleton
            .holes
            .iter()
            .map(|hole| hole.blob.length)
            .collect::<Vec<_>>(),
        [long.len() as u64; 2]
    );
    assert!(skeleton.text.len() < 5100);
}

/// Writes base64 for a JSON string as one of the common encoders does.
fn written_by(encoder: usize, base64: &str) -> String {
    let wrapped = |width: usize, line_break: &str| {
        let lines = base64.as_bytes().chunks(width);
        let lines: Vec<_> = lines.map(String::from_utf8_lossy).collect();
        lines.join(line_break)
    };
    match encoder {
        0 => base64.replace('/', "\\/"),
        1 => base64.replace('+', "\\u002B"),
        2 => base64.replace('=', "\\u003d"),
        3 => wrapped(76, "\\n") + "\\n",
        4 => wrapped(64, "\\r\\n").replace('/', "\\/"),
        5 => base64.replace('/', "_").replace('+', "-").replace('=', ""),
        _ => format!("{base64}\\n"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 80, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn escaped_and_wrapped_base64_is_lifted_as_the_same_file(encoder in 0..7usize, size in 1000..3 * BLOCK, seed: u8, cuts in vec(any::<Index>(), 0..5)) {
        let base64 = png_base64(size, seed | 1);
        let body = format!(r#"["data:image\/png;base64,{0}","{0}"]"#, written_by(encoder, &base64));
        let (skeleton, memory) = lift(chunks(body.as_bytes(), &cuts));
        prop_assert_eq!(&skeleton.text[..], br#"["data:image\/png;base64,",""]"#);
        prop_assert!(memory.kept.values().eq([base64.as_bytes()]));
        prop_assert!(memory.fill(&skeleton) == body.as_bytes());
    }

    #[test]
    fn base64_that_changes_its_spelling_keeps_its_bytes(encoders in [0..7usize, 0..7usize], size in 1000..3 * BLOCK, turn: Index, end in r"(\\|\\n|\\u00|=|!){0,2}") {
        let base64 = png_base64(size, 7);
        let (first, second) = base64.split_at(turn.index(base64.len()));
        let body = format!("\"{}{}{end}\"", written_by(encoders[0], first), written_by(encoders[1], second));
        let (skeleton, memory) = lift([body.as_bytes()]);
        prop_assert!(memory.fill(&skeleton) == body.as_bytes());
    }
}

#[test]
fn an_endless_picture_is_refused_at_the_limit() {
    struct Void;
    impl Sink for Void {
        fn take(&mut self, _: &[u8]) -> bool {
            true
        }
        fn finish(&mut self, _: &[u8]) -> Option<Digest> {
            None
        }
        fn give_back(&mut self, _: &mut Vec<u8>) -> std::io::Result<()> {
            Ok(())
        }
    }
    let (mut lifter, megabyte) = (Lifter::new(Void), vec![b'A'; 1 << 20]);
    lifter.write_all(b"\"iVBORw0KGgo").unwrap();
    let error = (0..=MAX_ATTACHMENT >> 20)
        .find_map(|_| lifter.write_all(&megabyte).err())
        .unwrap();
    assert_eq!(error.downcast::<TooLarge>().unwrap(), TooLarge::Attachment);
}

#[test]
fn depth_is_bounded_and_half_a_surrogate_pair_is_read() {
    let nested =
        |depth: usize| Json::parse(("[".repeat(depth) + &"]".repeat(depth)).as_bytes()).err();
    assert_eq!(
        [nested(MAX_DEPTH), nested(MAX_DEPTH + 1), nested(100_000)],
        [None, Some(JsonError::TooDeep), Some(JsonError::TooDeep)]
    );
    assert!(
        Json::parse(br#""cut \ud83d""#)
            .unwrap()
            .root()
            .text()
            .starts_with("cut \u{fffd}")
    );
}

#[test]
fn an_error_gets_the_agents_own_positions_back() {
    let (skeleton, _) = lift([&br#"{"messages":[{"content":"a"},{"content":["b","image"]}]}"#[..]]);
    let (json, mut splices) = (Json::parse(&skeleton.text).unwrap(), Splices::default());
    let messages = json.root().get("messages");
    let image = messages.at(1).get("content").at(1);
    splices.after(messages.at(0), ["{}".to_owned().into()]);
    splices.before(image, ["\"label\"".to_owned().into()]);
    let blame = Blame::find(
        "messages.2.content.2.image.source: bad",
        &skeleton.text,
        &splices.apply(&skeleton),
    );
    assert_eq!(
        blame,
        Some(Blame {
            span: image.span(),
            translated: Some("messages.1.content.1.image.source: bad".to_owned())
        })
    );
}

#[test]
fn a_document_that_may_be_cited_stays_in_its_place() {
    let fixed = [true, false].map(|enabled| {
        let source = json!({"type": "base64", "media_type": "application/pdf", "data": "JVBERi0="});
        let document =
            json!({"type": "document", "source": source, "citations": {"enabled": enabled}});
        let body = json!({"messages": [{"role": "user", "content": [document]}]}).to_string();
        let json = Json::parse(body.as_bytes()).unwrap();
        let request = Format::Messages.read(json.root(), "").unwrap();
        request.messages[0].blocks[0].media().unwrap().is_fixed
    });
    assert_eq!(fixed, [true, false]);
}
