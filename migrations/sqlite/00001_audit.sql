-- +goose Up
CREATE TABLE database_identity (id text NOT NULL);
INSERT INTO database_identity VALUES (lower(hex(randomblob(16))));

-- The events. What is empty is NULL. Ids rise in the order of commits.
CREATE TABLE audit_rows (
    id              integer PRIMARY KEY,
    at              bigint NOT NULL, -- microseconds since 1970
    count           bigint NOT NULL,
    client          bigint, -- an IPv6 address's first 64 bits, or 2^32 plus an IPv4 address
    host            bigint, -- an IPv6 address's last 64 bits
    "limit"         bigint,
    seen            bigint,
    retry_after     bigint,
    cost            bigint, -- millionths
    summary         boolean,
    app             text,
    action          text,
    outcome         text,
    code            text,
    rule            text,
    country         text,
    provider        text,
    phone           text,
    ip              text,
    account         text,
    purpose         text,
    verification_id text,
    stack           text,
    policy_version  text,
    message_id      text,
    key             text,
    detail          text,
    trace_id        text
);

CREATE INDEX audit_rows_at ON audit_rows (at);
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
    app        text NOT NULL,
    action     text NOT NULL,
    outcome    text NOT NULL,
    code       text NOT NULL,
    rule       text NOT NULL,
    country    text NOT NULL,
    provider   text NOT NULL,
    PRIMARY KEY (step, at, app, action, outcome, code, rule, country, provider)
) WITHOUT ROWID;

-- The phones, ranges, IPs and accounts that occurred most, by the same steps.
CREATE TABLE audit_tops (
    step      integer NOT NULL,
    at        bigint NOT NULL,
    count     bigint NOT NULL,
    seen_at   bigint NOT NULL,
    dimension text NOT NULL,
    outcome   text NOT NULL,
    name      text NOT NULL,
    PRIMARY KEY (step, dimension, at, outcome, name)
) WITHOUT ROWID;

CREATE VIEW audit_events AS
SELECT id, strftime('%Y-%m-%d %H:%M:%f', at / 1e6, 'unixepoch') AS at, app, action, outcome, code, rule, phone, country, ip, client, account, purpose, count,
    trace_id, verification_id, stack, "limit", seen, retry_after, policy_version, provider, message_id,
    cost / 1e6 AS cost, detail, key, summary IS NOT NULL AS summary
FROM audit_rows;

CREATE VIEW audit_counts AS
SELECT CASE step WHEN 60 THEN 'minute' WHEN 3600 THEN 'hour' ELSE 'day' END AS step, datetime(at, 'unixepoch') AS at,
    app, action, outcome, code, rule, country, provider, count, cost / 1e6 AS cost
FROM audit_tallies;
