-- What was written about threads. A row is one field of one thread, or one of its labels, notes or known findings,
-- so that writes of different things never meet. Of one thing the latest wins, and an empty value means that it is unset.
CREATE TABLE IF NOT EXISTS marks
(
    workspace   LowCardinality(String),
    session     String CODEC(ZSTD(1)),
    session_key UInt64 MATERIALIZED xxh3(session) CODEC(NONE),
    field       Enum8('status' = 1, 'archived' = 2, 'flagged' = 3, 'assignee' = 4, 'label' = 5, 'note' = 6, 'finding' = 7),
    item        LowCardinality(String),
    value       LowCardinality(String),
    -- A note, as JSON.
    body        String CODEC(ZSTD(1)),
    -- One of the session's units, which leads to the successor should the session be retracted.
    unit_key    UInt64 CODEC(NONE),
    -- The batch change that wrote it.
    change      UInt64 CODEC(ZSTD(1)),
    -- Unix nanoseconds by ClickHouse's clock, which all API servers share.
    written     Int64 DEFAULT toUnixTimestamp64Nano(now64(9)) CODEC(ZSTD(1))
)
ENGINE = {replicated}ReplacingMergeTree(written)
ORDER BY (workspace, field, session_key, item)
SETTINGS index_granularity = 1024;

-- The marks as they were before each batch change, for undoing it.
CREATE TABLE IF NOT EXISTS marks_before
(
    workspace LowCardinality(String),
    undoes    UInt64 CODEC(ZSTD(1)),
    session   String CODEC(ZSTD(1)),
    field     LowCardinality(String),
    item      LowCardinality(String),
    value     LowCardinality(String),
    change    UInt64 CODEC(ZSTD(1)),
    created   DateTime('UTC') DEFAULT now() CODEC(ZSTD(1))
)
ENGINE = {replicated}MergeTree
ORDER BY (workspace, undoes)
TTL created + INTERVAL 7 DAY;

-- A workspace's own statuses and its saved views, as JSON. An empty value is one that was deleted.
CREATE TABLE IF NOT EXISTS inbox_definitions
(
    workspace LowCardinality(String),
    kind      Enum8('status' = 1, 'view' = 2),
    id        String,
    value     String,
    written   DateTime64(9, 'UTC') DEFAULT now64(9)
)
ENGINE = {replicated}ReplacingMergeTree(written)
ORDER BY (workspace, kind, id);

-- Threads that are talks with Heart. Their messages are Heart's to keep.
CREATE TABLE IF NOT EXISTS talks
(
    workspace LowCardinality(String),
    session   String,
    title     String,
    user      String,
    -- Unix nanoseconds.
    started   Int64,
    ended     Int64
)
ENGINE = {replicated}ReplacingMergeTree(ended)
ORDER BY (workspace, session);
