//! Which proxy is chosen. Nothing here opens a connection.

use cam_net::{Cause, DecidedBy, Settings};

use crate::peers::*;

async fn choice(
    settings: &Settings,
    variables: &[(&str, &str)],
    url: &str,
) -> Result<(String, DecidedBy), cam_net::Error> {
    let description = client(settings.clone(), variables)
        .describe(&url.parse().unwrap())
        .await?;
    Ok((description.via, description.source))
}

fn with_proxy(proxy: &str) -> Settings {
    Settings {
        proxy: Some(proxy.into()),
        ..Settings::default()
    }
}

#[tokio::test]
async fn loopback_is_always_direct() {
    for host in [
        "127.0.0.1:9",
        "127.8.8.8",
        "[::1]:9",
        "LOCALHOST",
        "app.localhost",
        "0.0.0.0:9",
    ] {
        let chosen = choice(
            &with_proxy("a.test:1"),
            &[("ALL_PROXY", "b.test:2")],
            &format!("http://{host}/"),
        )
        .await;
        assert_eq!(
            chosen.unwrap(),
            ("direct".into(), DecidedBy::Loopback),
            "{host}"
        );
    }
}

#[tokio::test]
async fn bypass_lists_take_domains_ports_and_ranges() {
    let settings = Settings {
        no_proxy: vec!["*.lab.test".into()],
        ..with_proxy("a.test:1")
    };
    let variables = [("NO_PROXY", "corp.test, other.test:8443,10.0.0.0/8")];
    for (hosts, source) in [
        (
            [
                "corp.test",
                "api.corp.test",
                "other.test:8443",
                "10.1.2.3",
                "gpu.lab.test",
            ]
            .as_slice(),
            DecidedBy::NoProxy,
        ),
        (
            ["notcorp.test", "other.test", "192.0.2.1", "localhost.test"].as_slice(),
            DecidedBy::Settings,
        ),
    ] {
        for host in hosts {
            assert_eq!(
                choice(&settings, &variables, &format!("https://{host}/"))
                    .await
                    .unwrap()
                    .1,
                source,
                "{host}"
            );
        }
    }
}

#[tokio::test]
async fn settings_come_before_the_variables_and_those_by_scheme() {
    let https = ("HTTPS_PROXY", "u:pw@s.test:1");
    let http = ("HTTP_PROXY", "p.test:2");
    let all = ("ALL_PROXY", "socks5://a.test");
    let cases = [
        (
            with_proxy("https://c.test:3"),
            vec![https],
            "https://c.test:3",
            DecidedBy::Settings,
        ),
        (
            with_proxy("Direct"),
            vec![https],
            "direct",
            DecidedBy::Settings,
        ),
        (
            Settings::default(),
            vec![https, http, all],
            "http://s.test:1",
            DecidedBy::Environment,
        ),
        (
            Settings::default(),
            vec![http, all],
            "socks5://a.test:1080",
            DecidedBy::Environment,
        ),
        (
            Settings::default(),
            vec![http],
            "http://p.test:2, direct",
            DecidedBy::Environment,
        ),
    ];
    for (settings, variables, via, source) in cases {
        assert_eq!(
            choice(&settings, &variables, "https://provider.test/")
                .await
                .unwrap(),
            (via.into(), source)
        );
    }
}

#[tokio::test]
async fn a_bypass_list_alone_does_not_hide_the_system_proxy() {
    let chosen = choice(
        &Settings::default(),
        &[("NO_PROXY", "localhost")],
        "https://provider.test/",
    )
    .await;
    assert_eq!(chosen.unwrap().1, DecidedBy::System);
}

#[tokio::test]
async fn a_pac_file_decides_by_host() {
    let files = Files::new();
    let script = "\u{feff}function FindProxyForURL(url, host) {\r\n\
                  return shExpMatch(host, 'api.*') ? 'SOCKS5 s.test:1; HTTPS t.test:2; DIRECT' : 'DIRECT'; }";
    let settings = Settings {
        pac: files.write("proxy.pac", script).to_str().map(Into::into),
        ..Settings::default()
    };
    let via = async |url| choice(&settings, &[], url).await.unwrap().0;
    assert_eq!(
        via("https://api.provider.test/").await,
        "socks5://s.test:1, https://t.test:2, direct"
    );
    assert_eq!(via("https://provider.test/").await, "direct");
}

#[tokio::test]
async fn what_cannot_be_read_is_an_error_and_not_direct() {
    let files = Files::new();
    let with_pac = |pac: &str| Settings {
        pac: Some(pac.into()),
        ..Settings::default()
    };
    let cases = [
        (
            with_proxy("ftp://u:s3cr@a.test"),
            vec![],
            "`proxy` in config.toml",
        ),
        (
            Settings::default(),
            vec![("HTTPS_PROXY", "http://u:s3cr@a.test:port")],
            "HTTPS_PROXY",
        ),
        (with_pac("proxy.pac"), vec![], "`pac` in config.toml"),
        (
            with_pac(files.write("page.pac", "<html>").to_str().unwrap()),
            vec![],
            "PAC evaluation failed",
        ),
        (
            with_pac(&format!("http://127.0.0.1:{}/?s3cr", closed_port().await)),
            vec![],
            "cannot load the PAC script",
        ),
    ];
    for (settings, variables, words) in cases {
        let error = choice(&settings, &variables, "https://provider.test/")
            .await
            .unwrap_err();
        assert_eq!(error.cause(), Cause::Settings);
        assert!(
            error.to_string().contains(words) && !error.to_string().contains("s3cr"),
            "{error}"
        );
    }
}
