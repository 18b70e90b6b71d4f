//! An HTML page that needs no other file. All text that it is given stays text.

use crate::drawing::Drawing;
use crate::svg::{self, escape};

/// Nothing may run, and nothing may be fetched.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:";

pub struct Page {
    title: String,
    /// That of the first figure, embedded once for them all.
    font_face: Option<String>,
    body: String,
}

impl Page {
    pub fn new(title: &str) -> Self {
        Self { title: escape(title), font_face: None, body: String::new() }
    }

    pub fn heading(&mut self, text: &str) {
        self.body += &tagged("h2", text);
    }

    pub fn paragraph(&mut self, text: &str) {
        self.body += &tagged("p", text);
    }

    /// Small print, with a link to each of `files` beside the page.
    pub fn note(&mut self, text: &str, files: &[String]) {
        self.body += &format!("<p class=\"note\">{}{}</p>\n", escape(text), links(files));
    }

    /// Keeps the lines and spaces, as for a file or a command.
    pub fn preformatted(&mut self, text: &str) {
        self.body += &format!("<pre>{}</pre>\n", text.lines().map(escape).collect::<Vec<_>>().join("\n"));
    }

    /// The first column is set to the left, and the others to the right.
    pub fn table(&mut self, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
        let header: String = header.iter().map(|name| tagged("th", name)).collect();
        self.body += &format!("<div class=\"table\"><table>\n<tr>{header}</tr>\n");
        for row in rows {
            self.body +=
                &format!("<tr>{}</tr>\n", row.iter().map(|entry| tagged("td", entry)).collect::<String>());
        }
        self.body += "</table></div>\n";
    }

    /// `files` are beside the page, and each gets a link under its extension.
    pub fn figure(&mut self, drawing: &Drawing, caption: &str, files: &[String]) {
        self.font_face.get_or_insert_with(|| svg::font_face(&drawing.style.font));
        let (image, caption) = (svg::element(drawing, ""), escape(caption));
        let links = links(files);
        self.body += &format!("<figure>\n{image}<figcaption>{caption}{links}</figcaption>\n</figure>\n");
    }

    pub fn html(&self) -> String {
        let (title, body, font_face) =
            (&self.title, &self.body, self.font_face.as_deref().unwrap_or_default());
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             <title>{title}</title>\n<style>\n{}{font_face}\n</style>\n<main>\n<h1>{title}</h1>\n{body}</main>\n</html>\n",
            include_str!("page.css")
        )
    }
}

fn tagged(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>\n", escape(text))
}

fn links(files: &[String]) -> String {
    files.iter().map(|file| link(file)).collect()
}

fn link(file: &str) -> String {
    let encoded = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_' | b'.' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let extension = file.rsplit('.').next().unwrap_or(file).to_uppercase();
    format!(r#" <a href="{}">{}</a>"#, file.bytes().map(encoded).collect::<String>(), escape(&extension))
}
