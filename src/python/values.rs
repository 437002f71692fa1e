//! The values of a function's parameters, from Python objects and to them.

use arrow_array::RecordBatch;
use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use pyo3_arrow::PyTable;

use crate::error::Error;
use crate::function::{Input, Inputs, Item, Output, Scratch};
use crate::wire::abap::{MAX_DEPTH, Scalar, Type, View, packed};

/// Converts between values and objects, with the classes that it needs at hand.
pub struct Converter<'py> {
    py: Python<'py>,
    decimal: Bound<'py, PyAny>,
    date: Bound<'py, PyAny>,
    time: Bound<'py, PyAny>,
    datetime: Bound<'py, PyAny>,
    utc: Bound<'py, PyAny>,
    /// `erpl._arguments.call`, which knows the objects of other libraries.
    arguments: Bound<'py, PyModule>,
    scratch: Scratch,
}

impl<'py> Converter<'py> {
    pub fn new(py: Python<'py>) -> PyResult<Self> {
        let datetime = py.import("datetime")?;
        Ok(Self {
            py,
            decimal: py.import("decimal")?.getattr("Decimal")?,
            date: datetime.getattr("date")?,
            time: datetime.getattr("time")?,
            utc: datetime.getattr("UTC")?,
            datetime: datetime.getattr("datetime")?,
            arguments: py.import("erpl._arguments.call")?,
            scratch: Scratch::default(),
        })
    }

    pub fn inputs(&self, parameters: &Bound<'py, PyDict>) -> PyResult<Inputs> {
        self.fields(parameters, 0)
    }

    fn fields(&self, fields: &Bound<'py, PyDict>, depth: usize) -> PyResult<Inputs> {
        let field = |(name, value): (Bound<'py, PyAny>, _)| {
            Ok((name.str()?.to_string_lossy().into_owned(), self.input(&value, depth + 1)?))
        };
        fields.copy()?.iter().map(field).collect()
    }

    /// What no ABAP type takes becomes `Input::Other`, so that its error can name its path.
    fn input(&self, value: &Bound<'py, PyAny>, depth: usize) -> PyResult<Input> {
        let number = |name| value.getattr(name)?.extract::<u32>();
        let date = || {
            Ok::<_, PyErr>(NaiveDate::from_ymd_opt(number("year")? as i32, number("month")?, number("day")?))
        };
        let time = || {
            Ok::<_, PyErr>(NaiveTime::from_hms_micro_opt(
                number("hour")?,
                number("minute")?,
                number("second")?,
                number("microsecond")?,
            ))
        };
        if depth > MAX_DEPTH + 2 {
            // At once, since a list that holds itself twice has billions of paths to here.
            return Err(
                Error::config(format!("A parameter is nested more than {MAX_DEPTH} levels deep.")).into()
            );
        }
        let input = if let Ok(text) = value.cast::<PyString>() {
            let is_json = !value.is_exact_instance_of::<PyString>()
                && value.is_instance(&self.arguments.getattr("JsonText")?)?;
            let text =
                text.to_str().map(str::to_owned).map(if is_json { Input::TextOrHex } else { Input::Text });
            Some(text.unwrap_or_else(|_| Input::Other("a text that is not valid Unicode".to_owned())))
        } else if value.is_none() {
            Some(Input::Null)
        } else if let Ok(flag) = value.cast::<PyBool>() {
            Some(Input::Bool(flag.is_true()))
        } else if value.is_exact_instance_of::<PyInt>() || value.is_exact_instance(&self.decimal) {
            // Python refuses to write an integer of thousands of digits.
            Some(value.str().map_or(Input::Float(f64::INFINITY), |text| Input::Number(text.to_string())))
        } else if let Ok(float) = value.cast::<PyFloat>() {
            Some(Input::Float(float.value()))
        } else if let Ok(bytes) = value.cast::<PyBytes>() {
            Some(Input::Bytes(bytes.as_bytes().to_vec()))
        } else if let Ok(fields) = value.cast::<PyDict>() {
            Some(Input::Fields(self.fields(fields, depth)?))
        } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
            Some(Input::Rows(
                value.try_iter()?.map(|row| self.input(&row?, depth + 1)).collect::<PyResult<_>>()?,
            ))
        } else if value.is_exact_instance(&self.date) {
            date()?.map(Input::Date)
        } else if value.is_exact_instance(&self.time) && value.getattr("tzinfo")?.is_none() {
            time()?.map(Input::Time)
        } else if value.is_exact_instance(&self.datetime) {
            let local = date()?.zip(time()?).map(|(date, time)| NaiveDateTime::new(date, time));
            match value.call_method0("utcoffset")? {
                offset if offset.is_none() => local.map(Input::LocalTime),
                offset => {
                    let microseconds =
                        (offset.call_method0("total_seconds")?.extract::<f64>()? * 1e6).round() as i64;
                    local.map(|local| Input::Instant(local - chrono::TimeDelta::microseconds(microseconds)))
                }
            }
        } else {
            return self.foreign(value, depth);
        };
        Ok(input.unwrap_or_else(|| Input::Other("no valid date or time".to_owned())))
    }

    fn foreign(&self, value: &Bound<'py, PyAny>, depth: usize) -> PyResult<Input> {
        let (form, converted): (String, Bound<'py, PyAny>) =
            self.arguments.call_method1("simplify", (value,))?.extract()?;
        Ok(match form.as_str() {
            "plain" => self.input(&converted, depth)?,
            "table" => {
                // The names of its columns are checked even if it has no rows.
                let (batches, schema) = converted.extract::<PyTable>()?.into_inner();
                Input::Arrow([vec![RecordBatch::new_empty(schema)], batches].concat())
            }
            _ => Input::Other(converted.extract()?),
        })
    }

    pub fn outputs(&mut self, outputs: &[(String, Output)]) -> PyResult<Bound<'py, PyDict>> {
        let dict = PyDict::new(self.py);
        for (name, output) in outputs {
            let object = match output {
                Output::Value(value) => self.object(value.view())?,
                Output::Fields(fields) => self.outputs(fields)?.into_any(),
                Output::Table(batch) => {
                    let table = PyTable::try_new(vec![batch.clone()], batch.schema())?;
                    self.arguments.call_method1("as_table", (table,))?
                }
            };
            dict.set_item(name, object)?;
        }
        Ok(dict)
    }

    pub fn object(&mut self, value: View<'_>) -> PyResult<Bound<'py, PyAny>> {
        self.object_with(value, &Keys::of(self.py, value.type_)?)
    }

    fn object_with(&mut self, value: View<'_>, keys: &Keys<'py>) -> PyResult<Bound<'py, PyAny>> {
        match value.type_ {
            Type::Scalar(scalar) => self.scalar(*scalar, value),
            Type::Table(_) => {
                let rows =
                    value.rows().map(|row| self.object_with(row, keys)).collect::<PyResult<Vec<_>>>()?;
                rows.into_bound_py_any(self.py)
            }
            Type::Structure(_) => {
                let dict = keys.template.copy()?;
                for ((_, field), (key, inner)) in value.fields().zip(&keys.fields) {
                    dict.set_item(key, self.object_with(field, inner)?)?;
                }
                Ok(dict.into_any())
            }
        }
    }

    fn scalar(&mut self, scalar: Scalar, value: View<'_>) -> PyResult<Bound<'py, PyAny>> {
        let py = self.py;
        let moment = |microseconds| DateTime::from_timestamp_micros(microseconds).unwrap_or_default();
        match Item::read(scalar, value, &mut self.scratch).0 {
            Item::Null => Ok(py.None().into_bound(py)),
            Item::Text(text) => Ok(PyString::from_bytes(py, text)?.into_any()),
            Item::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
            Item::Int(number) => number.into_bound_py_any(py),
            Item::Float(number) => number.into_bound_py_any(py),
            Item::Packed(digits) => self.decimal.call1((packed::format(digits, scalar.decimals),)),
            Item::DecFloat(number) => self.decimal.call1((number.to_string(),)),
            Item::Date(days) => {
                let date = NaiveDate::from_epoch_days(days).unwrap_or_default();
                self.date.call1((date.year(), date.month(), date.day()))
            }
            Item::Time(microseconds) => {
                let it = moment(microseconds);
                self.time.call1((it.hour(), it.minute(), it.second(), it.timestamp_subsec_micros()))
            }
            Item::Timestamp(microseconds) => {
                let it = moment(microseconds);
                let (hour, minute, second, fraction) =
                    (it.hour(), it.minute(), it.second(), it.timestamp_subsec_micros());
                self.datetime.call1((
                    it.year(),
                    it.month(),
                    it.day(),
                    hour,
                    minute,
                    second,
                    fraction,
                    &self.utc,
                ))
            }
        }
    }
}

/// The keys of a structure's dict, made once for all rows. Copying a dict that has them is faster than growing one.
struct Keys<'py> {
    template: Bound<'py, PyDict>,
    fields: Vec<(Bound<'py, PyString>, Self)>,
}

impl<'py> Keys<'py> {
    fn of(py: Python<'py>, type_: &Type) -> PyResult<Self> {
        if let Some(row) = type_.row() {
            return Self::of(py, row);
        }
        let (template, mut fields) = (PyDict::new(py), Vec::new());
        for field in type_.fields() {
            let key = PyString::intern(py, &field.name);
            template.set_item(&key, py.None())?;
            fields.push((key, Self::of(py, &field.type_)?));
        }
        Ok(Self { template, fields })
    }
}
