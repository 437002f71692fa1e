//! What `erpl.connect` makes: a client, and for `demo://` the simulator that it talks to.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::client::Client;
use crate::config::Config;
use crate::error::{Error, Kind, Result};
use crate::simulator::{DEMO_CLIENT, DEMO_PASSWORD, DEMO_USER, RowCounts, Simulator, SimulatorConfig};

pub struct Connection {
    pub client: Arc<Client>,
    demo: Option<Simulator>,
}

impl Connection {
    /// Does not log on.
    pub fn open(mut config: Config) -> Result<Self> {
        let demo = start_demo(&mut config)?;
        Ok(Self { client: Arc::new(Client::new(config)?), demo })
    }

    /// Lets a business day pass in the simulator of `demo://`.
    pub fn pass_day(&self) -> Result<BTreeMap<&'static str, RowCounts>> {
        let demo = self.demo.as_ref().ok_or_else(|| {
            Error::config(
                "pass_day takes a connection to demo://. For a Simulator, call its own pass_day(). For `erpl \
                 simulate`, press Enter in its terminal.",
            )
        })?;
        demo.system().and_then(|system| system.pass_day()).map_err(Error::config)
    }

    pub fn close(&self) {
        self.client.close();
        self.demo.iter().for_each(Simulator::stop);
    }
}

/// Starts the simulator that `demo://` names, and points `config` at it.
fn start_demo(config: &mut Config) -> Result<Option<Simulator>> {
    let Some(pairs) = &config.demo else { return Ok(None) };
    let simulator =
        Simulator::start(SimulatorConfig::from_pairs(pairs).map_err(Error::config)?).map_err(|cause| {
            Error::new(Kind::Resources, format!("The demo system cannot listen on 127.0.0.1: {cause}."))
        })?;
    let port = simulator.port().to_string();
    for (name, value) in
        [("ashost", "127.0.0.1"), ("sysnr", "00"), ("gwhost", "127.0.0.1"), ("gwserv", &port)]
    {
        config.set_parameter(name, value);
    }
    for (name, value) in [("client", DEMO_CLIENT), ("user", DEMO_USER), ("passwd", DEMO_PASSWORD)] {
        if config.parameter(name).is_none() {
            config.set_parameter(name, value);
        }
    }
    Ok(Some(simulator))
}
