//! One module for each command: its arguments, and `execute`.

pub(crate) mod backup;
pub(crate) mod boundary;
pub(crate) mod check;
pub(crate) mod compare;
pub(crate) mod completions;
pub(crate) mod control;
pub(crate) mod coordinator;
pub(crate) mod dataset;
pub(crate) mod explain;
pub(crate) mod fit;
pub(crate) mod gc;
pub(crate) mod history;
pub(crate) mod init;
pub(crate) mod logs;
pub(crate) mod merge;
pub(crate) mod plan;
pub(crate) mod replay;
pub(crate) mod report;
pub(crate) mod results;
pub(crate) mod run;
pub(crate) mod samples;
pub(crate) mod schema;
pub(crate) mod status;
pub(crate) mod submit;
pub(crate) mod verify;
pub(crate) mod worker;
