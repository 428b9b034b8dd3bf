//! TOML with comments, in which users' text stays text.

use std::fmt::Display;

use crate::error::printable;

const WIDTH: usize = 100;

#[derive(Clone, Default)]
pub struct Page(String);

impl Page {
    pub fn table(&mut self, header: &str) {
        self.0 += &format!("\n{header}\n");
    }

    /// Wrapped at spaces.
    pub fn comment(&mut self, text: impl AsRef<str>) {
        let mut line = String::from("#");
        for word in printable(text.as_ref()).split(' ') {
            if line.len() > 1 && line.len() + word.len() >= WIDTH {
                self.0 += &(std::mem::replace(&mut line, "#".into()) + "\n");
            }
            line += &format!(" {word}");
        }
        self.0 += &(line + "\n");
    }

    /// `value` is already TOML.
    pub fn key(&mut self, key: &str, value: impl Display) {
        self.0 += &format!("{key} = {value}\n");
    }

    pub fn text(&mut self, key: &str, text: &str) {
        self.key(key, quoted(text));
    }

    pub fn list(&mut self, key: &str, texts: impl Iterator<Item: AsRef<str>>) {
        let items: Vec<String> = texts.map(|text| quoted(text.as_ref())).collect();
        match items.join(", ") {
            line if line.len() + key.len() + 5 <= WIDTH => self.key(key, format!("[{line}]")),
            _ => {
                let mut lines = vec![String::new()];
                for item in items {
                    match lines.last_mut() {
                        Some(line) if line.is_empty() || line.len() + item.len() + 3 <= WIDTH => {
                            *line += &format!(" {item},")
                        }
                        _ => lines.push(format!(" {item},")),
                    }
                }
                self.key(key, format!("[\n {}\n]", lines.join("\n ")))
            }
        }
    }

    /// Already TOML.
    pub fn line(&mut self, line: &str) {
        self.0 += &format!("{line}\n");
    }

    pub fn append(&mut self, other: &Self) {
        self.0 += &other.0;
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_text(self) -> String {
        self.0
    }
}

/// On one line, and without the codes that a terminal obeys, some of which TOML would allow.
pub fn quoted(text: &str) -> String {
    let escaped = |character: char| match character.to_string() {
        _ if "\"\\".contains(character) => format!("\\{character}"),
        _ if character == '\t' => "\\t".into(),
        plain if printable(&plain) == plain => plain,
        _ => format!("\\u{:04X}", u32::from(character)),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}
