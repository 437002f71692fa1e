//! Applies the keyword `route`. It has a say only where DATA and ET_DATA give the same Arrow values.

use crate::decode::Form;
use crate::plan::Layout;
use crate::scan::RouteChoice;
use crate::scan::fetch::FetchPlan;
use crate::scan::outputs::Output;
use crate::schema::{Field, ReadFunction, SapType, Table};

/// How the route of a read is chosen.
pub struct RoutePlan {
    pub choice: RouteChoice,
    /// Why the columns leave no choice, if they do not.
    pub obstacle: Option<String>,
}

impl RoutePlan {
    /// Moves the layout to ET_DATA if the user prefers that, and it changes no value.
    pub fn new(
        choice: RouteChoice,
        table: &Table,
        function: &ReadFunction,
        outputs: &[Output],
        layout: &mut Layout,
    ) -> Self {
        let obstacle = obstacle(table, function, outputs, layout);
        if obstacle.is_none() && choice == RouteChoice::EtData {
            layout.groups[0].et_data = true;
        }
        Self { choice, obstacle }
    }

    /// Whether the read may time both routes. After a preselection, few calls are full pages that could be timed.
    pub fn compares(&self, fetch: &FetchPlan) -> bool {
        self.choice == RouteChoice::Auto && self.obstacle.is_none() && fetch.preselection.is_none()
    }

    /// Why a read that compares nothing takes its route, as a clause that can follow "because".
    pub fn reason(&self) -> &str {
        match (&self.obstacle, self.choice) {
            (Some(obstacle), _) => obstacle,
            (None, RouteChoice::Auto) => "the calls for single keys cannot be timed against each other",
            (None, RouteChoice::Data) => "route=\"data\" asks for it",
            (None, RouteChoice::EtData) => "route=\"et_data\" asks for it",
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
