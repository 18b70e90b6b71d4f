//! A JSON Schema for campaign files, for editors and linters.
//!
//! It admits the usual spelling of each value. What depends on several values is left to the parser.

use serde_json::{Map, Value as Json, json};

use super::draws::DRAW_FIELDS;
use super::limits::{
    MAX_NAME_CHARS, MAX_PRIORITY, MAX_SEARCHED_CELLS, MAX_SEEDS, MAX_SWEEPS, MAX_TRIALS, MAX_TUNE_SEEDS,
};
use super::precision::{DEFAULT_GROWTH, PRECISION_DOMAIN};
use super::vocabulary::parameter_names;
use super::{DEFAULT_CANDIDATES, DEFAULT_PRIORITY, DEFAULT_SEEDS, DEFAULT_TUNE_SEEDS};
use crate::cell::PARAMETERS;
use crate::values::command::{MAX_GPUS, MAX_THREADS};
use crate::values::domain::SEED_DOMAIN;
use crate::values::domain::{Content, Domain, MAX_MAGNITUDE, TableForm, up_to};
use crate::values::field::Field;
use crate::values::formula::MAX_FORMULA_CHARS;
use crate::values::names::MAX_PARAMS;
use crate::values::names::SETTINGS;
use crate::values::value::Value;

/// In draft 7, which editors support best.
pub fn campaign_schema() -> Json {
    let mut definitions: Map<_, _> = PARAMETERS
        .iter()
        .map(|parameter| {
            let has_default = !matches!(parameter.domain, Domain::Dataset | Domain::Command);
            let default = has_default.then(|| to_json(&parameter.default_value(), parameter.domain));
            (
                parameter.path.to_owned(),
                described(computed_axis(parameter.domain), parameter.meaning, default),
            )
        })
        .collect();
    let parameters = references(parameter_names());
    definitions.extend(sweep_settings(&parameters).map(|(key, schema)| (key.to_owned(), schema)));
    let sweep_keys = references(definitions.keys().map(String::as_str));
    definitions.insert("formula".to_owned(), formula());
    definitions.insert("draw".to_owned(), draw());

    let mut top_keys = sweep_keys.clone();
    top_keys["target_accuracy"] = described(
        value(Domain::UnitInterval),
        "The accuracy for which rows give the training size that reaches it",
        None,
    );
    top_keys["law"] = described(
        json!({ "type": "string", "maxLength": MAX_FORMULA_CHARS }),
        "A formula that the report and the dashboard fit to the loss, as in E + A/N^a",
        None,
    );
    top_keys["priority"] = described(
        value(up_to(MAX_PRIORITY)),
        "The campaign's weight when it shares workers",
        Some(DEFAULT_PRIORITY.into()),
    );
    top_keys["sweep"] = json!({
        "description": "Grids of cells, each of which inherits the top level's keys",
        "type": "array",
        "minItems": 1,
        "maxItems": MAX_SWEEPS,
        "items": scope(sweep_keys),
    });
    let mut schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A latentsweep campaign",
    });
    extend(&mut schema, scope(top_keys));
    schema["definitions"] = definitions.into();
    schema
}

/// The keys besides parameters that the top level and a sweep both take.
fn sweep_settings(parameters: &Json) -> [(&'static str, Json); 14] {
    let name = json!({ "type": "string", "minLength": 1, "maxLength": MAX_NAME_CHARS });
    let zip = json!({
        "type": "array",
        "items": { "anyOf": [{ "enum": parameter_names() }, { "type": "string" }] },
        "not": { "minItems": 1, "maxItems": 1 },
    });
    let keys = json!({ "type": ["string", "array"], "items": { "type": "string" } });
    let mut rule = table(parameters.clone());
    rule["minProperties"] = 1.into();
    // A rule may name the user's own params, which are never named like a setting.
    rule["additionalProperties"] = axis(Domain::Typed);
    rule["propertyNames"] = json!({ "not": { "enum": SETTINGS } });
    let params = json!({ "type": "object", "maxProperties": MAX_PARAMS, "additionalProperties": computed_axis(Domain::Typed) });
    let seeds = value(up_to(MAX_TRIALS));
    let mut precision = value(PRECISION_DOMAIN);
    precision["not"] = json!({ "const": 0 });
    let max_seeds =
        format!("The most seeds that `precision` gives a cell; by default {DEFAULT_GROWTH} times `seeds`");
    [
        ("name", described(name, "The name of the campaign, or in a sweep of that sweep", None)),
        ("seeds", described(seeds, "How many seeds, counting from 0", Some(DEFAULT_SEEDS.into()))),
        ("seed", described(axis(SEED_DOMAIN), "Which seeds, in place of `seeds`", None)),
        (
            "precision",
            described(precision, "Add seeds until the median's interval is within this share of it", None),
        ),
        ("max_seeds", described(value(up_to(MAX_SEEDS)), &max_seeds, None)),
        ("tune", described(keys, "Keys whose axes hold candidates, of which each cell takes the best", None)),
        (
            "tune_seeds",
            described(
                value(up_to(MAX_TUNE_SEEDS)),
                "The seeds on which `tune` tries a candidate",
                Some(DEFAULT_TUNE_SEEDS.into()),
            ),
        ),
        ("minimize", described(json!({ "type": "string" }), "The metric that `tune` makes least", None)),
        ("maximize", described(json!({ "type": "string" }), "The metric that `tune` makes greatest", None)),
        (
            "candidates",
            described(
                value(up_to(MAX_SEARCHED_CELLS)),
                "How many values are drawn from `uniform` and `log_uniform`",
                Some(DEFAULT_CANDIDATES.into()),
            ),
        ),
        (
            "boundary",
            described(
                json!({ "type": "string" }),
                "A key along which to find where half the seeds reach",
                None,
            ),
        ),
        ("params", described(params, "The parameters of your own program", None)),
        ("zip", described(zip, "Axes that advance together instead of being crossed", None)),
        ("exclude", described(json!({ "type": "array", "items": rule }), "Cells to leave out", None)),
    ]
}

fn scope(keys: Json) -> Json {
    let mut scope = table(keys);
    scope["not"] = json!({ "required": ["seed", "seeds"] });
    scope
}

fn table(keys: Json) -> Json {
    json!({ "type": "object", "properties": keys, "additionalProperties": false })
}

fn references<'a>(keys: impl IntoIterator<Item = &'a str>) -> Json {
    keys.into_iter().map(|key| (key, json!({ "$ref": format!("#/definitions/{key}") }))).collect()
}

/// A value, a range if it is a number, or a list of those.
fn axis(domain: Domain) -> Json {
    one_or_many(domain, None)
}

/// The same for a parameter, whose number may come from a formula.
fn computed_axis(domain: Domain) -> Json {
    let mut axis = one_or_many(domain, Some(json!({ "$ref": "#/definitions/formula" })));
    if let Some(forms) = axis["anyOf"].as_array_mut().filter(|_| domain.range_ends().is_some()) {
        forms.push(json!({ "$ref": "#/definitions/draw" }));
    }
    axis
}

fn draw() -> Json {
    let ends = json!({ "type": "array", "items": { "type": "number" }, "minItems": 2, "maxItems": 2 });
    let mut draw = table(DRAW_FIELDS.into_iter().map(|law| (law, ends.clone())).collect());
    (draw["minProperties"], draw["maxProperties"]) = (1.into(), 1.into());
    described(draw, "A range from which `tune` draws quasi-random candidates", None)
}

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
    let mut as_table = table(json!({ "formula": { "type": "string", "maxLength": MAX_FORMULA_CHARS } }));
    as_table["required"] = json!(["formula"]);
    let pattern = format!("[*/^(]|\\b(all|{})\\b", parameter_names().join("|"));
    let as_text = json!({ "type": "string", "maxLength": MAX_FORMULA_CHARS, "pattern": pattern });
    described(
        json!({ "anyOf": [as_text, as_table] }),
        "A number computed from the cell's other keys, as in 0.8/d",
        None,
    )
}

fn range(domain: Domain) -> Json {
    let mut range = table(json!({
        "from": value(domain),
        "to": value(domain),
        "step": { "type": "number" },
        "factor": value(Domain::Positive),
    }));
    range["required"] = json!(["from", "to"]);
    range["oneOf"] = json!([{ "required": ["step"] }, { "required": ["factor"] }]);
    range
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
    let mut command = table(json!({
        "run": words,
        "files": words,
        "inputs": words,
        "reuse": value(Domain::Boolean),
        "version": { "type": "string" },
        "threads": value(up_to(MAX_THREADS)),
        "gpus": value(Domain::Integer { min: 0, max: MAX_GPUS }),
        "memory": { "type": ["string", "integer"] },
        "timeout": { "type": ["string", "number"] },
    }));
    command["required"] = json!(["run"]);
    command
}

fn table_form(form: &TableForm) -> Json {
    let content = match form.content {
        Content::Integer { min, max, .. } => value(Domain::Integer { min, max }),
        Content::Numbers { each, len: [min, max], .. } => {
            json!({ "type": "array", "minItems": min, "maxItems": max, "items": value(each) })
        }
        Content::Text(_) => json!({ "type": "string" }),
    };
    let mut table = table(json!({ form.key: content }));
    table["required"] = json!([form.key]);
    table
}

fn to_json(value: &Value, domain: Domain) -> Json {
    match (value, domain) {
        (_, Domain::Boolean) => bool::from_value(value).into(),
        (&Value::Integer(integer), _) => integer.into(),
        (&Value::Real(real), _) => real.into(),
        _ => value.to_string().into(),
    }
}

fn described(schema: Json, description: &str, default: Option<Json>) -> Json {
    let mut described = json!({ "description": description });
    if let Some(default) = default {
        described["default"] = default;
    }
    extend(&mut described, schema);
    described
}

fn extend(object: &mut Json, more: Json) {
    if let (Json::Object(object), Json::Object(more)) = (object, more) {
        object.extend(more);
    }
}
