//! The SDK's C interface: its structs, its constants, and the functions that erpl calls.
//!
//! Text is UTF-16 in native byte order, lengths count code units, and names end with a NUL.

#![allow(unsafe_code)]

use std::ffi::c_void;

use libloading::Library;

/// A pointer to an object that the SDK owns. A function that fails returns null.
pub type Handle = *mut c_void;
pub type Text = *const u16;

/// Return codes, `RFC_RC` in the SDK.
pub mod code {
    pub const OK: u32 = 0;
    pub const COMMUNICATION_FAILURE: u32 = 1;
    pub const LOGON_FAILURE: u32 = 2;
    pub const ABAP_RUNTIME_FAILURE: u32 = 3;
    pub const ABAP_MESSAGE: u32 = 4;
    pub const ABAP_EXCEPTION: u32 = 5;
    pub const CLOSED: u32 = 6;
    pub const CANCELED: u32 = 7;
    pub const TIMEOUT: u32 = 8;
    pub const MEMORY_INSUFFICIENT: u32 = 9;
    pub const INVALID_HANDLE: u32 = 13;
    pub const INVALID_PARAMETER: u32 = 20;
    pub const CODEPAGE_CONVERSION_FAILURE: u32 = 21;
    pub const BUFFER_TOO_SMALL: u32 = 23;
    pub const AUTHORIZATION_FAILURE: u32 = 29;
    pub const AUTHENTICATION_FAILURE: u32 = 30;
    pub const CRYPTOLIB_FAILURE: u32 = 31;
}

/// The types of fields and parameters, `RFCTYPE` in the SDK.
pub mod kind {
    pub const CHAR: u32 = 0;
    pub const DATE: u32 = 1;
    pub const BCD: u32 = 2;
    pub const TIME: u32 = 3;
    pub const BYTE: u32 = 4;
    pub const TABLE: u32 = 5;
    pub const FLOAT: u32 = 7;
    pub const INT: u32 = 8;
    pub const INT2: u32 = 9;
    pub const INT1: u32 = 10;
    pub const STRUCTURE: u32 = 17;
    pub const DECF16: u32 = 23;
    pub const DECF34: u32 = 24;
    pub const STRING: u32 = 29;
    pub const XSTRING: u32 = 30;
    pub const INT8: u32 = 31;
}

/// The direction of a parameter as the ABAP function sees it: `IMPORT` goes to SAP.
pub mod direction {
    pub const IMPORT: u32 = 1;
    pub const EXPORT: u32 = 2;
    pub const CHANGING: u32 = 3;
    pub const TABLES: u32 = 7;
}

#[repr(C)]
#[derive(Clone)]
pub struct ErrorInfo {
    pub code: u32,
    group: u32,
    pub key: [u16; 128],
    pub message: [u16; 512],
    pub class: [u16; 21],
    pub severity: [u16; 2],
    pub number: [u16; 4],
    pub variables: [[u16; 51]; 4],
}

impl ErrorInfo {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            code: code::OK,
            group: 0,
            key: [0; _],
            message: [0; _],
            class: [0; _],
            severity: [0; _],
            number: [0; _],
            variables: [[0; _]; _],
        })
    }
}

pub type SdkResult<T = ()> = Result<T, Box<ErrorInfo>>;

/// Calls an SDK function that returns a code. `call` gets the pointer through which the SDK describes an error.
pub fn checked(call: impl FnOnce(*mut ErrorInfo) -> u32) -> Result<(), Box<ErrorInfo>> {
    let mut error = ErrorInfo::new();
    error.code = call(&raw mut *error);
    if error.code == code::OK { Ok(()) } else { Err(error) }
}

/// Like [`checked`], for an SDK function that returns a handle.
pub fn created(call: impl FnOnce(*mut ErrorInfo) -> Handle) -> Result<Handle, Box<ErrorInfo>> {
    let mut error = ErrorInfo::new();
    Some(call(&raw mut *error)).filter(|handle| !handle.is_null()).ok_or(error)
}

#[repr(C)]
pub struct ConnectionParameter {
    pub name: Text,
    pub value: Text,
}

#[repr(C)]
#[derive(Default)]
pub struct FieldDescription {
    pub name: [u16; 31],
    pub kind: u32,
    pub narrow_length: u32,
    pub narrow_offset: u32,
    pub unicode_length: u32,
    pub unicode_offset: u32,
    pub decimals: u32,
    pub row_type: Handle,
    pub extension: Handle,
}

#[repr(C)]
pub struct ParameterDescription {
    pub name: [u16; 31],
    pub kind: u32,
    pub direction: u32,
    pub narrow_length: u32,
    pub unicode_length: u32,
    pub decimals: u32,
    pub row_type: Handle,
    pub default: [u16; 31],
    pub text: [u16; 80],
    pub optional: u8,
    pub extension: Handle,
}

/// `RFC_ATTRIBUTES`. All its fields are text, so it is declared as one array and read by offset.
pub type Attributes = [u16; 559];

/// Where each text starts in [`Attributes`].
pub mod attribute {
    pub const PARTNER_HOST: usize = 166;
    pub const SYSTEM_NUMBER: usize = 267;
    pub const SYSTEM_ID: usize = 270;
    pub const CLIENT: usize = 279;
    pub const USER: usize = 283;
    pub const LANGUAGE: usize = 296;
    pub const PARTNER_CODE_PAGE: usize = 309;
    pub const PARTNER_RELEASE: usize = 325;
    pub const KERNEL_RELEASE: usize = 330;
    pub const CONVERSATION: usize = 335;
    pub const PARTNER_CHARACTER_BYTES: usize = 473;
    pub const PARTNER_SYSTEM_CODE_PAGE: usize = 475;
    pub const PARTNER_ADDRESS: usize = 480;
}

#[cfg(target_pointer_width = "64")]
const _: () = assert!(
    size_of::<ErrorInfo>() == 1752
        && size_of::<FieldDescription>() == 104
        && size_of::<ParameterDescription>() == 328
);

/// Encodes text for the SDK: UTF-16 with a NUL at the end.
pub fn terminated(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

/// Encodes a name for the fixed array in a field or parameter description, cut to 30 code units.
pub fn inline_name(text: &str) -> [u16; 31] {
    let mut name = [0; 31];
    name[..30].iter_mut().zip(text.encode_utf16()).for_each(|(to, from)| *to = from);
    name
}

/// The text before the first NUL, without its padding.
pub fn string(units: &[u16]) -> String {
    let end = units.iter().position(|&unit| unit == 0).unwrap_or(units.len());
    String::from_utf16_lossy(&units[..end]).trim_end_matches(' ').to_owned()
}

macro_rules! functions {
    (
        required { $($field:ident = $symbol:ident($($argument:ty),*) -> $result:ty;)* }
        optional { $($newer:ident = $newer_symbol:ident($($newer_argument:ty),*) -> u32;)* }
    ) => {
        /// Pointers to the functions of the loaded SDK.
        pub struct Api {
            $(pub $field: unsafe extern "system" fn($($argument),*) -> $result,)*
            $(pub $newer: Option<unsafe extern "system" fn($($newer_argument),*) -> u32>,)*
        }

        impl Api {
            /// # Safety
            /// `library` is SAP's NW RFC SDK.
            pub unsafe fn bind(library: &std::mem::ManuallyDrop<Library>) -> Result<Self, libloading::Error> {
                // SAFETY: these are the signatures that the SDK documents, and the library is never unloaded.
                unsafe {
                    Ok(Self {
                        $($field: *library.get(stringify!($symbol))?,)*
                        $($newer: library.get(stringify!($newer_symbol)).ok().map(|function| *function),)*
                    })
                }
            }
        }
    };
}

type ErrorOut = *mut ErrorInfo;

functions! {
    required {
        version = RfcGetVersion(*mut u32, *mut u32, *mut u32) -> Text;
        set_trace_folder = RfcSetTraceDir(Text, ErrorOut) -> u32;
        load_crypto_library = RfcLoadCryptoLibrary(Text, ErrorOut) -> u32;

        open = RfcOpenConnection(*const ConnectionParameter, u32, ErrorOut) -> Handle;
        close = RfcCloseConnection(Handle, ErrorOut) -> u32;
        attributes = RfcGetConnectionAttributes(Handle, *mut Attributes, ErrorOut) -> u32;
        invoke = RfcInvoke(Handle, Handle, ErrorOut) -> u32;

        create_type = RfcCreateTypeDesc(Text, ErrorOut) -> Handle;
        add_field = RfcAddTypeField(Handle, *const FieldDescription, ErrorOut) -> u32;
        set_type_length = RfcSetTypeLength(Handle, u32, u32, ErrorOut) -> u32;
        destroy_type = RfcDestroyTypeDesc(Handle, ErrorOut) -> u32;
        create_description = RfcCreateFunctionDesc(Text, ErrorOut) -> Handle;
        add_parameter = RfcAddParameter(Handle, *const ParameterDescription, ErrorOut) -> u32;
        destroy_description = RfcDestroyFunctionDesc(Handle, ErrorOut) -> u32;

        create_function = RfcCreateFunction(Handle, ErrorOut) -> Handle;
        destroy_function = RfcDestroyFunction(Handle, ErrorOut) -> u32;
        table = RfcGetTableByIndex(Handle, u32, *mut Handle, ErrorOut) -> u32;
        structure = RfcGetStructureByIndex(Handle, u32, *mut Handle, ErrorOut) -> u32;
        row_count = RfcGetRowCount(Handle, *mut u32, ErrorOut) -> u32;
        move_to = RfcMoveTo(Handle, u32, ErrorOut) -> u32;
        delete_row = RfcDeleteCurrentRow(Handle, ErrorOut) -> u32;
        append_row = RfcAppendNewRow(Handle, ErrorOut) -> Handle;

        whole_row = RfcGetStructureIntoCharBuffer(Handle, *mut u16, u32, ErrorOut) -> u32;
        set_chars = RfcSetCharsByIndex(Handle, u32, Text, u32, ErrorOut) -> u32;
        bytes = RfcGetBytesByIndex(Handle, u32, *mut u8, u32, ErrorOut) -> u32;
        set_bytes = RfcSetBytesByIndex(Handle, u32, *const u8, u32, ErrorOut) -> u32;
        string_length = RfcGetStringLengthByIndex(Handle, u32, *mut u32, ErrorOut) -> u32;
        set_string = RfcSetStringByIndex(Handle, u32, Text, u32, ErrorOut) -> u32;
        xstring = RfcGetXStringByIndex(Handle, u32, *mut u8, u32, *mut u32, ErrorOut) -> u32;
        set_xstring = RfcSetXStringByIndex(Handle, u32, *const u8, u32, ErrorOut) -> u32;
        string = RfcGetStringByIndex(Handle, u32, *mut u16, u32, *mut u32, ErrorOut) -> u32;
    }
    // The earlier patch levels of 7.50 lack these.
    optional {
        set_logon_timeout = RfcSetGlobalLogonTimeout(u32, ErrorOut) -> u32;
        set_most_conversations = RfcSetMaximumCpicConversations(u32, ErrorOut) -> u32;
        local_address = RfcGetLocalAddress(Handle, *mut u16, *mut u32, *mut u32, ErrorOut) -> u32;
    }
}
