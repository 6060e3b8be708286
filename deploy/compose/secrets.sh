#!/bin/sh
# Makes the Redis and Postgres passwords on the first start, and from them the files that each
# container reads. A file is readable only by root and by the user that needs it.
set -eu
umask 077
cd "$1"

for file in redis-password postgres-password; do
	[ -s "$file" ] || od -An -v -N32 -tx1 /dev/urandom | tr -d ' \n' >"$file"
done

echo "requirepass $(cat redis-password)" >redis.conf
chown redis redis.conf

echo "redis://:$(cat redis-password)@redis:6379" >redis-url
echo "postgres://otp:$(cat postgres-password)@postgres:5432/otp?sslmode=disable" >database-url
chown 65532 redis-url database-url # the Dockerfile's user
