-- A trace may hold several sessions, of which a deletion takes only some.
ALTER TABLE tombstones MODIFY COLUMN kind Enum8('workspace' = 1, 'user' = 2, 'session' = 3, 'trace' = 4, 'event' = 5, 'part' = 6);
