//! Connections that carry single messages of PostgreSQL's wire protocol, as a proxy needs them.

mod login;

use std::collections::BTreeMap;
use std::io::{Read, Write};

use bytes::BytesMut;
use pgwire::error::PgWireResult;
use pgwire::messages::{DecodeContext, ProtocolVersion};
pub use pgwire::messages::{PgWireBackendMessage as Reply, PgWireFrontendMessage as Request};

use crate::Error;

const READ_BYTES: usize = 8 << 10;

trait Stream: Read + Write + Send {}

impl<T: Read + Write + Send> Stream for T {}

/// The other end of a connection: a client or a server.
pub struct Peer {
    stream: Box<dyn Stream>,
    input: BytesMut,
    output: BytesMut,
    /// How far the connection has got, which decides how its next bytes are read.
    pub context: DecodeContext,
}

impl Peer {
    /// A connection on which nothing has been said yet.
    pub fn new(stream: impl Read + Write + Send + 'static) -> Peer {
        let (input, output) = Default::default();
        let context = DecodeContext::new(ProtocolVersion::PROTOCOL3_0);
        Peer { stream: Box::new(stream), input, output, context }
    }

    /// Keeps a message for a server until the next [`flush`](Peer::flush).
    pub fn queue_request(&mut self, request: &Request) -> Result<(), Error> {
        request.encode(&mut self.output).map_err(broken)
    }

    /// Keeps a message for a client until the next [`flush`](Peer::flush).
    pub fn queue_reply(&mut self, reply: &Reply) -> Result<(), Error> {
        reply.encode(&mut self.output).map_err(broken)
    }

    /// Sends what is queued.
    pub fn flush(&mut self) -> Result<(), Error> {
        let output = self.output.split();
        self.stream.write_all(&output).and_then(|()| self.stream.flush()).map_err(broken)
    }

    /// A client's next message.
    pub fn read_request(&mut self) -> Result<Request, Error> {
        self.read(Request::decode)
    }

    /// A server's next message.
    pub fn read_reply(&mut self) -> Result<Reply, Error> {
        self.read(Reply::decode)
    }

    /// Sends what is queued before it waits, since the other end may be waiting for that.
    fn read<M>(
        &mut self,
        decode: fn(&mut BytesMut, &DecodeContext) -> PgWireResult<Option<M>>,
    ) -> Result<M, Error> {
        loop {
            if let Some(message) = decode(&mut self.input, &self.context).map_err(broken)? {
                return Ok(message);
            }
            self.flush()?;
            let mut bytes = [0; READ_BYTES];
            match self.stream.read(&mut bytes) {
                Ok(0) => return Err(broken("it was closed")),
                Ok(count) => self.input.extend_from_slice(&bytes[..count]),
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                Err(error) => return Err(broken(error)),
            }
        }
    }
}

fn broken(cause: impl std::fmt::Display) -> Error {
    Error::disconnected(format!("a connection to PostgreSQL broke: {cause}"))
}

/// A connection to a server, which is logged in and ready for a query.
pub struct Wire {
    /// The server.
    pub peer: Peer,
    /// The settings that the server has reported, such as `server_version`.
    pub reported: BTreeMap<String, String>,
    /// The id of the server's process.
    pub process_id: i32,
    /// The random number that a request to cancel a statement must have.
    pub secret: i32,
}

/// The error in the fields of a server's `ErrorResponse`.
pub fn error_of(fields: &[(u8, String)]) -> Error {
    let field = |tag| fields.iter().find(|(other, _)| *other == tag).map(|(_, text)| text.as_str());
    Error::new(field(b'M').unwrap_or_default()).with_code(field(b'C').unwrap_or_default())
}
