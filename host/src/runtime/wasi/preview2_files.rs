//! Puts the rules for files in front of WASI 0.2's functions.

use std::fs::File;
use std::sync::Arc;

use bytes::Bytes;
use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::WasiView;
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::filesystem::types::{
    DescriptorFlags, DescriptorType, ErrorCode, HostDescriptor, NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{
    DynOutputStream, FsError, FsResult, OutputStream, Pollable, ReaddirIterator, StreamError,
    StreamResult,
};

use super::files::{Found, Quota, Refusal, file_of};
use super::{Sandbox, Wasi};
use crate::base::FileId;

type Fd = Resource<Descriptor>;

#[rustfmt::skip]
pub(super) fn guard(linker: &mut Linker<Sandbox>) -> wasmtime::Result<()> {
    // As for `wasi:http`, the version must be the one that wasmtime links.
    let mut types = linker.instance("wasi:filesystem/types@0.2.12")?;
    macro_rules! replace {
        ($name:literal, |$wasi:ident, $($argument:tt: $type:ty),+| $work:expr) => {
            types.func_wrap_async(
                concat!("[method]descriptor.", $name),
                |mut store: StoreContextMut<'_, Sandbox>, ($($argument,)+): ($($type,)+)| {
                    Box::new(async move {
                        let $wasi = store.data_mut().wasi_with_effect();
                        let outcome: FsResult<_> = $work;
                        match outcome {
                            Ok(value) => Ok((Ok(value),)),
                            Err(error) => Ok((Err(error.downcast()?),)),
                        }
                    })
                },
            )?
        };
    }
    replace!("write", |wasi, fd: Fd, bytes: Vec<u8>, at: u64| write(wasi, fd, bytes, at).await);
    replace!("write-via-stream", |wasi, fd: Fd, offset: u64| stream(wasi, fd, Some(offset)));
    replace!("append-via-stream", |wasi, fd: Fd| stream(wasi, fd, None));
    replace!("set-size", |wasi, fd: Fd, size: u64| set_size(wasi, fd, size).await);
    replace!("open-at", |wasi, fd: Fd, links: PathFlags, path: String, how: OpenFlags, flags: DescriptorFlags| {
        open(wasi, fd, links, path, how, flags).await
    });
    replace!("set-times-at", |wasi, fd: Fd, links: PathFlags, path: String, read: NewTimestamp, changed: NewTimestamp| {
        set_times(wasi, fd, links, path, [read, changed]).await
    });
    replace!("read-directory", |wasi, fd: Fd| list(wasi, fd).await);
    replace!("create-directory-at", |wasi, fd: Fd, path: String| create_folder(wasi, fd, path).await);
    replace!("link-at", |wasi, _: Fd, _: PathFlags, _: String, _: Fd, _: String| refuse_link(wasi));
    replace!("symlink-at", |wasi, _: Fd, _: String, _: String| refuse_link(wasi));
    Ok(())
}

async fn write(wasi: &mut Wasi, fd: Fd, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
    if wasi.files.may_write {
        let size = file(wasi, &fd)?.metadata()?.len();
        wasi.files.quota.spend_on_write(bytes.len() as u64, offset, size)?;
    }
    wasi.context.filesystem().write(fd, bytes, offset).await
}

async fn set_size(wasi: &mut Wasi, fd: Fd, size: u64) -> FsResult<()> {
    if wasi.files.may_write {
        let old_size = file(wasi, &fd)?.metadata()?.len();
        wasi.files.quota.spend(size.saturating_sub(old_size))?;
    }
    wasi.context.filesystem().set_size(fd, size).await
}

/// Without an `offset`, the stream appends.
fn stream(wasi: &mut Wasi, fd: Fd, offset: Option<u64>) -> FsResult<Resource<DynOutputStream>> {
    let (file, mut view) = (file(wasi, &fd)?, wasi.context.filesystem());
    let stream = match offset {
        Some(offset) => view.write_via_stream(fd, offset)?,
        None => view.append_via_stream(fd)?,
    };
    let (inner, quota) = (view.table.delete(stream)?, wasi.files.quota.clone());
    Ok(view.table.push(Box::new(CountedStream { inner, quota, file, offset }) as DynOutputStream)?)
}

async fn open(
    wasi: &mut Wasi,
    fd: Fd,
    links: PathFlags,
    path: String,
    how: OpenFlags,
    flags: DescriptorFlags,
) -> FsResult<Fd> {
    let found = look(wasi, &fd, links, &path).await;
    wasi.files.before_open(found, how.contains(OpenFlags::CREATE))?;
    let opened = wasi.context.filesystem().open_at(fd, links, path, how, flags).await;
    match &opened {
        Ok(_) => wasi.files.after_open(wasi.context.ctx().table),
        Err(error) if error.downcast_ref() == Some(&ErrorCode::NotPermitted) => {
            wasi.files.explain_not_permitted()
        }
        Err(_) => {}
    }
    opened
}

async fn look(wasi: &mut Wasi, fd: &Fd, links: PathFlags, path: &str) -> Found {
    use DescriptorType::{Directory, RegularFile, SymbolicLink};
    match wasi
        .context
        .filesystem()
        .stat_at(Resource::new_borrow(fd.rep()), links, path.into())
        .await
    {
        Ok(stat) if matches!(stat.type_, Directory | RegularFile | SymbolicLink) => Found::Other,
        Ok(_) => Found::SpecialFile,
        Err(_) => Found::Nothing,
    }
}

async fn set_times(
    wasi: &mut Wasi,
    fd: Fd,
    links: PathFlags,
    path: String,
    [read, changed]: [NewTimestamp; 2],
) -> FsResult<()> {
    let found = look(wasi, &fd, links, &path).await;
    wasi.files.before_setting_times(found)?;
    wasi.context.filesystem().set_times_at(fd, links, path, read, changed).await
}

async fn list(wasi: &mut Wasi, fd: Fd) -> FsResult<Resource<ReaddirIterator>> {
    let folder = FileId::of(&*file(wasi, &fd)?)?;
    let mut view = wasi.context.filesystem();
    wasi.listings.retain(|index, _| {
        view.table.get_any_mut(*index).is_ok_and(|it| it.is::<ReaddirIterator>())
    });
    wasi.files.before_listing(&folder, wasi.listings.values())?;
    let listing = view.read_directory(fd).await?;
    wasi.listings.insert(listing.rep(), folder);
    Ok(listing)
}

async fn create_folder(wasi: &mut Wasi, fd: Fd, path: String) -> FsResult<()> {
    wasi.files.before_create()?;
    wasi.context.filesystem().create_directory_at(fd, path).await
}

fn refuse_link(wasi: &Wasi) -> FsResult<()> {
    Err(wasi.files.refuse_link().into())
}

fn file(wasi: &mut Wasi, fd: &Fd) -> FsResult<Arc<File>> {
    Ok(file_of(wasi.context.ctx().table.get(fd)?).clone())
}

impl From<Refusal> for FsError {
    fn from(refusal: Refusal) -> Self {
        Self::from(match refusal {
            Refusal::NoSpace => ErrorCode::InsufficientSpace,
            // WASI 0.2 has no code for this.
            Refusal::TooManyOpen => ErrorCode::Quota,
            Refusal::NotPermitted => ErrorCode::NotPermitted,
        })
    }
}

/// A stream to a file, which pays for each write first.
struct CountedStream {
    inner: DynOutputStream,
    quota: Quota,
    file: Arc<File>,
    offset: Option<u64>,
}

impl CountedStream {
    fn pay_for(&mut self, bytes: &Bytes) -> StreamResult<()> {
        let failed = |error: std::io::Error| StreamError::LastOperationFailed(error.into());
        let (bytes, size) = (bytes.len() as u64, self.file.metadata().map_err(failed)?.len());
        self.quota.spend_on_write(bytes, self.offset.unwrap_or(size), size).map_err(|_| {
            // The guest learns the cause only from the system's own number for it.
            failed(cfg_select! {
                unix => rustix::io::Errno::NOSPC.into(),
                _ => std::io::ErrorKind::StorageFull.into(),
            })
        })?;
        self.offset = self.offset.map(|offset| offset.saturating_add(bytes));
        Ok(())
    }
}

#[async_trait::async_trait]
impl OutputStream for CountedStream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.pay_for(&bytes)?;
        self.inner.write(bytes)
    }

    async fn blocking_write_and_flush(&mut self, bytes: Bytes) -> StreamResult<()> {
        // The file has its size only once the last write has ended.
        self.inner.ready().await;
        self.pay_for(&bytes)?;
        self.inner.blocking_write_and_flush(bytes).await
    }

    fn flush(&mut self) -> StreamResult<()> {
        self.inner.flush()
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        self.inner.check_write()
    }

    async fn cancel(&mut self) {
        self.inner.cancel().await;
    }
}

#[async_trait::async_trait]
impl Pollable for CountedStream {
    async fn ready(&mut self) {
        self.inner.ready().await;
    }
}
