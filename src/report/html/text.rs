//! The page's running text.

use maud::{Markup, html};

use crate::error::printable;

/// Small print, unless `text` is empty.
pub fn note(text: &str) -> Markup {
    html! { @if !text.is_empty() { p.note { (text.trim_start()) } } }
}

/// Sets what is in backticks as code.
pub fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in printable(text).split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}
