//! The parameters of a function module.

use super::Type;

/// As the ABAP function sees it: an import goes to SAP.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Import,
    Export,
    Changing,
    Tables,
}

impl Direction {
    /// From PARAMCLASS. `None` for an exception.
    pub fn of_class(class: &str) -> Option<Self> {
        [Self::Import, Self::Export, Self::Changing, Self::Tables].into_iter().find(|it| it.class() == class)
    }

    pub fn class(self) -> &'static str {
        match self {
            Self::Import => "I",
            Self::Export => "E",
            Self::Changing => "C",
            Self::Tables => "T",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Import => "import",
            Self::Export => "export",
            Self::Changing => "changing",
            Self::Tables => "tables",
        }
    }

    pub fn is_input(self) -> bool {
        self != Self::Export
    }

    pub fn is_output(self) -> bool {
        self != Self::Import
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    pub direction: Direction,
    /// For a TABLES parameter, the table and not its row.
    pub type_: Type,
    pub optional: bool,
    /// ABAP text such as `'X'` or `SY-LANGU`, which only SAP can evaluate.
    pub default: String,
    pub description: String,
}

impl Parameter {
    /// A mandatory parameter without a description.
    pub fn new(name: &str, direction: Direction, type_: Type) -> Self {
        let (default, description) = Default::default();
        Self { name: name.to_owned(), direction, type_, optional: false, default, description }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Interface {
    pub name: String,
    /// In the order in which SAP lists them.
    pub parameters: Vec<Parameter>,
    pub exceptions: Vec<String>,
}

impl Interface {
    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }
}
