-- One row. `epoch` is raised by each coordinator that takes the store over. `running` holds the keys of
-- the trials in training, end to end, and means nothing unless a coordinator holds the lock.
CREATE TABLE latentsweep (
    format BIGINT NOT NULL,
    epoch BIGINT NOT NULL,
    running BYTEA
);
INSERT INTO latentsweep (format, epoch) VALUES (0, 0);

-- A campaign is kept as it was submitted. `overrides` is a JSON list of key=value texts, and `datasets`
-- a JSON object with the id that each name of a dataset stood for at the time.
CREATE TABLE campaigns (
    name TEXT PRIMARY KEY,
    file_name TEXT NOT NULL,
    text TEXT NOT NULL,
    overrides TEXT NOT NULL,
    datasets TEXT NOT NULL,
    state TEXT NOT NULL,
    min_numerics BIGINT NOT NULL
);

-- Keys are random, so this table is kept narrow; the bulk of each outcome is appended to `details`.
CREATE TABLE outcomes (
    key BYTEA PRIMARY KEY,
    fact BIGINT NOT NULL, -- 1 reached, 2 diverged, 3 survived, 4 completed
    samples BIGINT NOT NULL,
    loss DOUBLE PRECISION NOT NULL, -- 0 unless reached
    accuracy DOUBLE PRECISION NOT NULL, -- 0 unless completed
    balanced_accuracy DOUBLE PRECISION NOT NULL,
    numerics BIGINT NOT NULL,
    details BIGINT NOT NULL
) WITHOUT ROWID;

CREATE TABLE details (
    id BIGINT PRIMARY KEY,
    trial TEXT NOT NULL,
    seconds DOUBLE PRECISION NOT NULL,
    host TEXT NOT NULL,
    version TEXT NOT NULL,
    curve BYTEA NOT NULL -- for each point, a little-endian u64 of samples and f32 of loss
);

CREATE TABLE failures (
    key BYTEA PRIMARY KEY,
    reason TEXT NOT NULL
);

CREATE TABLE checkpoints (
    key BYTEA PRIMARY KEY,
    upload BIGINT NOT NULL,
    numerics BIGINT NOT NULL,
    step BIGINT NOT NULL,
    size BIGINT NOT NULL,
    sha256 BYTEA NOT NULL
);

CREATE TABLE datasets (
    id TEXT PRIMARY KEY,
    upload BIGINT NOT NULL
);

CREATE TABLE dataset_names (
    name TEXT PRIMARY KEY,
    dataset TEXT NOT NULL
);

-- The data of checkpoints and datasets.
CREATE TABLE chunks (
    upload BIGINT NOT NULL,
    part BIGINT NOT NULL,
    data BYTEA NOT NULL,
    PRIMARY KEY (upload, part)
);
