//! What it takes to write a read's calls and decode their replies.

use std::sync::Arc;

use crate::filter::Condition;
use crate::plan::{ColumnGroup, KeyTraits, Layout};
use crate::scan::local_filter::LocalFilter;
use crate::scan::outputs::Output;
use crate::schema::{ReadFunction, Table};

pub struct FetchPlan {
    pub table: Table,
    pub function: ReadFunction,
    pub outputs: Vec<Output>,
    pub layout: Layout,
    /// A narrow first call for each page, which finds the rows that `local_filter` wants before their columns are read.
    pub preselection: Option<ColumnGroup>,
    pub local_filter: Option<Arc<LocalFilter>>,
    /// The WHERE clause for each [`crate::plan::Piece::part`].
    pub parts: Vec<Condition>,
    pub key: KeyTraits,
    /// The logon user's decimal mark, if the read needs it and may look it up.
    pub decimal_mark: Option<char>,
    pub has_max_rows: bool,
}
