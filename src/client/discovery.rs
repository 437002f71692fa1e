//! Finds the running servers of the RZ12 group that `server_group` names.

use super::{Client, ServerGroup, lookup};
use crate::dictionary::{Instance, LIST_SERVERS, LIST_WORK_PROCESSES};
use crate::error::{Error, Result, did_you_mean};
use crate::runtime::CancelToken;
use crate::transport::{Failure, advice};

impl Client {
    /// `None` unless `server_group` is set. The servers are looked up at first use.
    pub fn server_group(&self, cancel: &CancelToken) -> Result<Option<&ServerGroup>> {
        if let (Some(group), None) = (&self.config.server_group, self.server_group.get()) {
            let instances = running_members(self, group, cancel)?;
            let work_processes =
                self.own_interface(LIST_WORK_PROCESSES, &|call| self.call(call, cancel), cancel);
            let work_processes = work_processes.map_err(unlisted(LIST_WORK_PROCESSES))?;
            self.server_group.get_or_init(|| ServerGroup::new(instances, work_processes));
        }
        Ok(self.server_group.get())
    }

    /// The application servers that are running.
    pub fn instances(&self, cancel: &CancelToken) -> Result<Vec<Instance>> {
        let caller = &|call: &_| self.call(call, cancel);
        let function = self.own_interface(LIST_SERVERS, caller, cancel);
        function.and_then(|function| Instance::list(caller, &function)).map_err(unlisted(LIST_SERVERS))
    }
}

fn unlisted(function: &str) -> impl FnOnce(Failure) -> Error {
    move |failure| advice::explain(failure, function, "list the servers for server_group")
}

fn running_members(client: &Client, group: &str, cancel: &CancelToken) -> Result<Vec<Instance>> {
    let members =
        lookup::rows(client, "RZLLITAB", &["CLASSNAME", "APPLSERVER"], &[("GROUPTYPE", "S")], cancel)?;
    let mut groups: Vec<_> = members.iter().map(|row| row[0].as_str()).collect();
    groups.sort_unstable();
    groups.dedup();
    if !groups.contains(&group) {
        let hint = did_you_mean(group, groups.iter().copied());
        return Err(Error::config(format!(
            "This system has no server group {group:?}.{hint} Transaction RZ12 has these: {groups:?}."
        )));
    }
    let mut instances = client.instances(cancel)?;
    instances.retain(|instance| members.iter().any(|row| row[0] == group && row[1] == instance.name));
    if instances.is_empty() {
        return Err(Error::config(format!(
            "No server of group {group} is running. Choose another, or leave server_group out."
        )));
    }
    Ok(instances)
}
