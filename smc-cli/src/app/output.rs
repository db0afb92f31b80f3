//! Where results go. A file is checked before the work, and replaced in one step after it.

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::plot::Figure;
use crate::request::Options;
use crate::request::options::invalid;
use crate::table::Table;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Table,
    Csv,
    Json,
}

impl Format {
    fn named(name: &str) -> Option<Self> {
        [("table", Self::Table), ("csv", Self::Csv), ("json", Self::Json)]
            .into_iter()
            .find(|entry| entry.0.eq_ignore_ascii_case(name))
            .map(|entry| entry.1)
    }
}

/// A path that was writable when it was checked.
pub struct Target {
    /// As the user wrote it.
    pub path: PathBuf,
    /// Through any links, so that replacing the file leaves them in place.
    resolved: PathBuf,
    /// A device or a pipe, which is written to and never replaced.
    pub is_stream: bool,
}

impl Target {
    /// Fails if the path cannot be written, or is one of the `inputs`.
    pub fn new(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        let refuse = |cause: &str| Err(Error::Input(format!("{}: {cause}", path.display())));
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| metadata.is_dir())
            || path.file_name().is_none()
            || path.to_string_lossy().ends_with('/')
        {
            return refuse("expected the name of a file to write, not of a folder");
        }
        let target = Self {
            path: path.into(),
            resolved: resolved(path),
            is_stream: existing.as_ref().is_some_and(|metadata| !metadata.is_file()),
        };
        if !target.is_stream {
            if inputs.iter().any(|input| resolved(input) == target.resolved) {
                return refuse(
                    "this run also reads or writes that file, and would overwrite it; choose another name",
                );
            }
            if existing.is_some() {
                OpenOptions::new().append(true).open(path).map_err(Error::file(path))?;
            }
            target.draft().map_err(|error| {
                Error::Input(format!("{}: cannot write there: {}", path.display(), error.kind()))
            })?;
        }
        Ok(target)
    }

    fn draft(&self) -> std::io::Result<NamedTempFile> {
        // An ordinary file, whose permissions follow the umask.
        let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
        tempfile::Builder::new()
            .prefix(".smc-")
            .make_in(self.resolved.parent().unwrap_or(Path::new(".")), create)
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let replace = || {
            let mut draft = self.draft()?;
            draft.as_file_mut().write_all(text.as_bytes())?;
            if let Ok(old) = fs::metadata(&self.resolved) {
                draft.as_file().set_permissions(old.permissions())?;
            }
            draft.as_file().sync_all()?;
            draft.persist(&self.resolved).map(drop).map_err(|failure| failure.error)
        };
        if self.is_stream { fs::write(&self.path, text) } else { replace() }.map_err(Error::file(&self.path))
    }
}

fn resolved(path: &Path) -> PathBuf {
    let through_folder = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Some(folder.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(through_folder).unwrap_or(path.into())
}

/// A reader that has gone, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::file(Path::new("stdout"))(error)),
        _ => Ok(()),
    }
}

/// `--format`, `-o` and `--plot`.
pub struct Output {
    /// `None` if neither the flag nor the file's name says.
    pub format: Option<Format>,
    pub file: Option<Target>,
    plot: Option<Target>,
}

impl Output {
    pub fn new(options: &mut Options, mut inputs: Vec<PathBuf>) -> Result<Self> {
        let named = options
            .take("format")
            .map(|name| Format::named(&name).ok_or_else(|| invalid("format", &name, "table, csv or json")))
            .transpose()?;
        let path = options.take("o").filter(|path| path != "-").map(PathBuf::from);
        let extension = |path: &Path| {
            path.extension().map_or(String::new(), |extension| extension.to_string_lossy().to_lowercase())
        };
        if let Some(path) = path.as_ref().filter(|path| extension(path) == "svg") {
            return Err(invalid(
                "o",
                &path.to_string_lossy(),
                "a file for the rows; a picture goes to --plot",
            ));
        }
        let format = named.or_else(|| Format::named(&extension(path.as_ref()?)));
        let file = path.as_ref().map(|path| Target::new(path, &inputs)).transpose()?;
        inputs.extend(path);
        let plot = options.take("plot").map(|name| match extension(Path::new(&name)).as_str() {
            "svg" => Target::new(Path::new(&name), &inputs),
            _ => Err(invalid("plot", &name, "a file name that ends in .svg")),
        });
        Ok(Self { format, file, plot: plot.transpose()? })
    }

    pub fn text(&self, table: &Table, request: &Value, extra: &[(&str, Vec<Value>)]) -> String {
        match self.format.unwrap_or(Format::Table) {
            Format::Table => table.to_text(),
            Format::Csv => table.to_csv(),
            Format::Json => table.to_json(request, extra),
        }
    }

    pub fn write(&self, text: &str) -> Result<()> {
        self.file.as_ref().map_or_else(|| print(text), |file| file.write(text))
    }

    pub fn plot(&self, figure: impl FnOnce() -> Result<Figure>) -> Result<()> {
        self.plot.as_ref().map_or(Ok(()), |target| target.write(&figure()?.to_svg()))
    }
}
