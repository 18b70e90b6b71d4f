-- `format_1.rs` fills in the checksums, moves the old outcomes to their new table, and drops the old one.
ALTER TABLE outcomes RENAME TO outcomes_of_format_1;

-- Keys are random, so this table is kept narrow; the bulk of each outcome is appended to `details`.
CREATE TABLE outcomes (
    key BYTEA PRIMARY KEY,
    fact BIGINT NOT NULL, -- 1 reached, 2 diverged, 3 survived, 4 completed
    samples BIGINT NOT NULL,
    loss BIGINT NOT NULL, -- the bits of a double, which SQL can print exactly; 0 unless reached
    metrics TEXT NOT NULL, -- such as "accuracy=0.9 balanced_accuracy=0.8"
    numerics BIGINT NOT NULL,
    details BIGINT NOT NULL,
    details_checksum BIGINT NOT NULL, -- of that row of `details`, curve included
    checksum BIGINT NOT NULL -- of all the columns above
) WITHOUT ROWID;

ALTER TABLE details ADD COLUMN device TEXT NOT NULL DEFAULT ''; -- empty if unknown

ALTER TABLE campaigns ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
-- What a coordinator last worked out about an idle campaign, to save it the work. It counts only while its
-- own checksum holds.
ALTER TABLE campaigns ADD COLUMN summary TEXT NOT NULL DEFAULT '';
ALTER TABLE campaigns ADD COLUMN summary_checksum BIGINT NOT NULL DEFAULT 0;

-- Each time that a campaign was submitted. One from format 1 has no row until it is submitted again.
CREATE TABLE submissions (
    name TEXT NOT NULL,
    number BIGINT NOT NULL, -- from 1 for each name
    submitted_at BIGINT NOT NULL, -- seconds since 1970, or 0 if unknown
    source TEXT NOT NULL, -- as JSON
    checksum BIGINT NOT NULL,
    PRIMARY KEY (name, number)
);
