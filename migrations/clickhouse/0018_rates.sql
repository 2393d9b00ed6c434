-- What else the price of a model call depends on: a resolve.Rate, and those of its tokens that have prices of their own.
ALTER TABLE calls
    ADD COLUMN IF NOT EXISTS rate             LowCardinality(String) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS cache_write_hour Int64 CODEC(T64, ZSTD(1)),
    ADD COLUMN IF NOT EXISTS audio_fresh      Int64 CODEC(T64, ZSTD(1)),
    ADD COLUMN IF NOT EXISTS audio_cache_read Int64 CODEC(T64, ZSTD(1)),
    ADD COLUMN IF NOT EXISTS audio_output     Int64 CODEC(T64, ZSTD(1));

ALTER TABLE units
    ADD COLUMN IF NOT EXISTS `uses.rate`             Array(LowCardinality(String)) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS `uses.cache_write_hour` Array(Int64) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS `uses.audio_fresh`      Array(Int64) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS `uses.audio_cache_read` Array(Int64) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS `uses.audio_output`     Array(Int64) CODEC(ZSTD(1));
