//! The secrets that guard the engine. All of them are derived from one random key.

use std::fmt;

/// The key of one data folder. Knowing one secret that is derived from it tells nothing about
/// another.
#[derive(Clone, PartialEq, Eq)]
pub struct Secrets(blake3::Hash);

impl Secrets {
    /// Makes a new key, and does not save it.
    pub fn random() -> Self {
        let mut key = [0; 32];
        getrandom::fill(&mut key).expect("the system's random numbers");
        Self(key.into())
    }

    pub(crate) fn from_hex(text: &str) -> Option<Self> {
        blake3::Hash::from_hex(text).ok().map(Self)
    }

    pub(crate) fn to_hex(&self) -> String {
        self.0.to_hex().to_string()
    }

    /// Returns the token that opens the panel and its API.
    pub fn panel(&self) -> Token {
        self.sign("panel", "")
    }

    /// Returns the token that opens the MCP server. It opens nothing else, because it is put in the
    /// agent's environment.
    pub fn mcp(&self) -> Token {
        self.sign("mcp", "")
    }

    /// Returns the token for the engine's control commands, such as stopping it.
    pub fn control(&self) -> Token {
        self.sign("control", "")
    }

    /// Derives the token for `message`. A token made for one `purpose` is useless for another.
    pub fn sign(&self, purpose: &str, message: &str) -> Token {
        let input = format!("{purpose}\n{message}");
        let hash = blake3::keyed_hash(self.0.as_bytes(), input.as_bytes());
        Token(hash.to_hex()[..Token::LENGTH].to_owned())
    }
}

/// One secret, in hexadecimal. It has no `Debug`, so that it stays out of logs.
pub struct Token(String);

impl Token {
    /// The number of hexadecimal digits in every token.
    pub const LENGTH: usize = 32;

    /// Makes a token that belongs to no data folder.
    pub fn random() -> Self {
        Secrets::random().sign("", "")
    }

    /// Returns whether `offered` is this token. The comparison takes constant time.
    pub fn is(&self, offered: &str) -> bool {
        blake3::hash(self.0.as_bytes()) == blake3::hash(offered.as_bytes())
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
