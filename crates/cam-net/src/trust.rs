//! Whom TLS trusts: the system's store, plus the CA files named in the settings or in variables that agents honour.

use std::{path::Path, sync::Arc};

use cam_strings::{Phrase, phrase};
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use rustls_platform_verifier::Verifier;
use tokio::sync::OnceCell;

use crate::{BoxError, Cause, Environment, Error, Settings, client::blocking};

/// The environment variables in which agents look for a file of further certificate authorities.
pub(crate) const CA_VARIABLES: [&str; 3] = [
    "NODE_EXTRA_CA_CERTS",
    "CODEX_CA_CERTIFICATE",
    "SSL_CERT_FILE",
];
/// The variables in which Claude Code looks for a client certificate, and for its key.
pub(crate) const IDENTITY_VARIABLES: [&str; 2] =
    ["CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY"];

/// The certificates of one client, which are loaded when a connection first needs them.
pub struct Trust {
    settings: Settings,
    environment: Environment,
    loaded: OnceCell<Loaded>,
}

/// The TLS configurations, which differ only in the HTTP versions that they offer.
pub struct Loaded {
    /// This one offers HTTP/2 and HTTP/1.1.
    pub any_version: Arc<ClientConfig>,
    /// This one offers only HTTP/1.1, for upgrades and for proxies.
    pub http1_only: Arc<ClientConfig>,
    /// A message for each variable whose CA file was ignored.
    pub warnings: Vec<Phrase>,
}

impl Trust {
    /// Remembers where the certificates are, without reading any.
    pub fn new(settings: Settings, environment: Environment) -> Self {
        Self {
            settings,
            environment,
            loaded: OnceCell::new(),
        }
    }

    /// Returns the TLS configurations. It reads the files on first use, and again after a failure, so that fixing one
    /// needs no restart.
    pub async fn loaded(self: &Arc<Self>) -> Result<&Loaded, Error> {
        let trust = self.clone();
        self.loaded
            .get_or_try_init(|| blocking(move || trust.load()))
            .await
    }

    fn load(&self) -> Result<Loaded, Error> {
        let mut roots = self.displaced_system_roots();
        for path in &self.settings.ca_files {
            roots.extend(
                authorities(path).map_err(|error| unusable("net-bad-ca-file", path, &error))?,
            );
        }
        let mut warnings = Vec::new();
        for name in CA_VARIABLES {
            let Some(path) = self.environment.path(name) else {
                continue;
            };
            match authorities(&path) {
                Ok(certificates) => roots.extend(certificates),
                // The variable may be a leftover meant for another program, so it must not stop every request.
                Err(error) => warnings.push(phrase!(
                    "net-file-ignored",
                    variable = name,
                    file = path.display().to_string(),
                    cause = Phrase::of_error(&*error)
                )),
            }
        }

        let failed = |error: rustls::Error| {
            Error::because(Cause::Settings, phrase!("net-tls-setup"), &error)
        };
        #[expect(
            deprecated,
            reason = "the post-quantum provider needs a long C build, and no upstream requires it"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = if roots.is_empty() {
            Verifier::new(provider.clone())
        } else {
            Verifier::new_with_extra_roots(roots, provider.clone())
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(failed)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier.map_err(failed)?));
        let config = match &self.settings.client_certificate {
            None => match self.agents_identity(builder.clone()) {
                Ok(Some(config)) => config,
                Ok(None) => builder.with_no_client_auth(),
                Err(error) => {
                    warnings.push(phrase!(
                        "net-variable-ignored",
                        variable = IDENTITY_VARIABLES[0],
                        cause = Phrase::of_error(&*error)
                    ));
                    builder.with_no_client_auth()
                }
            },
            Some(path) => {
                let refuse = |error: BoxError| unusable("net-bad-client-certificate", path, &error);
                let (chain, key) = identity(path, path).map_err(refuse)?;
                builder
                    .with_client_auth_cert(chain, key)
                    .map_err(|error| refuse(error.into()))?
            }
        };
        Ok(Loaded {
            any_version: with_alpn(&config, &["h2", "http/1.1"]),
            http1_only: with_alpn(&config, &["http/1.1"]),
            warnings,
        })
    }

    /// Finishes a configuration with the client certificate that the agent's variables name, if they name one.
    fn agents_identity(
        &self,
        builder: rustls::ConfigBuilder<ClientConfig, rustls::client::WantsClientCert>,
    ) -> Result<Option<ClientConfig>, BoxError> {
        let [certificate, key] = IDENTITY_VARIABLES.map(|name| self.environment.path(name));
        let Some(certificate) = certificate else {
            return Ok(None);
        };
        let (chain, key) = identity(&certificate, key.as_ref().unwrap_or(&certificate))?;
        Ok(Some(builder.with_client_auth_cert(chain, key)?))
    }

    /// On Linux the verifier reads `SSL_CERT_FILE` instead of the system's store, where agents add it to theirs.
    fn displaced_system_roots(&self) -> Vec<CertificateDer<'static>> {
        #[cfg(target_os = "linux")]
        if self.environment.path("SSL_CERT_FILE").is_some() {
            return openssl_probe::candidate_cert_dirs()
                .flat_map(|dir| rustls_native_certs::load_certs_from_paths(None, Some(dir)).certs)
                .filter(is_anchor)
                .collect();
        }
        Vec::new()
    }
}

/// Returns a copy of `config` that offers these application protocols.
fn with_alpn(config: &ClientConfig, protocols: &[&str]) -> Arc<ClientConfig> {
    let mut config = config.clone();
    config.alpn_protocols = protocols
        .iter()
        .map(|protocol| protocol.as_bytes().to_vec())
        .collect();
    Arc::new(config)
}

fn unusable(key: &str, path: &Path, error: &BoxError) -> Error {
    Error::because(
        Cause::Settings,
        phrase!(key, file = path.display().to_string()),
        &**error,
    )
}

/// Reads the certificates in a PEM bundle, or the one in a DER file, which is what Windows and macOS export.
fn authorities(path: &Path) -> Result<Vec<CertificateDer<'static>>, BoxError> {
    let bytes = read_without_bom(path)?;
    let mut found: Vec<_> = CertificateDer::pem_slice_iter(&bytes).flatten().collect();
    found.push(bytes.into());
    found.retain(is_anchor);
    if found.is_empty() {
        Err(phrase!("net-no-certificate").into())
    } else {
        Ok(found)
    }
}

fn is_anchor(certificate: &CertificateDer<'_>) -> bool {
    RootCertStore::empty().add(certificate.clone()).is_ok()
}

/// Reads a client certificate's chain and its private key from PEM files, which may be the same one.
fn identity(
    chain_path: &Path,
    key_path: &Path,
) -> Result<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>), BoxError> {
    let bytes = read_without_bom(chain_path)?;
    let key = PrivateKeyDer::from_pem_slice(&read_without_bom(key_path)?)
        .map_err(|_| phrase!("net-no-key"))?;
    let chain = CertificateDer::pem_slice_iter(&bytes).flatten().collect();
    Ok((chain, key))
}

fn read_without_bom(path: &Path) -> std::io::Result<Vec<u8>> {
    let bytes = std::fs::read(path)?;
    match bytes.strip_prefix("\u{feff}".as_bytes()) {
        Some(rest) => Ok(rest.to_vec()),
        None => Ok(bytes),
    }
}
