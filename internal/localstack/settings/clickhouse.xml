<!-- Written at every start: edits do not last. -->
<clickhouse>
    <users_config>users.xml</users_config>
    <logger>
        <level>warning</level>
        <console>true</console>
    </logger>
    <mark_cache_size>134217728</mark_cache_size>
</clickhouse>
