//! The gateway's part of a conversation, with SNC's handshake.

use std::io::BufReader;
use std::sync::mpsc::Sender;

use super::link::Link;
use crate::simulator::faults::ConnectStep;
use crate::simulator::users::Proof;
use crate::wire::gateway::server::{self, Event, Gateway};
use crate::wire::gateway::{Conversation, Header, verb};
use crate::wire::snc::{self, Channel};
use crate::wire::{WireError, frame};

/// Answers the gateway's own frames, and passes on messages and cancels.
pub fn read(link: &Link, mut gateway: Gateway, events: Sender<Event>) -> Result<(), WireError> {
    let (mut reader, mut payload) = (BufReader::new(link.stream.socket), Vec::new());
    let (mut silent, mut starts_snc) = (link.system.faults.silences(ConnectStep::Hello), false);
    loop {
        frame::read_any(&mut reader, &mut payload)?;
        link.count(|counters| counters.bytes_received += 4 + payload.len());
        match Header::split(&payload).map(|(header, _)| (header.verb(), header.starts_snc())) {
            _ if silent => {}
            Ok((verb::INITIALIZE, with_snc)) => {
                (silent, starts_snc) = (link.system.faults.silences(ConnectStep::Gateway), with_snc);
            }
            Ok((verb::ALLOCATE, _)) => {
                if let Err(limit) = link.admit() {
                    return Ok(link.send_payload(&server::exhausted(gateway.conversation(), limit))?);
                }
            }
            _ => {}
        }
        let event = gateway.receive(&payload, link.snc.lock().as_mut())?;
        match event {
            Event::Close => return Ok(()),
            _ if silent => {}
            Event::Nothing => {}
            Event::Answer(answer) => link.send_payload(&answer)?,
            Event::Message(init) if std::mem::take(&mut starts_snc) => {
                if !accept_snc(link, gateway.conversation(), &init)? {
                    return Ok(());
                }
            }
            event => drop(events.send(event)),
        }
    }
}

/// Answers a client's first SNC frame. Returns whether the conversation goes on.
fn accept_snc(link: &Link, conversation: Conversation, init: &[u8]) -> Result<bool, WireError> {
    let accepted = match &mut *link.system.snc.lock() {
        Some(settings) => {
            let (token, level) = snc::read_init(init, settings.least)?;
            settings.acceptor.accept(token).map(|accepted| (accepted, level)).map_err(|error| error.words)
        }
        None => Err("SNC is not enabled on this system".to_owned()),
    };
    let goes_on = accepted.is_ok();
    let answer = match accepted {
        Ok(((context, token, name), level)) => {
            *link.snc.lock() = Some(Channel { level, context: Box::new(context) });
            *link.proof.lock() = Some(Proof::SncName(name));
            snc::accept(level, &token)
        }
        Err(reason) => snc::reject(&reason),
    };
    server::reply_frames(conversation, &answer, !goes_on).try_for_each(|frame| link.send(&frame))?;
    Ok(goes_on)
}
