//! Connects and logs in. The driver does that too, but never gives up its socket.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use bytes::{Bytes, BytesMut};
use pgwire::messages::Message;
use pgwire::messages::response::SslResponse;
use pgwire::messages::startup::{
    Authentication, Password, PasswordMessageFamily, SASLInitialResponse, SASLResponse, SslRequest,
    Startup,
};
use postgres::config::{ChannelBinding, Host, SslMode, SslNegotiation};
use postgres_protocol::authentication::{md5_hash, sasl};
use rustls::{ClientConnection, StreamOwned};

use super::{Peer, Reply, Request, Wire, broken, error_of};
use crate::{Error, Server};

impl Server {
    /// Opens a connection as this user to the first host that takes writes. `settings` are the
    /// session's defaults, as a client gives them when it starts up.
    pub fn connect_wire(
        &self,
        user: &str,
        settings: &BTreeMap<String, String>,
    ) -> Result<Wire, Error> {
        let mut error = Error::new("every host is a standby");
        for host in 0..self.config.get_hosts().len() {
            let peer = self.open(host).map_err(broken);
            match peer.and_then(|peer| self.log_in(peer, user, settings)) {
                Ok(wire) if wire.reported.get("in_hot_standby").is_some_and(|it| it == "on") => {}
                Ok(wire) => return Ok(wire),
                Err(cause) => error = cause,
            }
        }
        Err(Error::disconnected(format!("cannot connect to {self}: {error}")))
    }

    fn open(&self, host: usize) -> io::Result<Peer> {
        let port = self.config.get_ports()[host];
        let name = match &self.config.get_hosts()[host] {
            Host::Tcp(name) => name,
            Host::Unix(folder) => {
                return UnixStream::connect(folder.join(format!(".s.PGSQL.{port}"))).map(Peer::new);
            }
        };
        let address =
            self.config.get_hostaddrs().get(host).map_or(name.clone(), |it| it.to_string());
        let mut stream = Err(io::Error::other("its name has no address"));
        for address in (address, port).to_socket_addrs()? {
            stream = stream.or_else(|_| match self.config.get_connect_timeout() {
                Some(timeout) => TcpStream::connect_timeout(&address, *timeout),
                None => TcpStream::connect(address),
            });
        }
        let mut stream = stream?;
        stream.set_nodelay(true)?;
        if !self.agrees_to_tls(&mut stream)? {
            return Ok(Peer::new(stream));
        }
        let name = name.clone().try_into().map_err(io::Error::other)?;
        let tls = ClientConnection::new(Arc::clone(&self.tls), name).map_err(io::Error::other)?;
        Ok(Peer::new(StreamOwned::new(tls, stream)))
    }

    fn agrees_to_tls(&self, stream: &mut TcpStream) -> io::Result<bool> {
        let mode = self.config.get_ssl_mode();
        if mode == SslMode::Disable || self.config.get_ssl_negotiation() == SslNegotiation::Direct {
            return Ok(mode != SslMode::Disable);
        }
        let (mut request, mut answer) = (BytesMut::new(), [0]);
        SslRequest::new().encode(&mut request).map_err(io::Error::other)?;
        stream.write_all(&request)?;
        stream.read_exact(&mut answer)?;
        match (answer, mode) {
            ([SslResponse::BYTE_ACCEPT], _) => Ok(true),
            (_, SslMode::Prefer) => Ok(false),
            _ => Err(io::Error::other("the server does not support TLS")),
        }
    }

    fn log_in(
        &self,
        peer: Peer,
        user: &str,
        settings: &BTreeMap<String, String>,
    ) -> Result<Wire, Error> {
        if self.config.get_channel_binding() == ChannelBinding::Require {
            let advice = "use sslmode=verify-full in its place";
            return Err(Error::new(format!("the proxy has no channel_binding=require; {advice}")));
        }
        let mut startup = Startup::new();
        startup.parameters = settings.clone();
        let options = [self.config.get_options(), settings.get("options").map(String::as_str)];
        let options = Vec::from_iter(options.into_iter().flatten()).join(" ");
        let database = self.config.get_dbname().unwrap_or(user);
        for (name, value) in [("user", user), ("database", database), ("options", &options)] {
            startup.parameters.insert(name.into(), value.into());
        }
        let mut wire = Wire { peer, reported: BTreeMap::new(), process_id: 0, secret: 0 };
        wire.peer.queue_request(&Request::Startup(startup))?;
        let mut scram = None;
        loop {
            match wire.peer.read_reply()? {
                Reply::Authentication(challenge) => {
                    if let Some(answer) = self.answer(challenge, user, &mut scram)? {
                        wire.peer.queue_request(&Request::PasswordMessageFamily(answer))?;
                    }
                }
                Reply::ParameterStatus(status) => {
                    wire.reported.insert(status.name, status.value);
                }
                Reply::BackendKeyData(key) => {
                    (wire.process_id, wire.secret) =
                        (key.pid, key.secret_key.as_i32().unwrap_or(0));
                }
                Reply::ErrorResponse(error) => return Err(error_of(&error.fields)),
                Reply::ReadyForQuery(_) if scram.is_none() => return Ok(wire),
                Reply::ReadyForQuery(_) => {
                    return Err(Error::new("the server did not prove that it knows the password"));
                }
                _ => {}
            }
        }
    }

    /// `scram` holds an exchange from its first message until the server has finished it.
    fn answer(
        &self,
        challenge: Authentication,
        user: &str,
        scram: &mut Option<sasl::ScramSha256>,
    ) -> Result<Option<PasswordMessageFamily>, Error> {
        let password = self.config.get_password().unwrap_or_default();
        let plain = |text: String| Some(PasswordMessageFamily::Password(Password::new(text)));
        let message = |scram: &sasl::ScramSha256| Bytes::copy_from_slice(scram.message());
        Ok(match (challenge, scram.take()) {
            (Authentication::Ok, None) => None,
            (Authentication::CleartextPassword, None) => {
                plain(String::from_utf8_lossy(password).into_owned())
            }
            (Authentication::MD5Password(salt), None) => {
                plain(md5_hash(user.as_bytes(), password, salt.try_into().unwrap_or_default()))
            }
            (Authentication::SASL(_), None) => {
                let exchange =
                    sasl::ScramSha256::new(password, sasl::ChannelBinding::unsupported());
                let first = message(scram.insert(exchange));
                let first = SASLInitialResponse::new(sasl::SCRAM_SHA_256.into(), Some(first));
                Some(PasswordMessageFamily::SASLInitialResponse(first))
            }
            (Authentication::SASLContinue(data), Some(mut exchange)) => {
                exchange.update(&data).map_err(broken)?;
                let proof = SASLResponse::new(message(scram.insert(exchange)));
                Some(PasswordMessageFamily::SASLResponse(proof))
            }
            (Authentication::SASLFinal(data), Some(mut exchange)) => {
                exchange.finish(&data).map(|()| None).map_err(broken)?
            }
            _ => return Err(Error::new("the server asks for a login that is not supported")),
        })
    }
}
