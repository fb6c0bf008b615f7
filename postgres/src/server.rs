//! A server's URL, and connecting to it.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use postgres::Config;
use postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::tls::{self, Verify};
use crate::{Connection, Error};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// What a printed URL escapes in a name.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// A database on a server, parsed from `postgres://user:password@host:port/database?sslmode=...`.
///
/// As with libpq, `PGPASSWORD`, `PGSSLMODE` and `PGSSLROOTCERT` fill in what the URL leaves out.
/// Neither `Display` nor `Debug` shows the password.
#[derive(Clone)]
pub struct Server {
    config: Config,
    /// The URL's options without its password, so that a printed URL connects in the same way.
    options: String,
    tls: MakeRustlsConnect,
}

impl Server {
    /// Opens a connection.
    pub fn connect(&self) -> Result<Connection, Error> {
        match self.config.connect(self.tls.clone()) {
            Ok(client) => Ok(client.into()),
            Err(error) => Err(Error::disconnected(format!(
                "cannot connect to {self}: {}",
                Error::from(error)
            ))),
        }
    }

    /// Another database on the same server.
    #[must_use]
    pub fn with_database(&self, name: &str) -> Server {
        let mut server = self.clone();
        server.config.dbname(name);
        server
    }
}

impl FromStr for Server {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self, Error> {
        // No message here quotes the URL: in a malformed one, any part may be the password.
        let malformed = || {
            Error::new(
                "the PostgreSQL URL is malformed or has an unknown option; write \
                 postgres://user:password@host:port/database?sslmode=..., and percent-encode \
                 any @ in the user or password as %40",
            )
        };
        let has_scheme = url.starts_with("postgres://") || url.starts_with("postgresql://");
        if !has_scheme || url.matches('@').count() > 1 {
            return Err(malformed());
        }
        let host_start = url.find('@').unwrap_or(0);
        // With an @ in the query, the driver would take a password there for a user and a host.
        let login = url[..host_start].split_once("://").map_or("", |(_, login)| login);
        let user = login.split(':').next().unwrap_or_default();
        let has_option = login.split_once('?').is_some_and(|(_, rest)| rest.contains('='));
        if user.contains(['/', '?']) || has_option {
            return Err(malformed());
        }
        let query_start = url[host_start..].find('?').map_or(url.len(), |at| host_start + at);
        let (address, query) = url.split_at(query_start);

        // The driver knows neither the modes that verify nor root certificates.
        let mut mode = std::env::var("PGSSLMODE").ok();
        let mut roots = std::env::var("PGSSLROOTCERT").ok();
        let mut others = Vec::new();
        for option in query.trim_start_matches('?').split('&').filter(|option| !option.is_empty()) {
            let decode = |value| Some(percent_decode_str(value).decode_utf8_lossy().into_owned());
            match option.split_once('=') {
                Some(("sslmode", value)) => mode = decode(value),
                Some(("sslrootcert", value)) => roots = decode(value),
                _ => others.push(option),
            }
        }
        let mut config: Config =
            format!("{address}?{}", others.join("&")).parse().map_err(|_| malformed())?;

        let default_mode =
            if roots.as_deref() == Some("system") { "verify-full" } else { "prefer" };
        let (mode, verify) = match mode.as_deref().unwrap_or(default_mode) {
            "disable" => (SslMode::Disable, Verify::Nothing),
            "allow" | "prefer" => (SslMode::Prefer, Verify::Nothing),
            "require" if roots.is_none() => (SslMode::Require, Verify::Nothing),
            "require" | "verify-ca" => (SslMode::Require, Verify::Issuer),
            "verify-full" => (SslMode::Require, Verify::IssuerAndName),
            _ => {
                return Err(Error::new(
                    "sslmode must be disable, allow, prefer, require, verify-ca or verify-full",
                ));
            }
        };
        config.ssl_mode(mode).notice_callback(drop);
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        let options = query.trim_start_matches('?').split('&');
        let is_secret =
            |option: &&str| percent_decode_str(option).decode_utf8_lossy().starts_with("password");
        let options = options.filter(|option| !is_secret(option)).collect::<Vec<_>>().join("&");
        Ok(Server { config, options, tls: tls::connector(verify, roots.as_deref())? })
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("postgres://")?;
        if let Some(user) = self.config.get_user() {
            write!(f, "{}@", utf8_percent_encode(user, ESCAPED))?;
        }
        match self.config.get_hosts().first() {
            Some(Host::Tcp(address)) if address.contains(':') => write!(f, "[{address}]")?,
            Some(Host::Tcp(name)) => f.write_str(name)?,
            #[cfg(unix)]
            Some(Host::Unix(folder)) => {
                write!(f, "{}", utf8_percent_encode(&folder.to_string_lossy(), ESCAPED))?
            }
            None => {}
        }
        if let Some(port) = self.config.get_ports().first() {
            write!(f, ":{port}")?;
        }
        let database = self.config.get_dbname().unwrap_or_default();
        write!(f, "/{}", utf8_percent_encode(database, ESCAPED))?;
        if self.options.is_empty() { Ok(()) } else { write!(f, "?{}", self.options) }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
