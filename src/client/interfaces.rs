//! The descriptions of function modules, and the route by which they are fetched.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Client;
use crate::dictionary::{self, Caller, FUNCTION_NOT_FOUND, GET_METADATA};
use crate::error::Kind;
use crate::runtime::CancelToken;
use crate::transport::Failure;
use crate::wire::abap::Interface;

/// A transport from development can change a function while a program runs, and SAP takes a structure by its offsets.
const KEPT_FOR: Duration = Duration::from_secs(600);

impl Client {
    /// Describes any function: with RFC_METADATA_GET, or by the older route where that is missing, forbidden or not
    /// understood.
    pub fn interface(
        &self,
        name: &str,
        caller: Caller<'_>,
        cancel: &CancelToken,
    ) -> Result<Arc<Interface>, Failure> {
        self.cached_interface(name, || {
            let system = self.system(cancel)?;
            if !system.is_single_byte && self.may_call(GET_METADATA, caller, cancel)? != Some(false) {
                match dictionary::describe_by_metadata(caller, name, &system.language) {
                    Err(Failure::Fault(fault)) if fault.key != FUNCTION_NOT_FOUND => {
                        self.log.info(format!("Going on without {GET_METADATA}, which failed with {fault}."));
                        if fault.ends_session() {
                            self.do_without(GET_METADATA);
                        }
                    }
                    Err(Failure::Fatal(error)) if matches!(error.kind, Kind::Data | Kind::Communication) => {
                        self.log.info(format!("Describing {name} without {GET_METADATA}: {error}"));
                    }
                    outcome => return outcome,
                }
            }
            dictionary::describe_by_field_info(caller, name, system.is_single_byte)
        })
    }

    /// Describes a function that serves a read, with only the rights that every read needs.
    pub fn own_interface(
        &self,
        name: &str,
        caller: Caller<'_>,
        cancel: &CancelToken,
    ) -> Result<Arc<Interface>, Failure> {
        self.cached_interface(name, || {
            dictionary::describe_by_field_info(caller, name, self.system(cancel)?.is_single_byte)
        })
    }

    /// For a description that a reply has contradicted.
    pub fn forget_interface(&self, name: &str) {
        self.interfaces.lock().remove(name);
    }

    fn cached_interface(
        &self,
        name: &str,
        describe: impl FnOnce() -> Result<Interface, Failure>,
    ) -> Result<Arc<Interface>, Failure> {
        if let Some((known, _)) = self.interfaces.lock().get(name).filter(|(_, at)| at.elapsed() < KEPT_FOR) {
            return Ok(known.clone());
        }
        let interface = Arc::new(describe()?);
        self.interfaces.lock().insert(name.to_owned(), (interface.clone(), Instant::now()));
        Ok(interface)
    }
}
