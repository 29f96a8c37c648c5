package org.oblivium.ortoa;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.security.SecureRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.oblivium.crypto.KeyFile;
import org.oblivium.harness.Await;
import org.oblivium.harness.Certificate;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.ServerProcess;

/** An operator takes the master key away from a real storage node, and turns on TLS. */
class NodeKeyTest {
    private static final String WARNING = "holds the master key";

    @Test
    void aNodeKeyServesTheStoreThatTheMasterKeyMade(@TempDir Path folder) {
        Path master = folder.resolve("master.key");
        String nodeKey = folder.resolve("node.key").toString();
        KeyFile.create(master, new SecureRandom());
        ServerProcess.run(Proxy.LAUNCHER, "keygen", nodeKey, "--for-storage-node", "--from", master.toString());
        Certificate authority = Certificate.authority(folder, "authority");
        Certificate server = authority.issue("server", "EC", "127.0.0.1");
        try (Redis redis = new Redis().start();
                Proxy proxy = new Proxy("scheme=ortoa", "ortoa.variant=tee", "key-file=" + master)) {
            try (NodeProcess node = new NodeProcess(redis, "--key-file", master.toString()).start()) {
                proxy.with("backend=redis://127.0.0.1:" + node.port).start();
                assertThat(proxy.call("SET", "key", "value")).isEqualTo(Client.OK);
                assertThat(node.output()).contains(WARNING);
                proxy.kill();
            }
            try (NodeProcess node = new NodeProcess(
                    redis,
                    "--key-file=" + nodeKey,
                    "--tls-cert-file=" + server.file(),
                    "--tls-key-file=" + server.key())) {
                node.spawn();
                Await.until("the node listens", () -> node.output().contains("sees the data"));
                proxy.with("backend=rediss://127.0.0.1:" + node.port, "backend-ca-cert-file=" + authority.file())
                        .start();
                assertThat(proxy.call("APPEND", "key", "s")).isEqualTo(6L);
                assertThat(proxy.call("GET", "key")).isEqualTo("values");
                assertThat(node.output()).doesNotContain(WARNING);
            }
        }
    }
}
