-- Readable names, which are given once. A row outlives its session, so that a name never comes to mean another.
-- Rows come in numbered batches. The number is the insert's deduplication token, so of two processes that
-- write the same batch only one succeeds. The row with no workspace holds the latest number.
CREATE TABLE IF NOT EXISTS names
(
    workspace LowCardinality(String),
    session   String CODEC(ZSTD(1)),
    name      String CODEC(ZSTD(1)),
    -- One of the session's units, which leads to the successor should the session be retracted.
    unit_key  UInt64,
    batch     UInt64 CODEC(ZSTD(1)),

    INDEX by_name name TYPE bloom_filter(0.001) GRANULARITY 1
)
ENGINE = {replicated}ReplacingMergeTree(batch)
ORDER BY (workspace, session)
SETTINGS index_granularity = 1024, non_replicated_deduplication_window = 1000;
