-- A regression suite's cases. A suite exists while it has one.
CREATE TABLE IF NOT EXISTS suite_cases
(
    workspace LowCardinality(String),
    suite     String,
    id        String,
    -- The session that it was made from, with which it is deleted. Empty for one that was written by hand.
    session   String,
    -- The case as JSON, or empty once it is removed.
    body      String CODEC(ZSTD(1)),
    written   DateTime64(9, 'UTC') DEFAULT now64(9)
)
ENGINE = {replicated}ReplacingMergeTree(written)
ORDER BY (workspace, suite, id);

-- A row is one attempt at a case. The steps are not here: they are read from the attempt's telemetry.
CREATE TABLE IF NOT EXISTS suite_attempts
(
    workspace LowCardinality(String),
    suite     String,
    build     String,
    case_id   String,
    id        String,
    -- The attempts that one command made together.
    round     String,
    -- The attempt's first session, or failing that the case's. Its reasons may quote that, so it is deleted with it.
    session   String,
    body      String CODEC(ZSTD(1)),
    written   DateTime64(9, 'UTC') DEFAULT now64(9)
)
ENGINE = {replicated}ReplacingMergeTree(written)
ORDER BY (workspace, suite, build, case_id, id);

-- Lists, reports and alerts leave out what a suite has run.
ALTER TABLE units ADD COLUMN IF NOT EXISTS suite_run Bool
    MATERIALIZED mapContains(attributes, 'synapsee.suite') AND NOT mapContains(attributes, 'synapsee.counted') CODEC(ZSTD(1));

ALTER TABLE records ADD COLUMN IF NOT EXISTS suite_run Bool
    MATERIALIZED mapContains(attributes, 'synapsee.suite') AND NOT mapContains(attributes, 'synapsee.counted') CODEC(ZSTD(1));
