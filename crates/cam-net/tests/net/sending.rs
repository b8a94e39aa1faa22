//! Requests arrive as they were given, and connections are reused with care.

use bytes::Bytes;
use cam_net::{BoxError, Cause, Settings, full};
use futures_util::stream;
use http::{Request, StatusCode, Version};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::peers::*;

#[tokio::test]
async fn only_host_is_added_and_redirects_are_not_followed() {
    let port = upstream(Security::Plain).await;
    let request = Request::get(format!("http://127.0.0.1:{port}/moved?a=%2F"))
        .header("host", "engine")
        .header("x-a", "1");
    let response = client(Settings::default(), &[])
        .send(request.body(full("")).unwrap())
        .await
        .unwrap();
    assert_eq!(response.status(), StatusCode::TEMPORARY_REDIRECT);
    assert_eq!(response.headers()["x-uri"], "/moved?a=%2F");
    assert_eq!(response.headers()["x-headers"], "host x-a");
    assert_eq!(response.headers()["x-host"], format!("127.0.0.1:{port}"));
}

#[tokio::test]
async fn tls_shares_one_http2_connection_and_upgrades_take_http1() {
    let files = Files::new();
    let client = client(files.trusting_the_ca(), &[]);
    let url = format!("https://127.0.0.1:{}/", upstream(Security::Tls).await);
    for body in [vec![], vec![1], vec![2; 5 << 20]] {
        let response = post(&client, &url, body.clone()).await.unwrap();
        assert_eq!(response.version(), Version::HTTP_2);
        assert_eq!(response.headers()["x-connection"], "1");
        assert!(*response.body() == body);
    }
    assert_upgrades(&client, &url).await;
}

#[tokio::test]
async fn both_bodies_stream() {
    let port = upstream(Security::Plain).await;
    let (chunks, mut pending) = tokio::sync::mpsc::channel::<Bytes>(1);
    let frames = stream::poll_fn(move |cx| {
        pending
            .poll_recv(cx)
            .map(|chunk| chunk.map(Frame::data).map(Ok::<_, BoxError>))
    });
    let request = Request::post(format!("http://127.0.0.1:{port}/"))
        .body(StreamBody::new(frames).boxed_unsync());
    let mut echoed = client(Settings::default(), &[])
        .send(request.unwrap())
        .await
        .unwrap()
        .into_body();
    for chunk in ["one", "two"] {
        chunks.send(chunk.into()).await.unwrap();
        assert_eq!(
            echoed.frame().await.unwrap().unwrap().into_data().unwrap(),
            chunk
        );
    }
}

/// Echoes one four-byte request on each connection, then reads the head of one more and hangs up.
async fn upstream_that_answers_once() -> String {
    let serve = move |mut socket: Box<dyn Socket>, number, _| async move {
        read_head(&mut socket).await.unwrap();
        let body = socket.read_u32().await.unwrap().to_be_bytes();
        let head =
            format!("HTTP/1.1 200 OK\r\nx-connection: {number}\r\ncontent-length: 4\r\n\r\n");
        socket
            .write_all(&[head.as_bytes(), &body].concat())
            .await
            .unwrap();
        read_head(&mut socket).await;
    };
    format!("http://127.0.0.1:{}/", listen(Security::Plain, serve).await)
}

#[tokio::test]
async fn a_stale_pooled_connection_is_no_failure() {
    let client = client(Settings::default(), &[]);
    let url = upstream_that_answers_once().await;
    for (connection, body) in [("1", "once"), ("2", "more"), ("3", "last")] {
        let response = post(&client, &url, body).await.unwrap();
        assert_eq!(response.headers()["x-connection"], connection);
        assert_eq!(response.body(), body);
    }
}

#[tokio::test]
async fn a_request_cut_on_a_new_connection_is_not_repeated() {
    let heads = Asked::default();
    let log = heads.clone();
    let port = listen(Security::Plain, move |mut socket, _, _| {
        let log = log.clone();
        async move {
            let head = read_head(&mut socket).await;
            log.lock().extend(head);
        }
    })
    .await;
    let error = post(
        &client(Settings::default(), &[]),
        &format!("http://127.0.0.1:{port}/"),
        "once",
    )
    .await
    .unwrap_err();
    assert_eq!(
        (error.cause(), error.never_arrived()),
        (Cause::Interrupted, false)
    );
    assert_eq!(heads.lock().len(), 1);
}

#[tokio::test]
async fn an_unreachable_upstream_is_named_without_the_rest_of_its_url() {
    let port = closed_port().await;
    let url = format!("http://me:hidden@127.0.0.1:{port}/hidden?key=hidden");
    let error = post(&client(Settings::default(), &[]), &url, "")
        .await
        .unwrap_err();
    assert_eq!(
        (error.cause(), error.never_arrived()),
        (Cause::Unreachable, true)
    );
    let message = error.to_string();
    assert!(
        message.starts_with(&format!("cannot reach 127.0.0.1:{port}: ")),
        "{message}"
    );
    assert!(
        message.contains("refused") && !message.contains("hidden"),
        "{message}"
    );
}
