-- What the SQL views need to know of a workspace that only Go can work out: the prices of its models, and its
-- condition for a run to have passed. The latest row counts.
CREATE TABLE IF NOT EXISTS sql_terms
(
    workspace LowCardinality(String),
    -- JSON: see package sqlviews.
    body      String CODEC(ZSTD(1)),
    written   DateTime64(9, 'UTC') DEFAULT now64(9)
)
ENGINE = {replicated}ReplacingMergeTree(written)
ORDER BY workspace;

CREATE TABLE IF NOT EXISTS saved_queries
(
    workspace LowCardinality(String),
    id        String,
    -- JSON, or empty once it is deleted.
    body      String CODEC(ZSTD(1)),
    written   DateTime64(9, 'UTC') DEFAULT now64(9)
)
ENGINE = {replicated}ReplacingMergeTree(written)
ORDER BY (workspace, id);
