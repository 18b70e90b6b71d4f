//! Reads a `[command]` table.

use std::sync::Arc;

use bytesize::ByteSize;

use super::problem::{Problem, Problems};
use super::syntax::{Node, Shape};
use super::vocabulary::{check_name, fields, read_count, read_value, unknown_key};
use crate::cell::parameter::Parameter;
use crate::text::number::parse_duration;
use crate::text::wording::quoted;
use crate::values::command::{Command, MAX_GPUS, MAX_THREADS, WantedFiles};
use crate::values::dataset::Catalog;
use crate::values::domain::Domain;
use crate::values::field::Field;
use crate::values::names::is_setting;
use crate::values::value::Value;

const FIELDS: [&str; 9] =
    ["run", "files", "inputs", "reuse", "version", "threads", "gpus", "memory", "timeout"];

/// Of each of `run`, `files` and `inputs`.
const MAX_WORDS: usize = 256;

/// `archive` is the name under which `catalog` holds the table's files, once they have been packed.
pub(super) fn read_command(
    node: &Node,
    archive: &str,
    catalog: &Catalog,
    problems: &mut Problems,
) -> Option<Value> {
    let example = "write [command], and below it run = [\"python\", \"train.py\"]";
    let Shape::Table(entries) = &node.shape else {
        problems.add(node.refusal("command", "must be a table").help(example));
        return None;
    };
    for entry in entries.iter().filter(|entry| !FIELDS.contains(&entry.key.as_str())) {
        let problem = unknown_key(&entry.key, entry.key_place, &FIELDS);
        let is_misplaced = is_setting(&entry.key) || Parameter::named(&entry.key).is_some();
        problems.add(if is_misplaced { problem.help("move it above [command]") } else { problem });
    }
    let [run, files, inputs, reuse, version, threads, gpus, memory, timeout] = fields(node, FIELDS, problems);
    let run = run.ok_or_else(|| Problem::new("[command] needs `run`").at(node.place).help(example));
    let count = |range @ (_, min, _), node: Option<_>| node.map_or(Ok(min), |node| read_count(range, node));

    let run = problems.check(run.and_then(read_run));
    let patterns = problems.check(files.map(|node| read_words("files", node)).transpose());
    let inputs = problems.check(inputs.map(|node| read_words("inputs", node)).transpose());
    let reuse = problems.check(reuse.map(|node| read_value(("reuse", Domain::Boolean), node)).transpose());
    let version = problems.check(version.map(read_version).transpose());
    let threads = problems.check(count(("threads", 1, MAX_THREADS), threads));
    let gpus = problems.check(count(("gpus", 0, MAX_GPUS), gpus));
    let memory = problems.check(memory.map(read_memory).transpose());
    let timeout = problems.check(timeout.map(read_timeout).transpose());
    let (run, patterns, listed) = (run?, patterns?, inputs?.unwrap_or_default());
    let archives =
        Command::parts(archive).map(|name| catalog.get(&name).copied().filter(|id| id.is_archive()));
    let [Some(files), inputs, site] = archives else {
        problems.wanted_files.push(WantedFiles { name: archive.to_owned(), run, patterns, inputs: listed });
        let problem =
            Problem::new("the files of this command were not sent with the campaign").at(node.place);
        problems.add(problem.help("`latentsweep run` and `latentsweep submit` send them"));
        return None;
    };
    let command = Command {
        run,
        files,
        inputs,
        site,
        reuse: reuse?.as_ref().and_then(bool::from_value).unwrap_or(false),
        version: version?,
        threads: threads? as u32,
        gpus: gpus? as u32,
        memory: memory?,
        timeout: timeout?,
    };
    Some(Value::Command(Arc::new(command)))
}

fn read_run(node: &Node) -> Result<Vec<String>, Problem> {
    let run = read_words("run", node)?;
    let is_one_line = matches!(&node.shape, Shape::Scalar(line) if line.contains(' '));
    if is_one_line || run.first().is_none_or(String::is_empty) {
        let reason = "must list the program and each of its arguments, since no shell reads it";
        return Err(node.refusal("run", reason).help("write run = [\"python\", \"train.py\"]"));
    }
    Ok(run)
}

fn read_words(key: &str, node: &Node) -> Result<Vec<String>, Problem> {
    if node.items().len() > MAX_WORDS {
        return Err(node.refusal(key, format!("may have at most {MAX_WORDS} items")));
    }
    let word = |item: &Node| match item.scalar(key)? {
        word if word.contains('\0') => Err(item.refusal(key, "cannot hold a NUL")),
        word => Ok(word.to_owned()),
    };
    node.items().iter().map(word).collect()
}

/// Two programs that both had `run = ["python", "train.py"]` and `version = "2"` would share their outcomes.
fn read_version(node: &Node) -> Result<String, Problem> {
    let version = check_name(node.scalar("version")?).ok().filter(|version| {
        let letters: String = version.chars().filter(|c| c.is_alphabetic()).collect();
        !["", "v", "ver", "version"].contains(&letters.to_lowercase().as_str())
    });
    let reason = "must name the program too, since it stands in for the files";
    version.ok_or_else(|| node.refusal("version", reason).help("write version = \"resnet-2\", not \"2\""))
}

fn read_memory(node: &Node) -> Result<u64, Problem> {
    let text = node.scalar("memory")?.trim();
    // A bare number would be read as bytes, which nobody means.
    let size = text.parse::<ByteSize>().ok().filter(|size| size.0 >= 1_000_000 && size.0 <= 1 << 50);
    let message = || format!("`memory` must be a size from 1 MB on, such as \"4 GB\", not {}", quoted(text));
    size.map(|size| size.0).ok_or_else(|| Problem::new(message()).at(node.place))
}

fn read_timeout(node: &Node) -> Result<std::time::Duration, Problem> {
    match parse_duration(node.scalar("timeout")?) {
        Ok(timeout) if timeout.is_zero() => Err(node.refusal("timeout", "must be above 0")),
        read => read.map_err(|reason| node.refusal("timeout", reason)),
    }
}
