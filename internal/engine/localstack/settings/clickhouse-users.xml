<!-- Written at every start: edits do not last. -->
<clickhouse>
    <profiles>
        <!-- Together these take a third off a list's time. -->
        <default>
            <use_uncompressed_cache>1</use_uncompressed_cache>
            <local_filesystem_read_method>pread</local_filesystem_read_method>
        </default>
        <launcher>
            <max_sessions_for_user>1</max_sessions_for_user>
        </launcher>
    </profiles>
    <quotas>
        <default/>
    </quotas>
    <users>
        <!-- The engine's own command line runs as this user, who cannot have a password.
             It takes the one session allowed, so every other caller is refused. -->
        <default>
            <password/>
            <networks><ip>127.0.0.1</ip></networks>
            <profile>launcher</profile>
            <quota>default</quota>
            <grants><query>GRANT SYSTEM LISTEN ON *.*</query></grants>
        </default>
        <synapsee>
            <password_sha256_hex>%x</password_sha256_hex>
            <networks><ip>127.0.0.1</ip></networks>
            <profile>default</profile>
            <quota>default</quota>
        </synapsee>
    </users>
</clickhouse>
