//! intervals and result rows
