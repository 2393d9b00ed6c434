-- The record: every event, whole. A row is a bundle (proto/event.proto), and a reader drops repeated events.
-- Partitions go by receive time, since event clocks can be anything.
CREATE TABLE IF NOT EXISTS events
(
    workspace  LowCardinality(String),
    sender     UInt8,
    trace_id   FixedString(16) CODEC(ZSTD(1)),
    session    String CODEC(ZSTD(1)),
    received   DateTime64(3, 'UTC') CODEC(ZSTD(1)),
    topic      LowCardinality(String),
    signal     UInt8,
    first_time Int64 CODEC(Delta, ZSTD(1)),
    last_time  Int64 CODEC(Delta, ZSTD(1)),
    events     UInt32 CODEC(ZSTD(1)),
    shapes     String CODEC(ZSTD(1)),
    refs       String CODEC(ZSTD(1)),
    opaque     String CODEC(ZSTD(1)),
    binary     String CODEC(ZSTD(1)),
    text       String CODEC(ZSTD(1)),

    -- Built when parts first merge: see exclude_materialize_skip_indexes_on_insert in package store.
    INDEX by_word lower(text) TYPE text(tokenizer = splitByNonAlpha, posting_list_codec = 'bitpacking'),
    INDEX by_trace trace_id TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_session session TYPE bloom_filter(0.001) GRANULARITY 1
)
ENGINE = {replicated}MergeTree
PARTITION BY toYYYYMM(received)
ORDER BY (workspace, sender, trace_id, session)
-- Reading one bundle unpacks its granule. Merging more parts at a time rewrites each row fewer times.
SETTINGS index_granularity = 256, index_granularity_bytes = 1048576, merge_selector_base = 12;

-- What the gateway and the decoder turned away.
CREATE TABLE IF NOT EXISTS refusals
(
    workspace LowCardinality(String),
    topic     LowCardinality(String),
    id        String,
    received  DateTime64(3, 'UTC'),
    events    UInt32,
    reason    String CODEC(ZSTD(1))
)
ENGINE = {replicated}ReplacingMergeTree
ORDER BY (workspace, topic, id);
