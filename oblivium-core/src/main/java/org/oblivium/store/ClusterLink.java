package org.oblivium.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.SocketAddressResolver;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;

/**
 * One connection to each master of a Redis Cluster, and the map of which master has which hash tag. It fails with
 * {@link RedisException}. After {@link #disconnect} it asks for the map again.
 *
 * <p>Lettuce's cluster client is not used, since it follows redirections and sends commands again on its own.
 */
final class ClusterLink implements AutoCloseable {
    private static final int MAX_NODES = 1000;
    private static final Pattern REDIRECTION = Pattern.compile("(MOVED|ASK) \\d+ (\\S{0,255}):(\\d{1,5})");

    /** Where a tag's commands go. {@code asking} is for a node that has the key already, but not yet its slot. */
    record Route(Endpoint node, boolean asking) {}

    private final RedisAddress address;
    private final List<Endpoint> seeds;
    private final HashTags tags;
    private final BiConsumer<Endpoint, StatefulRedisConnection<byte[], byte[]>> greeting;
    private final ClientResources resources;
    private final RedisClient client;
    private final Map<Endpoint, StatefulRedisConnection<byte[], byte[]>> connections = new HashMap<>();

    /** The nodes that can be asked for the map: the seeds, and all that the last map named. */
    private final List<Endpoint> informants;

    private final List<Endpoint> masters = new ArrayList<>();

    /** The seed's name that a node's certificate was last found to hold in place of its announced address, if any. */
    private @Nullable String certifiedName;

    /** Where the connection that is being opened goes, if its URI has that name. */
    private volatile @Nullable InetSocketAddress detour;

    /** {@code greeting} runs on each new connection to a master, and may use its blocking commands. */
    ClusterLink(
            RedisAddress address,
            List<Endpoint> seeds,
            HashTags tags,
            BiConsumer<Endpoint, StatefulRedisConnection<byte[], byte[]>> greeting) {
        this.address = address;
        this.seeds = seeds;
        this.tags = tags;
        this.greeting = greeting;
        informants = new ArrayList<>(seeds);
        resources = ClientResources.builder()
                .commandLatencyRecorder(CommandLatencyRecorder.disabled())
                .socketAddressResolver(new SocketAddressResolver() {
                    @Override
                    public SocketAddress resolve(RedisURI uri) {
                        InetSocketAddress chosen = detour;
                        return chosen == null
                                ? InetSocketAddress.createUnresolved(uri.getHost(), uri.getPort())
                                : chosen;
                    }
                })
                .build();
        client = RedisClient.create(resources);
        client.setOptions(address.options());
    }

    /** Connects to every master, unless that is done. So nothing is sent while one of them is known to be away. */
    void connect() {
        if (masters.isEmpty()) {
            masters.addAll(discover());
            masters.forEach(this::connection);
        }
    }

    Route home(int tag) {
        return new Route(masters.get(tag), false);
    }

    /** Takes exactly one command, which leaves at the next {@link #flush}. */
    @SuppressWarnings("FutureReturnValueIgnored")
    RedisAsyncCommands<byte[], byte[]> next(Route route) {
        RedisAsyncCommands<byte[], byte[]> redis = connection(route.node).async();
        if (route.asking) {
            // Its reply is of no use: if it is refused, the command is redirected.
            redis.asking();
        }
        return redis;
    }

    /** The connections to the nodes that have tags. */
    List<StatefulRedisConnection<byte[], byte[]>> connections() {
        return masters.stream().distinct().map(this::connection).toList();
    }

    void flush() {
        connections.values().forEach(StatefulRedisConnection::flushCommands);
    }

    static boolean isRedirection(Throwable error) {
        return error instanceof RedisCommandExecutionException
                && REDIRECTION.matcher(Failure.reason(error)).matches();
    }

    /** Where a redirection leads. {@code MOVED} changes the map, and {@code ASK} holds for one command. */
    Route follow(int tag, Route from, Throwable redirection) {
        Matcher parts = REDIRECTION.matcher(Failure.reason(redirection));
        if (!parts.matches()) {
            throw new IllegalArgumentException("not a redirection");
        }
        Route route = new Route(
                endpoint(parts.group(2), Long.parseLong(parts.group(3)), from.node),
                parts.group(1).equals("ASK"));
        if (!route.asking) {
            masters.set(tag, route.node);
            if (!informants.contains(route.node) && informants.size() < MAX_NODES) {
                informants.add(route.node);
            }
        }
        return route;
    }

    /** Each call starts with another node, so that one with an old map cannot mislead for ever. */
    private List<Endpoint> discover() {
        RedisException failure = null;
        for (int left = informants.size(); left > 0; left--) {
            Endpoint informant = informants.get(0);
            Collections.rotate(informants, -1);
            try (StatefulRedisConnection<byte[], byte[]> open = open(informant)) {
                return learn(slots(open), informant);
            } catch (RedisException e) {
                // A node's refusal says more than another's silence.
                boolean refused = failure instanceof RedisCommandExecutionException
                        || (failure != null && failure.getCause() instanceof RedisCommandExecutionException);
                failure = refused ? failure : e;
            }
        }
        throw failure == null ? new RedisException("no node is known") : failure;
    }

    private static List<Object> slots(StatefulRedisConnection<byte[], byte[]> open) {
        try {
            return open.sync().clusterSlots();
        } catch (RedisCommandExecutionException e) {
            String reason = Failure.reason(e);
            String cure = reason.contains("cluster support disabled")
                    ? Diagnosis.NO_CLUSTER_CURE
                    : "if it has no CLUSTER SLOTS, " + Diagnosis.HASH_TAG_CURE;
            throw reason.startsWith("ERR") ? new RedisCommandExecutionException(reason + "; " + cure) : e;
        }
    }

    /** Reads the reply to {@code CLUSTER SLOTS}: for each range its first and last slot, its master and its replicas. */
    private List<Endpoint> learn(List<Object> ranges, Endpoint informant) {
        Endpoint[] owners = new Endpoint[tags.count()];
        Set<Endpoint> named = new LinkedHashSet<>(seeds);
        for (Object item : ranges) {
            if (!(item instanceof List<?> range
                    && range.size() > 2
                    && range.get(0) instanceof Long first
                    && range.get(1) instanceof Long last)) {
                throw new RedisException("its map of slots is malformed");
            }
            Endpoint master = node(range.get(2), informant);
            for (int tag = 0; tag < owners.length; tag++) {
                if (first <= tags.slot(tag) && tags.slot(tag) <= last) {
                    owners[tag] = master;
                }
            }
            range.stream().skip(2).forEach(node -> named.add(node(node, informant)));
        }
        for (int tag = 0; tag < owners.length; tag++) {
            if (owners[tag] == null) {
                throw new RedisException("no master serves slot " + tags.slot(tag));
            }
        }
        informants.retainAll(named);
        informants.forEach(named::remove);
        named.stream().limit(MAX_NODES - informants.size()).forEach(informants::add);
        return List.of(owners);
    }

    private static Endpoint node(@Nullable Object entry, Endpoint informant) {
        if (entry instanceof List<?> node && node.size() > 1 && node.get(1) instanceof Long port) {
            return endpoint(node.get(0) instanceof byte[] host ? new String(host, UTF_8) : "", port, informant);
        }
        throw new RedisException("its map of slots is malformed");
    }

    /** No host means that of the node which gave the address. */
    private static Endpoint endpoint(String host, long port, Endpoint informant) {
        if (!host.matches("[\\w.:?-]{0,255}") || port < 1 || port > Endpoint.MAX_PORT) {
            throw new RedisException("it names a node that has no usable address");
        }
        return new Endpoint(host.isEmpty() ? informant.host() : host, (int) port);
    }

    private StatefulRedisConnection<byte[], byte[]> connection(Endpoint node) {
        StatefulRedisConnection<byte[], byte[]> open = connections.get(node);
        if (open == null) {
            if (connections.size() == MAX_NODES) {
                throw new RedisException("it has more than " + MAX_NODES + " masters");
            }
            open = open(node);
            connections.put(node, open);
            greeting.accept(node, open);
            open.setAutoFlushCommands(false);
        }
        return open;
    }

    /**
     * Opens a connection that the caller owns. Rented clusters announce IP addresses that their certificates do not hold, so
     * a node at such an address may instead show a certificate for a name that the operator gave as a seed.
     */
    StatefulRedisConnection<byte[], byte[]> open(Endpoint node) {
        client.setOptions(address.options());
        Set<String> names = new LinkedHashSet<>();
        if (isIpAddress(node.host())) {
            Optional.ofNullable(certifiedName).ifPresent(names::add);
            names.add(node.host());
            seeds.stream()
                    .map(Endpoint::host)
                    .filter(host -> !isIpAddress(host))
                    .forEach(names::add);
        } else {
            names.add(node.host());
        }
        for (Iterator<String> untried = names.iterator(); ; ) {
            try {
                return openAs(untried.next(), node);
            } catch (RedisException e) {
                if (!untried.hasNext()
                        || Stream.<Throwable>iterate(e, Objects::nonNull, Throwable::getCause)
                                .noneMatch(CertificateException.class::isInstance)) {
                    throw e;
                }
            }
        }
    }

    private StatefulRedisConnection<byte[], byte[]> openAs(String name, Endpoint node) {
        if (name.equals(node.host())) {
            detour = null;
            return client.connect(ByteArrayCodec.INSTANCE, address.uri(node));
        }
        try {
            detour = new InetSocketAddress(
                    InetAddress.getByAddress(name, NetUtil.createByteArrayFromIpAddressString(node.host())),
                    node.port());
        } catch (UnknownHostException e) {
            throw new RedisException("it names a node that has no usable address", e);
        }
        StatefulRedisConnection<byte[], byte[]> open =
                client.connect(ByteArrayCodec.INSTANCE, address.uri(new Endpoint(name, node.port())));
        certifiedName = name;
        return open;
    }

    private static boolean isIpAddress(String host) {
        return NetUtil.isValidIpV4Address(host) || NetUtil.isValidIpV6Address(host);
    }

    /** A node that has given up its last tag may go away. */
    boolean connected() {
        for (Map.Entry<Endpoint, StatefulRedisConnection<byte[], byte[]>> entry : connections.entrySet()) {
            if (!entry.getValue().isOpen() && masters.contains(entry.getKey())) {
                return false;
            }
        }
        return !masters.isEmpty();
    }

    void disconnect() {
        masters.clear();
        connections.values().forEach(StatefulRedisConnection::close);
        connections.clear();
    }

    @Override
    public void close() {
        disconnect();
        client.shutdown(Duration.ZERO, Duration.ofSeconds(1));
        resources.shutdown(0, 1, TimeUnit.SECONDS).awaitUninterruptibly(1, TimeUnit.SECONDS);
    }
}
