package org.oblivium.endtoend;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.ServerProcess;

/** Values pass between the proxy and a real Redis, both ways, and come out the same. */
class PayloadsTest {
    @Test
    void everyTypeAndEncodingSurvivesTheRoundTrip() {
        try (Redis server = new Redis("--enable-debug-command", "yes").start();
                Proxy proxy = new Proxy("block-size=512").start();
                Client redis = server.client();
                Client ours = proxy.client()) {
            for (int size : new int[] {3, 700}) {
                redis.call("EVAL", """
                        local n = ARGV[1]
                        redis.call('set', 'string' .. n, string.rep('abc', n))
                        for i = 1, n do
                          redis.call('rpush', 'list' .. n, i * 977, -i, string.rep('x', i % 90))
                          redis.call('sadd', 'integers' .. n, i * 70001)
                          redis.call('sadd', 'set' .. n, 'm' .. i)
                          redis.call('hset', 'hash' .. n, 'f' .. i, i)
                          redis.call('zadd', 'zset' .. n, i / 7, 'm' .. i)
                          redis.call('xadd', 'stream' .. n, i .. '-1', 'f' .. i % 2, i)
                          redis.call('pfadd', 'hll' .. n, i, -i, i .. 'x', i .. 'y')
                        end
                        redis.call('xgroup', 'create', 'stream' .. n, 'g', 0)
                        redis.call('xreadgroup', 'group', 'g', 'c', 'count', 2, 'streams', 'stream' .. n, '>')
                        redis.call('xdel', 'stream' .. n, '2-1')""", 0, size);
            }
            assertThat(redis.call("DBSIZE")).isEqualTo(16L);
            Object digest = redis.call("DEBUG", "DIGEST");
            Object groups = redis.call("XPENDING", "stream700", "g");
            Object count = redis.call("PFCOUNT", "hll3", "hll700");
            for (Object key : (List<?>) redis.call("KEYS", "*")) {
                assertThat(ours.call("RESTORE", key, 0, redis.call("DUMP", key)))
                        .as("%s", key)
                        .isEqualTo(Client.OK);
                assertThat(redis.call("RESTORE", key, 0, ours.call("DUMP", key), "REPLACE"))
                        .as("%s", key)
                        .isEqualTo(Client.OK);
            }
            assertThat(redis.call("DEBUG", "DIGEST")).isEqualTo(digest);
            assertThat(List.of(redis.call("XPENDING", "stream700", "g"), ours.call("XPENDING", "stream700", "g")))
                    .containsOnly(groups);
            assertThat(ours.call("PFMERGE", "both", "hll3", "hll700")).isEqualTo(Client.OK);
            redis.call("SET", "both", ours.call("GET", "both"));
            assertThat(List.of(redis.call("PFCOUNT", "both"), ours.call("PFCOUNT", "both")))
                    .containsOnly(count);
            assertThat(ours.text("SAVE") + ours.text("BGSAVE") + ours.text("BGREWRITEAOF"))
                    .startsWith("+OK+Background saving started+Background");
        }
    }

    /** Redis 5 and 6 kept no counts of what was added and read, so these are cut out of a payload of today. */
    @Test
    void aStreamWithAGroupIsRestoredFromTheOlderFormat() {
        try (Redis redis = new Redis().start();
                Proxy proxy = new Proxy().start()) {
            IntStream.rangeClosed(1, 3).forEach(i -> redis.call("XADD", "s", i + "-0", "f", i));
            redis.call("XGROUP", "CREATE", "s", "g", "1-0");
            String now = redis.text("DUMP", "s");
            String old = "\17" + now.substring(1, now.lastIndexOf("\3\3\0\1\0\0\0\3")) + "\3\3\0" + "\1\1g\1\0\0\0"
                    + "\11\0";
            long checksum = 0;
            for (char each : old.toCharArray()) {
                checksum ^= each;
                for (int bit = 0; bit < 8; bit++) {
                    checksum = checksum >>> 1 ^ (checksum & 1) * 0x95ac9329ac4bc9b5L;
                }
            }
            String payload = old
                    + new String(
                            ByteBuffer.allocate(8)
                                    .order(ByteOrder.LITTLE_ENDIAN)
                                    .putLong(checksum)
                                    .array(),
                            ISO_8859_1);

            for (ServerProcess server : List.of(redis, proxy)) {
                assertThat(server.call("RESTORE", "old", 0, payload)).isEqualTo(Client.OK);
            }
            assertThat(proxy.call("XINFO", "GROUPS", "old")).isEqualTo(redis.call("XINFO", "GROUPS", "old"));
        }
    }
}
