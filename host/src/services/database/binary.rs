//! Asks the loader which program or shared library an address belongs to.
#![allow(unsafe_code, reason = "the standard library has no interface to the loader")]

use std::ffi::c_void;

/// A loaded binary, known by its base address. A statically linked program has no loader to ask, so
/// all of its addresses give the same value, null.
#[derive(PartialEq)]
pub(super) struct Binary(*mut c_void);

impl Binary {
    #[cfg(unix)]
    pub(super) fn containing(address: *const c_void) -> Self {
        // SAFETY: `Dl_info` is all pointers, for which zero is valid. `dladdr` fills it and does not
        // read from `address`. Constructors may call it.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            let is_found = libc::dladdr(address, &raw mut info) != 0;
            Self(if is_found { info.dli_fbase } else { std::ptr::null_mut() })
        }
    }

    #[cfg(windows)]
    pub(super) fn containing(address: *const c_void) -> Self {
        use windows_sys::Win32::System::LibraryLoader::{
            GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS as FROM_ADDRESS,
            GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT as UNCHANGED_REFCOUNT, GetModuleHandleExW,
        };

        let mut module = std::ptr::null_mut();
        // SAFETY: with these flags it does not read from `address` and takes no reference. It writes
        // the module's base address, or null.
        unsafe {
            GetModuleHandleExW(FROM_ADDRESS | UNCHANGED_REFCOUNT, address.cast(), &raw mut module)
        };
        Self(module)
    }

    /// Whether this is the process's executable, which is never unloaded. False outside Linux.
    pub(super) fn is_the_program(&self) -> bool {
        cfg_select! {
            target_os = "linux" => {{
                // SAFETY: it only reads what the kernel gave the process at its start.
                let program_headers = unsafe { libc::getauxval(libc::AT_PHDR) };
                *self == Self::containing(std::ptr::without_provenance(program_headers as usize))
            }}
            _ => false,
        }
    }
}
