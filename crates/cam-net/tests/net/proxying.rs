//! Traffic through each kind of proxy.

use cam_net::{Cause, Settings};
use http::Version;
use tokio::io::AsyncWriteExt;

use crate::peers::*;

const PROVIDER: &str = "https://provider.test/v1";

#[tokio::test]
async fn requests_and_upgrades_pass_an_authenticating_proxy_to_a_private_ca() {
    let files = Files::new();
    let upstream = upstream(Security::Tls).await;
    for (scheme, security) in [("http", Security::Plain), ("https", Security::Tls)] {
        let (port, asked) = http_proxy(security, upstream, "Basic").await;
        let proxy = format!("{scheme}://{USERINFO}@127.0.0.1:{port}");
        let client = client(files.trusting_the_ca(), &[("HTTPS_PROXY", &proxy)]);
        for _ in 0..2 {
            let response = post(&client, PROVIDER, "hi").await.unwrap();
            assert_eq!(
                (response.version(), &response.body()[..]),
                (Version::HTTP_2, &b"hi"[..])
            );
            assert_eq!(response.headers()["x-headers"], "content-length");
        }
        assert_upgrades(&client, PROVIDER).await;
        assert_eq!(*asked.lock(), ["CONNECT provider.test:443"; 2]);
    }
}

#[tokio::test]
async fn plain_http_is_forwarded_but_its_upgrades_are_tunnelled() {
    let (port, asked) = http_proxy(Security::Plain, upstream(Security::Plain).await, "Basic").await;
    let client = client(
        Settings::default(),
        &[("http_proxy", &format!("{USERINFO}@127.0.0.1:{port}"))],
    );
    assert_eq!(
        post(&client, "http://provider.test/v1", "hi")
            .await
            .unwrap()
            .body(),
        "hi"
    );
    assert_upgrades(&client, "http://provider.test/v1").await;
    assert_eq!(
        *asked.lock(),
        ["POST http://provider.test/v1", "CONNECT provider.test:80"]
    );
}

#[tokio::test]
async fn socks_proxies_resolve_the_name() {
    let files = Files::new();
    let upstream = upstream(Security::Tls).await;
    for scheme in ["socks5", "socks5h", "socks4a"] {
        let (port, asked) = socks_proxy(upstream).await;
        let client = client(
            files.trusting_the_ca(),
            &[(
                "ALL_PROXY",
                &format!("{scheme}://{USERINFO}@127.0.0.1:{port}"),
            )],
        );
        assert_eq!(post(&client, PROVIDER, "hi").await.unwrap().body(), "hi");
        assert_upgrades(&client, PROVIDER).await;
        assert_eq!(*asked.lock(), ["provider.test:443"; 2]);
    }
}

#[tokio::test]
async fn a_downloaded_pac_script_fails_over_and_takes_the_configured_credentials() {
    let (proxy, asked) = http_proxy(Security::Plain, upstream(Security::Tls).await, "Basic").await;
    let dead = closed_port().await;
    let script_port = listen(Security::Plain, move |mut socket, _, _| async move {
        let script = format!(
            "function FindProxyForURL(url, host) {{
               return dnsDomainIs(host, '.test') ? 'PROXY 127.0.0.1:{dead}; PROXY 127.0.0.1:{proxy}' : 'PROXY 127.0.0.1:{dead}';
             }}"
        );
        let response = match read_head(&mut socket).await.unwrap() {
            head if head.starts_with("GET /old ") => "HTTP/1.0 302 Found\r\nlocation: /proxy.pac\r\n\r\n".into(),
            _ => format!("HTTP/1.0 200 OK\r\n\r\n{script}"),
        };
        socket.write_all(response.as_bytes()).await.unwrap();
    })
    .await;
    let files = Files::new();
    let settings = Settings {
        pac: Some(format!("http://127.0.0.1:{script_port}/old")),
        proxy_credentials: Some(format!("{USER}:{PASSWORD}")),
        ..files.trusting_the_ca()
    };
    assert_eq!(
        post(&client(settings, &[]), PROVIDER, "hi")
            .await
            .unwrap()
            .body(),
        "hi"
    );
    assert_eq!(asked.lock().len(), 1);
}

#[tokio::test]
async fn failures_name_the_proxy_and_never_its_password() {
    let dead = closed_port().await;
    let (basic, _) = http_proxy(Security::Plain, dead, "Basic realm=\"office\"").await;
    let (ntlm, _) = http_proxy(Security::Plain, dead, "NTLM").await;
    let (socks, _) = socks_proxy(dead).await;
    let cases = [
        (
            "http://",
            basic,
            PROVIDER,
            Cause::ProxyCredentials,
            "asks for a user name and password",
        ),
        (
            "http://ada:s3cr@",
            basic,
            PROVIDER,
            Cause::ProxyCredentials,
            "refused our user name and password",
        ),
        (
            "http://ada:s3cr@",
            basic,
            "http://provider.test/",
            Cause::ProxyCredentials,
            "refused our user name",
        ),
        (
            "http://ada:s3cr@",
            ntlm,
            PROVIDER,
            Cause::Proxy,
            "asks for NTLM authentication",
        ),
        (
            &format!("http://{USERINFO}@"),
            basic,
            "https://blocked.test/",
            Cause::Proxy,
            "blocked.test:443: it answered 403",
        ),
        (
            "http://ada:s3cr@",
            dead,
            PROVIDER,
            Cause::Proxy,
            "cannot reach the proxy",
        ),
        (
            "socks5://ada:s3cr@",
            socks,
            PROVIDER,
            Cause::Proxy,
            "credentials",
        ),
    ];
    for (prefix, port, url, cause, words) in cases {
        let settings = Settings {
            proxy: Some(format!("{prefix}127.0.0.1:{port}")),
            ..Settings::default()
        };
        assert!(!format!("{settings:?}").contains("s3cr"));
        let error = post(&client(settings, &[]), url, "").await.unwrap_err();
        let message = error.to_string();
        assert_eq!(
            (error.cause(), error.never_arrived()),
            (cause, true),
            "{message}"
        );
        assert!(
            message.contains(words) && message.contains(&format!("://127.0.0.1:{port}")),
            "{message}"
        );
        assert!(!message.contains("s3cr"), "{message}");
    }
}
