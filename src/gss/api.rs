//! GSS-API's C interface: its structs, its constants, and the functions that erpl calls.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

/// A name, a credential or a context, which the library owns. Null stands for none, or for the default.
pub type Handle = *mut c_void;
/// The major status of a call. Each function also writes a minor one through its first argument.
type Status = u32;

pub const COMPLETE: Status = 0;
pub const CONTINUE_NEEDED: Status = 1;
pub const CONTEXT_EXPIRED: Status = 12 << 16;
pub const FAILURE: Status = 13 << 16;

/// Mutual authentication, detection of replays and of gaps, confidentiality and integrity. No delegation.
pub const CONTEXT_FLAGS: u32 = 2 | 4 | 8 | 16 | 32;
pub const TO_INITIATE: c_int = 1;
pub const TO_ACCEPT: c_int = 2;
pub const MAJOR_CODE: c_int = 1;
pub const MINOR_CODE: c_int = 2;

#[repr(C)]
pub struct Buffer<'a> {
    pub length: usize,
    pub bytes: *const u8,
    lifetime: PhantomData<&'a [u8]>,
}

impl<'a> Buffer<'a> {
    pub const EMPTY: Self = Self { length: 0, bytes: std::ptr::null(), lifetime: PhantomData };

    /// For a token to check, which MIT's library rearranges in place.
    pub fn of_mut(bytes: &'a mut [u8]) -> Self {
        Self { length: bytes.len(), bytes: bytes.as_mut_ptr(), lifetime: PhantomData }
    }

    pub fn of(bytes: &'a [u8]) -> Self {
        Self { length: bytes.len(), bytes: bytes.as_ptr(), lifetime: PhantomData }
    }
}

#[repr(C)]
pub struct Oid {
    length: u32,
    bytes: *const u8,
}

impl Oid {
    const fn of(der: &'static [u8]) -> Self {
        Self { length: der.len() as u32, bytes: der.as_ptr() }
    }
}

#[repr(C)]
pub struct OidSet {
    count: usize,
    first: &'static Oid,
}

/// 1.2.840.113554.1.2.2
pub const KERBEROS: &Oid = &Oid::of(&[0x2a, 0x86, 0x48, 0x86, 0xf7, 0x12, 1, 2, 2]);
pub const ONLY_KERBEROS: &OidSet = &OidSet { count: 1, first: KERBEROS };
/// The type of a name such as `SAP/prd@EXAMPLE.COM`.
pub const PRINCIPAL_NAME: &Oid = &Oid::of(&[0x2a, 0x86, 0x48, 0x86, 0xf7, 0x12, 1, 2, 2, 1]);

type In<'a> = *const Buffer<'a>;
type Out = *mut Buffer<'static>;
/// An optional argument that erpl leaves null.
type Unused = *mut c_void;

macro_rules! functions {
    ($($name:ident($($argument:ty),*);)*) => {
        pub struct Api {
            $(pub $name: unsafe extern "system" fn(*mut u32, $($argument),*) -> Status,)*
        }

        impl Api {
            /// # Safety
            /// The functions of `library` that start with `gss_` are those of RFC 2744.
            pub unsafe fn bind(library: &ManuallyDrop<libloading::Library>) -> Result<Self, libloading::Error> {
                // SAFETY: these are the RFC's signatures, and the library is never unloaded.
                unsafe { Ok(Self { $($name: *library.get(concat!("gss_", stringify!($name)))?,)* }) }
            }
        }
    };
}

functions! {
    display_status(u32, c_int, *const Oid, *mut u32, Out);
    release_buffer(Out);

    import_name(In, *const Oid, *mut Handle);
    canonicalize_name(Handle, *const Oid, *mut Handle);
    export_name(Handle, Out);
    display_name(Handle, Out, Unused);
    release_name(*mut Handle);

    acquire_cred(Handle, u32, *const OidSet, c_int, *mut Handle, Unused, Unused);
    release_cred(*mut Handle);

    init_sec_context(Handle, *mut Handle, Handle, *const Oid, u32, u32, Unused, In, Unused, Out, *mut u32, Unused);
    accept_sec_context(*mut Handle, Handle, In, Unused, *mut Handle, Unused, Out, Unused, Unused, Unused);
    delete_sec_context(*mut Handle, Unused);

    wrap(Handle, c_int, u32, In, *mut c_int, Out);
    unwrap(Handle, In, Out, *mut c_int, Unused);
    get_mic(Handle, u32, In, Out);
    verify_mic(Handle, In, In, Unused);
}
