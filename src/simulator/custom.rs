//! A function module that a test has added: its interface from the test's declaration, and its code.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::types;
use crate::wire::Fault;
use crate::wire::abap::{Direction, Field, Interface, MAX_DEPTH, Parameter, Type, Value};

/// Work that waits for a commit, as an update task does in SAP. Its error is the text of a message.
pub type Update = Box<dyn FnOnce() -> Result<(), String> + Send>;

/// The state of one call, with a value for each parameter of the interface.
pub struct Invocation<'a> {
    pub interface: &'a Interface,
    pub values: Vec<Value>,
    pub updates: Vec<Update>,
}

type Code = dyn Fn(&mut Invocation<'_>) -> Result<(), Box<Fault>> + Send + Sync;

pub struct CustomFunction {
    pub interface: Interface,
    pub code: Box<Code>,
}

/// A type as a test writes it: a text such as `CHAR(10)` or `BAPIRET2`, the fields of a structure, or a table's row.
#[derive(Debug, Clone)]
pub enum Declared {
    Named(String),
    Fields(Vec<(String, Self)>),
    Rows(Box<Self>),
}

/// Numbers the types that get no name from their test. SAP's SDK keeps types by name for as long as its process runs.
static TYPES: AtomicUsize = AtomicUsize::new(1);

fn checked_name(name: &str) -> Result<String, String> {
    let upper = name.trim().to_uppercase();
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_/".contains(c);
    match (1..=30).contains(&upper.len()) && upper.chars().all(is_allowed) {
        true => Ok(upper),
        false => Err(format!("{name:?} is no name: use 1 to 30 letters, digits, _ and /")),
    }
}

impl Declared {
    fn to_type(&self, name: &str, depth: usize) -> Result<Type, String> {
        let invented = || format!("ZTYPE_{}", TYPES.fetch_add(1, Ordering::Relaxed));
        let built = match self {
            Self::Named(text) => return types::parse(name, text),
            _ if depth > MAX_DEPTH => return Err(format!("{name} has more than {MAX_DEPTH} levels")),
            Self::Rows(row) => Type::table(&invented(), row.to_type(name, depth + 1)?),
            Self::Fields(fields) => {
                let field = |(name, declared): &(String, Self)| {
                    let (name, type_) = (checked_name(name)?, declared.to_type(name, depth + 1)?);
                    Ok(Field { name, type_, description: String::new() })
                };
                Type::structure(&invented(), fields.iter().map(field).collect::<Result<_, String>>()?)
            }
        };
        built.map_err(|cause| format!("{name}: {cause}"))
    }
}

/// A TABLES parameter is declared by its row, and is always optional.
pub fn declare(
    name: &str,
    parameters: &[(Direction, String, Declared)],
    optional: &[String],
) -> Result<Interface, String> {
    let mut interface = Interface { name: checked_name(name)?, ..Interface::default() };
    let optional = optional.iter().map(|name| checked_name(name)).collect::<Result<Vec<_>, _>>()?;
    for (direction, name, declared) in parameters {
        let (name, mut type_) = (checked_name(name)?, declared.to_type(name, 0)?);
        if *direction == Direction::Tables {
            if !matches!(type_, Type::Structure(_)) || !type_.is_flat() {
                return Err(format!(
                    "the rows of {name} must be a structure without strings and tables, as in SAP. Declare any other \
                     table as a list, in imports or exports"
                ));
            }
            type_ = Type::table("", type_).map_err(|cause| cause.0)?;
        }
        if interface.parameter(&name).is_some() {
            return Err(format!(
                "{name} is declared twice. A parameter that goes both ways belongs in changing"
            ));
        }
        let optional = *direction == Direction::Tables || optional.contains(&name);
        interface.parameters.push(Parameter { optional, ..Parameter::new(&name, *direction, type_) });
    }
    if let Some(stray) = optional.iter().find(|name| interface.parameter(name).is_none()) {
        return Err(format!("optional names {stray}, which is no parameter"));
    }
    interface.parameters.sort_by(|a, b| (a.direction.class(), &a.name).cmp(&(b.direction.class(), &b.name)));
    Ok(interface)
}
