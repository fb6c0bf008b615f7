//! Connection options, read as libpq reads them: from the URL, and then from the `PG*` variables.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

use crate::Error;

/// What becomes of an option.
#[derive(Clone, Copy, PartialEq)]
enum Handling {
    /// The driver knows it under the same name.
    Driver,
    /// This crate acts on it.
    Own,
    /// It makes no difference to these connections.
    Ignored,
    /// Connecting without it could reach another server or be less safe, so it is refused.
    Unsupported,
}

/// Each option, and the variable that fills it in.
const OPTIONS: [(&str, Option<&str>, Handling); 40] = [
    ("host", Some("PGHOST"), Handling::Driver),
    ("hostaddr", Some("PGHOSTADDR"), Handling::Driver),
    ("port", Some("PGPORT"), Handling::Driver),
    ("dbname", Some("PGDATABASE"), Handling::Driver),
    ("user", Some("PGUSER"), Handling::Driver),
    ("password", Some("PGPASSWORD"), Handling::Driver),
    ("options", Some("PGOPTIONS"), Handling::Driver),
    ("application_name", Some("PGAPPNAME"), Handling::Driver),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT"), Handling::Driver),
    ("channel_binding", Some("PGCHANNELBINDING"), Handling::Driver),
    ("target_session_attrs", Some("PGTARGETSESSIONATTRS"), Handling::Driver),
    ("load_balance_hosts", Some("PGLOADBALANCEHOSTS"), Handling::Driver),
    ("sslnegotiation", Some("PGSSLNEGOTIATION"), Handling::Driver),
    ("keepalives", None, Handling::Driver),
    ("keepalives_idle", None, Handling::Driver),
    ("keepalives_interval", None, Handling::Driver),
    ("keepalives_retries", None, Handling::Driver),
    ("tcp_user_timeout", None, Handling::Driver),
    ("fallback_application_name", None, Handling::Own),
    ("passfile", Some("PGPASSFILE"), Handling::Own),
    ("sslmode", Some("PGSSLMODE"), Handling::Own),
    ("requiressl", Some("PGREQUIRESSL"), Handling::Own),
    ("sslrootcert", Some("PGSSLROOTCERT"), Handling::Own),
    ("sslcrl", Some("PGSSLCRL"), Handling::Own),
    ("sslcrldir", Some("PGSSLCRLDIR"), Handling::Own),
    ("sslsni", Some("PGSSLSNI"), Handling::Own),
    ("ssl_min_protocol_version", Some("PGSSLMINPROTOCOLVERSION"), Handling::Own),
    ("ssl_max_protocol_version", Some("PGSSLMAXPROTOCOLVERSION"), Handling::Own),
    ("gssencmode", Some("PGGSSENCMODE"), Handling::Own),
    ("sslcertmode", Some("PGSSLCERTMODE"), Handling::Own),
    ("client_encoding", None, Handling::Ignored),
    ("sslcompression", None, Handling::Ignored),
    ("krbsrvname", None, Handling::Ignored),
    ("gsslib", None, Handling::Ignored),
    ("service", Some("PGSERVICE"), Handling::Unsupported),
    ("requirepeer", Some("PGREQUIREPEER"), Handling::Unsupported),
    ("require_auth", Some("PGREQUIREAUTH"), Handling::Unsupported),
    // A server that needs a client certificate says so itself, so their variables may stay set.
    ("sslcert", None, Handling::Unsupported),
    ("sslkey", None, Handling::Unsupported),
    ("sslpassword", None, Handling::Unsupported),
];

/// The options that a printed URL has before its query, or must never show.
const NOT_IN_QUERY: [&str; 5] = ["host", "port", "user", "dbname", "password"];
const DEFAULT_PORT: &str = "5432";
const DEFAULT_SOCKET_FOLDER: &str =
    if cfg!(target_os = "linux") { "/var/run/postgresql" } else { "/tmp" };

/// Reads an environment variable.
pub(crate) type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The options of one server, under libpq's names.
pub(crate) struct Options {
    values: BTreeMap<&'static str, String>,
    /// The URL's query as it was written, without [`NOT_IN_QUERY`].
    pub printable_query: String,
}

/// No message quotes the URL: in a malformed one, any part may be the password.
pub(crate) fn malformed() -> Error {
    Error::new(
        "the PostgreSQL URL is malformed or has an unknown option; write \
         postgres://user:password@host:port/database?sslmode=..., and percent-encode \
         any @ in the user or password as %40",
    )
}

fn decode(text: &str) -> Result<String, Error> {
    Ok(percent_decode_str(text).decode_utf8().map_err(|_| malformed())?.into_owned())
}

impl Options {
    /// An option in the query replaces one before it, and a variable fills in what is left out.
    pub fn read(url: &str, environment: Environment) -> Result<Options, Error> {
        let mut options = Options { values: BTreeMap::new(), printable_query: String::new() };
        let rest = url.strip_prefix("postgres://").or(url.strip_prefix("postgresql://"));
        let rest = rest.filter(|rest| rest.matches('@').count() <= 1).ok_or_else(malformed)?;
        let (login, rest) = rest.split_once('@').unwrap_or(("", rest));
        let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
        options.read_login(login)?;
        options.read_address(address)?;
        options.values.retain(|_, value| !value.is_empty());
        options.read_query(query)?;

        for (name, variable, handling) in OPTIONS {
            if let Some(value) = variable.and_then(environment) {
                options.values.entry(name).or_insert(value);
            }
            let is_demanded = ["gssencmode", "sslcertmode"].contains(&name)
                && options.get(name) == Some("require");
            if is_demanded || (handling == Handling::Unsupported && options.get(name).is_some()) {
                let source = variable.map_or(String::new(), |it| format!(", and unset {it}"));
                return Err(Error::new(format!(
                    "the PostgreSQL option {name} is not supported; leave it out of the URL{source}"
                )));
            }
        }
        if let Some(name) = options.values.remove("fallback_application_name") {
            options.values.entry("application_name").or_insert(name);
        }
        options.fill_in_address();
        Ok(options)
    }

    fn read_login(&mut self, login: &str) -> Result<(), Error> {
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        // With an @ in the query, a password there would be taken for a user and a host.
        let has_option = login.split_once('?').is_some_and(|(_, rest)| rest.contains('='));
        if user.contains(['/', '?']) || has_option {
            return Err(malformed());
        }
        self.values.extend([("user", decode(user)?), ("password", decode(password)?)]);
        Ok(())
    }

    /// Reads `host:port,[address]:port/database`, of which any part may be missing.
    fn read_address(&mut self, address: &str) -> Result<(), Error> {
        let (servers, database) = address.split_once('/').unwrap_or((address, ""));
        let (mut hosts, mut ports) = (Vec::new(), Vec::new());
        for server in servers.split(',') {
            let (host, port) = match server.strip_prefix('[') {
                Some(rest) => match rest.split_once(']').ok_or_else(malformed)? {
                    (host, "") => (host, ""),
                    (host, port) => (host, port.strip_prefix(':').ok_or_else(malformed)?),
                },
                None => server.split_once(':').unwrap_or((server, "")),
            };
            hosts.push(decode(host)?);
            ports.push(decode(port)?);
        }
        self.values.extend([("host", hosts.join(",")), ("port", ports.join(","))]);
        self.values.insert("dbname", decode(database)?);
        Ok(())
    }

    fn read_query(&mut self, query: &str) -> Result<(), Error> {
        let mut printable = Vec::new();
        for option in query.split('&').filter(|option| !option.is_empty()) {
            let (name, value) = option.split_once('=').ok_or_else(malformed)?;
            let (name, value) = (decode(name)?, decode(value)?);
            let (name, value) = match (name.as_str(), value.as_str()) {
                ("ssl", "true") | ("requiressl", "1") => ("sslmode", "require"),
                ("keepalives_count", count) => ("keepalives_retries", count),
                other => other,
            };
            let (name, ..) = OPTIONS.iter().find(|it| it.0 == name).ok_or_else(malformed)?;
            self.values.insert(name, value.to_owned());
            if !NOT_IN_QUERY.contains(name) {
                printable.push(option);
            }
        }
        self.printable_query = printable.join("&");
        Ok(())
    }

    /// Gives every server a host and a port of its own.
    fn fill_in_address(&mut self) {
        let hosts = self.get("host").or(self.get("hostaddr")).unwrap_or_default().split(',');
        let hosts: Vec<_> =
            hosts.map(|host| if host.is_empty() { DEFAULT_SOCKET_FOLDER } else { host }).collect();
        let ports = self.get("port").unwrap_or_default().split(',');
        let mut ports: Vec<_> =
            ports.map(|port| if port.is_empty() { DEFAULT_PORT } else { port }).collect();
        if let [port] = ports[..] {
            ports = vec![port; hosts.len()];
        }
        let (hosts, ports) = (hosts.join(","), ports.join(","));
        self.values.extend([("host", hosts), ("port", ports)]);
    }

    /// An option's value, unless it is missing or empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// Each host, with its port.
    pub fn servers(&self) -> impl Iterator<Item = (&str, &str)> {
        let list = |name| self.get(name).unwrap_or_default().split(',');
        list("host").zip(list("port"))
    }

    /// The driver's configuration, from the options that it knows.
    pub fn driver_config(&self) -> Result<postgres::Config, Error> {
        let mut settings = Vec::new();
        for (name, variable, _) in OPTIONS.iter().filter(|it| it.2 == Handling::Driver) {
            let Some(value) = self.get(name) else { continue };
            let setting = format!("{name}='{}'", value.replace('\\', r"\\").replace('\'', r"\'"));
            // Each is tried alone, so that the error can name it without quoting its value.
            if setting.parse::<postgres::Config>().is_err() {
                let source = variable.map_or(String::new(), |it| format!(" or in {it}"));
                return Err(malformed().context(format!("{name} is not valid in the URL{source}")));
            }
            settings.push(setting);
        }
        settings.join(" ").parse().map_err(|_| malformed())
    }
}

/// Whether a host is the folder of a Unix socket.
pub(crate) fn is_socket(host: &str) -> bool {
    host.starts_with('/')
}

/// The name under which the password file lists a host.
pub(crate) fn name_in_password_file(host: &str) -> &str {
    if host == DEFAULT_SOCKET_FOLDER { "localhost" } else { host }
}
