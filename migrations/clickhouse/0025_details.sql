-- What is read out of a unit's stored events for lists and filters: its first request, and its short attributes.
-- Both are content, and go when the events do. The latest row counts: read with FINAL.
CREATE TABLE IF NOT EXISTS unit_details
(
    workspace   LowCardinality(String),
    unit_key    UInt64 CODEC(NONE),
    session     String CODEC(ZSTD(1)),
    session_key UInt64 MATERIALIZED xxh3(session) CODEC(NONE),
    -- How many events were read. The row is up to date while this and the session agree with the unit's row of units.
    events      Int64 CODEC(T64, ZSTD(1)),
    -- Unix nanoseconds. A session's title is that of its earliest unit which has one.
    started     Int64 CODEC(ZSTD(1)),
    title       String CODEC(ZSTD(1)),
    attributes  Map(LowCardinality(String), LowCardinality(String)) CODEC(ZSTD(1)),
    written     DateTime64(6, 'UTC') DEFAULT now64(6) CODEC(ZSTD(1))
)
ENGINE = {replicated}ReplacingMergeTree(written)
ORDER BY (workspace, unit_key)
SETTINGS index_granularity = 256, min_compress_block_size = 16384;

-- Lists scan these, which are a fraction of what they stand for.
ALTER TABLE units
    ADD COLUMN IF NOT EXISTS models Array(LowCardinality(String))
        MATERIALIZED arrayDistinct(arrayFilter((name, kind) -> kind = 'model', uses.name, uses.kind)) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS tokens Int64
        MATERIALIZED arraySum(uses.fresh) + arraySum(uses.cache_read) + arraySum(uses.cache_write)
            + arraySum(uses.output) + arraySum(uses.reasoning) CODEC(T64, ZSTD(1)),
    ADD COLUMN IF NOT EXISTS generated_tokens Int64
        MATERIALIZED arraySum(uses.output) + arraySum(uses.reasoning) CODEC(T64, ZSTD(1)),
    -- What the unit has to pay for: see store.BillKey. The defaults serve the rows of release 1, which knew no rates.
    ADD COLUMN IF NOT EXISTS bill_keys Array(UInt64)
        DEFAULT arrayFlatten(arrayMap((kind, name, detail, fresh, read, cached, output, reasoning) -> multiIf(
                kind != 'model', [], detail = 'costed', [toUInt64(1)],
                fresh + read + cached + output + reasoning = 0, [toUInt64(2)],
                arrayMap(item -> bitShiftLeft(bitShiftRight(
                    xxh3(concat(name, char(10), char(10), if(detail = '', '0', detail))), 4), 4) + item, [8, 0, 2, 4, 6])),
            uses.kind, uses.name, uses.detail, uses.fresh, uses.cache_read, uses.cache_write, uses.output,
            uses.reasoning)) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS bill_amounts Array(Int64)
        DEFAULT arrayFlatten(arrayMap((kind, detail, calls, failures, cost, fresh, read, cached, output, reasoning) ->
            multiIf(kind != 'model', [], detail = 'costed', [cost],
                fresh + read + cached + output + reasoning = 0, [calls - failures],
                [greatest(1, calls - failures), fresh, read, cached, output + reasoning]),
            uses.kind, uses.detail, uses.count, uses.failures, uses.cost_nano_usd, uses.fresh, uses.cache_read,
            uses.cache_write, uses.output, uses.reasoning)) CODEC(T64, ZSTD(1));
