//! What a table's key guarantees, as far as SAP has confirmed it. Paging, joining and filters rely on nothing more.

/// Whether the key tells all rows apart. Only an enforced key is also never NULL.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Uniqueness {
    /// The key is a primary key in the database.
    Enforced,
    /// SAP describes it as a table, but DD02L has not confirmed that reads are not redirected to a view.
    Unconfirmed,
    /// S/4HANA redirects reads of this table to a CDS view, its replacement object.
    Redirected,
    /// The key of a view is only a declaration.
    Declared,
}

/// Whose rows a read returns, if the first key column is a client.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClientScope {
    /// SAP limits reads to the logon client, and refuses a WHERE clause that names the column.
    Logon,
    /// The rows of all clients, so the column is an ordinary key column. Also used for a table without a client
    /// column.
    All,
    /// Not known. A WHERE clause must not name the column, but the column may be needed to tell rows apart.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KeyGuarantee {
    pub uniqueness: Uniqueness,
    pub clients: ClientScope,
    /// Whether SAP can return the rows in the order of the key, given a function with GET_SORTED.
    pub is_sortable: bool,
}

impl KeyGuarantee {
    /// The guarantee of a plain table without a client column.
    pub const PRIMARY_KEY: Self =
        Self { uniqueness: Uniqueness::Enforced, clients: ClientScope::All, is_sortable: true };

    pub fn is_unique(self) -> bool {
        self.uniqueness == Uniqueness::Enforced
    }

    pub fn may_be_null(self) -> bool {
        !self.is_unique()
    }
}
