//! Users: how they log on, their lock, their number format, and what they may not do.

use std::collections::BTreeMap;

use super::choice::choose;
use super::data::{Definition, Table};
use crate::runtime::Monitor;
use crate::wire::Secret;
use crate::wire::logon::Logon;

pub const DEMO_USER: &str = "DEMO";
pub const DEMO_PASSWORD: &str = "demo";
pub const DEMO_CLIENT: &str = "001";

/// The default of SAP's profile parameter login/fails_to_user_lock.
const FAILURES_TO_LOCK: u32 = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NumberFormat {
    /// The format's code in the column DCPFM of USR01.
    code: &'static str,
    pub thousands: u8,
    pub decimal: u8,
}

const NUMBER_FORMATS: [(&str, NumberFormat); 3] = [
    ("1.234,5", NumberFormat { code: "", thousands: b'.', decimal: b',' }),
    ("1,234.5", NumberFormat { code: "X", thousands: b',', decimal: b'.' }),
    ("1 234,5", NumberFormat { code: "Y", thousands: b' ', decimal: b',' }),
];

/// Who a client is, according to the encryption of its connection.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Proof {
    SncName(String),
    Certificate(Vec<u8>),
}

#[derive(Debug, Clone)]
pub struct User {
    pub client: String,
    pub name: String,
    pub alias: Option<String>,
    password: Secret,
    /// Each logs the user on without the password.
    pub proofs: Vec<Proof>,
    pub number_format: NumberFormat,
    /// The functions that the user may not call. Here and in `denied_tables`, a name may end in `*`.
    pub denied_functions: Vec<String>,
    pub denied_tables: Vec<String>,
    /// Failed logons in a row.
    failures: u32,
}

impl User {
    pub fn new(client: &str, name: &str, password: &str, number_format: &str) -> Result<Self, String> {
        if client.len() != 3 || !client.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(format!("a client has three digits, as in \"001\", not {client:?}"));
        }
        let name = name.trim().to_uppercase();
        if !(1..=12).contains(&name.encode_utf16().count()) {
            return Err(format!("a user's name has 1 to 12 characters, not {name:?}"));
        }
        Ok(Self {
            client: client.into(),
            name,
            alias: None,
            password: Secret::new(password),
            proofs: Vec::new(),
            number_format: choose("number format", number_format, &NUMBER_FORMATS)?,
            denied_functions: Vec::new(),
            denied_tables: Vec::new(),
            failures: 0,
        })
    }

    pub fn may_call(&self, function: &str) -> bool {
        !covers(&self.denied_functions, function)
    }

    pub fn may_read(&self, table: &str) -> bool {
        !covers(&self.denied_tables, table)
    }
}

pub(super) fn covers(patterns: &[String], name: &str) -> bool {
    patterns
        .iter()
        .any(|pattern| pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start)))
}

/// All users, by client and name.
pub struct Users(Monitor<BTreeMap<(String, String), User>>);

impl Default for Users {
    /// The demo user, in both clients that have rows.
    fn default() -> Self {
        let users = Self(Monitor::default());
        for client in [DEMO_CLIENT, "002"] {
            users.put(
                User::new(client, DEMO_USER, DEMO_PASSWORD, NUMBER_FORMATS[0].0)
                    .expect("the demo user is valid"),
            );
        }
        users
    }
}

impl Users {
    pub fn put(&self, user: User) {
        self.0.lock().insert(key(&user.client, &user.name), user);
    }

    pub fn get(&self, client: &str, name: &str) -> Option<User> {
        self.0.lock().get(&key(client, name)).cloned()
    }

    /// Takes authorizations from the users of this name, in every client.
    pub fn deny(&self, name: &str, functions: &[String], tables: &[String]) -> Result<(), String> {
        let mut users = self.0.lock();
        let mut named = users.values_mut().filter(|user| user.name == name.to_uppercase()).peekable();
        named.peek().ok_or_else(|| format!("The simulator has no user {name:?}; add it first."))?;
        for user in named {
            user.denied_functions.extend(functions.iter().map(|name| name.to_uppercase()));
            user.denied_tables.extend(tables.iter().map(|name| name.to_uppercase()));
        }
        Ok(())
    }

    /// Returns the user, or SAP's message for the refusal.
    pub fn log_on(&self, logon: &Logon, proof: Option<&Proof>) -> Result<User, &'static str> {
        const INCORRECT: &str = "Name or password is incorrect (repeat logon)";
        let (mut users, password) = (self.0.lock(), &logon.password);
        let mut of_client = users.values_mut().filter(|user| user.client == logon.client);
        let (name, alias) = (logon.user.to_uppercase(), logon.alias.to_uppercase());
        let is_named = |user: &User| user.name == name || user.alias.as_ref() == Some(&alias);
        let proof = proof.filter(|proof| match proof {
            Proof::SncName(_) => password.expose().is_empty(),
            Proof::Certificate(_) => logon.by_certificate,
        });
        if let Some(proof) = proof {
            let is_any = name.is_empty() && alias.is_empty();
            let user = of_client.find(|user| user.proofs.contains(proof) && (is_any || is_named(user)));
            return user.cloned().ok_or("No user is assigned to this SNC name or certificate");
        }
        let user = of_client.find(|user| is_named(user)).ok_or(INCORRECT)?;
        if user.failures >= FAILURES_TO_LOCK {
            return Err("Password logon no longer possible - too many failed attempts");
        }
        if user.password != *password {
            user.failures += 1;
            return Err(INCORRECT);
        }
        user.failures = 0;
        Ok(user.clone())
    }

    pub fn usr01(&self) -> Table {
        let columns = ["MANDT* CLNT", "BNAME* CHAR 12", "DATFM CHAR 1", "DCPFM CHAR 1"];
        let users = self.0.lock();
        let rows: Vec<_> =
            users.values().map(|user| [&user.client, &user.name, "6", user.number_format.code]).collect();
        Table::built_in(Definition::built_in("USR01", "User Master Record", &columns), &rows)
    }
}

fn key(client: &str, name: &str) -> (String, String) {
    (client.to_owned(), name.to_uppercase())
}
