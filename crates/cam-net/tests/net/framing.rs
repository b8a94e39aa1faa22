//! WebSocket framing.

use std::io;

use bytes::Bytes;
use cam_net::ws::{Deflate, Event, MAX_PIECE, Reader, Side, Writer};
use futures_util::FutureExt;
use http::HeaderValue;
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use tokio::io::AsyncWriteExt;

fn agreed(answer: &'static str) -> Option<Deflate> {
    Deflate::negotiated(&HeaderValue::from_static(answer))
}

fn peer_of(side: Side) -> Side {
    if side == Side::Client {
        Side::Server
    } else {
        Side::Client
    }
}

fn write(events: &[Event], side: Side, deflate: Option<Deflate>) -> Vec<u8> {
    let mut wire = Vec::new();
    let mut writer = Writer::new(&mut wire, side, deflate);
    for event in events {
        writer.send(event.clone()).now_or_never().unwrap().unwrap();
    }
    wire
}

/// Delivers `wire` in chunks of the given sizes, and cancels the read each time it has to wait.
fn read(
    mut wire: &[u8],
    sizes: &[usize],
    side: Side,
    deflate: Option<Deflate>,
) -> io::Result<Vec<Event>> {
    let (mut near, far) = tokio::io::duplex(wire.len() + 1);
    let mut reader = Reader::new(far, side, deflate);
    let mut sizes = sizes.iter().cycle();
    let mut events = Vec::new();
    while !wire.is_empty() {
        let chunk = wire
            .split_off(..wire.len().min(*sizes.next().unwrap()))
            .unwrap();
        near.write_all(chunk).now_or_never().unwrap()?;
        while let Some(event) = reader.next().now_or_never() {
            events.push(event?);
        }
    }
    Ok(events)
}

/// Joins the pieces of each message where its last piece stood.
fn whole(events: Vec<Event>) -> Vec<Event> {
    let mut message = Vec::new();
    let join = |event| {
        let Event::Data { text, bytes, last } = event else {
            return Some(event);
        };
        message.extend_from_slice(&bytes);
        last.then(|| Event::Data {
            text,
            bytes: std::mem::take(&mut message).into(),
            last,
        })
    };
    events.into_iter().filter_map(join).collect()
}

/// Sizes around each length encoding and each bound, with content from very compressible to not at all.
fn payload() -> impl Strategy<Value = Bytes> {
    let edges = select(vec![
        0,
        0,
        125,
        126,
        1024,
        65_535,
        65_536,
        MAX_PIECE,
        MAX_PIECE + 1,
    ]);
    (
        prop_oneof![6 => 0..300usize, 1 => edges],
        select(vec![0, 0x03, 0xff]),
        any::<u32>(),
    )
        .prop_map(|(size, bits, mut state)| {
            let mut next = || {
                state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                (state >> 24) as u8 & bits
            };
            (0..size).map(|_| next()).collect()
        })
}

fn message() -> impl Strategy<Value = Vec<Event>> {
    (any::<bool>(), vec((payload(), any::<bool>()), 1..4)).prop_map(|(text, pieces)| {
        let count = pieces.len();
        let events = |(index, (bytes, pinged)): (usize, (Bytes, bool))| {
            let ping = pinged.then(|| Event::Ping(bytes.slice(..bytes.len().min(125))));
            ping.into_iter().chain([Event::Data {
                text,
                bytes,
                last: index + 1 == count,
            }])
        };
        pieces.into_iter().enumerate().flat_map(events).collect()
    })
}

fn terms() -> impl Strategy<Value = Option<Deflate>> {
    let answers = vec![
        "",
        "permessage-deflate",
        "permessage-deflate; client_no_context_takeover; server_max_window_bits=9",
        "permessage-deflate; server_no_context_takeover; client_max_window_bits=\"8\"",
    ];
    select(answers).prop_map(agreed)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn messages_survive_any_chunking_and_cancelling(
        messages in vec(message(), 1..5),
        side in select(vec![Side::Client, Side::Server]),
        deflate in terms(),
        sizes in vec(prop_oneof![1..20usize, 1..200_000usize], 1..6),
    ) {
        let sent = [messages.concat(), vec![Event::close(1000, "bye")]].concat();
        let received = read(&write(&sent, side, deflate), &sizes, peer_of(side), deflate).unwrap();
        prop_assert!(whole(received) == whole(sent));
    }

    #[test]
    fn damage_never_panics_or_reads_two_ways(
        message in message(),
        deflate in terms(),
        (place, byte) in (0..40usize, any::<u8>()),
    ) {
        let mut wire = write(&message, Side::Server, deflate);
        let place = place % wire.len();
        wire[place] = byte;
        let outcome = |size| read(&wire, &[size], Side::Client, deflate).map(whole).map_err(|error| error.kind());
        if let (Ok(at_once), Ok(slowly)) = (outcome(usize::MAX), outcome(7)) {
            prop_assert!(at_once == slowly);
        }
    }
}

#[test]
fn the_examples_of_the_rfcs_say_hello() {
    let plain: &[u8] = b"\x81\x05Hello\x01\x03Hel\x80\x02lo";
    let masked: &[u8] = b"\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58";
    let shared_window: &[u8] = b"\xc1\x07\xf2\x48\xcd\xc9\xc9\x07\x00\xc1\x05\xf2\x00\x11\x00\x00";
    let final_block: &[u8] = b"\xc1\x08\xf3\x48\xcd\xc9\xc9\x07\x00\x00";
    let stored: &[u8] = b"\xc1\x0b\x00\x05\x00\xfa\xffHello\x00";
    let compressed = [shared_window, final_block, stored, plain].concat();
    for (wire, side, count) in [
        (plain, Side::Client, 2),
        (masked, Side::Server, 1),
        (&compressed, Side::Client, 6),
    ] {
        for size in [1, usize::MAX] {
            let events = read(wire, &[size], side, agreed("permessage-deflate")).unwrap();
            assert_eq!(whole(events), vec![Event::text("Hello"); count]);
        }
    }
    assert_eq!(
        write(&[Event::text("Hello")], Side::Server, None),
        plain[..7]
    );
    assert_eq!(
        write(
            &[Event::text("Hello")],
            Side::Server,
            agreed("permessage-deflate")
        ),
        shared_window[..9]
    );
}

#[test]
fn a_long_message_comes_in_bounded_pieces_even_when_it_compresses_to_nothing() {
    let size = 20 * MAX_PIECE + 1;
    for deflate in [None, agreed("permessage-deflate")] {
        let wire = write(&[Event::text(vec![b'a'; size])], Side::Server, deflate);
        let sizes = read(&wire, &[usize::MAX], Side::Client, deflate)
            .unwrap()
            .into_iter()
            .map(|event| match event {
                Event::Data { bytes, .. } => bytes.len(),
                other => panic!("{other:?}"),
            });
        let sizes: Vec<_> = sizes.collect();
        assert_eq!(
            (sizes.iter().sum::<usize>(), sizes.iter().max()),
            (size, Some(&MAX_PIECE))
        );
    }
}

#[test]
fn violations_are_errors() {
    let cases: [(&[u8], &str); 8] = [
        (b"\x81\x80\0\0\0\0", "masked"),
        (b"\xa1\x00", "reserved"),
        (b"\x83\x00", "opcode"),
        (b"\xc1\x01\x00", "without agreement"),
        (b"\x80\x00", "out of order"),
        (b"\x01\x00\x81\x00", "out of order"),
        (b"\x09\x00", "control"),
        (b"\x89\x7e\x00\x7e", "control"),
    ];
    for (wire, words) in cases {
        let error = read(wire, &[1], Side::Client, None).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    let cut = Reader::new(&b"\x81\x05Hel"[..], Side::Client, None)
        .next()
        .now_or_never()
        .unwrap();
    assert_eq!(cut.unwrap_err().kind(), io::ErrorKind::UnexpectedEof);
}

#[test]
fn only_a_valid_acceptance_turns_compression_on() {
    assert!(agreed("Permessage-Deflate ; client_max_window_bits = 12").is_some());
    for answer in [
        "x-other",
        "permessage-deflate; client_max_window_bits=16",
        "permessage-deflate; level=1",
    ] {
        assert_eq!(agreed(answer), None, "{answer}");
    }
}
