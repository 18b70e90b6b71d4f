//! Reads `key=value` arguments.
//!
//! Values are written as in the file, but a shell eats quotes, so words may go without them.

use super::problem::{Input, Place, Problem, Problems};
use super::syntax::{Entry, Node, Shape};

const MAX_NESTING: usize = 8;

pub(super) fn read_arguments(arguments: &[String], problems: &mut Problems) -> Vec<Entry> {
    let readers = arguments.iter().enumerate().map(|(index, text)| Reader {
        input: Input::Argument(index),
        text,
        offset: 0,
    });
    readers.filter_map(|mut reader| problems.check(reader.argument())).collect()
}

struct Reader<'a> {
    input: Input,
    text: &'a str,
    offset: usize,
}

impl<'a> Reader<'a> {
    fn argument(&mut self) -> Result<Entry, Problem> {
        let (key, key_place) = self.key()?;
        let start = self.offset;
        if ["from=", "to=", "step=", "factor="].iter().any(|field| self.rest().starts_with(field)) {
            return Err(Problem::new(
                "a range needs its braces, which the shell removes unless it is quoted",
            )
            .at(self.input.at(start..self.text.len()))
            .help("write it as 'd={from=100,to=300,step=100}'"));
        }
        let mut items = self.values(None, 0)?;
        let value = match items.len() {
            1 => items.remove(0),
            _ => Node { place: self.since(start), shape: Shape::List(items), is_quoted: false },
        };
        Ok(Entry::new(key, key_place, value))
    }

    fn key(&mut self) -> Result<(&'a str, Place), Problem> {
        let start = self.offset;
        match self.rest().split_once('=') {
            Some((key, _)) if !key.trim().is_empty() && !key.contains([',', '{', '}']) => {
                self.offset += key.len() + 1;
                Ok((key.trim().trim_matches(['"', '\'']), self.input.at(start..start + key.len())))
            }
            _ => Err(Problem::new("expected key=value")
                .at(self.input.at(start..self.text.len()))
                .help("write each setting without spaces, as in d=90,150")),
        }
    }

    fn values(&mut self, closer: Option<char>, depth: usize) -> Result<Vec<Node>, Problem> {
        let values = self.separated(closer, |reader| reader.value(closer, depth))?;
        match values.iter().skip(1).find(|value| has_leading_zero(value)) {
            Some(value) => {
                Err(Problem::new("this looks like part of a number, but a comma starts another value")
                    .at(value.place)
                    .help("write numbers as 0.05, 1_000_000 or 1e6"))
            }
            None => Ok(values),
        }
    }

    /// Items between commas, up to `closer` or else the end of the argument.
    fn separated<T>(
        &mut self,
        closer: Option<char>,
        item: impl Fn(&mut Self) -> Result<T, Problem>,
    ) -> Result<Vec<T>, Problem> {
        let mut items = Vec::new();
        while !self.take(closer) {
            items.push(item(self)?);
            if self.take(closer) {
                break;
            }
            if !self.take(Some(',')) {
                let end = closer.map_or("the end of the argument".to_owned(), |closer| format!("`{closer}`"));
                return Err(self.problem_here(format!("expected a comma or {end}")));
            }
        }
        Ok(items)
    }

    fn value(&mut self, closer: Option<char>, depth: usize) -> Result<Node, Problem> {
        self.skip_spaces();
        let start = self.offset;
        let is_quoted = self.rest().starts_with(['"', '\'']);
        let shape = if depth > MAX_NESTING {
            return Err(self.problem_here(format!("brackets may nest at most {MAX_NESTING} deep")));
        } else if self.take(Some('[')) {
            Shape::List(self.values(Some(']'), depth + 1)?)
        } else if self.take(Some('{')) {
            Shape::Table(self.separated(Some('}'), |reader| {
                let (key, key_place) = reader.key()?;
                Ok(Entry::new(key, key_place, reader.value(Some('}'), depth + 1)?))
            })?)
        } else if let Some(quote) = ['"', '\''].into_iter().find(|&quote| self.take(Some(quote))) {
            let Some((text, _)) = self.rest().split_once(quote) else {
                return Err(self.problem_here(format!("expected a closing {quote}")));
            };
            self.offset += text.len() + 1;
            Shape::Scalar(text.to_owned())
        } else {
            Shape::Scalar(self.bare_word(closer).to_owned())
        };
        Ok(Node { place: self.since(start), shape, is_quoted })
    }

    /// Runs to the first comma or `closer` that is outside the word's own brackets.
    fn bare_word(&mut self, closer: Option<char>) -> &'a str {
        let mut open = 0_usize;
        let is_end = |c: char| {
            let is_end = open == 0 && (c == ',' || Some(c) == closer);
            match c {
                '(' | '[' | '{' => open += 1,
                ')' | ']' | '}' => open = open.saturating_sub(1),
                _ => {}
            }
            is_end
        };
        let word = self.rest().split(is_end).next().unwrap_or_default().trim_end();
        self.offset += word.len();
        word
    }

    /// Steps over `expected` if it comes next. `None` stands for the end of the argument.
    fn take(&mut self, expected: Option<char>) -> bool {
        self.skip_spaces();
        let is_next = self.rest().chars().next() == expected;
        if is_next {
            self.offset += expected.map_or(0, char::len_utf8);
        }
        is_next
    }

    fn skip_spaces(&mut self) {
        self.offset = self.text.len() - self.rest().trim_start().len();
    }

    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn since(&self, start: usize) -> Place {
        self.input.at(start..self.offset)
    }

    fn problem_here(&self, message: String) -> Problem {
        Problem::new(message).at(self.input.at(self.offset..self.text.len()))
    }
}

/// Catches `width=1,024` and `delta=0,05`.
fn has_leading_zero(node: &Node) -> bool {
    !node.is_quoted
        && matches!(&node.shape, Shape::Scalar(text) if matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]))
}
