//! An export, opened for reading. Any table may be missing, and columns move between releases.

use super::export::{TABLES, export};
use crate::formats::nsys::detect::is_sqlite;
use crate::io::input::Input;
use crate::io::private_folder::PrivateFolder;
use crate::io::stored::unpack;
use anyhow::{Result, bail, ensure};
use indicatif::ProgressBar;
use rusqlite::{Connection, ErrorCode, OpenFlags, Row};
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The newest known major version of `EXPORT_SCHEMA_VERSION`. It rises when a table's meaning changes.
const NEWEST_SCHEMA: u64 = 3;
/// The table in which the exporter describes itself. It had the second name until 2023.
const EXPORT_METADATA: [&str; 2] = ["META_DATA_EXPORT", "EXPORT_META_DATA"];
/// The typical size of a row, which is exact enough for a progress bar.
const ROW_BYTES: u64 = 64;
const ROWS_PER_TICK: u64 = 4096;

pub struct Database {
    connection: Connection,
    progress: ProgressBar,
    /// Holds the export or a copy of it, unless the user's file is read.
    _folder: Option<PrivateFolder>,
}

/// The error for an SQLite database that Nsight Systems did not write.
#[derive(Debug)]
pub struct NotAnExport;

impl fmt::Display for NotAnExport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "an SQLite database, but no export of Nsight Systems; `nsys export -t sqlite` makes one",
        )
    }
}

impl Database {
    pub fn open(input: Input, progress: &ProgressBar) -> Result<Self> {
        let (path, folder) = readable_export(input)?;
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(std::path::absolute(&path)?, flags)?;
        connection.busy_timeout(Duration::from_secs(1))?;
        // Within a transaction, all tables are read as they were at one moment.
        connection.execute_batch("begin")?;
        let database = Self {
            connection,
            progress: progress.clone(),
            _folder: folder,
        };
        if !database.has("StringIds")? && !database.has("NVTX_EVENTS")? {
            bail!(NotAnExport);
        }
        // SQLite notices missing pages, but silently pads a truncated page with zeros.
        let connection = &database.connection;
        let page: u64 = connection.pragma_query_value(None, "page_size", |row| row.get(0))?;
        ensure!(path.metadata()?.len() % page == 0, DAMAGED);
        let version = database
            .setting("EXPORT_SCHEMA_VERSION")?
            .unwrap_or_default();
        let major = version
            .split('.')
            .next()
            .and_then(|major| major.parse().ok());
        ensure!(
            major <= Some(NEWEST_SCHEMA),
            "the export has schema {version}, and this command knows those up to {NEWEST_SCHEMA}; \
             install a newer gpu-annotate-cli, or export the report with an older nsys"
        );
        Ok(database)
    }

    pub fn has(&self, table: &str) -> Result<bool> {
        let sql = "select 1 from sqlite_master where type = 'table' and name = ?";
        Ok(self.connection.prepare(sql)?.exists([table])?)
    }

    /// One of the exporter's own settings, such as its schema version.
    pub fn setting(&self, name: &str) -> Result<Option<String>> {
        let mut value = None;
        for table in EXPORT_METADATA {
            self.each_where(table, "value", &format!("name = '{name}'"), |row| {
                value = Some(text(row, 0));
                Ok(())
            })?;
        }
        Ok(value)
    }

    /// The values of a setting that nsys recorded with, from the table `META_DATA_CAPTURE`.
    pub fn capture_settings(&self, name: &str) -> Result<Vec<String>> {
        let (mut values, condition) = (Vec::new(), format!("name = '{name}'"));
        self.each_where("META_DATA_CAPTURE", "value", &condition, |row| {
            values.push(text(row, 0));
            Ok(())
        })?;
        Ok(values)
    }

    /// The first rows' times and threads, which tell sessions apart that have no id.
    pub fn fingerprint(&self) -> Result<Vec<Option<i64>>> {
        let mut values = Vec::new();
        for (table, columns) in [
            ("NVTX_EVENTS", "start? end? globalTid?"),
            ("CUPTI_ACTIVITY_KIND_RUNTIME", "start? end? globalTid?"),
            ("CUPTI_ACTIVITY_KIND_KERNEL", "start? end? globalPid?"),
        ] {
            self.each_where(table, columns, "true limit 1000", |row| {
                values.extend([0, 1, 2].map(|column| integer(row, column)));
                Ok(())
            })?;
        }
        Ok(values)
    }

    /// Visits a table's rows. A column whose name ends in `?` is NULL where the table lacks it.
    pub fn each(
        &self,
        table: &str,
        columns: &str,
        visit: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        self.each_where(table, columns, "true", visit)
    }

    /// Like [`each`](Self::each), for the rows that meet an SQL condition.
    pub fn each_where(
        &self,
        table: &str,
        columns: &str,
        condition: &str,
        mut visit: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        assert!(TABLES.contains(&table), "{table} is not exported");
        if !self.has(table)? {
            return Ok(());
        }
        let mut selected = Vec::new();
        for column in columns.split_whitespace() {
            let name = column.trim_end_matches('?');
            let is_there = self.connection.column_exists(None, table, name)?;
            ensure!(
                is_there || column != name,
                "its schema is unknown: the table {table} has no column {name}; \
                 install a newer gpu-annotate-cli, or export the report with another nsys"
            );
            selected.push(if is_there { name } else { "null" });
        }
        let sql = format!(
            "select {} from {table} where {condition}",
            selected.join(", ")
        );
        let mut statement = self.connection.prepare(&sql)?;
        let (mut rows, mut count) = (statement.query([])?, 0);
        while let Some(row) = rows.next()? {
            visit(row)?;
            count += 1;
            if count % ROWS_PER_TICK == 0 {
                self.progress.inc(ROWS_PER_TICK * ROW_BYTES);
            }
        }
        Ok(())
    }
}

/// A column's integer, or `None` if it is NULL or of another type.
#[inline]
pub fn integer(row: &Row<'_>, column: usize) -> Option<i64> {
    row.get_ref(column).ok()?.as_i64_or_null().ok()?
}

/// A text column's bytes. They need not be UTF-8, since programs can give NVTX any bytes as a name.
#[inline]
pub fn bytes<'a>(row: &'a Row<'_>, column: usize) -> Option<&'a [u8]> {
    row.get_ref(column).ok()?.as_bytes_or_null().ok()?
}

/// A column's text, which is empty for NULL.
pub fn text(row: &Row<'_>, column: usize) -> String {
    String::from_utf8_lossy(bytes(row, column).unwrap_or_default()).into_owned()
}

/// Returns a path at which SQLite can read the export, and will write nothing beside the user's file.
fn readable_export(mut input: Input) -> Result<(PathBuf, Option<PrivateFolder>)> {
    let is_export = is_sqlite(&input);
    // SQLite makes files beside a database that has a write-ahead log, even to read it.
    let has_log = is_export && input.head.get(19) == Some(&2);
    if is_export && input.is_plain_file && !has_log {
        return Ok((input.path, None));
    }
    let log = Path::new(&format!("{}-wal", input.path.display())).metadata();
    ensure!(!(has_log && log.is_ok_and(|log| log.len() > 0)), LOCKED);

    let folder = PrivateFolder::new()?;
    let mut readable = input.path;
    if is_export || !input.is_plain_file {
        let name = if is_export {
            "copy.sqlite"
        } else {
            "copy.nsys-rep"
        };
        if let Some(error) = unpack(&mut input.content, &mut folder.create_file(name)?)? {
            bail!("it cannot be read to its end ({error}); copy it again");
        }
        readable = folder.path().join(name);
    }
    if !is_export {
        readable = export(&readable, &folder)?;
    }
    Ok((readable, Some(folder)))
}

const DAMAGED: &str = "the database is cut off or damaged; copy or export it again";
const LOCKED: &str = "the database is locked by a program that writes to it; \
                      wait for that to end, or close it";

/// Describes an error by its cause and its fix, in place of SQLite's own words.
pub fn explain(error: anyhow::Error) -> String {
    let sqlite = error.downcast_ref::<rusqlite::Error>();
    match sqlite.and_then(rusqlite::Error::sqlite_error_code) {
        Some(ErrorCode::DatabaseBusy) => LOCKED.into(),
        // `ReadOnly` means that an unfinished write has left a journal to be rolled back.
        Some(ErrorCode::ReadOnly | ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            DAMAGED.into()
        }
        _ => error.to_string(),
    }
}
