//! the SQLite and PostgreSQL store
