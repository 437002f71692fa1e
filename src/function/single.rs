//! One call, in an ABAP context of its own.

use super::exchange::{Outcome, prepare, refuse_end_of_transaction, send_alone};
use super::failure::CallError;
use super::request::{CallOptions, Inputs, Request};
use crate::client::{Client, pause_for};
use crate::plan::back_off;
use crate::runtime::CancelToken;

pub fn call(
    client: &Client,
    name: &str,
    inputs: &Inputs,
    options: &CallOptions,
    cancel: &CancelToken,
) -> Outcome {
    refuse_end_of_transaction(name)?;
    let request = Request::new(prepare(client, name, cancel)?, inputs, options)?;
    let (function, mut earlier) = (request.function(), 0);
    loop {
        let outcome = client.with_retries(function, cancel, |pool| {
            if earlier > 0 {
                pause_for(pool, back_off(earlier - 1), cancel)?;
            }
            send_alone(client, pool, (&request, None), cancel)
        });
        match outcome.unwrap_or_else(|failure| Err(CallError::not_sent(failure, function))) {
            Err(lost) if lost.is_lost && options.idempotent && earlier < client.config.retries => {
                client.log.warning(format!("Retrying {function}, whose connection broke."));
                earlier += 1;
            }
            Err(error) if earlier > 0 => return Err(error.after_earlier_try()),
            outcome => return outcome,
        }
    }
}
