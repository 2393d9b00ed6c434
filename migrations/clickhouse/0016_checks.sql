-- A workspace's own checks, and its settings of built-in rules. Of one id the latest row wins.
CREATE TABLE IF NOT EXISTS checks
(
    workspace LowCardinality(String),
    -- 'check' or 'rule'.
    kind      LowCardinality(String),
    -- A rule's setting has the rule and the service, with a space between.
    id        String,
    -- JSON, or empty once it is deleted.
    body      String CODEC(ZSTD(1)),
    -- By ClickHouse's clock, which all API servers share.
    written   DateTime64(9, 'UTC') DEFAULT now64(9)
)
ENGINE = {replicated}ReplacingMergeTree(written)
ORDER BY (workspace, kind, id);

ALTER TABLE records
    -- Stands for the checks and settings that were in effect, and is 0 for none.
    ADD COLUMN IF NOT EXISTS checks_digest UInt64 CODEC(ZSTD(1)),
    -- How many calls each check failed on, by its id and version with a space between.
    ADD COLUMN IF NOT EXISTS check_errors Map(LowCardinality(String), Int64) CODEC(ZSTD(1));
