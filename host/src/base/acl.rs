//! Windows' access control lists: keeping a folder to this user, and telling whether others can change a file.
#![allow(unsafe_code, reason = "the standard library has no interface to access control lists")]

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{GENERIC_ALL, GENERIC_WRITE, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo,
    SDDL_REVISION_1, SE_FILE_OBJECT, SetSecurityInfo,
};
use windows_sys::Win32::Security::{
    ACCESS_ALLOWED_ACE, ACE_HEADER, DACL_SECURITY_INFORMATION, GetAce, GetSecurityDescriptorDacl,
    GetTokenInformation, INHERIT_ONLY_ACE, OWNER_SECURITY_INFORMATION,
    PROTECTED_DACL_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES, SECURITY_MAX_SID_SIZE,
    TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{
    CreateDirectoryW, DELETE, FILE_APPEND_DATA, FILE_DELETE_CHILD, FILE_FLAG_BACKUP_SEMANTICS,
    FILE_READ_DATA, FILE_WRITE_DATA, READ_CONTROL, WRITE_DAC, WRITE_OWNER,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

/// The system and the administrators, who can take any file in any case, as root can.
const PRIVILEGED: [&str; 2] = ["S-1-5-18", "S-1-5-32-544"];
/// Stands for whoever owns the file.
const OWNER_RIGHTS: &str = "S-1-3-4";
const CHANGING: u32 = FILE_WRITE_DATA
    | FILE_APPEND_DATA
    | FILE_DELETE_CHILD
    | DELETE
    | WRITE_DAC
    | WRITE_OWNER
    | GENERIC_WRITE
    | GENERIC_ALL;
const ALLOWING_ENTRY: u8 = 0;
const DENYING_ENTRY: u8 = 1;

/// Creates a folder that, with all that it will hold, is for this user and the system alone.
pub(super) fn create_folder(path: &Path) -> io::Result<()> {
    let descriptor = descriptor(&private_rules()?)?;
    let attributes = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: descriptor.0,
        bInheritHandle: 0,
    };
    let path: Vec<u16> = path.as_os_str().encode_wide().chain([0]).collect();
    // SAFETY: `path` ends with a zero, and `descriptor` outlives the call.
    check(unsafe { CreateDirectoryW(path.as_ptr(), &raw const attributes) })
}

/// Makes a folder that exists like one from [`create_folder`].
pub(crate) fn restrict(folder: &Path) -> io::Result<()> {
    set_rules(folder, &private_rules()?)
}

/// In the Security Descriptor Definition Language: inherit nothing, and pass on full access for two.
fn private_rules() -> io::Result<String> {
    Ok(format!("D:P(A;OICI;FA;;;{})(A;OICI;FA;;;SY)", current_user()?))
}

/// Whether a user who is neither this one nor privileged owns the file or may change it.
pub(crate) fn others_can_change(file: &File) -> io::Result<bool> {
    others_have(file, CHANGING)
}

pub(crate) fn others_can_enter(folder: &Path) -> io::Result<bool> {
    others_have(&open_folder(folder)?, CHANGING | FILE_READ_DATA)
}

/// Opens a file or a folder with these rights alone.
fn open(path: &Path, rights: u32) -> io::Result<File> {
    File::options().access_mode(rights).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

pub(super) fn open_folder(folder: &Path) -> io::Result<File> {
    open(folder, READ_CONTROL)
}

fn descriptor(rules: &str) -> io::Result<Allocation> {
    let rules: Vec<u16> = rules.encode_utf16().chain([0]).collect();
    let mut descriptor = Allocation(null_mut());
    // SAFETY: `rules` ends with a zero, and the result is ours to free.
    check(unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(
            rules.as_ptr(),
            SDDL_REVISION_1,
            &raw mut descriptor.0,
            null_mut(),
        )
    })?;
    Ok(descriptor)
}

/// Nothing is inherited from above any more, and what a folder holds inherits the new rules.
fn set_rules(path: &Path, rules: &str) -> io::Result<()> {
    let (file, descriptor) = (open(path, READ_CONTROL | WRITE_DAC)?, descriptor(rules)?);
    let (mut list, mut is_present, mut is_default) = (null_mut(), 0, 0);
    // SAFETY: `list` points into `descriptor`, which outlives its use.
    unsafe {
        check(GetSecurityDescriptorDacl(
            descriptor.0,
            &raw mut is_present,
            &raw mut list,
            &raw mut is_default,
        ))?;
        let parts = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
        check_code(SetSecurityInfo(
            file.as_raw_handle(),
            SE_FILE_OBJECT,
            parts,
            null_mut(),
            null_mut(),
            list,
            null(),
        ))
    }
}

fn others_have(file: &File, rights: u32) -> io::Result<bool> {
    let user = current_user()?;
    let is_other = |sid: &str| sid != user && sid != OWNER_RIGHTS && !PRIVILEGED.contains(&sid);
    let (mut descriptor, mut owner, mut list) = (Allocation(null_mut()), null_mut(), null_mut());
    // SAFETY: `owner` and `list` are null or point into `descriptor`, which outlives them. Every entry
    // starts with a header, whose type tells its layout.
    unsafe {
        check_code(GetSecurityInfo(
            file.as_raw_handle(),
            SE_FILE_OBJECT,
            OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
            &raw mut owner,
            null_mut(),
            &raw mut list,
            null_mut(),
            &raw mut descriptor.0,
        ))?;
        // A file without a list, as on FAT, is everyone's.
        if owner.is_null() || list.is_null() || is_other(&sid_text(owner)?) {
            return Ok(true);
        }
        for index in 0..(*list).AceCount {
            let mut entry = null_mut();
            check(GetAce(list, index.into(), &raw mut entry))?;
            let ACE_HEADER { AceType: kind, AceFlags: flags, .. } = *entry.cast();
            if kind == DENYING_ENTRY || u32::from(flags) & INHERIT_ONLY_ACE != 0 {
                continue;
            }
            // The rarer kinds of entry have other layouts, and are taken to allow anything.
            let entry = entry.cast::<ACCESS_ALLOWED_ACE>();
            if kind != ALLOWING_ENTRY
                || (*entry).Mask & rights != 0
                    && is_other(&sid_text((&raw mut (*entry).SidStart).cast())?)
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// The security identifier of the user whom this process runs as.
fn current_user() -> io::Result<String> {
    #[repr(C)]
    struct UserWithSid(TOKEN_USER, [u8; SECURITY_MAX_SID_SIZE as usize]);

    let mut user = UserWithSid(TOKEN_USER::default(), [0; _]);
    let (mut token, mut written) = (null_mut(), 0);
    // SAFETY: the token is ours to close. `user` has room for any identifier, and the pointer that is
    // written to its first field leads into its second.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token))?;
        let token = OwnedHandle::from_raw_handle(token);
        let (buffer, size) = ((&raw mut user).cast(), size_of::<UserWithSid>() as u32);
        check(GetTokenInformation(
            token.as_raw_handle(),
            TokenUser,
            buffer,
            size,
            &raw mut written,
        ))?;
        sid_text(user.0.User.Sid)
    }
}

/// Such as `S-1-5-18`.
///
/// # Safety
///
/// `sid` points to a security identifier.
unsafe fn sid_text(sid: PSID) -> io::Result<String> {
    let mut text = null_mut();
    // SAFETY: on success, `text` is ours to free and ends with a zero.
    unsafe {
        check(ConvertSidToStringSidW(sid, &raw mut text))?;
        let _allocation = Allocation(text.cast());
        let units: Vec<u16> = (0..).map(|at| *text.add(at)).take_while(|unit| *unit != 0).collect();
        Ok(String::from_utf16_lossy(&units))
    }
}

/// Null, or memory that Windows has allocated for its caller to free.
struct Allocation(*mut c_void);

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: nothing else frees it, and null is allowed.
        unsafe { LocalFree(self.0) };
    }
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn check_code(code: u32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code.cast_signed())) }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::base::{create_home, require_own};

    /// A new folder in which everyone has these rights.
    fn open_to_everyone(rights: &str) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        let rules = format!("D:P(A;OICI;FA;;;{})(A;OICI;{rights};;;WD)", current_user().unwrap());
        set_rules(folder.path(), &rules).unwrap();
        folder
    }

    #[test]
    fn a_cache_that_others_can_write_to_is_refused() {
        for (rights, is_refused) in [("FA", true), ("FR", false)] {
            let folder = open_to_everyone(rights);
            assert_eq!(require_own(folder.path(), None).is_err(), is_refused, "{rights}");
            assert!(others_can_enter(folder.path()).unwrap());
        }
    }

    #[test]
    fn an_entry_that_others_can_write_to_is_refused() {
        let folder = open_to_everyone("FR");
        let path = folder.path().join("entry");
        let entry = File::create(&path).unwrap();
        require_own(folder.path(), Some(&entry)).unwrap();
        set_rules(&path, &format!("D:P(A;;FA;;;{})(A;;FW;;;WD)", current_user().unwrap())).unwrap();
        assert!(require_own(folder.path(), Some(&entry)).is_err());
    }

    #[test]
    fn a_new_home_is_private_wherever_it_is() {
        let parent = open_to_everyone("FA");
        let home = parent.path().join("data/home");
        create_home(&home).unwrap();
        assert!(!others_can_enter(&home).unwrap());
        assert!(others_can_enter(parent.path()).unwrap());
    }

    #[test]
    fn a_folder_that_was_prepared_as_a_home_becomes_private() {
        let parent = tempfile::tempdir().unwrap();
        let home = parent.path().join("private/home");
        crate::base::create_private_dir(&home).unwrap();
        set_rules(&home, &format!("{}(A;OICI;FA;;;WD)", private_rules().unwrap())).unwrap();
        fs::write(home.join("config.toml"), "").unwrap();
        assert!(others_can_enter(&home).unwrap());
        create_home(&home).unwrap();
        assert!(!others_can_enter(&home).unwrap());
        assert!(!others_can_change(&File::open(home.join("config.toml")).unwrap()).unwrap());
    }

    #[test]
    fn a_folder_that_holds_other_files_keeps_its_rules() {
        let documents = open_to_everyone("FA");
        fs::write(documents.path().join("letter.txt"), "").unwrap();
        create_home(documents.path()).unwrap();
        assert!(others_can_enter(documents.path()).unwrap());
    }
}
