# Runs the FalkorDB for users' Cypher, in FalkorDB's image. The API stops a query by shutting the server down, and
# this brings it back at once, where a container's restarts would come ever more slowly.
trap 'exit 0' TERM INT
while true; do
  redis-server $REDIS_ARGS --save '' --crash-log-enabled no --loglevel warning \
    --loadmodule "$FALKORDB_BIN_PATH/falkordb.so" THREAD_COUNT 1 OMP_THREAD_COUNT 1 CMD_INFO no &
  wait $! || sleep 1
done
