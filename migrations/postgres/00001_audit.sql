-- +goose Up
CREATE TABLE database_identity (id text NOT NULL);
INSERT INTO database_identity VALUES (replace(gen_random_uuid()::text, '-', ''));

-- The events. What is empty is NULL. Ids rise in the order of commits.
CREATE TABLE audit_rows (
    id              bigint NOT NULL,
    at              timestamptz NOT NULL,
    count           bigint NOT NULL,
    client          bigint, -- an IPv6 address's first 64 bits, or 2^32 plus an IPv4 address
    host            bigint, -- an IPv6 address's last 64 bits
    "limit"         bigint,
    seen            bigint,
    retry_after     bigint,
    cost            bigint, -- millionths
    summary         boolean,
    app             text COLLATE "C",
    action          text COLLATE "C",
    outcome         text COLLATE "C",
    code            text COLLATE "C",
    rule            text COLLATE "C",
    country         text COLLATE "C",
    provider        text COLLATE "C",
    phone           text COLLATE "C",
    ip              text COLLATE "C",
    account         text COLLATE "C",
    purpose         text COLLATE "C",
    verification_id text COLLATE "C",
    stack           text COLLATE "C",
    policy_version  text COLLATE "C",
    message_id      text COLLATE "C",
    key             text COLLATE "C",
    detail          text COLLATE "C",
    trace_id        text COLLATE "C"
) PARTITION BY RANGE (at);

-- Every row has id > 0. A look-up leaves the condition out, which keeps the planner from walking
-- back through time in the hope of meeting a phone that was flooded hours ago.
CREATE INDEX audit_rows_at ON audit_rows (at) WHERE id > 0;
CREATE INDEX audit_rows_phone ON audit_rows (phone, at) WHERE phone IS NOT NULL;
CREATE INDEX audit_rows_client ON audit_rows (client, at) WHERE client IS NOT NULL;
CREATE INDEX audit_rows_account ON audit_rows (account, at) WHERE account IS NOT NULL;
CREATE INDEX audit_rows_admin ON audit_rows (at) WHERE action = 'admin';

-- One row, which every writer locks first. The day and its rows bound the rejections that keep their detail.
CREATE TABLE audit_head (last_id bigint NOT NULL, erased_at bigint NOT NULL, day bigint NOT NULL, day_rows bigint NOT NULL);
INSERT INTO audit_head VALUES (0, 0, 0, 0);

-- How far each journal has been shipped.
CREATE TABLE audit_journals (id text PRIMARY KEY, position bigint NOT NULL);

-- Where in time each batch's ids lie, so that following needs no index on id. Times are microseconds since 1970.
CREATE TABLE audit_batches (
    last_id    bigint PRIMARY KEY,
    first_id   bigint NOT NULL,
    first_at   bigint NOT NULL,
    last_at    bigint NOT NULL,
    shipped_at bigint NOT NULL
);
CREATE INDEX audit_batches_shipped ON audit_batches (shipped_at);

-- Keyed hashes of erased phones and accounts, for events that were still in a journal.
CREATE TABLE audit_erasures (digest text NOT NULL, at bigint NOT NULL);
CREATE INDEX audit_erasures_at ON audit_erasures (at);

-- Exact sums by the minute, hour and day. Steps and times are in seconds, and costs in millionths.
CREATE TABLE audit_tallies (
    step       integer NOT NULL,
    at         bigint NOT NULL,
    count      bigint NOT NULL,
    cost       bigint NOT NULL,
    without_ip bigint NOT NULL,
    min_client bigint NOT NULL,
    max_client bigint NOT NULL,
    app        text COLLATE "C" NOT NULL,
    action     text COLLATE "C" NOT NULL,
    outcome    text COLLATE "C" NOT NULL,
    code       text COLLATE "C" NOT NULL,
    rule       text COLLATE "C" NOT NULL,
    country    text COLLATE "C" NOT NULL,
    provider   text COLLATE "C" NOT NULL,
    PRIMARY KEY (step, at, app, action, outcome, code, rule, country, provider)
) PARTITION BY LIST (step);
CREATE TABLE audit_tallies_minute PARTITION OF audit_tallies FOR VALUES IN (60) WITH (fillfactor = 80);
CREATE TABLE audit_tallies_hour PARTITION OF audit_tallies FOR VALUES IN (3600) WITH (fillfactor = 80);
CREATE TABLE audit_tallies_day PARTITION OF audit_tallies FOR VALUES IN (86400) WITH (fillfactor = 80);

-- The phones, ranges, IPs and accounts that occurred most, by the same steps.
CREATE TABLE audit_tops (
    step      integer NOT NULL,
    at        bigint NOT NULL,
    count     bigint NOT NULL,
    seen_at   bigint NOT NULL,
    dimension text COLLATE "C" NOT NULL,
    outcome   text COLLATE "C" NOT NULL,
    name      text COLLATE "C" NOT NULL,
    PRIMARY KEY (step, dimension, at, outcome, name)
) PARTITION BY LIST (step);
CREATE TABLE audit_tops_minute PARTITION OF audit_tops FOR VALUES IN (60) WITH (fillfactor = 80);
CREATE TABLE audit_tops_hour PARTITION OF audit_tops FOR VALUES IN (3600) WITH (fillfactor = 80);
CREATE TABLE audit_tops_day PARTITION OF audit_tops FOR VALUES IN (86400) WITH (fillfactor = 80);

-- Days count from 1970, in UTC. Attaching a table, unlike creating a partition, waits for no reader.
-- +goose StatementBegin
CREATE FUNCTION audit_add_day(day integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    name text := 'audit_rows_' || to_char(timestamp '1970-01-01' + day * interval '1 day', 'YYYYMMDD');
BEGIN
    IF to_regclass(name) IS NULL THEN
        EXECUTE format('CREATE TABLE %I (LIKE audit_rows)', name);
        EXECUTE format('ALTER TABLE audit_rows ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)',
            name, to_timestamp(day * 86400.0), to_timestamp((day + 1) * 86400.0));
    END IF;
END $$;
-- +goose StatementEnd

-- Dropping must wait for readers, and writers would queue behind it, so it soon gives up until the next call.
-- +goose StatementBegin
CREATE FUNCTION audit_drop_days(before integer) RETURNS void LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
DECLARE
    old regclass;
BEGIN
    FOR old IN
        SELECT inhrelid FROM pg_inherits JOIN pg_class ON oid = inhrelid
        WHERE inhparent = 'audit_rows'::regclass
            AND to_date(substring(relname FROM '^audit_rows_([0-9]{8})$'), 'YYYYMMDD') < date '1970-01-01' + before
    LOOP
        EXECUTE format('DROP TABLE %s', old);
    END LOOP;
END $$;
-- +goose StatementEnd

-- The column client of an address, for queries that should use its index.
CREATE FUNCTION audit_client(address inet) RETURNS bigint LANGUAGE sql IMMUTABLE STRICT AS $$
    SELECT CASE family(address)
        WHEN 4 THEN address - inet '0.0.0.0' + 4294967296
        ELSE ('x' || encode(substring(inet_send(address) FROM 5 FOR 8), 'hex'))::bit(64)::bigint
    END
$$;

CREATE VIEW audit_events AS
SELECT id, at, app, action, outcome, code, rule, phone, country, ip, client, account, purpose, count,
    trace_id, verification_id, stack, "limit", seen, retry_after, policy_version, provider, message_id,
    cost * 0.000001 AS cost, detail, key, summary IS NOT NULL AS summary
FROM audit_rows WHERE id > 0;

CREATE VIEW audit_counts AS
SELECT CASE step WHEN 60 THEN 'minute' WHEN 3600 THEN 'hour' ELSE 'day' END AS step, to_timestamp(at) AS at,
    app, action, outcome, code, rule, country, provider, count, cost * 0.000001 AS cost
FROM audit_tallies;
