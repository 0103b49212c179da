//! Which certificates an outgoing HTTPS request trusts.

use ureq::tls::{Certificate, TlsConfig};

/// The system's, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`. On a system that has none, Mozilla's.
pub fn trusted() -> TlsConfig {
    let (system, config) = (rustls_native_certs::load_native_certs().certs, TlsConfig::builder());
    if system.is_empty() {
        return config.build();
    }
    config.root_certs(system.iter().map(|bytes| Certificate::from_der(bytes).to_owned()).into()).build()
}
