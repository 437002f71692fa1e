//! Applies the keyword `route`. It has a say only where DATA and ET_DATA give the same Arrow values.

use crate::decode::Form;
use crate::plan::Layout;
use crate::scan::RouteChoice;
use crate::scan::outputs::Output;
use crate::schema::{Field, ReadFunction, SapType, Table};

/// Which route the pages of a read take.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RoutePlan {
    /// Both routes would do, and this is what the user chose.
    Free(RouteChoice),
    /// The columns decide, for this reason.
    Forced { choice: RouteChoice, reason: String },
}

/// Moves the layout to ET_DATA if the user prefers that, and it changes no value.
pub fn plan_route(
    choice: RouteChoice,
    table: &Table,
    function: &ReadFunction,
    outputs: &[Output],
    layout: &mut Layout,
) -> RoutePlan {
    match obstacle(table, function, outputs, layout) {
        Some(reason) => RoutePlan::Forced { choice, reason },
        None => {
            layout.groups[0].et_data = choice == RouteChoice::EtData;
            RoutePlan::Free(choice)
        }
    }
}

/// Why the read cannot take either route, if it cannot.
fn obstacle(table: &Table, function: &ReadFunction, outputs: &[Output], layout: &Layout) -> Option<String> {
    if !function.et_data {
        return Some("the read function has no ET_DATA".to_owned());
    }
    let [group] = &layout.groups[..] else {
        return Some("neither route carries all the columns exactly".to_owned());
    };
    let mut fields = group.fields.iter().map(|&position| (position, table.fields[position].as_ref()));
    if group.et_data {
        return Some(match fields.find(|(_, field)| !function.data_is_exact(field)) {
            Some((_, field)) => format!("DATA cannot carry {} exactly", field.name),
            None => format!("a row is wider than the {} characters of DATA", function.width()),
        });
    }
    fields.find_map(|(position, field)| {
        let as_text = outputs.iter().any(|it| it.position == position && it.column.form == Form::Text);
        difference_in_et_data(function, field, as_text)
    })
}

/// How ET_DATA may differ for a field that goes through DATA.
fn difference_in_et_data(function: &ReadFunction, field: &Field, as_text: bool) -> Option<String> {
    let name = &field.name;
    if !function.et_data_is_exact(field) {
        Some(format!("ET_DATA would run the conversion exit of {name}"))
    } else if field.sap_type == SapType::UtcLong {
        // Some of those formats are other calendars, which erpl cannot read.
        Some(format!("ET_DATA would write {name} in the user's date format"))
    } else if as_text && field.sap_type.is_fixed_point() {
        Some(format!("ET_DATA would write the text of {name} in the user's number format"))
    } else {
        None
    }
}
