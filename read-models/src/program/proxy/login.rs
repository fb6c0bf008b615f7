//! How a client's connection begins: encryption, a request to cancel, or the password.

use pgwire::messages::SslNegotiationMetaMessage as Negotiation;
use pgwire::messages::cancel::CancelRequest;
use pgwire::messages::response::{
    ErrorResponse, GssEncResponse, ReadyForQuery, SslResponse, TransactionStatus,
};
use pgwire::messages::startup::{
    Authentication, BackendKeyData, NegotiateProtocolVersion, ParameterStatus, SecretKey, Startup,
};
use twinrun_postgres::wire::{Peer, Reply, Request, Wire};

use super::Shared;
use super::upstream::Settings;
use crate::{SqlError, lock};

/// Gives the session's settings once the client has shown the password. A request to cancel is
/// carried out, and gives `None`.
pub(super) fn admit(shared: &Shared, client: &mut Peer) -> Result<Option<Settings>, SqlError> {
    let startup = loop {
        match client.read_request()? {
            // The connection never leaves this machine.
            Request::SslNegotiation(Negotiation::PostgresSsl(_)) => {
                client.queue_reply(&Reply::SslResponse(SslResponse::Refuse))?;
            }
            Request::SslNegotiation(Negotiation::PostgresGss(_)) => {
                client.queue_reply(&Reply::GssEncResponse(GssEncResponse::Refuse))?;
            }
            Request::SslNegotiation(Negotiation::None) => {
                client.context.awaiting_frontend_ssl = false;
            }
            Request::CancelRequest(request) => return cancel(shared, &request).map(|()| None),
            Request::Startup(startup) => break startup,
            _ => return Err(SqlError::new("the connection does not begin as PostgreSQL's do")),
        }
    };
    let Startup { protocol_number_minor, parameters: mut settings, .. } = startup;
    let extensions = settings.extract_if(.., |name, _| name.starts_with("_pq_."));
    let extensions = Vec::from_iter(extensions.map(|(name, _)| name));
    if protocol_number_minor > 0 || !extensions.is_empty() {
        let offer = NegotiateProtocolVersion::new(Startup::PROTOCOL_VERSION_3_0, extensions);
        client.queue_reply(&Reply::NegotiateProtocolVersion(offer))?;
    }
    // Whatever the client names, it gets the scratch database and no other.
    settings.retain(|name, _| !["user", "database", "replication"].contains(&name.as_str()));

    client.context.awaiting_frontend_startup = false;
    client.context.authentication_in_progress = true;
    client.queue_reply(&Reply::Authentication(Authentication::CleartextPassword))?;
    let password = match client.read_request()? {
        Request::PasswordMessageFamily(message) => message.into_password().ok(),
        _ => None,
    };
    if password.is_none_or(|it| it.password != shared.password) {
        const INVALID_PASSWORD: &str = "28P01";
        let cause = "this is twinrun's proxy; its password is in the program's DATABASE_URL";
        return Err(SqlError::new(cause).with_code(INVALID_PASSWORD));
    }
    client.context.authentication_in_progress = false;
    Ok(Some(settings))
}

/// Tells the client what the server told us.
pub(super) fn welcome(client: &mut Peer, wire: &Wire) -> Result<(), SqlError> {
    client.queue_reply(&Reply::Authentication(Authentication::Ok))?;
    for (name, value) in wire.reported.clone() {
        client.queue_reply(&Reply::ParameterStatus(ParameterStatus::new(name, value)))?;
    }
    let key = BackendKeyData::new(wire.process_id, SecretKey::I32(wire.secret));
    client.queue_reply(&Reply::BackendKeyData(key))?;
    client.queue_reply(&Reply::ReadyForQuery(ReadyForQuery::new(TransactionStatus::Idle)))
}

/// Says why the connection ends.
pub(super) fn dismiss(client: &mut Peer, error: &SqlError) -> Result<(), SqlError> {
    const NOT_SUPPORTED: &str = "0A000";
    let code = Some(error.code()).filter(|code| !code.is_empty()).unwrap_or(NOT_SUPPORTED);
    let fields = [(b'S', "FATAL"), (b'V', "FATAL"), (b'C', code), (b'M', &error.to_string())];
    let fields = fields.map(|(tag, text)| (tag, text.to_owned()));
    client.queue_reply(&Reply::ErrorResponse(ErrorResponse::new(fields.into())))?;
    client.flush()
}

/// A statement that is still held is not cancelled, since only the holding made it slow.
fn cancel(shared: &Shared, request: &CancelRequest) -> Result<(), SqlError> {
    let secret = lock(&shared.clients).get(&request.pid).map(|client| client.secret);
    match secret.is_some() && secret == request.secret_key.as_i32() {
        true => shared.upstream.cancel(request.pid),
        false => Ok(()),
    }
}
