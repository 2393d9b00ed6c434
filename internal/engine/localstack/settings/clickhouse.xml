<!-- Written at every start: edits do not last. No system log table is configured, so none is written. -->
<clickhouse>
    <users_config>users.xml</users_config>
    <!-- As on a server. Users' SQL must not see the queries of other workspaces. -->
    <access_control_improvements>
        <select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
        <settings_constraints_replace_previous>true</settings_constraints_replace_previous>
    </access_control_improvements>
    <logger>
        <console>true</console>
    </logger>

    <!-- The machine is shared with its owner's work. -->
    <max_server_memory_usage_to_ram_ratio>0.5</max_server_memory_usage_to_ram_ratio>
    <mark_cache_size>134217728</mark_cache_size>
    <index_mark_cache_size>33554432</index_mark_cache_size>
    <primary_index_cache_size>67108864</primary_index_cache_size>
    <uncompressed_cache_size>134217728</uncompressed_cache_size>
    <text_index_tokens_cache_size>33554432</text_index_tokens_cache_size>
    <text_index_header_cache_size>33554432</text_index_header_cache_size>
    <text_index_postings_cache_size>67108864</text_index_postings_cache_size>
    <max_thread_pool_free_size>32</max_thread_pool_free_size>
    <background_schedule_pool_size>16</background_schedule_pool_size>
    <!-- These would wake an idle engine some forty times a second. -->
    <memory_worker_period_ms>500</memory_worker_period_ms>
    <background_streaming_schedule_pool_size>0</background_streaming_schedule_pool_size>

    <backups><allowed_path>backups</allowed_path></backups>

    <!-- Inserts and merges are refused short of a full disk, since the engine cannot survive a write that fails. -->
    <storage_configuration>
        <disks><default><keep_free_space_bytes>16777216</keep_free_space_bytes></default></disks>
    </storage_configuration>

    <!-- Few merge threads; the thresholds below must fit in twice their number. -->
    <background_pool_size>4</background_pool_size>
    <merge_tree>
        <number_of_free_entries_in_pool_to_execute_mutation>2</number_of_free_entries_in_pool_to_execute_mutation>
        <number_of_free_entries_in_pool_to_lower_max_size_of_merge>2</number_of_free_entries_in_pool_to_lower_max_size_of_merge>
        <number_of_free_entries_in_pool_to_execute_optimize_entire_partition>2</number_of_free_entries_in_pool_to_execute_optimize_entire_partition>

        <!-- No query gains from the counts of distinct values that each merge would work out. -->
        <auto_statistics_types>basic</auto_statistics_types>

        <!-- The broker deletes what has been inserted, and a merge or a deletion replaces parts that were safe. -->
        <fsync_after_insert>1</fsync_after_insert>
        <fsync_part_directory>1</fsync_part_directory>
        <min_rows_to_fsync_after_merge>1</min_rows_to_fsync_after_merge>
        <!-- Space comes free soon. Replaced parts still outlast the 30 s in which the system writes a merge's text
             index, which ClickHouse does not sync. -->
        <old_parts_lifetime>60</old_parts_lifetime>
        <cleanup_delay_period>5</cleanup_delay_period>
        <max_cleanup_delay_period>10</max_cleanup_delay_period>
        <!-- However much is damaged, the rest opens. Status reports what was set aside. -->
        <max_suspicious_broken_parts>1000000</max_suspicious_broken_parts>
        <max_suspicious_broken_parts_bytes>1000000000000000</max_suspicious_broken_parts_bytes>
    </merge_tree>
</clickhouse>
