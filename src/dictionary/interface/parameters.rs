//! The list of a function's parameters, which is the same on both routes.

use crate::error::{Error, Kind as ErrorKind};
use crate::transport::Failure;
use crate::wire::abap::{Direction, Interface, Kind, MAX_DEPTH, Parameter, Type};
use crate::wire::layout::Structure;

/// The exception with which both routes fail for an unknown function.
pub const FUNCTION_NOT_FOUND: &str = "FU_NOT_FOUND";

/// A description that erpl cannot use. `cause` completes a sentence.
pub fn unusable(cause: impl std::fmt::Display) -> Failure {
    Error::new(ErrorKind::Data, cause.to_string()).into()
}

/// Whether ABAP's letter stands for a flat structure, a deep one or a table.
pub fn is_composite(letter: &str) -> bool {
    matches!(letter, "u" | "v" | "h")
}

pub fn check_depth(name: &str, depth: usize) -> Result<(), Failure> {
    match depth > MAX_DEPTH {
        true => Err(unusable(format_args!("type {name} exceeds the limit of {MAX_DEPTH} levels"))),
        false => Ok(()),
    }
}

/// The type of a field or a parameter. `length` counts bytes, of which a character takes `character_bytes`.
pub fn scalar(
    name: &str,
    (datatype, letter): (&str, &str),
    (length, character_bytes): (usize, usize),
    decimals: usize,
) -> Result<Type, Failure> {
    // The dictionary gives integers the letter of bytes.
    let kind = match datatype {
        "INT1" => Some(Kind::Int1),
        "INT2" | "PREC" => Some(Kind::Int2),
        "INT4" => Some(Kind::Int4),
        "INT8" => Some(Kind::Int8),
        _ => Kind::of_letter(letter),
    };
    let kind = kind.ok_or_else(|| {
        unusable(format_args!("{name} has the ABAP type {letter:?}, which RFC cannot carry"))
    })?;
    let width = if kind.is_characters() { length * 2 / character_bytes } else { length };
    Type::scalar(kind, width, decimals).map_err(|cause| unusable(format_args!("in {name}, {cause}")))
}

/// The type of `name-path`, where `outer` is that of `name`. An empty path gives `outer` itself.
pub fn inner_type(outer: Type, name: &str, path: &str) -> Result<Type, Failure> {
    let inner =
        |outer: Type, step| Some(outer.fields().iter().find(|field| field.name == step)?.type_.clone());
    let found = path.split_terminator('-').try_fold(outer, inner);
    found.ok_or_else(|| unusable(format_args!("SAP does not describe the type {name}-{path}")))
}

/// Reads rows of `layout`, whose lengths count `character_bytes` for a character. `type_of` gets the dictionary name
/// of a structure or a table type, and the field's if a parameter is declared as `TABLE-FIELD`.
pub fn interface(
    name: &str,
    rows: &[Vec<u8>],
    (layout, character_bytes): (&Structure, usize),
    mut type_of: impl FnMut(&str, &str) -> Result<Type, Failure>,
) -> Result<Interface, Failure> {
    let mut interface = Interface { name: name.to_owned(), ..Interface::default() };
    for row in rows {
        let text = |member| layout.text(row, member);
        let number = |member| layout.int(row, member).and_then(|it| usize::try_from(it).ok()).unwrap_or(0);
        let (name, letter) = (text("PARAMETER"), text("EXID"));
        let Some(direction) = Direction::of_class(&text("PARAMCLASS")) else {
            interface.exceptions.push(name);
            continue;
        };
        let type_ = match is_composite(&letter) || letter.is_empty() && !text("TABNAME").is_empty() {
            true => type_of(&text("TABNAME"), &text("FIELDNAME"))?,
            false => {
                scalar(&name, ("", &letter), (number("INTLENGTH"), character_bytes), number("DECIMALS"))?
            }
        };
        // A TABLES parameter is declared by its row, or by a table type.
        let type_ = match (direction, type_.row()) {
            (Direction::Tables, None) => Type::table("", type_).map_err(unusable)?,
            _ => type_,
        };
        let (optional, default, description) = (text("OPTIONAL") == "X", text("DEFAULT"), text("PARAMTEXT"));
        interface.parameters.push(Parameter { name, direction, type_, optional, default, description });
    }
    Ok(interface)
}
