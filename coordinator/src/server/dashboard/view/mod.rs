//! The HTML. `maud` escapes all that is spliced in, and nothing here opts out of that.

mod campaign;
mod failures;
mod overview;
mod progress;
mod trials;

use maud::{DOCTYPE, Markup, html};

pub(super) use self::{
    campaign::{CampaignView, campaign},
    overview::overview,
    trials::trials,
};
use super::address;
use crate::Error;

pub(crate) struct Page {
    title: String,
    content: Markup,
}

/// `live.js` keeps `main` fresh, and writes in the two notices.
pub(super) fn frame(page: &Page, can_sign_out: bool, belongs_to_run: bool) -> Markup {
    let unreachable = if belongs_to_run {
        "The run has ended, or is out of reach. The commands “results” and “report” give its rows and figures."
    } else {
        "The coordinator is out of reach."
    };
    let body = html! {
        header.bar {
            div {
                a.brand href=(address::OVERVIEW) { (brand()) }
                span #pulse hidden {}
                @if can_sign_out {
                    form method="post" action=(address::SIGN_OUT) { button.quiet { "Sign out" } }
                }
            }
        }
        div.notices {
            p #stale role="alert" data-unreachable=(unreachable) hidden {}
            p #refusal role="alert" hidden {}
        }
        main { (page.content) }
        footer {
            "latentsweep " (env!("CARGO_PKG_VERSION"))
            @if belongs_to_run { " · This dashboard belongs to " code { "run" } ", and ends with its campaign." }
        }
        script src=(address::SCRIPT) {}
    };
    document(&page.title, &body)
}

pub(super) fn problem(error: &Error) -> Page {
    let is_passing = matches!(error, Error::Unavailable(_) | Error::BadStore(_));
    let title = if is_passing { "The coordinator is not active" } else { "Nothing to show" };
    let content = html! {
        section.card.empty {
            h1 { (title) }
            p #problem { (sentence(&error.to_string())) }
            @if is_passing {
                p { "This page fills in as soon as it is." }
            } @else {
                p { a href=(address::OVERVIEW) { "All campaigns" } }
            }
        }
    };
    Page { title: title.into(), content }
}

pub(super) fn sign_in(next: &str, was_refused: bool) -> Markup {
    let body = html! {
        main.sign-in {
            form.card method="post" action=(address::SIGN_IN) {
                h1.brand { (brand()) }
                label for="token" { "Token" }
                input #token name="token" type="password" autocomplete="current-password" required autofocus;
                input name="next" type="hidden" value=(next);
                @if was_refused { p.error role="alert" { "That is not this coordinator’s token." } }
                button.primary { "Sign in" }
                p.hint {
                    "The coordinator took it from " code { "--token-file" } " or " code { "LATENTSWEEP_TOKEN" }
                    ", or else from " code { "~/.config/latentsweep/token" } "."
                }
            }
        }
    };
    document("Sign in", &body)
}

fn document(title: &str, body: &Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · latentsweep" }
                link rel="icon" href=(address::ICON);
                link rel="stylesheet" href=(address::STYLE);
            }
            body { (body) }
        }
    }
}

/// Nothing if there is only one page. `link` gives the address of a page by its number.
fn pager(page: usize, has_next: bool, label: &str, link: impl Fn(usize) -> String) -> Markup {
    html! {
        @if page > 1 || has_next {
            nav.pager {
                a href=[(page > 1).then(|| link(page - 1))] { "Previous" }
                span { (label) }
                a href=[has_next.then(|| link(page + 1))] { "Next" }
            }
        }
    }
}

fn brand() -> Markup {
    html! { img src=(address::ICON) alt="" width="24" height="24"; "latentsweep" }
}

/// An error's message, as a page words it.
fn sentence(message: &str) -> String {
    let (first, rest) = message.split_at(message.ceil_char_boundary(1));
    format!("{}{rest}.", first.to_uppercase())
}
