//! The keywords of a read, from the classes in `erpl._arguments`.

use std::num::NonZeroUsize;
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyString;

use crate::config::parse_size;
use crate::error::{Error, Result};
use crate::filter::{self, Filter, KeyRange, Operator, Predicate, Value};
use crate::plan::Piece;
use crate::scan::{self, AsText, PagingChoice, Presentation, RouteChoice};

/// Converted once, since a filter can hold millions of values.
#[pyclass(frozen, module = "erpl._core")]
pub struct Options(pub scan::Options);

#[pymethods]
impl Options {
    #[new]
    fn new(arguments: &Bound<'_, PyAny>) -> PyResult<Self> {
        // The Python package has checked the types, but a name can still be a text that Rust cannot hold.
        let invalid = |error: PyErr| {
            let cause = std::iter::successors(Some(error), |error| error.cause(arguments.py())).last();
            Error::config(format!(
                "A keyword of the read is not valid: {}.",
                cause.map(|it| it.to_string()).unwrap_or_default()
            ))
        };
        Ok(Self(arguments.extract::<ReadOptions>().map_err(invalid)?.parse()?))
    }
}

#[derive(FromPyObject)]
struct ReadOptions {
    table: String,
    columns: Option<Vec<String>>,
    filter: Option<Filter>,
    max_rows: Option<usize>,
    partitions: Option<String>,
    fetch_size: Option<String>,
    package_size: Option<NonZeroUsize>,
    paging: PagingChoice,
    route: RouteChoice,
    short_read: Duration,
    invalid_as_null: bool,
    as_text: AsText,
    time_as_text: bool,
    actual_currency: bool,
    presentation: Presentation,
    pieces: Option<Vec<PieceTuple>>,
    share_of: Option<String>,
}

impl ReadOptions {
    fn parse(self) -> Result<scan::Options> {
        Ok(scan::Options {
            table: self.table,
            columns: self.columns,
            filter: self.filter,
            max_rows: self.max_rows,
            partitions: self.partitions.map(|text| text.parse()).transpose()?,
            fetch_size: self.fetch_size.map(|text| parse_size("fetch_size", &text)).transpose()?,
            package_size: self.package_size,
            paging: self.paging,
            route: self.route,
            short_read: self.short_read,
            invalid_as_null: self.invalid_as_null,
            as_text: self.as_text,
            time_as_text: self.time_as_text,
            actual_currency: self.actual_currency,
            presentation: self.presentation,
            pieces: self.pieces.map(|pieces| pieces.into_iter().map(Piece::from).collect()),
            share_of: self.share_of,
            ..scan::Options::default()
        })
    }
}

/// A [`Piece`] in a form that pickles: its part, and the values and side of each bound.
#[derive(FromPyObject, IntoPyObject)]
pub struct PieceTuple(usize, Option<(Vec<String>, bool)>, Option<(Vec<String>, bool)>);

impl From<PieceTuple> for Piece {
    fn from(PieceTuple(part, low, high): PieceTuple) -> Self {
        let bound = |(values, after)| filter::Bound { values, after };
        Self { part, range: KeyRange { low: low.map(bound), high: high.map(bound) } }
    }
}

impl From<Piece> for PieceTuple {
    fn from(Piece { part, range }: Piece) -> Self {
        let pair = |bound: filter::Bound| (bound.values, bound.after);
        Self(part, range.low.map(pair), range.high.map(pair))
    }
}

fn unknown(name: &str) -> PyErr {
    PyValueError::new_err(format!("unknown name {name:?}"))
}

impl FromPyObject<'_, '_> for RouteChoice {
    type Error = PyErr;

    fn extract(name: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match name.extract()? {
            "auto" => Ok(Self::Auto),
            "data" => Ok(Self::Data),
            "et_data" => Ok(Self::EtData),
            name => Err(unknown(name)),
        }
    }
}

impl FromPyObject<'_, '_> for PagingChoice {
    type Error = PyErr;

    fn extract(name: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match name.extract()? {
            "auto" => Ok(Self::Auto),
            "keys" => Ok(Self::Keys),
            "offsets" => Ok(Self::Offsets),
            name => Err(unknown(name)),
        }
    }
}

impl FromPyObject<'_, '_> for AsText {
    type Error = PyErr;

    fn extract(choice: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(match choice.extract() {
            Ok(true) => Self::All,
            Ok(false) => Self::None,
            Err(_) => Self::Columns(choice.extract()?),
        })
    }
}

impl FromPyObject<'_, '_> for Filter {
    type Error = PyErr;

    fn extract(filter: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(match filter.get_type().name()?.to_str()? {
            "Abap" => Self::Abap(filter.getattr("text")?.extract()?),
            "AnyOf" => Self::Any(filter.getattr("alternatives")?.extract()?),
            "AllOf" => Self::All(filter.getattr("filters")?.extract()?),
            "Exact" => Self::Exact(Box::new(filter.getattr("filter")?.extract()?)),
            "Keys" => Self::Keys {
                columns: filter.getattr("columns")?.extract()?,
                rows: filter.getattr("rows")?.extract::<Vec<Vec<Value>>>()?.into(),
                exact: filter.getattr("exact")?.extract()?,
            },
            name => return Err(unknown(name)),
        })
    }
}

impl FromPyObject<'_, '_> for Predicate {
    type Error = PyErr;

    fn extract(predicate: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let operator = match predicate.getattr("operator")?.extract()? {
            "in" => Operator::In,
            "not in" => Operator::NotIn,
            "<" => Operator::Below,
            "<=" => Operator::AtMost,
            ">" => Operator::Above,
            ">=" => Operator::AtLeast,
            "like" => Operator::Like,
            name => return Err(unknown(name)),
        };
        Ok(Self {
            column: predicate.getattr("column")?.extract()?,
            operator,
            values: predicate.getattr("values")?.extract()?,
        })
    }
}

impl FromPyObject<'_, '_> for Value {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if value.is_none() {
            return Ok(Self::Null);
        }
        if value.is_instance_of::<PyString>() {
            return value.extract().map(Self::Text);
        }
        let (kind, text): (PyBackedStr, String) = value.extract()?;
        Ok(match &*kind {
            "number" => Self::Number(text),
            "rounded" => Self::Rounded(text),
            "date" => Self::Date(text),
            "time" => Self::Time(text),
            "instant" => Self::Instant(text),
            "bytes" => Self::Bytes(text),
            name => return Err(unknown(name)),
        })
    }
}
