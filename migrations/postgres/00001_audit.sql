-- +goose Up
CREATE TABLE database_identity (id text NOT NULL);
INSERT INTO database_identity VALUES (replace(gen_random_uuid()::text, '-', ''));
