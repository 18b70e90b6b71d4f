//! The dashboard's URLs. A name travels in the query, since a path cannot hold one such as `..`.

use std::collections::HashMap;

use axum::{extract::FromRequestParts, http::request::Parts};

use crate::{Action, Error, Result};

pub(super) const OVERVIEW: &str = "/";
pub(super) const CAMPAIGN: &str = "/dashboard/campaign";
pub(super) const TRIALS: &str = "/dashboard/trials";
pub(super) const FILE: &str = "/dashboard/file";
pub(super) const ROWS: &str = "/dashboard/rows";
pub(super) const FIGURE: &str = "/dashboard/figure";
pub(super) const SIGN_IN: &str = "/dashboard/sign-in";
pub(super) const SIGN_OUT: &str = "/dashboard/sign-out";
pub(super) const STYLE: &str = "/dashboard/style.css";
pub(super) const SCRIPT: &str = "/dashboard/live.js";
pub(super) const ICON: &str = "/dashboard/icon.svg";

/// Room for the longest name, with each of its bytes escaped.
const MAX_QUERY_BYTES: usize = 4096;

pub(super) fn action(action: Action) -> String {
    format!("/dashboard/{action:?}").to_lowercase()
}

pub(super) fn link(path: &str, query: &[(&str, &str)]) -> String {
    format!("{path}?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish())
}

/// The fields of a query or of a form.
pub(super) struct Query(HashMap<String, String>);

impl Query {
    pub(super) fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub(super) fn required(&self, key: &str) -> Result<&str> {
        self.get(key).ok_or_else(|| Error::Invalid(format!("the query needs `{key}`")))
    }

    pub(super) fn name(&self) -> Result<&str> {
        self.required("name")
    }

    /// The option that `key` names.
    pub(super) fn choice<T: Copy>(
        &self,
        key: &str,
        options: &[(&'static str, T)],
    ) -> Result<(&'static str, T)> {
        let given = self.get(key);
        options.iter().copied().find(|(name, _)| given == Some(name)).ok_or_else(|| {
            let names: Vec<_> = options.iter().map(|(name, _)| *name).collect();
            Error::Invalid(format!("`{key}` must be one of {}", names.join(", ")))
        })
    }

    pub(super) fn page(&self, key: &str) -> Result<usize> {
        let page = self.get(key).map_or(Some(1), |page| page.parse().ok()).filter(|&page| page > 0);
        page.ok_or_else(|| Error::Invalid(format!("`{key}` must be a page number, from 1")))
    }
}

impl<S: Sync> FromRequestParts<S> for Query {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let query = parts.uri.query().unwrap_or_default();
        if query.len() > MAX_QUERY_BYTES {
            return Err(Error::Invalid(format!("a query has at most {MAX_QUERY_BYTES} bytes")));
        }
        Ok(Self::parse(query.as_bytes()))
    }
}
