-- What the parsers said about each event. A row is a UnitFacts message (proto/facts.proto), and the resolver drops repeats.
CREATE TABLE IF NOT EXISTS steps
(
    workspace  LowCardinality(String),
    unit_key   UInt64 CODEC(ZSTD(1)),
    generation UInt32 CODEC(ZSTD(1)),
    received   DateTime('UTC') CODEC(ZSTD(1)),
    facts      String CODEC(ZSTD(1))
)
ENGINE = {replicated}MergeTree
PARTITION BY toYYYYMM(received)
ORDER BY (workspace, unit_key)
SETTINGS index_granularity = 128, merge_selector_base = 16;

-- Each unit in figures. Of a unit's rows the one with the highest revision counts; a session is the sum of its units.
CREATE TABLE IF NOT EXISTS units
(
    workspace   LowCardinality(String),
    unit_key    UInt64 CODEC(NONE),
    unit        String CODEC(ZSTD(1)),
    revision    UInt64 CODEC(ZSTD(1)),
    written     DateTime64(3, 'UTC') CODEC(ZSTD(1)),
    -- When the newest event came. A replay changes written, but not this.
    received    DateTime64(3, 'UTC') CODEC(ZSTD(1)),

    session     String CODEC(ZSTD(1)),
    placeholder Bool,
    active      Bool,
    runtime     LowCardinality(String),
    service     LowCardinality(String),
    user        LowCardinality(String),
    environment LowCardinality(String),
    build       LowCardinality(String),
    attributes  Map(LowCardinality(String), LowCardinality(String)) CODEC(ZSTD(1)),
    -- Unix nanoseconds, by the events' own clocks.
    started     Int64 CODEC(ZSTD(1)),
    ended       Int64 CODEC(ZSTD(1)),
    events      Int64 CODEC(ZSTD(1)),
    unparsed    Int64 CODEC(ZSTD(1)),
    -- The traces of a unit that is a session. A unit that is a trace has its id as its name.
    traces      Array(FixedString(16)) CODEC(ZSTD(1)),
    -- The whole summary in one value (internal/store/unitcodec.go), for reading a few units. The other columns are for scans.
    summary     String CODEC(ZSTD(1)),

    -- One entry per kind and key. By kind, name and detail hold:
    --   agent: nothing; model: the model, and 'costed' if the runtime gave the cost, else its prompt band; tool: the tool,
    --   claim: the parser and the source topic.
    `uses.kind`            Array(Enum8('agent' = 1, 'model' = 2, 'tool' = 3, 'claim' = 4)) CODEC(ZSTD(1)),
    `uses.service`         Array(LowCardinality(String)) CODEC(ZSTD(1)),
    `uses.agent`           Array(LowCardinality(String)) CODEC(ZSTD(1)),
    `uses.name`            Array(LowCardinality(String)) CODEC(ZSTD(1)),
    `uses.detail`          Array(LowCardinality(String)) CODEC(ZSTD(1)),
    `uses.hour`            Array(Int64) CODEC(ZSTD(1)),
    `uses.count`           Array(Int64) CODEC(T64, ZSTD(1)),
    `uses.failures`        Array(Int64) CODEC(T64, ZSTD(1)),
    `uses.fresh`           Array(Int64) CODEC(T64, ZSTD(1)),
    `uses.cache_read`      Array(Int64) CODEC(T64, ZSTD(1)),
    `uses.cache_write`     Array(Int64) CODEC(T64, ZSTD(1)),
    `uses.output`          Array(Int64) CODEC(T64, ZSTD(1)),
    `uses.reasoning`       Array(Int64) CODEC(T64, ZSTD(1)),
    `uses.cost_nano_usd`   Array(Int64) CODEC(T64, ZSTD(1)),
    `uses.latency_buckets` Array(Array(UInt16)) CODEC(ZSTD(1)),
    `uses.latency_counts`  Array(Array(Int64)) CODEC(ZSTD(1)),

    -- Lists scan these, which are a fraction of what they stand for.
    session_key UInt64 MATERIALIZED xxh3(session) CODEC(NONE),
    failed      Bool MATERIALIZED arraySum(uses.failures) > 0 CODEC(ZSTD(1)),
    agents      Array(LowCardinality(String)) MATERIALIZED arrayDistinct(arrayFilter(agent -> agent != '', uses.agent)) CODEC(ZSTD(1)),
    tools       Array(LowCardinality(String)) MATERIALIZED arrayDistinct(arrayFilter((name, kind) -> kind = 'tool', uses.name, uses.kind)) CODEC(ZSTD(1)),
    INDEX by_trace traces TYPE bloom_filter(0.001) GRANULARITY 1,
    -- Keys are random, but a part holds what came at about one time. These let a read pass over whole parts.
    INDEX by_time (written, started, ended) TYPE minmax GRANULARITY 1024
)
ENGINE = {replicated}ReplacingMergeTree(revision)
ORDER BY (workspace, unit_key)
SETTINGS index_granularity = 256, min_compress_block_size = 16384, merge_selector_base = 12;
