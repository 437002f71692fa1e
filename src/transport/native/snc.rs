//! SNC with Kerberos: which settings the native transport takes, and the handshake.

use super::socket::Socket;
use crate::config::{Config, Encryption};
use crate::error::{Cause, Error, Result};
use crate::gss::{GssError, Initiator, Library};
use crate::runtime::Deadline;
use crate::transport::{Failure, advice};
use crate::wire::gateway::{Conversation, client};
use crate::wire::snc::{self, Answer, Channel, Level};

const MIT_KERBEROS: &str = "MIT Kerberos, as in snc_lib=\"libgssapi_krb5.so.2\"";

/// SAP's SDK reads the same variables.
fn library_path(config: &Config) -> Option<String> {
    let variable = || {
        ["SNC_LIB_64", "SNC_LIB"]
            .into_iter()
            .find_map(|name| std::env::var(name).ok().filter(|it| !it.is_empty()))
    };
    config.parameter("snc_lib").map(str::to_owned).or_else(variable)
}

/// A name such as `p:CN=PRD, O=ACME`, which belongs to SAP's CommonCryptoLib.
fn is_x500(name: &str) -> bool {
    name.contains('=')
}

/// What the native transport cannot honour of the SNC settings. Only MIT Kerberos on Linux has been tested.
pub fn limit(config: &Config) -> Option<String> {
    let x500 =
        ["snc_partnername", "snc_myname"].into_iter().find(|it| config.parameter(it).is_some_and(is_x500));
    Some(match (library_path(config), x500) {
        _ if !config.uses_snc() => return None,
        (_, Some(keyword)) => format!(
            "an X.500 name in {keyword}, which needs SAP's CommonCryptoLib. It does SNC with {MIT_KERBEROS}, and with \
             names such as p:SAP/prd@EXAMPLE.COM. If yours has such an @REALM, leave out its CN="
        ),
        _ if !cfg!(target_os = "linux") => {
            "snc_partnername on this operating system. It does SNC on Linux".to_owned()
        }
        (None, _) => format!("snc_partnername without snc_lib. It does SNC with {MIT_KERBEROS}"),
        (Some(path), _) if path.to_lowercase().contains("sapcrypto") => {
            format!("SAP's CommonCryptoLib in snc_lib. It does SNC with {MIT_KERBEROS}")
        }
        _ => return None,
    })
}

fn failed(message: String) -> Error {
    Error::config(message).caused_by(Cause::EncryptionFailed)
}

pub struct Snc {
    library: Library,
    level: Level,
    me: Option<String>,
    /// `None` if a message server is to name it.
    pub partner: Option<String>,
}

impl Snc {
    pub fn of(config: &Config) -> Result<Option<Self>> {
        let Encryption::Snc(level) = config.encryption() else { return Ok(None) };
        let path = library_path(config).unwrap_or_default();
        let library = Library::load(&path).map_err(|cause| {
            failed(format!("Cannot use snc_lib {path}: {cause}. The native transport needs {MIT_KERBEROS}."))
        })?;
        let [me, partner] =
            ["snc_myname", "snc_partnername"].map(|it| config.parameter(it).map(str::to_owned));
        Ok(Some(Self { library, level, me, partner }))
    }

    /// Gets a ticket, before SAP is contacted. `listed` is the partner's name according to a message server.
    pub fn start(&self, listed: Option<String>, deadline: &Deadline) -> Result<Handshake, Failure> {
        let partner = self.partner.clone().or(listed).unwrap_or_default();
        if is_x500(&partner) {
            return Err(failed(format!(
                "The system's SNC name is {partner}, which needs SAP's CommonCryptoLib. Use transport=\"sdk\", or give its \
                 Kerberos name in snc_partnername."
            ))
            .into());
        }
        let (library, me, name) = (self.library.clone(), self.me.clone(), partner.clone());
        match deadline.run_abandonable(move || Initiator::start(&library, me.as_deref(), &name))? {
            Ok(initiator) => Ok(Handshake { initiator, level: self.level, partner }),
            Err(GssError { words, .. }) => Err(advice::kerberos(&words).unwrap_or_else(|| {
                failed(format!(
                    "SNC cannot start with {partner}: {words}. Check snc_partnername, snc_myname and krb5.conf, and with \
                     klist that kinit has got you a ticket."
                ))
                .into()
            })),
        }
    }
}

pub struct Handshake {
    initiator: Initiator,
    level: Level,
    partner: String,
}

impl Handshake {
    pub fn complete(self, socket: &mut Socket, conversation: Conversation) -> Result<Channel, Failure> {
        let Self { initiator, level, partner } = self;
        let init = snc::init(level, &initiator.exported_partner, &initiator.token);
        let answer = match client::start_snc(socket, conversation, &init) {
            // A gateway can refuse by ending the conversation.
            Err(error) if ["SNCERR", "GSS-API"].iter().any(|sign| error.to_string().contains(sign)) => {
                error.to_string().into_bytes()
            }
            answer => answer.map_err(|error| socket.logon_failure(error))?,
        };
        let what = match Answer::decode(&answer, level).map_err(|error| socket.logon_failure(error))? {
            Answer::Accepted { token, level } => match initiator.finish(token) {
                Ok(context) => return Ok(Channel { level, context: Box::new(context) }),
                Err(cause) => format!("The server does not prove that it is {partner}: {cause}"),
            },
            Answer::Refused(words) => format!("The server refuses SNC as {partner}{}", client::quoted(words)),
        };
        Err(failed(format!(
            "{what}. No logon was sent. Check snc_partnername, and ask your Basis team whether the system does SNC with \
             Kerberos (profile parameters snc/enable, snc/gssapi_lib and snc/identity/as)."
        ))
        .into())
    }
}
