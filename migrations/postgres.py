"""The steps that lay out a PostgreSQL ledger. A released step never changes: add the next one.

The projection tables are not made here. They are derived, and are rebuilt when their version is old.
"""

# `data` is text, since jsonb would reorder keys, respell numbers and refuse \u0000. Times are the text that
# was hashed. `seq` has no sequence behind it: a rollback would leave a gap.
_EVENTS = """
CREATE TABLE _ledger (steps INTEGER NOT NULL, projections INTEGER NOT NULL);
INSERT INTO _ledger VALUES (0, 0);

CREATE TABLE events (
    v INTEGER NOT NULL,
    rules INTEGER NOT NULL,
    seq BIGINT PRIMARY KEY,
    id TEXT COLLATE "C" NOT NULL UNIQUE,
    type TEXT NOT NULL,
    run TEXT COLLATE "C",
    actor_id TEXT,
    actor_model TEXT,
    actor_families TEXT,
    recorder TEXT NOT NULL,
    occurred_at TEXT COLLATE "C",
    recorded_at TEXT COLLATE "C" NOT NULL,
    data_hash TEXT NOT NULL,
    prev TEXT NOT NULL,
    hash TEXT NOT NULL,
    salt TEXT NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX events_run ON events (run, seq);

-- The planner's samples would keep text that a redaction erases.
ALTER TABLE events ALTER data SET STATISTICS 0, ALTER salt SET STATISTICS 0;

CREATE FUNCTION _append_only() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN RAISE EXCEPTION 'events are append-only'; END $$;

-- A statement's trigger also stops ON CONFLICT DO UPDATE and MERGE. ALWAYS: in replica sessions too.
CREATE TRIGGER events_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events
FOR EACH STATEMENT EXECUTE FUNCTION _append_only();
ALTER TABLE events ENABLE ALWAYS TRIGGER events_append_only;
"""

_TREE_AND_TOKENS = """
CREATE TABLE _tree (node TEXT COLLATE "C" PRIMARY KEY, state TEXT NOT NULL);
CREATE TABLE _tokens (name TEXT COLLATE "C" PRIMARY KEY, state TEXT NOT NULL);
"""

# It gets the owner and the grants of `events`: whoever may add or read an entry may do so with its files.
_ATTACHMENTS = """
CREATE TABLE _attachments (
    seq BIGINT NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    part INTEGER NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (seq, name, part)
);
ALTER TABLE _attachments ALTER bytes SET STATISTICS 0;

DO $$
DECLARE statement TEXT;
BEGIN
    FOR statement IN
        SELECT format('ALTER TABLE _attachments OWNER TO %s', relowner::regrole)
        FROM pg_class WHERE oid = 'events'::regclass
        UNION ALL
        SELECT format('GRANT %s ON _attachments TO %s', privilege_type,
            CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
        FROM pg_class, aclexplode(relacl) WHERE oid = 'events'::regclass
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;
"""

STEPS = (_EVENTS, _TREE_AND_TOKENS, _ATTACHMENTS)
