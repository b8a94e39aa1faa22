//! What is taken out of the words that are stored, and what is left for search.

use cam_core::picture_text::without_credentials;

#[test]
fn a_credential_is_masked_and_the_words_around_it_stay() {
    // Each text has its credential between « and ».
    for marked in [
        "open https://«admin:hunter2pw»@example.com/app?tab=billing&token=«abc» now",
        "postgres://«me:p@ss»@db/main",
        "https://s3.test/a.png?X-Amz-Signature=«9f8e7d6c5b4a39281706»#page=2",
        "https://app.test/back#access_token=«ya29abcdefgh»&state=ok",
        "«sk-proj-TITLEKEY1234567890abcdef» is my key",
        "用«ghp_16C7e42F292c6912E7710c838347Ae178B4a»登录",
        "id «AKIAIOSFODNN7EXAMPLE».",
        "«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.dBjftJeZ4CVP-mB92K27uhbU» expired",
        "-H 'Authorization: Bearer «abcDEF123456»' next",
        "Authorization: Basic «dXNlcjpwYXNz» next",
        "send Bearer «0a1b2c3d4e5f» along",
        "export OPENAI_API_KEY=«abcd1234efgh» && run",
        "my API key is «abcd1234efgh», thanks",
        "DB_PASSWORD=«swordfish» npm start",
        r#"{"password": «"correct horse"», "user": "mira"}"#,
        "the password is «hunter2». Log in.",
        "密码是«123456»，请登录",
        "deploy --token «abcd1234efgh» --prod",
        "curl -s -u mira:«swordfish» example.com",
        "mysql -u root -p«swordfish» shop",
        "-----BEGIN PRIVATE KEY-----« MIIEvQIBADANBgkqhkiG9w0BAQEFAASC BKcwggSj »-----END",
        "PRIVATE KEY-----« MIIEvQIBADANBgkqhkiG9w0BAQEFAASC »-----END RSA PRIVATE KEY----- Why does the deploy fail in staging now",
        "postgres://«me:p#s?s»@db/main and https://«ghtoken1»@git.test/a",
        "https://a.test/?code=«4f0AbCdE12»&key=«AIzaSy12ab»&stripe_key=«x8Kq2Lm9Zp»&s=«9f8e7d6c5b4a3928170612ab»",
        "https://a.test/?authCode=«4f0AbCdE12»&sig=«4f0AbCdE12»&keyId=«4f0AbCdE12»&JSESSIONID=«4f0AbCdE12»",
        "postgres://«me:1234#abc»@db/main and redis://«me:99?x»@cache",
        "https://a.test/?signed=«4f0AbCdE12»&authentication=«4f0AbCdE12»&authorized=«4f0AbCdE12»&keyvalue=«4f0AbCdE12»&design_key=«4f0AbCdE12»",
        "the token is «x8Kq2Lm9Zp», and signing_key: «x8Kq2Lm9Zp», API_KEY=«my-dev-key-1»",
    ] {
        let mut expected = String::new();
        for (index, piece) in marked.split(['«', '»']).enumerate() {
            expected += if index % 2 == 0 { piece } else { "***" };
        }
        let text = marked.replace(['«', '»'], "");
        assert_eq!(without_credentials(&text), expected);
    }
}

#[test]
fn ordinary_words_paths_hashes_and_numbers_stay() {
    for text in [
        "The password field is too short, and the password is required.",
        "Fix the password: it overflows. The secret garden has a key: brass.",
        "Basic authentication and Bearer authentication differ",
        "max_tokens=4096, token count: 123456789, tokens: 12000000",
        "commit 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b and 550e8400-e29b-41d4-a716-446655440000",
        "pwd: /home/me/app2 and api_key=$OPENAI_API_KEY and secret: keys/prod2024.pem",
        "/tmp/aB3dE5fG7hJ9kL1m/IMG_20260314_093015.jpg sk_learn_tools hf_model_v2_final.png",
        "ASIA_PACIFIC_sales_2026 task-management-dashboard-v2",
        "https://example.com/@mira/post/1a2b3c4d5e?q=red%20umbrella&page=12345678#pricing",
        "the password reset2.png shows a keyboard: model2024x",
        "忘记密码是常见的问题，密码：请输入",
        "https://a.test/b?selectedIssue=SHOP-1234&variant=checkout-v2&viewport=1920x1080&sort_key=price",
        "https://a.test/watch?v=dQw4w9WgXcQ&sha=3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b",
        "https://example.com?contact=bob@corp.com",
        "http://localhost:5173?email=bob@corp.com",
        "https://a.test/?keywords=iphone15pro&author=jsmith1984&design=variant2b&sidebar=layout2b",
        "The colour token is primary-600. Fix i18n_key: onboarding.step2.title",
        "the forgot password screen-2 has <Input password={showPassword} />",
        "mkdir -p out && curl -s example.com",
        "",
    ] {
        assert_eq!(without_credentials(text), text);
    }
}
