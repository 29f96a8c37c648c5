package org.oblivium.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.oblivium.io.Failure;
import org.oblivium.store.internal.Finding;

/** Finds the servers behind an address, and has a {@link ServerTrial} try each. It explains why one cannot be reached. */
final class Examination {
    private final RedisAddress address;
    private final String namespace;
    private final String scratch;
    private final boolean scripted;
    private final long neededBytes;
    private final List<Finding> findings = new ArrayList<>();

    Examination(RedisAddress address, String namespace, boolean scripted, long neededBytes) {
        this.address = address;
        this.namespace = namespace;
        this.scripted = scripted;
        this.neededBytes = neededBytes;
        scratch = namespace + ":doctor-" + UUID.randomUUID();
    }

    List<Finding> run() {
        try {
            if (address.fleet() instanceof Fleet.Cluster cluster) {
                examineMasters(cluster);
            } else {
                examineServer();
            }
        } catch (RedisException e) {
            findings.add(unreachable(e));
        }
        return findings;
    }

    private void examineServer() {
        RedisClient client = RedisClient.create();
        client.setOptions(address.options());
        try (SentinelWatch sentinels =
                address.fleet() instanceof Fleet.Sentinels fleet ? new SentinelWatch(client, address, fleet) : null) {
            examine(
                    address.toString(),
                    () -> sentinels == null
                            ? client.connect(ByteArrayCodec.INSTANCE, address.uri())
                            : sentinels.connect(),
                    new ServerTrial.Use(
                            false,
                            scripted,
                            scratch.getBytes(UTF_8),
                            (namespace + ":fence").getBytes(UTF_8),
                            neededBytes));
        } finally {
            client.shutdown(Duration.ZERO, Duration.ofSeconds(1));
        }
    }

    private void examineMasters(Fleet.Cluster cluster) {
        HashTags own = new HashTags(scratch, cluster.tags());
        HashTags real = new HashTags(namespace, cluster.tags());
        try (ClusterLink link = new ClusterLink(address, cluster.servers(), own, (node, open) -> {})) {
            link.connect();
            Map<Endpoint, List<Integer>> tags = new LinkedHashMap<>();
            for (int tag = 0; tag < own.count(); tag++) {
                tags.computeIfAbsent(link.home(tag).node(), node -> new ArrayList<>())
                        .add(tag);
            }
            tags.forEach((master, held) -> examine(
                    master.toString(),
                    () -> link.open(master),
                    new ServerTrial.Use(
                            true,
                            true,
                            own.key(held.get(0)),
                            real.key(held.get(0)),
                            neededBytes * held.size() / own.count())));
        }
    }

    private void examine(
            String server, Supplier<StatefulRedisConnection<byte[], byte[]>> connections, ServerTrial.Use use) {
        try (ServerTrial trial =
                new ServerTrial(connections, use, address.limit().maxBytes(), findings::add)) {
            findings.add(Finding.ok("reach", server + " accepts a connection"));
            findings.add(
                    address.secured()
                            ? Finding.ok("TLS", "its certificate is trusted, and holds its name")
                            : Finding.warning(
                                    "TLS",
                                    "it is off, so the network sees the store's password and all that the store sees",
                                    "use a rediss address, unless the network is private"));
            trial.run();
        }
    }

    private Finding unreachable(RedisException error) {
        String reason = Failure.reason(error);
        String text = address + ": " + reason;
        String withoutCure = text.replaceFirst("; (if it has no CLUSTER SLOTS, )?give it as .*", "");
        if (reason.matches("(?s)(WRONGPASS|NOAUTH|ERR AUTH|ERR invalid password|backend-).*")) {
            return Finding.failure("login", text, "check backend-user, and the password, its file or its command");
        } else if (reason.contains(Diagnosis.NO_CLUSTER_CURE)) {
            return Finding.failure("cluster", withoutCure, Diagnosis.NO_CLUSTER_CURE);
        } else if (reason.contains(Diagnosis.HASH_TAG_CURE) || reason.startsWith("NOPERM")) {
            return Finding.failure("cluster", withoutCure, "allow CLUSTER SLOTS, or " + Diagnosis.HASH_TAG_CURE);
        } else if (reason.contains("not signed by a trusted")) {
            return Finding.failure("TLS", text, "give the provider's authority as backend-ca-cert-file");
        } else if (hasCause(error, CertificateException.class)) {
            return Finding.failure("TLS", text, "give the store by a name that its certificate holds");
        } else if (hasCause(error, SSLException.class)) {
            return Finding.failure(
                    "TLS",
                    text,
                    "check that this port speaks TLS, and whether it needs backend-cert-file and backend-key-file");
        }
        return Finding.failure(
                "reach",
                text,
                "check the host, the port and the firewall, and whether the store needs "
                        + (address.secured() ? "redis:// or a backend-cert-file" : "rediss://"));
    }

    private static boolean hasCause(Throwable error, Class<?> kind) {
        return Stream.iterate(error, Objects::nonNull, Throwable::getCause).anyMatch(kind::isInstance);
    }
}
