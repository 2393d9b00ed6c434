-- How much of a unit was imported long after it happened: 0 for none, 1 for its latest events, 2 for all.
ALTER TABLE units ADD COLUMN IF NOT EXISTS history Int64 CODEC(T64, ZSTD(1));
