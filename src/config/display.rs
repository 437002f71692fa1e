//! A [`Config`] as text again: in full for a pickle, and without secrets for people and for state files.

use std::fmt;

use super::url::escape;
use super::{Config, Encryption, Partitions, Transport, keywords};

impl Config {
    /// A URL and keywords that resolve to this configuration, in any environment. They hold the password.
    pub fn to_options(&self) -> (Option<String>, Vec<(String, String)>) {
        // The address of a demo is that of a simulator in this process.
        let kept = |keyword: &str| self.demo.is_none() || !keywords::names_a_system(keyword);
        let parameters = self.parameters.iter().filter(|(keyword, _)| kept(keyword));
        let parameters = parameters.map(|(keyword, value)| (keyword.clone(), value.expose().to_owned()));
        let transport = match self.transport {
            Transport::Auto => "auto",
            Transport::Native => "native",
            Transport::Sdk => "sdk",
        };
        let partitions = match self.partitions {
            Partitions::Fixed(count) => count.to_string(),
            Partitions::Auto => "auto".to_owned(),
        };
        let options = [
            ("transport", Some(transport.to_owned())),
            ("sdk_path", self.sdk_path.as_ref().map(|path| path.display().to_string())),
            ("partitions", Some(partitions)),
            ("fetch_size", Some(format!("{}B", self.fetch_size))),
            ("max_connections", self.max_connections.map(|count| count.to_string())),
            ("server_group", self.server_group.clone()),
            ("timeout", Some(self.timeout.as_secs_f64().to_string())),
            ("connect_timeout", Some(self.connect_timeout.as_secs_f64().to_string())),
            ("retries", Some(self.retries.to_string())),
            ("retry_for", Some(self.retry_for.as_secs_f64().to_string())),
            ("read_function", Some(self.read_function.clone())),
        ];
        let options = options.into_iter().filter_map(|(keyword, value)| Some((keyword.to_owned(), value?)));
        (self.demo_url(), parameters.chain(options).collect())
    }

    /// Identifies the system and client, as in `sap.example/00/100`. The name does not depend on the user, the
    /// gateway or the routers.
    pub fn system_name(&self) -> String {
        let parts: &[&str] = match &self.demo {
            Some(_) => &["client"],
            None if self.parameter("ashost").is_some() => &["ashost", "sysnr", "client"],
            None if self.parameter("wshost").is_some() => &["wshost", "wsport", "client"],
            None if self.parameter("mshost").is_none() => &["saplogon_id", "client"],
            None if self.parameter("sysid").is_some() => &["mshost", "sysid", "client"],
            None => &["mshost", "msserv", "client"],
        };
        let parts = parts.iter().filter_map(|keyword| self.parameter(keyword));
        self.demo.iter().map(|_| "demo").chain(parts).collect::<Vec<_>>().join("/").to_lowercase()
    }

    fn demo_url(&self) -> Option<String> {
        let settings = self.demo.as_ref()?.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        Some(format!("demo://{}", query(settings)))
    }
}

fn query<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let pairs: Vec<_> = pairs.map(|(name, value)| format!("{}={}", escape(name), escape(value))).collect();
    if pairs.is_empty() { String::new() } else { format!("?{}", pairs.join("&")) }
}

/// A URL that shows the system and the user. It leaves out the password, and also the SAProuter string, which can
/// hold one.
impl fmt::Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(url) = self.demo_url() {
            return f.write_str(&url);
        }
        let (scheme, host, port) = match self.encryption() {
            Encryption::Tls { .. } => ("saps", "wshost", "wsport"),
            _ => ("sap", "ashost", "gwserv"),
        };
        write!(f, "{scheme}://")?;
        if let Some(user) = self.parameter("user") {
            write!(f, "{}@", escape(user))?;
        }
        match self.parameter(host).unwrap_or_default() {
            host if host.contains(':') => write!(f, "[{host}]")?,
            host => f.write_str(host)?,
        }
        if let Some(port) = self.parameter(port) {
            write!(f, ":{port}")?;
        }
        let shown = [
            "sysnr",
            "mshost",
            "msserv",
            "sysid",
            "group",
            "wshost",
            "wsport",
            "saplogon_id",
            "client",
            "alias_user",
        ];
        let shown = shown.into_iter().filter(|keyword| ![host, port].contains(keyword));
        f.write_str(&query(shown.filter_map(|keyword| Some((keyword, self.parameter(keyword)?)))))
    }
}
