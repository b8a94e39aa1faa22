//! A private CA, an upstream and proxies, each on a loopback port of its own.

use std::{
    convert::Infallible,
    path::PathBuf,
    sync::{Arc, LazyLock},
};

use bytes::Bytes;
use cam_net::{Body, Client, Error, Settings, full};
use http::{Request, Response, StatusCode, header};
use http_body_util::BodyExt;
use hyper::{body::Incoming, server::conn, service::service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use parking_lot::Mutex;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{RootCertStore, ServerConfig, pki_types::PrivateKeyDer, server::WebPkiClientVerifier};
use tempfile::TempDir;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, copy_bidirectional},
    net::{TcpListener, TcpStream},
};
use tokio_rustls::TlsAcceptor;

pub const USER: &str = "ada";
pub const PASSWORD: &str = "s3cr@t:pw";
/// As they are written in a URL.
pub const USERINFO: &str = "ada:s3cr%40t%3Apw";
const BASIC: &str = "Basic YWRhOnMzY3JAdDpwdw==";

pub static CA: LazyLock<CertifiedIssuer<'static, KeyPair>> = LazyLock::new(|| {
    let mut params = CertificateParams::default();
    params
        .distinguished_name
        .push(DnType::CommonName, "Test CA");
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
});

pub fn issue() -> (rcgen::Certificate, KeyPair) {
    let key = KeyPair::generate().unwrap();
    let mut params = CertificateParams::new(["provider.test".into(), "127.0.0.1".into()]).unwrap();
    // macOS refuses a server certificate that is valid for long or names no purpose.
    let today = rcgen::date_time_ymd(1970, 1, 1) + std::time::UNIX_EPOCH.elapsed().unwrap();
    let day = std::time::Duration::from_secs(86_400);
    (params.not_before, params.not_after) = (today - day, today + day);
    params.extended_key_usages = vec![
        rcgen::ExtendedKeyUsagePurpose::ServerAuth,
        rcgen::ExtendedKeyUsagePurpose::ClientAuth,
    ];
    (params.signed_by(&key, &*CA).unwrap(), key)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Security {
    Plain,
    Tls,
    MutualTls,
}

#[expect(deprecated, reason = "only one provider is compiled in")]
fn acceptor(security: Security) -> Option<TlsAcceptor> {
    let builder = match security {
        Security::Plain => return None,
        Security::Tls => ServerConfig::builder().with_no_client_auth(),
        Security::MutualTls => {
            let mut roots = RootCertStore::empty();
            roots.add(CA.der().clone()).unwrap();
            ServerConfig::builder().with_client_cert_verifier(
                WebPkiClientVerifier::builder(roots.into()).build().unwrap(),
            )
        }
    };
    let (certificate, key) = issue();
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    let mut config = builder
        .with_single_cert(vec![certificate.der().clone()], key)
        .unwrap();
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Some(Arc::new(config).into())
}

pub trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

/// Runs `serve` for each connection, with its number and whether it chose HTTP/2. Returns the port.
pub async fn listen<F: Future<Output = ()> + Send>(
    security: Security,
    serve: impl Fn(Box<dyn Socket>, usize, bool) -> F + Clone + Send + 'static,
) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let acceptor = acceptor(security);
    tokio::spawn(async move {
        for number in 1.. {
            let (socket, _) = listener.accept().await.unwrap();
            let serve = serve.clone();
            let acceptor = acceptor.clone();
            tokio::spawn(async move {
                let Some(acceptor) = acceptor else {
                    return serve(Box::new(socket), number, false).await;
                };
                let Ok(socket) = acceptor.accept(socket).await else {
                    return;
                };
                let http2 = socket.get_ref().1.alpn_protocol() == Some(b"h2");
                serve(Box::new(socket), number, http2).await;
            });
        }
    });
    port
}

/// A port that was ours a moment ago, and on which nothing listens.
pub async fn closed_port() -> u16 {
    TcpListener::bind("127.0.0.1:0")
        .await
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}

/// Answers with the request's body, describes the rest in `x-` headers, and echoes bytes after an upgrade.
pub async fn upstream(security: Security) -> u16 {
    listen(security, |socket, number, http2| async move {
        let service = service_fn(move |request| echo(request, number));
        let socket = TokioIo::new(socket);
        let _ = if http2 {
            conn::http2::Builder::new(TokioExecutor::new())
                .serve_connection(socket, service)
                .await
        } else {
            conn::http1::Builder::new()
                .serve_connection(socket, service)
                .with_upgrades()
                .await
        };
    })
    .await
}

async fn echo(
    mut request: Request<Incoming>,
    connection: usize,
) -> Result<Response<Body>, Infallible> {
    let mut names: Vec<_> = request.headers().keys().map(|name| name.as_str()).collect();
    names.sort_unstable();
    let mut response = Response::builder()
        .header("x-connection", connection)
        .header("x-uri", request.uri().to_string())
        .header("x-headers", names.join(" "));
    if let Some(host) = request.headers().get(header::HOST) {
        response = response.header("x-host", host);
    }
    if request.uri().path() == "/moved" {
        response = response
            .status(StatusCode::TEMPORARY_REDIRECT)
            .header(header::LOCATION, "/");
    }
    if request.headers().contains_key(header::UPGRADE) {
        response = response
            .status(StatusCode::SWITCHING_PROTOCOLS)
            .header(header::UPGRADE, "websocket");
        let upgrade = hyper::upgrade::on(&mut request);
        tokio::spawn(async move {
            let (mut from, mut to) = tokio::io::split(TokioIo::new(upgrade.await.unwrap()));
            tokio::io::copy(&mut from, &mut to).await
        });
    }
    Ok(response
        .body(request.into_body().map_err(Into::into).boxed_unsync())
        .unwrap())
}

pub async fn read_head(socket: &mut Box<dyn Socket>) -> Option<String> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(socket.read_u8().await.ok()?);
    }
    String::from_utf8(head).ok()
}

/// What a proxy was asked for. Whatever that is, it connects to the test's upstream.
pub type Asked = Arc<Mutex<Vec<String>>>;

/// An HTTP proxy that demands Basic credentials, and names `challenge` when it does not get them.
pub async fn http_proxy(
    security: Security,
    upstream: u16,
    challenge: &'static str,
) -> (u16, Asked) {
    let asked = Asked::default();
    let log = asked.clone();
    let serve = move |mut socket: Box<dyn Socket>, _, _| {
        let log = log.clone();
        async move {
            let head = read_head(&mut socket).await.unwrap();
            log.lock().push(head.split(" HTTP/").next().unwrap().into());
            if !head.contains(BASIC) {
                let refusal = format!(
                    "HTTP/1.1 407 No\r\nproxy-authenticate: {challenge}\r\ncontent-length: 0\r\n\r\n"
                );
                return socket.write_all(refusal.as_bytes()).await.unwrap();
            }
            if head.contains("blocked.test") {
                return socket
                    .write_all(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n")
                    .await
                    .unwrap();
            }
            let mut onward = TcpStream::connect(("127.0.0.1", upstream)).await.unwrap();
            if head.starts_with("CONNECT") {
                socket
                    .write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")
                    .await
                    .unwrap();
            } else {
                onward.write_all(head.as_bytes()).await.unwrap();
            }
            let _ = copy_bidirectional(&mut socket, &mut onward).await;
        }
    };
    (listen(security, serve).await, asked)
}

/// A SOCKS proxy: version 5 with a password, or 4a.
pub async fn socks_proxy(upstream: u16) -> (u16, Asked) {
    let asked = Asked::default();
    let log = asked.clone();
    let serve = move |mut socket: Box<dyn Socket>, _, _| {
        let log = log.clone();
        async move {
            let Ok(target) = socks_handshake(&mut socket).await else {
                return;
            };
            log.lock().push(target);
            let mut onward = TcpStream::connect(("127.0.0.1", upstream)).await.unwrap();
            let _ = copy_bidirectional(&mut socket, &mut onward).await;
        }
    };
    (listen(Security::Plain, serve).await, asked)
}

async fn socks_handshake(socket: &mut Box<dyn Socket>) -> std::io::Result<String> {
    async fn counted(socket: &mut Box<dyn Socket>) -> std::io::Result<String> {
        let mut bytes = vec![0; socket.read_u8().await?.into()];
        socket.read_exact(&mut bytes).await?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }
    if socket.read_u8().await? == 4 {
        let _command = socket.read_u8().await?;
        let port = socket.read_u16().await?;
        let _address = socket.read_u32().await?;
        let mut strings = String::new();
        while strings.matches('\0').count() < 2 {
            strings.push(socket.read_u8().await?.into());
        }
        socket.write_all(&[0, 90, 0, 0, 0, 0, 0, 0]).await?;
        return Ok(format!("{}:{port}", strings.trim_matches('\0')));
    }
    counted(socket).await?;
    socket.write_all(&[5, 2]).await?;
    socket.read_u8().await?;
    if (counted(socket).await?, counted(socket).await?) != (USER.into(), PASSWORD.into()) {
        socket.write_all(&[1, 1]).await?;
        return Err(std::io::ErrorKind::PermissionDenied.into());
    }
    socket.write_all(&[1, 0]).await?;
    assert_eq!(
        socket.read_u32().await?,
        0x0501_0003,
        "a request to connect to a name"
    );
    let host = counted(socket).await?;
    let port = socket.read_u16().await?;
    socket.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    Ok(format!("{host}:{port}"))
}

pub struct Files(TempDir);

impl Files {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("证书 ").unwrap())
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn trusting_the_ca(&self) -> Settings {
        Settings {
            ca_files: vec![self.write("ca.pem", CA.pem())],
            ..Settings::default()
        }
    }
}

pub fn client(settings: Settings, variables: &[(&str, &str)]) -> Client {
    Client::with_environment(settings, variables.iter().copied().collect())
}

pub async fn post(
    client: &Client,
    url: &str,
    body: impl Into<Bytes>,
) -> Result<Response<Bytes>, Error> {
    let (head, body) = client
        .send(Request::post(url).body(full(body)).unwrap())
        .await?
        .into_parts();
    Ok(Response::from_parts(
        head,
        body.collect().await.unwrap().to_bytes(),
    ))
}

pub async fn assert_upgrades(client: &Client, url: &str) {
    let request = Request::get(url)
        .header(header::CONNECTION, "Upgrade")
        .header(header::UPGRADE, "websocket");
    let response = client.send(request.body(full("")).unwrap()).await.unwrap();
    assert_eq!(response.status(), StatusCode::SWITCHING_PROTOCOLS);
    let mut socket = TokioIo::new(hyper::upgrade::on(response).await.unwrap());
    socket.write_u32(0xcafe).await.unwrap();
    socket.flush().await.unwrap();
    assert_eq!(socket.read_u32().await.unwrap(), 0xcafe);
}
