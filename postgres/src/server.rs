//! A server's URL, and connecting to it.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use postgres::Config;
use rustls::ClientConfig;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::options::{Environment, Options};
use crate::{Connection, Error, password_file, tls};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// What a printed URL escapes in a name.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// A database on a server, parsed from `postgres://user:password@host:port/database?sslmode=...`.
///
/// As with libpq, the `PG*` variables and the password file fill in what the URL leaves out.
/// Neither `Display` nor `Debug` shows the password.
#[derive(Clone)]
pub struct Server {
    pub(crate) config: Config,
    /// The hosts and their ports, as a URL has them.
    address: String,
    /// The URL's query without its password, so that a printed URL connects in the same way.
    query: String,
    pub(crate) tls: Arc<ClientConfig>,
    /// A server of our own runs until the last copy of this value is dropped.
    _throwaway: Option<Arc<dyn Send + Sync>>,
}

impl Server {
    /// Starts a server from the installed binaries, in a temporary folder. It is stopped and
    /// deleted with the last copy of this value, or when the process ends in any other way.
    #[cfg(unix)]
    pub fn throwaway() -> Result<Server, Error> {
        use crate::throwaway::{Throwaway, USER};
        let throwaway = Throwaway::start()?;
        let socket_folder = throwaway.folder.path().to_string_lossy();
        let host = utf8_percent_encode(&socket_folder, ESCAPED);
        let server = Server::read(&format!("postgres://{USER}@{host}/postgres"), &|_| None)?;
        Ok(Server { _throwaway: Some(Arc::new(throwaway)), ..server })
    }

    /// Opens a connection.
    pub fn connect(&self) -> Result<Connection, Error> {
        match self.config.connect(MakeRustlsConnect::new(ClientConfig::clone(&self.tls))) {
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

    fn read(url: &str, environment: Environment) -> Result<Server, Error> {
        let options = Options::read(url, environment)?;
        let mut config = options.driver_config()?;
        if config.get_hosts().len() != config.get_ports().len() {
            return Err(Error::new("give PostgreSQL one port, or one for each host"));
        }
        let (mode, tls) = tls::configure(&options, environment)?;
        config.ssl_mode(mode).notice_callback(drop);
        if config.get_password().is_none()
            && let Some(password) = password_file::find(&options, environment)
        {
            config.password(password);
        }
        if options.get("connect_timeout").is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        let servers = options.servers().map(|(host, port)| match host.contains(':') {
            true => format!("[{host}]:{port}"),
            false => format!("{}:{port}", utf8_percent_encode(host, ESCAPED)),
        });
        let address = servers.collect::<Vec<_>>().join(",");
        let (query, tls) = (options.printable_query, Arc::new(tls));
        Ok(Server { config, address, query, tls, _throwaway: None })
    }
}

impl FromStr for Server {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self, Error> {
        Server::read(url, &|variable| std::env::var(variable).ok())
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("postgres://")?;
        if let Some(user) = self.config.get_user() {
            write!(f, "{}@", utf8_percent_encode(user, ESCAPED))?;
        }
        let database = self.config.get_dbname().unwrap_or_default();
        write!(f, "{}/{}", self.address, utf8_percent_encode(database, ESCAPED))?;
        if self.query.is_empty() { Ok(()) } else { write!(f, "?{}", self.query) }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use postgres::config::SslMode;

    use super::*;

    /// Reads a URL with only these variables set. Nothing is connected to.
    fn read(url: &str, variables: &[(&str, &str)]) -> Result<Server, Error> {
        let value_of = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.into());
        Server::read(url, &value_of)
    }

    #[test]
    fn variables_fill_in_only_what_the_url_leaves_out() {
        let variables = [("PGHOST", "h"), ("PGPORT", "7"), ("PGUSER", "u"), ("PGDATABASE", "d")];
        for (url, expected) in [
            ("postgres://", "postgres://u@h:7/d"),
            ("postgres://ann@db/shop", "postgres://ann@db:7/shop"),
            ("postgres://:1", "postgres://u@h:1/d"),
            ("postgres://db:1/shop?host=other&port=2&dbname=b&user=bo", "postgres://bo@other:2/b"),
            ("postgres://one:1,[::1]/", "postgres://u@one:1,[::1]:5432/d"),
            ("postgres://?host=one,two", "postgres://u@one:7,two:7/d"),
        ] {
            let server = read(url, &variables).unwrap();
            assert_eq!(server.to_string(), expected);
            let ports = read(expected, &[]).unwrap().config.get_ports().to_vec();
            assert_eq!(server.config.get_ports(), ports);
        }
        let variables = [("PGOPTIONS", r"-c a='b\ c'"), ("PGAPPNAME", "own")];
        let url = "postgres://db?fallback_application_name=other&keepalives_count=2";
        let config = read(url, &variables).unwrap().config;
        assert_eq!(config.get_options(), Some(variables[0].1));
        assert_eq!(config.get_application_name(), Some("own"));
        assert_eq!(config.get_keepalives_retries(), Some(2));
    }

    #[test]
    fn every_way_to_demand_tls_demands_it() {
        for (url, variables, expected) in [
            ("postgres://db", &[][..], SslMode::Prefer),
            ("postgres://db?ssl=true", &[], SslMode::Require),
            ("postgres://db?requiressl=1", &[("PGSSLMODE", "disable")], SslMode::Require),
            ("postgres://db?%73slmode=require", &[], SslMode::Require),
            ("postgres://db", &[("PGREQUIRESSL", "1")], SslMode::Require),
            ("postgres://db", &[("PGREQUIRESSL", "1"), ("PGSSLMODE", "disable")], SslMode::Disable),
            ("postgres://db?sslrootcert=system", &[], SslMode::Require),
            ("postgres://%2Frun%2Fpg?sslmode=require", &[], SslMode::Disable),
        ] {
            assert_eq!(read(url, variables).unwrap().config.get_ssl_mode(), expected, "{url}");
        }
    }

    #[test]
    fn what_would_be_less_safe_than_was_asked_for_is_refused() {
        for (query, variables, cause) in [
            ("sslrootcert=system&sslmode=prefer", &[][..], "needs sslmode=verify-full"),
            ("sslmode=require", &[("PGSSLROOTCERT", "system")], "needs sslmode=verify-full"),
            ("sslmode=verify-ca", &[], "needs a root certificate"),
            ("sslnegotiation=direct", &[], "needs sslmode=require"),
            ("sslmode=verify-full", &[("PGSSLCRL", "revoked.crl")], "revocation"),
            ("ssl_max_protocol_version=TLSv1.1", &[], "TLSv1.2 or TLSv1.3"),
            ("", &[("PGSERVICE", "shop")], "unset PGSERVICE"),
            ("", &[("PGGSSENCMODE", "require")], "unset PGGSSENCMODE"),
            ("", &[("PGREQUIREAUTH", "scram-sha-256")], "unset PGREQUIREAUTH"),
            ("", &[("PGPORT", "none")], "port is not valid in the URL or in PGPORT"),
            ("sslcert=me.crt", &[], "sslcert is not supported"),
        ] {
            let error = read(&format!("postgres://db?{query}"), variables).unwrap_err();
            assert!(error.to_string().contains(cause), "{query}: {error}");
        }
    }

    #[test]
    #[cfg(unix)]
    fn the_files_in_the_home_folder_count() {
        use std::os::unix::fs::PermissionsExt;
        let home = tempfile::tempdir().unwrap();
        let variables = [("HOME", home.path().to_str().unwrap())];
        let file = home.path().join(".pgpass");
        std::fs::write(&file, "# a note\ndb:1:*:ann:a\\:b\n*:*:shop:*:other\n").unwrap();
        let password = |url, mode| {
            std::fs::set_permissions(&file, PermissionsExt::from_mode(mode)).unwrap();
            read(url, &variables).unwrap().config.get_password().map(<[u8]>::to_vec)
        };
        assert_eq!(password("postgres://ann@db:1/shop", 0o600), Some(b"a:b".into()));
        assert_eq!(password("postgres://ann@db:2/shop", 0o600), Some(b"other".into()));
        assert_eq!(password("postgres://ann:own@db:1/shop", 0o600), Some(b"own".into()));
        assert_eq!(password("postgres://ann@db:1,db:2/shop", 0o600), None);
        assert_eq!(password("postgres://ann@db:1/shop", 0o644), None);

        // Where there is a root certificate, `require` verifies the server against it.
        std::fs::create_dir(home.path().join(".postgresql")).unwrap();
        std::fs::write(home.path().join(".postgresql/root.crt"), "").unwrap();
        let error = read("postgres://db?sslmode=require", &variables).unwrap_err();
        assert!(error.to_string().contains("root.crt has no certificate"), "{error}");
    }
}
