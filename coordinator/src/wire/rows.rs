//! A request for rows on the wire.

use latentsweep_proto::v1;
use latentsweep_report::{Format, RowRequest};
use latentsweep_statistics::{Filter, Selection};

use super::{from_wire, to_wire};
use crate::{Error, Result};

const FORMATS: [(Format, v1::Format); 6] = [
    (Format::Table, v1::Format::Table),
    (Format::Terminal, v1::Format::Terminal),
    (Format::Csv, v1::Format::Csv),
    (Format::Json, v1::Format::Json),
    (Format::Parquet, v1::Format::Parquet),
    (Format::Csv, v1::Format::Unspecified),
];

/// The most columns, filters and values of filters in one request.
const MAX_CHOICES: usize = 1000;

pub(crate) fn to_request(name: &str, rows: RowRequest) -> v1::GetResultsRequest {
    let RowRequest { format, trials, curves, timing, all_parameters, selection, columns } = rows;
    let filters = selection.filters.into_iter().map(|Filter { key, values }| v1::Filter { key, values });
    v1::GetResultsRequest {
        name: name.to_owned(),
        format: to_wire(&FORMATS, format),
        sweep: selection.sweep,
        filters: filters.collect(),
        trials,
        curves,
        timing,
        all_parameters,
        columns,
    }
}

pub(crate) fn from_request(request: v1::GetResultsRequest) -> Result<RowRequest> {
    let v1::GetResultsRequest {
        format, trials, curves, timing, all_parameters, sweep, filters, columns, ..
    } = request;
    if curves && (trials || timing) {
        return Err(Error::Invalid("`curves` cannot go with `trials` or `timing`".into()));
    }
    if columns.len() + filters.iter().map(|filter| 1 + filter.values.len()).sum::<usize>() > MAX_CHOICES {
        return Err(Error::Invalid(format!(
            "a request may name at most {MAX_CHOICES} columns, keys and values"
        )));
    }
    let filters = filters.into_iter().map(|v1::Filter { key, values }| Filter { key, values }).collect();
    let (format, selection) = (from_wire(&FORMATS, "format", format)?, Selection { sweep, filters });
    Ok(RowRequest { format, trials, curves, timing, all_parameters, selection, columns })
}
