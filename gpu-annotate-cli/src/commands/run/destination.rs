//! Where the result of `run` goes. It may replace only the file that was there before the run began.

use super::{RunArguments, system};
use crate::formats::{nsys, perfetto};
use crate::io::input::Input;
use anyhow::{Result, ensure};
use gpu_annotate_trace::naming;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Maximum number of symbolic links to follow, as in Linux.
const MOST_LINKS: usize = 40;

pub struct Destination {
    pub path: PathBuf,
    /// Set if the path is a pipe or a device.
    stream: Option<File>,
    /// The version of an earlier run's file, if that is to be replaced.
    pub earlier: Option<Version>,
}

/// A file's length, and when it was last written.
type Version = (u64, SystemTime);

impl Destination {
    /// Checks the output path before the command starts, so that no long run is wasted.
    pub fn open(arguments: &RunArguments) -> Result<Self> {
        let setting = arguments.output.clone().unwrap_or_default();
        let choice = naming::choose(
            setting.as_os_str(),
            Path::new(""),
            "run",
            &system::host_name(),
        );
        let (mut path, mut stream, mut earlier) = (choice.path, None, None);
        if let Some(folder) = choice.folder_to_make {
            fs::create_dir_all(folder)?;
        }
        if naming::is_stream(&path) {
            stream = Some(open_to_write(&path)?);
            return Ok(Self {
                path,
                stream,
                earlier,
            });
        }
        if arguments.nsys {
            // Nsight Systems opens only files with its own ending.
            if path
                .extension()
                .is_some_and(|old| old == "pftrace" || old == "nsys-rep")
            {
                path.set_extension("");
            }
            path.as_mut_os_string().push(".nsys-rep");
        }
        for _ in 0..MOST_LINKS {
            let Ok(target) = path.read_link() else { break };
            path = path.with_file_name(target);
        }
        match open_to_write(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            _ if !choice.may_replace && path.is_file() => {}
            opened => {
                earlier = Some(opened.and_then(|_| version(&path))?);
                ensure!(
                    is_recording(&path, arguments.nsys),
                    "it exists and is no trace; remove it or choose another name"
                );
            }
        }
        Ok(Self {
            path,
            stream,
            earlier,
        })
    }

    /// Where to create the run's temporary folder. That is beside the result, since ranks on other
    /// hosts are most likely to see that file system.
    pub fn parent_of_run_folder(&self) -> io::Result<PathBuf> {
        match self.stream {
            Some(_) => std::path::absolute(std::env::temp_dir()),
            None => std::path::absolute(self.path.with_file_name(".")),
        }
    }

    /// Whether the file from before the run is still there, as it was.
    pub fn has_earlier_file(&self) -> bool {
        self.earlier.is_some() && version(&self.path).ok() == self.earlier
    }

    /// Moves a file from the run's folder to the destination, and returns the name that it got.
    pub fn take(&mut self, file: &Path) -> io::Result<PathBuf> {
        if let Some(stream) = &mut self.stream {
            io::copy(&mut File::open(file)?, stream)?;
            return fs::remove_file(file).map(|()| self.path.clone());
        }
        // The lock also keeps two runs from replacing one file.
        let lock = open_to_write(&self.path).ok().filter(system::try_lock);
        if lock.is_some() && self.has_earlier_file() && fs::rename(file, &self.path).is_ok() {
            return Ok(self.path.clone());
        }
        for name in [self.path.clone()]
            .into_iter()
            .chain(naming::names_beside(&self.path))
        {
            match File::create_new(&name) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                reserved => {
                    return reserved
                        .and_then(|_| fs::rename(file, &name))
                        .map(|()| name);
                }
            }
        }
        Err(ErrorKind::AlreadyExists.into())
    }
}

fn open_to_write(path: &Path) -> io::Result<File> {
    File::options().append(true).open(path)
}

fn version(path: &Path) -> io::Result<Version> {
    let metadata = path.metadata()?;
    Ok((metadata.len(), metadata.modified()?))
}

fn is_recording(path: &Path, of_nsys: bool) -> bool {
    Input::peek(path).is_ok_and(|input| match of_nsys {
        _ if input.head.is_empty() => true,
        true => nsys::is_report(&input),
        false => perfetto::is_trace(&input),
    })
}
