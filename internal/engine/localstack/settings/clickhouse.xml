<!-- Written at every start: edits do not last. No system log table is configured, so none is written. -->
<clickhouse>
    <users_config>users.xml</users_config>
    <logger>
        <console>true</console>
    </logger>

    <!-- The machine is shared with its owner's work. -->
    <max_server_memory_usage_to_ram_ratio>0.5</max_server_memory_usage_to_ram_ratio>
    <mark_cache_size>134217728</mark_cache_size>
    <index_mark_cache_size>33554432</index_mark_cache_size>
    <primary_index_cache_size>67108864</primary_index_cache_size>
    <uncompressed_cache_size>0</uncompressed_cache_size>
    <text_index_tokens_cache_size>33554432</text_index_tokens_cache_size>
    <text_index_header_cache_size>33554432</text_index_header_cache_size>
    <text_index_postings_cache_size>67108864</text_index_postings_cache_size>
    <max_thread_pool_free_size>32</max_thread_pool_free_size>
    <background_schedule_pool_size>16</background_schedule_pool_size>

    <backups><allowed_path>backups</allowed_path></backups>

    <!-- Inserts and merges are refused short of a full disk, since the engine cannot survive a write that fails. -->
    <storage_configuration>
        <disks><default><keep_free_space_bytes>134217728</keep_free_space_bytes></default></disks>
    </storage_configuration>

    <!-- Few merge threads; the thresholds below must fit in twice their number. -->
    <background_pool_size>4</background_pool_size>
    <merge_tree>
        <number_of_free_entries_in_pool_to_execute_mutation>2</number_of_free_entries_in_pool_to_execute_mutation>
        <number_of_free_entries_in_pool_to_lower_max_size_of_merge>2</number_of_free_entries_in_pool_to_lower_max_size_of_merge>
        <number_of_free_entries_in_pool_to_execute_optimize_entire_partition>2</number_of_free_entries_in_pool_to_execute_optimize_entire_partition>

        <!-- The broker deletes what has been inserted. This costs about a millisecond of CPU per insert. -->
        <fsync_after_insert>1</fsync_after_insert>
    </merge_tree>
</clickhouse>
