//! An HTML page that displays with no other file, and the files that it links to. All text that it is given stays text.

use crate::drawing::Drawing;
use crate::svg::{self, escape};

/// Nothing may run, and nothing may be fetched.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:";

/// The name and bytes of each.
pub type Files = Vec<(String, Vec<u8>)>;

pub struct Page {
    title: String,
    /// That of the first figure, embedded once for them all.
    font_face: Option<String>,
    body: String,
    files: Files,
}

impl Page {
    pub fn new(title: &str) -> Self {
        Self { title: escape(title), font_face: None, body: String::new(), files: Files::new() }
    }

    pub fn heading(&mut self, text: &str) {
        self.body += &tagged("h2", text);
    }

    pub fn paragraph(&mut self, text: &str) {
        self.body += &tagged("p", text);
    }

    /// Puts a file beside the page.
    pub fn attach(&mut self, name: &str, bytes: impl Into<Vec<u8>>) {
        self.files.push((name.to_owned(), bytes.into()));
    }

    /// Small print, with a link to a file that it attaches.
    pub fn note(&mut self, text: &str, name: &str, bytes: impl Into<Vec<u8>>) {
        self.body += &format!("<p class=\"note\">{}{}</p>\n", escape(text), link(name));
        self.attach(name, bytes);
    }

    /// Keeps the lines and spaces, as for a file or a command.
    pub fn preformatted(&mut self, text: &str) {
        self.body += &format!("<pre>{}</pre>\n", text.lines().map(escape).collect::<Vec<_>>().join("\n"));
    }

    /// The first column is set to the left, and the others to the right.
    pub fn table(&mut self, header: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) {
        let header: String = header.iter().map(|name| tagged("th", name.as_ref())).collect();
        self.body += &format!("<div class=\"table\"><table>\n<tr>{header}</tr>\n");
        for row in rows {
            self.body +=
                &format!("<tr>{}</tr>\n", row.iter().map(|entry| tagged("td", entry)).collect::<String>());
        }
        self.body += "</table></div>\n";
    }

    /// Also attaches the figure in each format, and the `csv` of its numbers, under names that start with `stem`.
    pub fn figure(&mut self, drawing: &Drawing, caption: &str, stem: &str, csv: &str) {
        self.font_face.get_or_insert_with(|| svg::font_face(&drawing.style.font));
        self.body += &format!("<figure>\n{}<figcaption>{}", svg::element(drawing, ""), escape(caption));
        for (extension, bytes) in [
            ("svg", drawing.svg().into()),
            ("png", drawing.png()),
            ("pdf", drawing.pdf()),
            ("csv", csv.into()),
        ] {
            let name = format!("{stem}.{extension}");
            self.body += &link(&name);
            self.attach(&name, bytes);
        }
        self.body += "</figcaption>\n</figure>\n";
    }

    /// All that it has attached, and last the page itself as `index.html`.
    pub fn into_files(self) -> Files {
        let Self { title, body, font_face, mut files } = self;
        let (style, font_face) = (include_str!("page.css"), font_face.unwrap_or_default());
        let html = format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             <title>{title}</title>\n<style>\n{style}{font_face}\n</style>\n<main>\n<h1>{title}</h1>\n{body}</main>\n</html>\n",
        );
        files.push(("index.html".to_owned(), html.into()));
        files
    }
}

fn tagged(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>\n", escape(text))
}

fn link(file: &str) -> String {
    let encoded = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_' | b'.' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let extension = file.rsplit('.').next().unwrap_or(file).to_uppercase();
    format!(r#" <a href="{}">{}</a>"#, file.bytes().map(encoded).collect::<String>(), escape(&extension))
}
