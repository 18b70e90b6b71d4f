//! A JSON Schema for campaign files, for editors and linters.
//!
//! It admits the usual spelling of each value. What depends on several values is left to the parser.

use serde_json::{Value as Json, json};

use super::draws::DRAW_FIELDS;
use super::limits::{MAX_NAME_CHARS, MAX_SWEEPS};
use super::precision::PRECISION_DOMAIN;
use super::settings::{MEANINGS, OF_THE_WHOLE, count_named};
use super::vocabulary::parameter_names;
use crate::cell::PARAMETERS;
use crate::values::command::{MAX_GPUS, MAX_THREADS};
use crate::values::domain::{Content, Domain, MAX_MAGNITUDE, SEED_DOMAIN, TableForm, up_to};
use crate::values::field::Field;
use crate::values::formula::MAX_FORMULA_CHARS;
use crate::values::names::{MAX_PARAMS, SETTINGS};
use crate::values::value::Value;

/// In draft 7, which editors support best.
pub fn campaign_schema() -> Json {
    let mut definitions = json!({ "formula": formula(), "draw": draw() });
    for parameter in PARAMETERS {
        let default = default_of(&parameter.default_value(), parameter.domain);
        definitions[parameter.path] = described(computed_axis(parameter.domain), parameter.meaning, default);
    }
    for (key, _, meaning) in MEANINGS {
        let default = count_named(key).and_then(|count| count.default).map(Json::from);
        definitions[key] = described(setting(key), meaning, default);
    }
    let keys = || parameter_names().into_iter().chain(MEANINGS.map(|(key, ..)| key));
    let mut schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A latentsweep campaign",
    });
    schema = merged(schema, scope(references(keys())));
    schema["properties"]["sweep"] = json!({
        "description": "Grids of cells, each of which inherits the top level's keys",
        "type": "array",
        "minItems": 1,
        "maxItems": MAX_SWEEPS,
        "items": scope(references(keys().filter(|key| !OF_THE_WHOLE.contains(key)))),
    });
    merged(schema, json!({ "definitions": definitions }))
}

fn setting(key: &str) -> Json {
    match key {
        _ if let Some(count) = count_named(key) => value(up_to(count.max)),
        "seed" => one_or_many(SEED_DOMAIN, None),
        "precision" => merged(value(PRECISION_DOMAIN), json!({ "not": { "const": 0 } })),
        "tune" => json!({ "type": ["string", "array"], "items": { "type": "string" } }),
        "law" => json!({ "type": "string", "maxLength": MAX_FORMULA_CHARS }),
        "name" => json!({ "type": "string", "minLength": 1, "maxLength": MAX_NAME_CHARS }),
        "target_accuracy" => value(Domain::UnitInterval),
        "params" => json!({
            "type": "object",
            "maxProperties": MAX_PARAMS,
            "additionalProperties": computed_axis(Domain::Typed),
        }),
        "zip" => json!({
            "type": "array",
            "items": { "anyOf": [{ "enum": parameter_names() }, { "type": "string" }] },
            "not": { "minItems": 1, "maxItems": 1 },
        }),
        "exclude" => json!({ "type": "array", "items": {
            "type": "object",
            "minProperties": 1,
            "properties": references(parameter_names()),
            // A rule may name the user's own params, which are never named like a setting.
            "additionalProperties": one_or_many(Domain::Typed, None),
            "propertyNames": { "not": { "enum": SETTINGS } },
        }}),
        _ => json!({ "type": "string" }),
    }
}

fn scope(keys: Json) -> Json {
    merged(table(keys, &[]), json!({ "not": { "required": ["seed", "seeds"] } }))
}

fn table(keys: Json, required: &[&str]) -> Json {
    let table = json!({ "type": "object", "properties": keys, "additionalProperties": false });
    if required.is_empty() { table } else { merged(table, json!({ "required": required })) }
}

fn references<'a>(keys: impl IntoIterator<Item = &'a str>) -> Json {
    keys.into_iter().map(|key| (key, json!({ "$ref": format!("#/definitions/{key}") }))).collect()
}

/// The values of a parameter, whose number may come from a formula.
fn computed_axis(domain: Domain) -> Json {
    let mut axis = one_or_many(domain, Some(json!({ "$ref": "#/definitions/formula" })));
    if let Some(forms) = axis["anyOf"].as_array_mut().filter(|_| domain.range_ends().is_some()) {
        forms.push(json!({ "$ref": "#/definitions/draw" }));
    }
    axis
}

fn draw() -> Json {
    let ends = json!({ "type": "array", "items": { "type": "number" }, "minItems": 2, "maxItems": 2 });
    let draw = table(DRAW_FIELDS.into_iter().map(|law| (law, ends.clone())).collect(), &[]);
    let draw = merged(draw, json!({ "minProperties": 1, "maxProperties": 1 }));
    described(draw, "A range from which `tune` draws quasi-random candidates", None)
}

/// A value, a range or `formula` if it is a number, or a list of those.
fn one_or_many(domain: Domain, formula: Option<Json>) -> Json {
    let item = match domain.range_ends() {
        Some(ends) => {
            json!({ "anyOf": Json::from_iter([value(domain), range(ends)].into_iter().chain(formula)) })
        }
        None => value(domain),
    };
    json!({ "anyOf": [item, { "type": "array", "minItems": 1, "items": item }] })
}

fn formula() -> Json {
    let text = json!({ "type": "string", "maxLength": MAX_FORMULA_CHARS });
    let as_table = table(json!({ "formula": text }), &["formula"]);
    let as_text =
        merged(text, json!({ "pattern": format!("[*/^(]|\\b(all|{})\\b", parameter_names().join("|")) }));
    let meaning = "A number computed from the cell's other keys, as in 0.8/d";
    described(json!({ "anyOf": [as_text, as_table] }), meaning, None)
}

fn range(domain: Domain) -> Json {
    let (end, factor) = (value(domain), value(Domain::Positive));
    let keys = json!({ "from": end, "to": end, "step": { "type": "number" }, "factor": factor });
    let strides = json!([{ "required": ["step"] }, { "required": ["factor"] }]);
    merged(table(keys, &["from", "to"]), json!({ "oneOf": strides }))
}

fn value(domain: Domain) -> Json {
    match domain {
        Domain::Integer { min, max } => json!({ "type": "integer", "minimum": min, "maximum": max }),
        Domain::UnitInterval => json!({ "type": "number", "minimum": 0, "maximum": 1 }),
        Domain::Positive => json!({ "type": "number", "exclusiveMinimum": 0 }),
        Domain::Bounded { signed } => {
            let minimum = if signed { -(MAX_MAGNITUDE as i64) } else { 0 };
            json!({ "type": "number", "minimum": minimum, "maximum": MAX_MAGNITUDE })
        }
        Domain::Dataset => json!({ "type": "string" }),
        Domain::Command => command(),
        Domain::Typed => json!({ "type": ["number", "string", "boolean", "array", "object"] }),
        Domain::Any { .. } => json!({ "type": "number" }),
        Domain::Boolean => json!({ "type": "boolean" }),
        Domain::Words(words) => json!({ "enum": words }),
        Domain::Forms(forms) => {
            let mut choices = vec![value(Domain::Words(forms.words))];
            choices.extend(forms.number.map(value));
            // Letters alone are a misspelt word.
            let text =
                |description| json!({ "description": description, "type": "string", "pattern": "[0-9]" });
            choices.extend(forms.text.map(|form| text(form.description)));
            choices.extend(forms.tables.iter().map(table_form));
            json!({ "anyOf": choices })
        }
    }
}

fn command() -> Json {
    let words = json!({ "type": ["array", "string"], "items": { "type": ["string", "number"] } });
    let keys = json!({
        "run": words,
        "files": words,
        "inputs": words,
        "reuse": value(Domain::Boolean),
        "version": { "type": "string" },
        "threads": value(up_to(MAX_THREADS)),
        "gpus": value(Domain::Integer { min: 0, max: MAX_GPUS }),
        "memory": { "type": ["string", "integer"] },
        "timeout": { "type": ["string", "number"] },
    });
    table(keys, &["run"])
}

fn table_form(form: &TableForm) -> Json {
    let content = match form.content {
        Content::Integer { min, max, .. } => value(Domain::Integer { min, max }),
        Content::Numbers { each, len: [min, max], .. } => {
            json!({ "type": "array", "minItems": min, "maxItems": max, "items": value(each) })
        }
        Content::Text(_) => json!({ "type": "string" }),
    };
    table(json!({ form.key: content }), &[form.key])
}

fn default_of(value: &Value, domain: Domain) -> Option<Json> {
    Some(match (value, domain) {
        (_, Domain::Dataset | Domain::Command) => return None,
        (_, Domain::Boolean) => bool::from_value(value).into(),
        (&Value::Integer(integer), _) => integer.into(),
        (&Value::Real(real), _) => real.into(),
        _ => value.to_string().into(),
    })
}

fn described(schema: Json, description: &str, default: Option<Json>) -> Json {
    let notes = [("description", description.into())].into_iter().chain(default.map(|it| ("default", it)));
    merged(notes.collect(), schema)
}

fn merged(mut object: Json, more: Json) -> Json {
    if let (Json::Object(object), Json::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}
