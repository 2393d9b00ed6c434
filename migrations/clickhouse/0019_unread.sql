-- For the pipeline's notices. A replay fills them for earlier units.
-- unread counts the events that seem to hold tokens, messages or a tool's name, and became no step.
-- library_version is what a framework has put where the build belongs.
ALTER TABLE units
    ADD COLUMN IF NOT EXISTS unread Int64 CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS library_version LowCardinality(String);
