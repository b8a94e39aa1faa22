//! Finds the value that a label such as `password:` announces as a secret.
//!
//! Recognition may misread a label's letters or split it with a space, so labels are matched loosely.

use crate::pattern::pattern;

/// The words for a password, as a piece of a pattern. A password may have spaces.
macro_rules! password_labels {
    () => {
        r"(?:p ?a ?s ?s? ?(?:w|vv) ?o? ?r? ?d|pass ?phrase|pass ?code|密码|口令)"
    };
}

/// The word "token", which parsers and error messages use too.
macro_rules! token_label {
    () => {
        r"t ?o ?k ?e ?n"
    };
}

/// All words that announce a secret. Test runners print `PASS` by itself, so that is not one.
macro_rules! labels {
    () => {
        concat!(
            "(?:",
            password_labels!(),
            "|",
            token_label!(),
            r"|s ?e ?c ?r ?e ?t|pwd|[_-]pass|(?-i:\b[Pp]ass)|\bpin|credential|authorization|cookie",
            r"|(?:ap[il]|access|private|licen[cs]e|product|recovery)[ _-]?key|[_-]key",
            r"|密钥|秘钥|令牌|验证码)s?"
        )
    };
}

/// A label with the rest of its name, as in `SECRET_KEY_BASE`, `secretKey` or `password2`.
macro_rules! labelled_name {
    () => {
        concat!(
            "(?P<name>",
            labels!(),
            r"(?:[_-][a-z0-9]+|(?-i:[A-Z][a-z]+))*[0-9io]?)"
        )
    };
}

/// Returns where the first value that has a label in this line begins.
pub(super) fn labelled_value(line: &str) -> Option<usize> {
    let patterns = [
        // password: x, "password" => x, password := x, Password for admin: x, Password (again): x
        pattern!(concat!(
            "(?i)",
            labelled_name!(),
            r#"(?: (?:for|of) [^:=]{1,60}?| ?[(（][^)）]{1,30}[)）])?["']?\]?"#,
            r"\s*(?::=|:|：|=>?|是|为)\s*(?P<value>[^\s=]\S{3})"
        )),
        // The columns of a table, and a sentence.
        pattern!(concat!(
            "(?i)(?P<name>",
            labels!(),
            r#")["']?(?: is |\s\s+)(?P<value>[^\s=]\S{3})"#
        )),
        // define('DB_PASSWORD', 'x')
        pattern!(concat!(
            r#"(?i)\(\s*["'][\w.-]*?"#,
            labelled_name!(),
            r#"["']\s*,\s*(?P<value>["']\S)"#
        )),
        // <password>x
        pattern!(concat!(
            r"(?i)<[\w:.-]*?",
            labelled_name!(),
            r"(?: [^<>]*)?>(?P<value>[^\s<])"
        )),
        pattern!(concat!(
            r"(?i)\s--[a-z-]*(?P<name>",
            labels!(),
            r") (?P<value>\S)"
        )),
        pattern!(r"(?i)\b(?P<name>pass)\s*=\s*(?P<value>[^\s=]\S{3})"),
    ];
    let corrected = with_letters_for_digits(line);
    let matches = patterns
        .iter()
        .flat_map(|pattern| pattern.captures_iter(&corrected));
    let starts = matches.filter_map(|found| {
        let name = found.name("name")?;
        let is_harmless = describes_a_secret(name.as_str())
            || is_parser_token(&corrected[..name.end()])
            || states_a_condition(&line[name.start()..]);
        let value = found.name("value")?;
        (!is_harmless).then_some(value.start())
    });
    starts.min()
}

/// Returns whether a line is the value of a form's field, whose label is the line above it.
pub(super) fn is_value_below(line_above: &str, line: &str) -> bool {
    if line.is_empty() {
        return false;
    }
    let corrected = with_letters_for_digits(line_above);
    let without_remark = pattern!(r" ?\([^)]*\)").replace_all(&corrected, "");
    let label = without_remark.trim_end_matches([' ', ':', '：', '=', '*']);
    if line.contains(' ') {
        let password = pattern!(concat!(r"(?i)^(?:\S+ ){0,2}\S*", password_labels!(), "$"));
        let message = pattern!(r"(?i)invalid|incorrect|wrong|bad|missing|forgot|reset|error|忘记");
        return password.is_match(label) && !message.is_match(label);
    }
    if pattern!(concat!("(?i) ", token_label!(), "s?$")).is_match(label) {
        let kind_of_token = pattern!(
            r"(?i)^(?:(?:your|new|personal|access|ap[il]|auth\w*|bearer|refresh|session|secret|security|bot|git\w+) )+t"
        );
        let has_colon = line_above.ends_with([':', '：', '=']);
        return kind_of_token.is_match(label) || (has_colon && !is_parser_token(label));
    }
    pattern!(concat!("(?i)", labels!(), "$")).is_match(label)
}

/// Returns whether a text ends with a label of a secret, or with a name that has one in it.
pub(super) fn ends_with_label(text: &str) -> bool {
    pattern!(concat!("(?i)", labelled_name!(), "$")).is_match(text) && !describes_a_secret(text)
}

/// Returns whether such a label is that of a password, which may be any word.
pub(super) fn is_of_password(label: &str) -> bool {
    pattern!(concat!("(?i)(?:", password_labels!(), r"|pwd|_pass)\d?$")).is_match(label)
}

/// Undoes the usual misreadings, as in `PASSW0RD`. Each character keeps its position.
fn with_letters_for_digits(line: &str) -> String {
    line.replace('0', "o").replace('1', "i").replace('5', "s")
}

/// A name such as `TokenError` or `PASSWORD_FILE` stands for something other than the secret.
fn describes_a_secret(name: &str) -> bool {
    pattern!(r"(?i)(?:error|exception|warning|count|limit|length|type|file|path|name|usage)$")
        .is_match(name)
}

fn is_parser_token(up_to_label: &str) -> bool {
    pattern!(r"(?i)(?:expected|illegal|unrecogni[sz]ed|stray|near) tokens?$").is_match(up_to_label)
}

/// Recognises a sentence such as "token is expired" or "password is required".
fn states_a_condition(from_label: &str) -> bool {
    let patterns = [
        pattern!(r"^(?i:tokens?) is [a-z]{1,12}(?:[\s.,;:!]|$)"),
        pattern!(
            r"(?i)^\S+(?: key)? is (?:expired|invalid|incorrect|wrong|required|missing|empty|undefined|null|valid|revoked)(?:[\s.,;:!]|$)"
        ),
    ];
    patterns.iter().any(|pattern| pattern.is_match(from_label))
}
