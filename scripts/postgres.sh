# shellcheck shell=bash
# A throwaway PostgreSQL for the tests. It listens only on a socket in a private directory.

# PostgreSQL refuses to run as root.
as_database_user() {
  if [ "$(id -u)" = 0 ]; then (cd / && runuser -u nobody -- "$@"); else "$@"; fi
}

# start_postgres PARENT: sets postgres_url, and stops the server when the script ends.
# On macOS, TMPDIR is too long a parent for a socket's path.
start_postgres() {
  postgres_bin=$(find_postgres)
  postgres_directory=$(mktemp -d "$1/countersign-postgres.XXXXXX")
  trap 'crash_postgres; rm -rf "$postgres_directory"' EXIT
  [ "$(id -u)" != 0 ] || chown nobody "$postgres_directory"
  as_database_user "$postgres_bin/initdb" --pgdata "$postgres_directory/data" --username postgres --auth trust \
    --encoding UTF8 --locale C >/dev/null
  run_postgres
  # shellcheck disable=SC2034
  postgres_url="postgres://postgres@localhost:5432/postgres?host=$postgres_directory"
}

run_postgres() {
  as_database_user "$postgres_bin/pg_ctl" start --silent --wait --pgdata "$postgres_directory/data" --log "$postgres_directory/log" \
    --options "-c listen_addresses= -c unix_socket_directories=$postgres_directory -c port=5432 -c max_connections=500"
}

# Without a checkpoint, so the next start has to recover. It may have stopped by itself.
crash_postgres() {
  as_database_user "$postgres_bin/pg_ctl" stop --silent --mode immediate --pgdata "$postgres_directory/data" 2>/dev/null || true
}
