-- Filters scan this, which takes a fraction of the time that the map does.
ALTER TABLE unit_details ADD COLUMN IF NOT EXISTS pairs Array(UInt64)
    MATERIALIZED arrayMap((key, value) -> cityHash64(key, value), mapKeys(attributes), mapValues(attributes))
    CODEC(ZSTD(1));
