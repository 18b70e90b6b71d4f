//! Gives a param that is set on the command line the type that its file declares.
//!
//! The setting is spelt again before the campaign is stored, so that what was stored earlier keeps its meaning.

use super::params::{param_entries, read_typed};
use super::source::Source;
use super::syntax::{Node, Shape};
use crate::text::wording::quoted;
use crate::values::domain::Domain;
use crate::values::names::is_setting;
use crate::values::value::Value;

#[derive(Clone, Copy, PartialEq)]
enum Declared {
    Text,
    Truth,
    Whole,
    Real,
    /// Lists, tables, or values of several types.
    Any,
}

impl Source {
    /// `settings`, each of which is `key=value`, as this source's params need them.
    pub fn typed(&self, settings: &[String]) -> Result<Vec<String>, String> {
        let file = self.entries();
        let typed = |setting: &String| {
            let (key, text) =
                setting.split_once('=').map_or(("", ""), |(key, text)| (key.trim(), text.trim()));
            let declarations =
                param_entries(&file).filter(|entry| entry.written_key == key && !is_setting(key));
            let declared = declarations.flat_map(|entry| entry.value.items()).map(type_of).reduce(both);
            let list = text.strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(text);
            // Quotes and braces say for themselves what they hold.
            let Some(declared) = declared.filter(|_| !list.contains(['"', '\'', '{', '['])) else {
                return Ok(setting.clone());
            };
            let words = list.split(',').map(|word| spelt(key, word.trim(), declared));
            let words = words.collect::<Result<Vec<_>, _>>()?.join(",");
            Ok(if words == list.replace(' ', "") { setting.clone() } else { format!("{key}=[{words}]") })
        };
        settings.iter().map(typed).collect()
    }
}

fn type_of(item: &Node) -> Declared {
    match (&item.shape, read_typed("", item)) {
        (Shape::Scalar(_), Ok(Value::Text(_))) => Declared::Text,
        (Shape::Scalar(_), Ok(Value::Word(_))) => Declared::Truth,
        (Shape::Scalar(_), Ok(Value::Real(_))) => Declared::Real,
        (Shape::Scalar(_), Ok(_)) => Declared::Whole,
        (Shape::Table(ends), _) if ends.iter().any(|end| end.key == "from") => {
            let ends = ends.iter().filter(|end| end.key != "factor");
            ends.map(|end| type_of(&end.value)).reduce(both).unwrap_or(Declared::Any)
        }
        _ => Declared::Any,
    }
}

fn both(one: Declared, other: Declared) -> Declared {
    match (one, other) {
        _ if one == other => one,
        (Declared::Whole | Declared::Real, Declared::Whole | Declared::Real) => Declared::Real,
        _ => Declared::Any,
    }
}

fn spelt(key: &str, word: &str, declared: Declared) -> Result<String, String> {
    let (lower, number) =
        (word.to_lowercase(), Domain::Typed.parse(word).ok().filter(|it| it.number().is_some()));
    let refusal = |kind| {
        let word = quoted(word);
        Err(format!(
            "the campaign declares `{key}` as {kind}, which {word} is not; for a string, write '{key}=\"…\"'"
        ))
    };
    Ok(match (declared, lower.as_str(), number) {
        (Declared::Text, ..) => format!("\"{word}\""),
        (_, "none" | "null", _) => "{json='null'}".into(),
        (Declared::Truth, "true" | "yes" | "on" | "1", _) => "true".into(),
        (Declared::Truth, "false" | "no" | "off" | "0", _) => "false".into(),
        (Declared::Truth, ..) => return refusal("true or false"),
        (Declared::Whole | Declared::Real, _, None) => return refusal("a number"),
        // A leading zero is left for the reader, which knows `1,024` for a slip.
        _ if matches!(word.as_bytes(), [b'0', b'0'..=b'9', ..]) => word.into(),
        (Declared::Real, _, Some(Value::Integer(_) | Value::Negative(_))) => format!("{word}.0"),
        (Declared::Whole, _, Some(Value::Real(real))) if real.fract() == 0.0 && !word.contains('.') => {
            real.to_string()
        }
        _ => word.into(),
    })
}
