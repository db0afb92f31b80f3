//! A path to write to. A file is checked before the work, and replaced in one step after it.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf, is_separator};

use tempfile::NamedTempFile;

use super::signals;
use crate::{Error, Result};

const MAX_LINKS: usize = 40;

/// How a file system says that it cannot sync, as a Mac's SMB share does. Not all have an `ErrorKind`.
#[cfg(unix)]
const CANNOT_SYNC: &[i32] = &[libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOSYS, libc::ENOTTY, libc::EINVAL];
/// Windows' `ERROR_INVALID_FUNCTION` and `ERROR_NOT_SUPPORTED`.
#[cfg(not(unix))]
const CANNOT_SYNC: &[i32] = &[1, 50];

#[derive(Debug, PartialEq)]
#[cfg_attr(not(unix), expect(dead_code, reason = "only Unix tells which files are its own streams"))]
enum Destination {
    /// A regular file, or none yet: this is its path at the end of any links, which stay in place.
    File(PathBuf),
    /// What this process already has open, so that what else goes there is kept.
    Stdout,
    Stderr,
    /// A device, a pipe or another open descriptor, which is written to and never replaced.
    InPlace,
}

/// A path that was writable when it was checked.
pub struct Target {
    /// As the user wrote it.
    pub path: PathBuf,
    destination: Destination,
}

impl Target {
    /// Fails if the path cannot be written, or is one of the `inputs`.
    pub fn new(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        let refuse = |cause: &str| Err(bad_input!("{}: {cause}", path.display()));
        if path.is_dir() || path.file_name().is_none() || path.to_string_lossy().ends_with(is_separator) {
            return refuse("expected the name of a file to write, not of a folder");
        }
        let destination = Destination::of(path).map_err(Error::file(path))?;
        if let Destination::File(file) = &destination {
            if inputs.iter().any(|input| Destination::of(input).is_ok_and(|other| other == destination)) {
                return refuse(
                    "this run also reads or writes that file, and would overwrite it; choose another name",
                );
            }
            if file.exists() {
                OpenOptions::new().append(true).open(file).map_err(Error::file(path))?;
            }
            if let Err(error) = signals::without_interruption(|| draft_beside(file).map(drop)) {
                return refuse(&format!("cannot write there: {}", error.kind()));
            }
        }
        Ok(Self { path: path.into(), destination })
    }

    /// Whether it is a file that keeps what is written, and so can have a journal.
    pub fn is_file(&self) -> bool {
        matches!(self.destination, Destination::File(_))
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let written = match &self.destination {
            Destination::File(file) => signals::without_interruption(|| replace(file, bytes)),
            Destination::Stdout => send(io::stdout().lock(), bytes),
            Destination::Stderr => send(io::stderr().lock(), bytes),
            Destination::InPlace => {
                OpenOptions::new().append(true).open(&self.path).and_then(|stream| send(stream, bytes))
            }
        };
        written.map_err(Error::file(&self.path))
    }
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        if let Ok(existing) = fs::metadata(path) {
            if let Some(stream) = own_stream(&existing) {
                return Ok(stream);
            } else if !existing.is_file() {
                return Ok(Self::InPlace);
            }
        }
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let folder =
                path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
            let folder = folder.canonicalize().unwrap_or(folder.into());
            // These links stand for open descriptors, not for the names that they show.
            if folder.starts_with("/proc") || folder.starts_with("/dev/fd") {
                return Ok(Self::InPlace);
            }
            match fs::read_link(&path) {
                Ok(next) => path = folder.join(next),
                Err(_) => return Ok(Self::File(folder.join(path.file_name().unwrap_or_default()))),
            }
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }
}

#[cfg(unix)]
fn own_stream(file: &fs::Metadata) -> Option<Destination> {
    use std::os::fd::{AsFd, BorrowedFd};
    use std::os::unix::fs::MetadataExt;

    let is = |stream: BorrowedFd| {
        let open = stream.try_clone_to_owned().and_then(|stream| File::from(stream).metadata());
        open.is_ok_and(|open| (open.dev(), open.ino()) == (file.dev(), file.ino()))
    };
    is(io::stdout().as_fd())
        .then_some(Destination::Stdout)
        .or(is(io::stderr().as_fd()).then_some(Destination::Stderr))
}

#[cfg(not(unix))]
fn own_stream(_: &fs::Metadata) -> Option<Destination> {
    None
}

/// An ordinary file, whose permissions follow the umask. It is deleted unless it is kept.
fn draft_beside(file: &Path) -> io::Result<NamedTempFile> {
    let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
    tempfile::Builder::new().prefix(".smc-").make_in(file.parent().unwrap_or(Path::new(".")), create)
}

fn replace(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = draft_beside(file)?;
    draft.as_file_mut().write_all(bytes)?;
    if let Ok(old) = fs::metadata(file) {
        // The draft is our own, so this fails only where files have no permissions, as on FAT and some shares.
        drop(draft.as_file().set_permissions(old.permissions()));
    }
    draft.as_file().sync_all().or_else(unless_unsupported)?;
    // Closed first, since a share may refuse to rename an open file.
    draft.into_temp_path().persist(file).map_err(|failure| failure.error)?;
    // The new name must outlast a crash, since the journal goes next. Not every system can sync a folder.
    drop(File::open(file.parent().unwrap_or(Path::new("."))).and_then(|folder| folder.sync_all()));
    Ok(())
}

/// Any other failure of a sync, such as a full disk, means that the bytes were not kept.
fn unless_unsupported(error: io::Error) -> io::Result<()> {
    if error.raw_os_error().is_some_and(|code| CANNOT_SYNC.contains(&code)) { Ok(()) } else { Err(error) }
}

/// A reader that has gone, as `head` does, is no error.
fn send(mut stream: impl Write, bytes: &[u8]) -> io::Result<()> {
    stream
        .write_all(bytes)
        .and_then(|()| stream.flush())
        .or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

pub fn print(bytes: &[u8]) -> Result<()> {
    send(io::stdout().lock(), bytes).map_err(Error::file(Path::new("stdout")))
}
