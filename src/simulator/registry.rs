//! Which function modules the system has, by name. The code that runs them is in `functions`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::config::Generation::{self, Classic};
use super::config::SimulatorConfig;
use super::custom::CustomFunction;
use super::types;
use crate::runtime::Monitor;
use crate::wire::abap::Type;

/// SAP's standard functions, and those that a test has installed.
#[derive(Default)]
pub struct FunctionRegistry {
    /// The generation of each copy of RFC_READ_TABLE. `None` follows the system's generation.
    copies: Monitor<BTreeMap<String, Option<Generation>>>,
    custom: Monitor<BTreeMap<String, Arc<CustomFunction>>>,
    custom_types: Monitor<BTreeMap<String, Type>>,
}

impl FunctionRegistry {
    pub fn find(&self, name: &str, config: SimulatorConfig) -> Option<Function> {
        let custom = self.custom.lock().get(name).cloned();
        custom.map(Function::Custom).or_else(|| Function::standard(name, &config)).or_else(|| {
            let generation = self.copies.lock().get(name)?.unwrap_or(config.generation);
            Function::standard("RFC_READ_TABLE", &SimulatorConfig { generation, ..config })
        })
    }

    /// A structure or a table type in some function's interface.
    pub fn find_type(&self, name: &str) -> Option<Type> {
        types::standard(name).or_else(|| self.custom_types.lock().get(name).cloned())
    }

    /// It takes the place of any other function of its name.
    pub fn add(&self, function: CustomFunction) {
        let mut found = Vec::new();
        function.interface.parameters.iter().for_each(|it| types::collect_named(&it.type_, &mut found));
        self.custom_types.lock().extend(found.into_iter().map(|type_| (types::name_of(&type_), type_)));
        self.custom.lock().insert(function.interface.name.clone(), Arc::new(function));
    }

    /// Their code is dropped without the lock, since dropping it may run a test's own.
    pub fn remove_custom(&self) {
        let removed = std::mem::take(&mut *self.custom.lock());
        drop(removed);
    }

    /// Installs a copy of RFC_READ_TABLE under another name, as SAP's customers do.
    pub fn add_copy(&self, name: &str, generation: Option<Generation>) -> Result<(), String> {
        let name = name.trim().to_uppercase();
        if !(1..=30).contains(&name.len()) || Function::standard(&name, &SimulatorConfig::default()).is_some()
        {
            return Err(format!(
                "{name:?} cannot name a copy: use 1 to 30 characters, and no standard function's name"
            ));
        }
        self.copies.lock().insert(name, generation);
        Ok(())
    }
}

#[derive(Clone)]
pub enum Function {
    Ping,
    PingAndWait,
    ResetContext,
    Interface,
    FieldInfo,
    Metadata,
    Read(ReadFunction),
    Typed(TypedFunction),
    Custom(Arc<CustomFunction>),
}

/// The standard functions that take and return typed values, as a test's own do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TypedFunction {
    CountRows,
    CheckAuthority,
    ServerList,
    WorkProcessList,
    Connection,
    Changing,
    Structure,
    DeepTable,
    Exception,
    Screen,
    RaiseError,
    UserDetail,
    ReadText,
    CreateOrder,
    OrderStatus,
    Commit,
    Rollback,
}

impl Function {
    fn standard(name: &str, config: &SimulatorConfig) -> Option<Self> {
        let variant = |output| Self::Read(ReadFunction::variant(output));
        Some(match name {
            "RFCPING" | "RFC_PING" => Self::Ping,
            "RFC_PING_AND_WAIT" => Self::PingAndWait,
            "RFC_GET_FUNCTION_INTERFACE" => Self::Interface,
            "DDIF_FIELDINFO_GET" => Self::FieldInfo,
            "RFC_READ_TABLE" => Self::Read(ReadFunction::standard(config)),
            "BBP_RFC_READ_TABLE" => variant(Output::Data(512)),
            "/SAPDS/RFC_READ_TABLE" | "/BODS/RFC_READ_TABLE" => variant(Output::Data(2048)),
            "/SAPDS/RFC_READ_TABLE2" | "/BODS/RFC_READ_TABLE2" => variant(Output::SmallestThatFits),
            "SYSTEM_RESET_RFC_SERVER" => Self::ResetContext,
            "RFC_METADATA_GET" if config.metadata_get => Self::Metadata,
            _ => Self::Typed(match name {
                "EM_GET_NUMBER_OF_ENTRIES" => TypedFunction::CountRows,
                "RFC_SIMULATE_AUTH_CHECK" if config.auth_check => TypedFunction::CheckAuthority,
                "TH_SERVER_LIST" => TypedFunction::ServerList,
                "TH_WPINFO" => TypedFunction::WorkProcessList,
                "STFC_CONNECTION" => TypedFunction::Connection,
                "STFC_CHANGING" => TypedFunction::Changing,
                "STFC_STRUCTURE" => TypedFunction::Structure,
                "STFC_DEEP_TABLE" => TypedFunction::DeepTable,
                "STFC_EXCEPTION" => TypedFunction::Exception,
                "STFC_SAPGUI" => TypedFunction::Screen,
                "RFC_RAISE_ERROR" => TypedFunction::RaiseError,
                "BAPI_USER_GET_DETAIL" => TypedFunction::UserDetail,
                "RFC_READ_TEXT" => TypedFunction::ReadText,
                "BAPI_SALESORDER_CREATEFROMDAT2" => TypedFunction::CreateOrder,
                "BAPI_SALESORDER_GETSTATUS" => TypedFunction::OrderStatus,
                "BAPI_TRANSACTION_COMMIT" => TypedFunction::Commit,
                "BAPI_TRANSACTION_ROLLBACK" => TypedFunction::Rollback,
                _ => return None,
            }),
        })
    }

    /// The main program of the function's group, which a reply names.
    pub fn program(&self) -> &'static str {
        match self {
            Self::Ping | Self::PingAndWait | Self::ResetContext => "SAPLSYSU",
            Self::Interface => "SAPLRFC1",
            Self::FieldInfo => "SAPLSDIFRUNTIME",
            Self::Metadata => "SAPLRFC_METADATA",
            Self::Read(_) => "SAPLSDTX",
            Self::Typed(_) | Self::Custom(_) => "SAPLSTFC",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Output {
    /// DATA, with rows of this many characters.
    Data(usize),
    /// The narrowest of the TBLOUT tables that holds a row. See `TABLE_WIDTHS`.
    SmallestThatFits,
}

/// RFC_READ_TABLE or one of its relatives, described by the ways in which they differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ReadFunction {
    pub generation: Generation,
    /// Whether the function has GET_SORTED.
    pub sorts: bool,
    pub et_data: bool,
    pub output: Output,
    /// Whether the function is safe from the dump that `SimulatorConfig::alignment_dump` turns on.
    pub aligned: bool,
}

impl ReadFunction {
    /// RFC_READ_TABLE itself.
    fn standard(config: &SimulatorConfig) -> Self {
        let SimulatorConfig { generation, get_sorted, et_data, .. } = *config;
        let (sorts, et_data) = (get_sorted && generation != Classic, et_data && generation != Classic);
        Self { generation, sorts, et_data, output: Output::Data(512), aligned: false }
    }

    /// A relative such as BBP_RFC_READ_TABLE. They all follow the classic design.
    fn variant(output: Output) -> Self {
        Self { generation: Classic, sorts: false, et_data: false, output, aligned: true }
    }
}
