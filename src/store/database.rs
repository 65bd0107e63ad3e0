//! A versioned SQLite file that several threads and processes share. It opens on first use.

use std::fs::OpenOptions;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, config::DbConfig};

use super::{StoreError, create_private_parent, lock};

pub struct Database {
    path: PathBuf,
    /// The steps from each version to the next. Released steps never change.
    migrations: &'static [&'static str],
    connection: Mutex<Option<Connection>>,
}

struct Rollback<'a>(&'a Connection);

impl Drop for Rollback<'_> {
    fn drop(&mut self) {
        if !self.0.is_autocommit()
            && let Err(error) = self.0.execute_batch("ROLLBACK")
        {
            log::warn!("Cannot roll back: {error}");
        }
    }
}

impl Database {
    pub fn new(path: PathBuf, migrations: &'static [&'static str]) -> Self {
        Self {
            path,
            migrations,
            connection: Mutex::new(None),
        }
    }

    pub fn read<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        let mut slot = lock(&self.connection);
        let connection = match &mut *slot {
            Some(connection) => connection,
            None => slot.insert(self.open()?),
        };
        work(connection).map_err(|source| self.error(source))
    }

    /// Runs `work` as one transaction that holds the write lock from its start.
    pub fn write<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        self.read(|connection| {
            let run = |sql| connection.prepare_cached(sql)?.execute([]);
            // The library's own transactions parse these statements every time.
            run("BEGIN IMMEDIATE")?;
            let _rolled_back_unless_committed = Rollback(connection);
            let result = work(connection)?;
            run("COMMIT").map(|_| result)
        })
    }

    /// With its log.
    pub fn bytes(&self) -> u64 {
        let files = [self.path.clone(), self.path.with_extension("db-wal")];
        files
            .iter()
            .filter_map(|file| file.metadata().ok())
            .map(|file| file.len())
            .sum()
    }

    fn open(&self) -> Result<Connection, StoreError> {
        create_private_parent(&self.path)?;
        // Two first runs must not both set up the file. SQLite's side files copy its permissions.
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.create(true).truncate(false).write(true);
        let guard = options
            .open(self.path.with_extension("lock"))
            .and_then(|file| file.lock().map(|()| file));
        let _guard = guard.map_err(StoreError::io("open", &self.path))?;
        if !self.path.exists() {
            options
                .open(&self.path)
                .map_err(StoreError::io("create", &self.path))?;
        }
        let mut connection = Connection::open(&self.path).map_err(|source| self.error(source))?;
        let version: i64 = connection
            .busy_timeout(Duration::from_secs(20))
            .and_then(|()| connection.pragma_query_value(None, "user_version", |row| row.get(0)))
            .map_err(|source| self.error(source))?;
        if version > self.migrations.len() as i64 {
            return Err(StoreError::Newer(self.path.clone()));
        }
        // Or some statements are planned again for each value that is bound to them.
        connection
            .set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)
            .map_err(|source| self.error(source))?;
        // Each call commits a few small rows, and each commit writes whole pages.
        let pragmas = "PRAGMA page_size = 2048; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;";
        connection
            .execute_batch(pragmas)
            .map_err(|source| self.error(source))?;
        let steps = self
            .migrations
            .iter()
            .map(|sql| rusqlite_migration::M::up(sql))
            .collect();
        rusqlite_migration::Migrations::new(steps)
            .to_latest(&mut connection)
            .map_err(|error| match error {
                rusqlite_migration::Error::RusqliteError { err, .. } => self.error(err),
                other => StoreError::content(&self.path, other),
            })?;
        Ok(connection)
    }

    pub fn error(&self, source: rusqlite::Error) -> StoreError {
        let path = self.path.clone();
        match source.sqlite_error_code() {
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                StoreError::Damaged { path, source }
            }
            _ => StoreError::Database { path, source },
        }
    }
}
