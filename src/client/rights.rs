//! Which of the functions that erpl can do without the user may call. Simply trying one that is missing or forbidden
//! would leave a short dump.

use super::Client;
use super::system::Means;
use crate::dictionary::{self, ASK_AUTHORIZATION, Caller};
use crate::error::guarded;
use crate::runtime::{CancelToken, POLL_INTERVAL};
use crate::transport::{Failure, advice};

impl Client {
    /// `None` if SAP cannot be asked. It is asked once for each connection and function.
    pub fn may_call(
        &self,
        function: &'static str,
        caller: Caller<'_>,
        cancel: &CancelToken,
    ) -> Result<Option<bool>, Failure> {
        let mut rights = self.rights.lock();
        while rights.is_asking && !rights.answers.contains_key(function) {
            drop(self.rights.wait(rights, POLL_INTERVAL));
            self.pool()?.check(cancel)?;
            rights = self.rights.lock();
        }
        if let Some(known) = rights.answers.get(function) {
            return Ok(*known);
        }
        rights.is_asking = true;
        let mut means = rights.means;
        drop(rights);
        let answer = guarded(|| Ok(self.ask_for_right(function, &mut means, caller, cancel)));
        self.rights.update(|rights| {
            (rights.is_asking, rights.means) = (false, means);
            Ok(*rights.answers.entry(function).or_insert(answer??))
        })
    }

    /// Whether erpl has found that it must not call this function.
    pub fn does_without(&self, function: &'static str) -> bool {
        self.rights.lock().answers.get(function) == Some(&Some(false))
    }

    /// Keeps erpl from calling a function again that has failed.
    pub fn do_without(&self, function: &'static str) {
        self.rights.lock().answers.insert(function, Some(false));
    }

    /// Only the right to ask about rights cannot be found out without trying.
    fn ask_for_right(
        &self,
        function: &str,
        means: &mut Means,
        caller: Caller<'_>,
        cancel: &CancelToken,
    ) -> Result<Option<bool>, Failure> {
        if *means == Means::Nothing {
            return Ok(None);
        }
        match dictionary::exists(caller, function) {
            Err(Failure::Fault(_)) => *means = Means::Nothing,
            Ok(false) => return Ok(Some(false)),
            found => drop(found?),
        }
        if *means == Means::Untried {
            *means =
                if dictionary::exists(caller, ASK_AUTHORIZATION)? { Means::Rights } else { Means::Existence };
        }
        if *means != Means::Rights {
            return Ok(None);
        }
        match dictionary::may_call(caller, &self.system(cancel)?.user, function) {
            Err(Failure::Fault(fault)) => {
                self.log.warning(format!(
                    "erpl cannot ask SAP whether it may call {function}, because {ASK_AUTHORIZATION} failed with {fault}. \
                     That may have left a short dump. Ask your Basis team for {}.",
                    advice::remedy(&fault.text, ASK_AUTHORIZATION)
                ));
                *means = Means::Existence;
                Ok(None)
            }
            answer => answer.map(Some),
        }
    }
}
