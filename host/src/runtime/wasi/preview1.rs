//! Links WASI preview 1 for core modules, with the rules for files in front of its functions.

use chattree_adapter::Exit;
use wasmtime::{AsContextMut, Caller, Extern, Linker};
use wasmtime_wasi::WasiView;
use wasmtime_wasi::p1::types::{Ciovec, Errno, Error, Fd, Filetype, Lookupflags, Oflags};
use wasmtime_wasi::p1::wasi_snapshot_preview1::{self as unguarded, WasiSnapshotPreview1};
use wiggle::{GuestMemory, GuestPtr};

use super::files::{Found, Refusal};
use super::{Sandbox, Wasi};

pub(in crate::runtime) const MODULE: &str = "wasi_snapshot_preview1";

pub(in crate::runtime) fn add_to_linker(linker: &mut Linker<Sandbox>) -> wasmtime::Result<()> {
    wasmtime_wasi::p1::add_to_linker_async(linker, |sandbox: &mut Sandbox| {
        &mut sandbox.preview1().context
    })?;
    linker.allow_shadowing(true);
    // wasmtime's own takes no status above 125.
    linker.func_wrap(MODULE, "proc_exit", |status: u32| -> wasmtime::Result<()> {
        Err(Exit(status).into())
    })?;

    /// Calls wasmtime's function if `$check` passes, and then `$after` with its error number.
    macro_rules! guard {
        ($name:ident($($argument:ident: $type:ty),+), |$wasi:ident, $memory:ident| $check:expr $(, $after:expr)?) => {
            linker.func_wrap_async(
                MODULE,
                stringify!($name),
                |mut caller: Caller<'_, Sandbox>, ($($argument,)+): ($($type,)+)| {
                    Box::new(async move {
                        let ($wasi, mut $memory) = parts(&mut caller)?;
                        let checked: Result<(), Error> = $check;
                        if let Err(error) = checked {
                            return Ok(error.downcast()? as i32);
                        }
                        let errno = unguarded::$name(&mut $wasi.context, &mut $memory, $($argument),+).await?;
                        $($after($wasi, errno);)?
                        Ok(errno)
                    })
                },
            )?
        };
    }
    guard!(fd_write(fd: i32, buffers: i32, count: i32, written: i32), |wasi, memory| {
        before_write(wasi, &mut memory, fd.into(), pointer((buffers, count)), None).await
    });
    guard!(fd_pwrite(fd: i32, buffers: i32, count: i32, offset: i64, written: i32), |wasi, memory| {
        before_write(wasi, &mut memory, fd.into(), pointer((buffers, count)), Some(offset as u64)).await
    });
    guard!(fd_filestat_set_size(fd: i32, size: i64), |wasi, memory| {
        before_resize(wasi, &mut memory, fd.into(), size as u64).await
    });
    guard!(
        path_open(fd: i32, links: i32, path: i32, length: i32, how: i32, rights: i64, inherited: i64, flags: i32, opened: i32),
        |wasi, memory| {
            let found = look(wasi, &mut memory, fd, links, (path, length)).await;
            let creates = Oflags::from_bits_truncate(how as u16).contains(Oflags::CREAT);
            wasi.files.before_open(found, creates).map_err(Error::from)
        },
        after_open
    );
    guard!(
        path_filestat_set_times(fd: i32, links: i32, path: i32, length: i32, read: i64, changed: i64, which: i32),
        |wasi, memory| {
            let found = look(wasi, &mut memory, fd, links, (path, length)).await;
            wasi.files.before_setting_times(found).map_err(Error::from)
        }
    );
    guard!(path_create_directory(fd: i32, path: i32, length: i32), |wasi, memory| {
        wasi.files.before_create().map_err(Error::from)
    });
    guard!(
        path_link(fd: i32, links: i32, old: i32, old_length: i32, new_fd: i32, new: i32, new_length: i32),
        |wasi, memory| Err(wasi.files.refuse_link().into())
    );
    guard!(path_symlink(old: i32, old_length: i32, fd: i32, new: i32, new_length: i32), |wasi, memory| {
        Err(wasi.files.refuse_link().into())
    });
    linker.allow_shadowing(false);
    Ok(())
}

impl Sandbox {
    /// Without a folder to write to, only stdout and stderr leave a trace, and they say so themselves.
    fn preview1(&mut self) -> &mut Wasi {
        if self.wasi().files.may_write { self.wasi_with_effect() } else { self.wasi() }
    }
}

fn parts<'a>(
    caller: &'a mut Caller<'_, Sandbox>,
) -> wasmtime::Result<(&'a mut Wasi, GuestMemory<'a>)> {
    let Some(Extern::Memory(memory)) = caller.get_export("memory") else {
        wasmtime::bail!("it calls WASI, but exports no memory");
    };
    let copy_bytes = caller.as_context_mut().hostcall_fuel();
    let (bytes, sandbox) = memory.data_and_store_mut(caller);
    let wasi = sandbox.preview1();
    wasi.context.set_hostcall_fuel(copy_bytes);
    Ok((wasi, GuestMemory::Unshared(bytes)))
}

fn pointer((start, count): (i32, i32)) -> GuestPtr<[Ciovec]> {
    GuestPtr::new((start as u32, count as u32))
}

async fn before_write(
    wasi: &mut Wasi,
    memory: &mut GuestMemory<'_>,
    fd: Fd,
    buffers: GuestPtr<[Ciovec]>,
    offset: Option<u64>,
) -> Result<(), Error> {
    // Only a file has a position. Its number says nothing, since a guest can renumber stdout.
    let position = wasi.files.may_write.then(|| wasi.context.fd_tell(memory, fd).ok());
    let Some(position) = position.flatten() else { return Ok(()) };
    // wasmtime writes the first buffer that is not empty, and leaves the others for the next call.
    let mut bytes = 0;
    for buffer in buffers.iter() {
        bytes = memory.read(buffer?)?.buf_len;
        if bytes > 0 {
            break;
        }
    }
    let size = wasi.context.fd_filestat_get(memory, fd).await?.size;
    Ok(wasi.files.quota.spend_on_write(bytes.into(), offset.unwrap_or(position), size)?)
}

async fn before_resize(
    wasi: &mut Wasi,
    memory: &mut GuestMemory<'_>,
    fd: Fd,
    size: u64,
) -> Result<(), Error> {
    if wasi.files.may_write {
        let old_size = wasi.context.fd_filestat_get(memory, fd).await?.size;
        wasi.files.quota.spend(size.saturating_sub(old_size))?;
    }
    Ok(())
}

async fn look(
    wasi: &mut Wasi,
    memory: &mut GuestMemory<'_>,
    fd: i32,
    links: i32,
    (path, length): (i32, i32),
) -> Found {
    use Filetype::{Directory, RegularFile, SymbolicLink};
    let (links, path) = (
        Lookupflags::from_bits_truncate(links as u32),
        GuestPtr::new((path as u32, length as u32)),
    );
    match wasi.context.path_filestat_get(memory, fd.into(), links, path).await {
        Ok(stat) if matches!(stat.filetype, Directory | RegularFile | SymbolicLink) => Found::Other,
        Ok(_) => Found::SpecialFile,
        Err(_) => Found::Nothing,
    }
}

fn after_open(wasi: &mut Wasi, errno: i32) {
    match Errno::try_from(errno) {
        Ok(Errno::Success) => wasi.files.after_open(wasi.context.ctx().table),
        Ok(Errno::Perm) => wasi.files.explain_not_permitted(),
        _ => {}
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::from(match refusal {
            Refusal::NoSpace => Errno::Nospc,
            Refusal::TooManyOpen => Errno::Mfile,
            Refusal::NotPermitted => Errno::Perm,
        })
    }
}
