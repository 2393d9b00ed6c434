<!-- The users for SQL. The test of internal/engine/sqlreader writes this file. -->
<clickhouse>
    <profiles>
        <synapsee_sql>
            <readonly>1</readonly>
            <max_execution_time>30</max_execution_time>
            <max_memory_usage>2147483648</max_memory_usage>
            <max_memory_usage_for_user>4294967296</max_memory_usage_for_user>
            <max_temporary_data_on_disk_size_for_user>1073741824</max_temporary_data_on_disk_size_for_user>
            <max_result_rows>1000000</max_result_rows>
            <max_concurrent_queries_for_user>32</max_concurrent_queries_for_user>
            <cancel_http_readonly_queries_on_client_close>1</cancel_http_readonly_queries_on_client_close>
            <date_time_output_format>iso</date_time_output_format>
            <output_format_json_quote_64bit_integers>0</output_format_json_quote_64bit_integers>
            <output_format_json_validate_utf8>1</output_format_json_validate_utf8>
            <output_format_json_escape_forward_slashes>0</output_format_json_escape_forward_slashes>
            <http_write_exception_in_output_format>0</http_write_exception_in_output_format>
            <log_comment>synapsee sql</log_comment>
        </synapsee_sql>
        <synapsee_sql_owner>
            <readonly>1</readonly>
            <apply_mutations_on_fly>1</apply_mutations_on_fly>
            <use_skip_indexes_if_final>0</use_skip_indexes_if_final>
            <use_query_condition_cache>0</use_query_condition_cache>
        </synapsee_sql_owner>
    </profiles>
    <users>
        <synapsee_sql>
            <password from_env="CLICKHOUSE_PASSWORD"/>
            <networks><ip>::/0</ip></networks>
            <profile>synapsee_sql</profile>
            <grants><query>GRANT SELECT ON `synapsee_sql`.*</query></grants>
        </synapsee_sql>
        <synapsee_sql_owner>
            <password_sha256_hex>0000000000000000000000000000000000000000000000000000000000000000</password_sha256_hex>
            <networks/>
            <profile>synapsee_sql_owner</profile>
            <grants><query>GRANT SELECT ON `synapsee`.*</query></grants>
        </synapsee_sql_owner>
    </users>
</clickhouse>
