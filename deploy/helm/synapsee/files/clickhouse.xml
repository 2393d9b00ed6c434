<!-- Laid over the image's own configuration, by docker-compose.yml and by the chart's trial engine. -->
<clickhouse>
    <logger>
        <level>warning</level>
        <console>true</console>
        <log remove="remove"/>
        <errorlog remove="remove"/>
    </logger>

    <!-- These tables keep an idle server busy, and some would hold the text of queries past a deletion. -->
    <aggregated_zookeeper_log remove="remove"/>
    <asynchronous_insert_log remove="remove"/>
    <asynchronous_metric_log remove="remove"/>
    <background_schedule_pool_log remove="remove"/>
    <error_log remove="remove"/>
    <metric_log remove="remove"/>
    <opentelemetry_span_log remove="remove"/>
    <part_log remove="remove"/>
    <processors_profile_log remove="remove"/>
    <query_log remove="remove"/>
    <query_metric_log remove="remove"/>
    <query_thread_log remove="remove"/>
    <query_views_log remove="remove"/>
    <text_log remove="remove"/>
    <trace_log remove="remove"/>

    <mark_cache_size>268435456</mark_cache_size>
    <backups><allowed_path>backups</allowed_path></backups>

    <!-- Kafka's offsets are committed once an insert returns, and there is no replica. -->
    <merge_tree><fsync_after_insert>1</fsync_after_insert></merge_tree>
</clickhouse>
