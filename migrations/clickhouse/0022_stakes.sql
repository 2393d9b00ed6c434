-- What each finding and consequence cost in its run, by fingerprint, so that problems add up without reading bodies.
-- A figure that is not known has no key.
ALTER TABLE records
    ADD COLUMN IF NOT EXISTS stake_usd    Map(LowCardinality(String), Float64) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS stake_tokens Map(LowCardinality(String), Int64) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS stake_ms     Map(LowCardinality(String), Int64) CODEC(ZSTD(1));
