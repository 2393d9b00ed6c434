-- Talks with Heart. A row is one step: the messages that it adds, and the talk's state after it.
-- The id of the step before is the insert's deduplication token, so of two processes that go on from one step only one succeeds.
CREATE TABLE IF NOT EXISTS talk_steps
(
    workspace LowCardinality(String),
    session   String,
    step      UInt32,
    step_id   String,
    started   DateTime64(9, 'UTC'),
    asker     String,
    asker_id  String,
    title     String,
    state     LowCardinality(String),
    reason    String,
    -- Of the whole talk so far.
    length    UInt32,
    bytes     UInt64,
    messages  String CODEC(ZSTD(1)),
    -- By ClickHouse's clock, which all API servers share.
    written   DateTime64(9, 'UTC') DEFAULT now64(9)
)
ENGINE = {replicated}ReplacingMergeTree
ORDER BY (workspace, session, step)
SETTINGS index_granularity = 256, non_replicated_deduplication_window = 1000;

-- The reply that is being written. Its process writes a row every few seconds, which also shows that it is alive.
CREATE TABLE IF NOT EXISTS talk_drafts
(
    workspace LowCardinality(String),
    session   String,
    -- How many messages come before it.
    length    UInt32,
    text      String CODEC(ZSTD(1)),
    doing     String,
    written   DateTime64(9, 'UTC') DEFAULT now64(9)
)
ENGINE = {replicated}ReplacingMergeTree(written)
ORDER BY (workspace, session)
SETTINGS index_granularity = 256;

-- What each talk has read, so that it is deleted with any of that.
CREATE TABLE IF NOT EXISTS talk_sources
(
    workspace LowCardinality(String),
    session   String,
    -- The key of a session, a trace or a record, as package tombstone makes it.
    source    UInt64,
    read      DateTime64(3, 'UTC')
)
ENGINE = {replicated}MergeTree
ORDER BY (workspace, source);
