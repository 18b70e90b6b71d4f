//! What a column's heading says about its content.

/// Whether people give this heading to a column of genes, barcodes or row numbers.
pub(crate) fn is_heading_of_names(heading: &str) -> bool {
    const HEADINGS: &str = "barcode barcodes cell cellbarcode cellid cellname cells ensembl ensemblid feature \
        featureid features gene geneid geneids genename genes genesymbol id index name sample sampleid symbol \
        unnamed0";
    heading.is_empty() || is_among(heading, HEADINGS)
}

/// Whether R, pandas or a spreadsheet gives this heading to the row numbers that it adds.
pub(crate) fn is_heading_of_row_numbers(heading: &str) -> bool {
    const HEADINGS: &str =
        "column1 index level0 n no rn row rowid rowname rownames rownum rownumber v1 x x1 x2";
    let words = words(heading);
    words.first().is_none_or(|first| first == "unnamed")
        || heading.starts_with("...")
        || is_among(heading, HEADINGS)
}

/// Whether the heading is one such as `sample`, `PatientID` or `cell_index`. The genes `BID` and `ID2` are not.
pub(crate) fn is_heading_of_ids(heading: &str) -> bool {
    let words = words(heading);
    is_heading_of_names(heading)
        || words.first().is_some_and(|first| is_among(first, "id unnamed"))
        || words.last().is_some_and(|last| is_among(last, "barcode id identifier idx index uuid"))
}

/// Whether the heading is one such as `record` or `Case No`, under which distinct whole numbers are ids.
pub(crate) fn is_heading_of_serials(heading: &str) -> bool {
    const LAST_WORDS: &str = "accession case code customer key no nr num number record ref serial user";
    words(heading).last().is_some_and(|last| is_among(last, LAST_WORDS))
}

/// Whether the column says who was measured. Rows of one person share a label, whatever the other columns say.
pub(crate) fn is_heading_of_people(heading: &str) -> bool {
    is_among(heading, "donor participant patient subject")
}

/// Whether a spreadsheet, HTSeq or STAR gives this name to a sum.
pub(crate) fn is_heading_of_sums(heading: &str) -> bool {
    const HEADINGS: &str = "total __no_feature __ambiguous __too_low_aQual __not_aligned __alignment_not_unique \
        N_unmapped N_multimapping N_noFeature N_ambiguous";
    HEADINGS.split(' ').any(|known| known.eq_ignore_ascii_case(heading))
}

/// Whether two files mean the same by these headings, however they are capitalised and punctuated.
pub(crate) fn are_same_heading(one: &str, other: &str) -> bool {
    !one.is_empty() && letters(one) == letters(other)
}

fn letters(heading: &str) -> String {
    heading.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase()
}

fn is_among(heading: &str, known: &str) -> bool {
    let letters = letters(heading);
    known.split(' ').any(|known| known == letters)
}

/// In lower case. A word ends at punctuation, or where a capital follows a small letter.
fn words(heading: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in heading.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
