//! The port of a service: a number, one of SAP's standard names, or a name in the system's services file.

use std::path::PathBuf;

use crate::error::{Error, Result};

pub fn port(service: &str) -> Result<u16> {
    let file = match std::env::var_os("SystemRoot").filter(|_| cfg!(windows)) {
        Some(root) => PathBuf::from(root).join(r"System32\drivers\etc\services"),
        None => PathBuf::from("/etc/services"),
    };
    let listed = || listed_port(&String::from_utf8_lossy(&std::fs::read(&file).ok()?), service);
    standard_port(service).or_else(listed).ok_or_else(|| {
        Error::config(format!(
            "The service {service} is not in {}. Give its port as a number: for a message server in msserv, often \
             3600 plus its system number.",
            file.display()
        ))
    })
}

/// A port number, or one of the names that SAP derives from a system number: `sapgw07` is 3307.
fn standard_port(text: &str) -> Option<u16> {
    let numbered = |prefix, suffix, base: u16| {
        let number = text.strip_prefix(prefix)?.strip_suffix(suffix).filter(|number| number.len() == 2)?;
        Some(base + u16::from(number.parse::<u8>().ok()?))
    };
    let plain = text.parse().ok().filter(|&port| port > 0);
    plain.or(numbered("sapdp", "", 3200)).or(numbered("sapgw", "", 3300)).or(numbered("sapgw", "s", 4800))
}

fn listed_port(services: &str, service: &str) -> Option<u16> {
    services.lines().find_map(|line| {
        let words: Vec<_> = line.split('#').next()?.split_whitespace().collect();
        words.get(1).filter(|_| words.contains(&service))?.strip_suffix("/tcp")?.parse().ok()
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_service_is_found_by_its_name_or_alias_and_not_in_a_comment() {
        let services = "#sapmsPRD 3699/tcp\nsapmsPRD 3698/udp\nsapmsQAS\t3601/tcp test # sapmsPRD\r\nsapmsPRD 3600/tcp\n";
        let ports = ["sapmsPRD", "test", "sapmsDEV"].map(|service| super::listed_port(services, service));
        assert_eq!(ports, [Some(3600), Some(3601), None]);
    }
}
