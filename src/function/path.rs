//! The place of a value inside a parameter, as in `ORDER_ITEMS_IN[2].MATERIAL`. It costs nothing until it is shown.

#[derive(Debug, Clone, Copy)]
pub enum Path<'a> {
    Parameter(&'a str),
    Field(&'a Self, &'a str),
    /// Rows count from 0, as in Python.
    Row(&'a Self, usize),
}

impl Path<'_> {
    /// The same for all rows of a table.
    pub fn without_rows(&self) -> String {
        match self {
            Self::Parameter(name) => (*name).to_owned(),
            Self::Field(outer, name) => format!("{}.{name}", outer.without_rows()),
            Self::Row(outer, _) => outer.without_rows(),
        }
    }
}

impl std::fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Parameter(name) => f.write_str(name),
            Self::Field(outer, name) => write!(f, "{outer}.{name}"),
            Self::Row(outer, index) => write!(f, "{outer}[{index}]"),
        }
    }
}
