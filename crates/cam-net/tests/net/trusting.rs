//! Which certificates are believed.

use cam_net::{Cause, Settings};

use crate::peers::*;

async fn secure_url(security: Security) -> String {
    format!("https://127.0.0.1:{}/", upstream(security).await)
}

#[tokio::test]
async fn an_unknown_ca_is_refused_with_advice() {
    let error = post(
        &client(Settings::default(), &[]),
        &secure_url(Security::Tls).await,
        "",
    )
    .await
    .unwrap_err();
    assert_eq!(
        (error.cause(), error.never_arrived()),
        (Cause::Certificate, true)
    );
    assert!(error.to_string().contains("ca_files"), "{error}");
}

#[tokio::test]
async fn the_variables_that_agents_honour_add_a_ca() {
    let files = Files::new();
    let url = secure_url(Security::Tls).await;
    let path = files.write("ca.pem", CA.pem());
    for name in [
        "NODE_EXTRA_CA_CERTS",
        "CODEX_CA_CERTIFICATE",
        "SSL_CERT_FILE",
    ] {
        let client = client(Settings::default(), &[(name, path.to_str().unwrap())]);
        assert_eq!(post(&client, &url, name).await.unwrap().body(), name);
    }
}

#[tokio::test]
async fn a_ca_file_works_as_people_save_it() {
    let files = Files::new();
    let url = secure_url(Security::Tls).await;
    let notepad = format!(
        "\u{feff}{}",
        CA.pem().replace("\r\n", "\n").replace('\n', "\r\n")
    );
    let bundle = format!(
        "# Another\n{}\nsubject=Test CA\n{}",
        issue().0.pem(),
        CA.pem()
    );
    for content in [notepad.as_bytes(), bundle.as_bytes(), CA.der()] {
        let settings = Settings {
            ca_files: vec![files.write("ca.cer", content)],
            ..Settings::default()
        };
        assert_eq!(
            post(&client(settings, &[]), &url, "hi")
                .await
                .unwrap()
                .body(),
            "hi"
        );
    }
}

#[tokio::test]
async fn a_bad_ca_file_fails_from_the_settings_until_mended_and_only_warns_from_a_variable() {
    let files = Files::new();
    let url = secure_url(Security::Tls).await;
    let bad = files.write("bad.pem", "<html>");
    let warned = client(
        files.trusting_the_ca(),
        &[("NODE_EXTRA_CA_CERTS", bad.to_str().unwrap())],
    );
    post(&warned, &url, "").await.unwrap();
    let warnings = warned
        .describe(&url.parse().unwrap())
        .await
        .unwrap()
        .warnings;
    assert!(
        matches!(&warnings[..], [only] if only.to_string().contains("NODE_EXTRA_CA_CERTS")),
        "{warnings:?}"
    );

    let failing = client(
        Settings {
            ca_files: vec![bad],
            ..Settings::default()
        },
        &[],
    );
    let error = post(&failing, &url, "").await.unwrap_err();
    assert!(
        error
            .to_string()
            .contains("bad.pem: it holds no certificate"),
        "{error}"
    );
    files.write("bad.pem", CA.pem());
    post(&failing, &url, "").await.unwrap();
}

#[tokio::test]
async fn a_client_certificate_is_presented() {
    let files = Files::new();
    let url = secure_url(Security::MutualTls).await;
    post(&client(files.trusting_the_ca(), &[]), &url, "")
        .await
        .unwrap_err();
    let (certificate, key) = issue();
    let client_certificate = Some(files.write("me.pem", certificate.pem() + &key.serialize_pem()));
    let client = client(
        Settings {
            client_certificate,
            ..files.trusting_the_ca()
        },
        &[],
    );
    assert_eq!(post(&client, &url, "hi").await.unwrap().body(), "hi");
}

#[tokio::test]
async fn claude_codes_client_certificate_is_presented() {
    let files = Files::new();
    let url = secure_url(Security::MutualTls).await;
    let (certificate, key) = issue();
    let certificate = files.write("me.crt", certificate.pem());
    let key = files.write("me.key", key.serialize_pem());
    let variables = [
        ("CLAUDE_CODE_CLIENT_CERT", certificate.to_str().unwrap()),
        ("CLAUDE_CODE_CLIENT_KEY", key.to_str().unwrap()),
    ];
    let client = client(files.trusting_the_ca(), &variables);
    assert_eq!(post(&client, &url, "hi").await.unwrap().body(), "hi");
}
