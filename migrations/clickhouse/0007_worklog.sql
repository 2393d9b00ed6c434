-- What people and their coding agents write about a project: tasks, memories, rules, saved state and summaries.
-- A row is one field of one item, as JSON, so that writes of different fields never meet. Of one field the latest wins.
CREATE TABLE IF NOT EXISTS worklog
(
    workspace LowCardinality(String),
    project   String,
    kind      LowCardinality(String),
    -- Empty for what the whole workspace shares.
    person    String,
    id        String,
    field     LowCardinality(String),
    value     String CODEC(ZSTD(1)),
    -- By ClickHouse's clock, which all API servers share.
    written   DateTime64(9, 'UTC') DEFAULT now64(9)
)
ENGINE = {replicated}ReplacingMergeTree(written)
ORDER BY (workspace, project, kind, person, id, field)
SETTINGS index_granularity = 1024;
