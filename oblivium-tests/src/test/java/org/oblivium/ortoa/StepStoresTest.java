package org.oblivium.ortoa;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.contract.Faults;
import org.oblivium.contract.Model;
import org.oblivium.contract.Simulation;
import org.oblivium.contract.Subject;
import org.oblivium.crypto.MasterKey;
import org.oblivium.crypto.Tls;
import org.oblivium.harness.Await;
import org.oblivium.harness.Cable;
import org.oblivium.harness.Client;
import org.oblivium.harness.Redis;
import org.oblivium.io.Failure;
import org.oblivium.proxy.Oblivium;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.storagenode.NodeSettings;
import org.oblivium.proxy.storagenode.StorageNode;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.SchemeProvider;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.Settings;
import org.oblivium.spi.StoreNeed;
import org.oblivium.store.Batch;
import org.oblivium.store.MemoryStore;
import org.oblivium.store.NodeCommand;
import org.oblivium.store.Reading;
import org.oblivium.store.RedisAddress;
import org.oblivium.store.RedisStepStore;
import org.oblivium.store.RedisStore;
import org.oblivium.store.RedisStores;
import org.oblivium.store.SteppingStore;
import org.oblivium.store.Store;
import org.oblivium.store.StoreException;
import org.oblivium.store.internal.PreparingStore;

/** The Lua script and the storage node over a real Redis, under the simulation's faults and with bad input. */
class StepStoresTest {
    private static final Geometry GEOMETRY = new Geometry(64, 16);
    private static final MasterKey KEY = MasterKey.generate(new SecureRandom());

    private static Redis redis;

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    @BeforeAll
    static void startRedis() {
        redis = new Redis().start();
    }

    @AfterAll
    static void stopRedis() {
        redis.close();
    }

    @AfterEach
    void cleanUp() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
        redis.call("FLUSHALL");
    }

    @Test
    void theScriptAndTheNodeCanTakeOverFromEachOtherAtAnyCrash() {
        Simulation simulation = new Simulation(Subject.of("ortoa"), GEOMETRY, 1);
        List<Store> stores = List.of(store(redis.uri(), "lbl", null), store(uri(node("", null)), "lbl", null));
        simulation.realStore = stores.get(0);
        Model model = new Model(simulation.start(), 1);
        SplittableRandom random = new SplittableRandom(1);
        for (int crash = 1; crash <= 40; crash++) {
            simulation.faults.disconnectIn(random.nextInt(30));
            simulation.faults.crashIn(random.nextInt(40));
            assertThatThrownBy(() -> model.run(1000)).isInstanceOf(Faults.Crash.class);
            simulation.realStore = stores.get(crash % 2);
            model.recover();
        }
        simulation.faults.clear();
        assertThat(model.readAll()).isEmpty();
        assertThat(stores).extracting(Store::scripted).containsExactly(true, false);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRedisThatForgetsIsHealedAndADamagedObjectCostsOneBlock(boolean scripted) {
        Simulation simulation = new Simulation(Subject.of("ortoa"), GEOMETRY, 1);
        simulation.realStore = store(scripted ? redis.uri() : uri(node("", null)), "lbl", null);
        Model model = new Model(simulation.start(), 1);
        model.fill();
        model.run(10);
        redis.call("FLUSHALL");
        redis.call("SCRIPT", "FLUSH");
        assertThat(model.readAll()).isEmpty();

        List<?> keys = ((List<?>) redis.call("KEYS", "*"))
                .stream()
                        .filter(key -> !key.toString().matches("(?s)test:(fence|\0{12}.*)"))
                        .toList();
        assertThat(keys).hasSize(GEOMETRY.capacity());
        redis.call("DEL", keys.get(0));
        redis.call("SET", keys.get(1), "short");
        redis.call("SETRANGE", keys.get(2), 100, "changed");
        redis.call("DEL", keys.get(3));
        redis.call("LPUSH", keys.get(3), "another type");
        assertThat(model.readAll()).hasSize(4);
        model.fill();
        assertThat(model.readAll()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aBatchBehindTheFenceChangesNothing(boolean scripted) throws StoreException {
        String address = scripted ? redis.uri() : uri(node("", null));
        Store deposed = store(address, "lbl", null);
        Store leader = store(address, "lbl", null);
        byte[] label = "a label of 16 b.".getBytes(US_ASCII);
        deposed.read(label);
        leader.read(label);
        leader.write(Batch.EMPTY, new byte[] {1});
        leader.read(label);
        deposed.write(new Batch(label, new byte[need("lbl").payloadBytes()], label), new byte[] {2});
        Reading after = deposed.read(label);
        assertThat(after.fence()).containsExactly(1);
        assertThat(after.objects()).containsOnlyNulls();
    }

    @Test
    void aPreparedBatchChangesNothingOnceTheFenceHasMoved() throws StoreException {
        String address = uri(node("", null));
        PreparingStore deposed = (PreparingStore) store(address, "lbl", null);
        Store leader = store(address, "lbl", null);
        byte[] label = "a label of 16 b.".getBytes(US_ASCII);
        deposed.read(label);
        redis.call("CONFIG", "RESETSTAT");
        deposed.prepare(label);
        Await.until(
                "the node has read the object and the note",
                () -> redis.call("INFO", "commandstats").toString().contains("cmdstat_mget:calls=2,"));

        leader.read(label);
        leader.write(Batch.EMPTY, new byte[] {1});
        leader.read(label);
        deposed.write(new Batch(label, new byte[need("lbl").payloadBytes()], label), new byte[] {2});

        Reading after = deposed.read(label);
        assertThat(after.fence()).containsExactly(1);
        assertThat(after.objects()).containsOnlyNulls();
    }

    @Test
    void aNodeThatCannotPrepareStillServes(@TempDir Path folder) {
        Cable cable = cableTo(node("", null));
        AtomicBoolean asked = new AtomicBoolean();
        cable.rewritesRequests = bytes -> {
            asked.compareAndSet(false, bytes.contains("OBLIVIUM.PREPARE"));
            return bytes.replace("OBLIVIUM.PREPARE", "OBLIVIUM.UNKNOWN");
        };
        Map<String, String> settings = Map.of(
                "scheme",
                "ortoa",
                "backend",
                "redis://127.0.0.1:" + cable.port(),
                "capacity",
                "64",
                "block-size",
                "16");
        try (Oblivium proxy = Oblivium.start(folder, settings);
                Client client = new Client(proxy.port())) {
            assertThat(client.pipeline(Collections.nCopies(200, List.of("INCR", "count"))))
                    .endsWith(200L);
        }
        assertThat(asked).isTrue();
    }

    @Test
    void aGreetingCountsOnlyIfItsReplyIsOk() {
        Cable cable = cableTo(node("", null));
        cable.rewritesRequests = bytes -> {
            cable.rewritesReplies = bytes.contains("OBLIVIUM.PREPARE") ? reply -> "+QUEUED\r\n" : null;
            return bytes;
        };
        Store store = store("redis://127.0.0.1:" + cable.port(), "lbl", null);

        assertThatThrownBy(() -> store.read(new byte[0])).hasStackTraceContaining("something other than OK");
    }

    private Cable cableTo(StorageNode node) {
        Cable cable = new Cable("127.0.0.1", 0, URI.create(uri(node)).getPort());
        opened.push(cable);
        return cable;
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3, 8})
    void severalThreadsLeaveTheSameResultsAsOne(int threads) throws StoreException {
        StoreNeed.Stepped need = need("lbl");
        Store alone = new SteppingStore(
                new MemoryStore(), need.objectBytes(), () -> need.step().open(null));
        SteppingStore shared = new SteppingStore(
                RedisStores.forObjects(RedisAddress.parse("backend", redis.uri()), "test", need.objectBytes()),
                need.objectBytes(),
                () -> need.step().open(null),
                threads);
        opened.push(shared);
        SplittableRandom random = new SplittableRandom(threads);
        alone.read(new byte[0]);
        shared.read(new byte[0]);
        for (byte number = 1; number <= 3; number++) {
            // Each object has a run of requests, so that the threads' shares would cut through some.
            ByteBuffer labels = ByteBuffer.allocate(600 * Store.LABEL_BYTES);
            random.ints(600, 1, 40)
                    .sorted()
                    .forEach(name -> labels.putLong(name).putLong(0));
            byte[] requests = new byte[600 * need.payloadBytes()];
            random.nextBytes(requests);
            Batch batch = new Batch(labels.array(), requests, number == 1 ? labels.array() : new byte[0]);
            byte[] fence = ByteBuffer.allocate(25).put((byte) 1).put(24, number).array();

            shared.prepare(batch.labels());
            shared.write(batch, fence);
            alone.write(batch, fence);

            List<byte[]> expected = alone.read(batch.labels()).objects();
            assertThat(expected).doesNotContainNull();
            assertThat(shared.read(batch.labels()).objects()).as("from memory").containsExactlyElementsOf(expected);
            assertThat(shared.read(batch.labels()).objects()).as("from Redis").containsExactlyElementsOf(expected);
        }
    }

    @Test
    void aServerThatCannotCarryTheSchemeIsRefusedWithTheReason() {
        assertRefused(store(redis.uri(), "fhe", null), "start 'oblivium storage-node'");
        assertRefused(store(uri(node("", null)), "tee", KEY), "needs a node that holds the key");
        assertRefused(store(uri(node("", MasterKey.generate(new SecureRandom()))), "tee", KEY), "holds another key");
        MasterKey another = MasterKey.generate(new SecureRandom()).nodeKey();
        assertRefused(store(uri(node("", null, another)), "tee", KEY), "holds another key");
        RedisStore plain = new RedisStore(uri(node("", null)), "test");
        opened.push(plain);
        assertRefused(plain, "this is a storage node");
        redis.call("ACL", "SETUSER", "limited", "on", ">secret", "~*", "+@all", "-@scripting");
        assertRefused(store(redis.uri().replace("//", "//limited:secret@"), "lbl", null), "does not allow Lua scripts");
    }

    @Test
    void theNodeWantsItsPasswordAndSurvivesBadCommands() throws StoreException {
        StorageNode node = node("secret", null);
        try (Client client = new Client(node.port())) {
            assertThat(client.text("OBLIVIUM.READ", "")).startsWith("-NOAUTH");
            assertThat(client.text("AUTH", "guess")).startsWith("-WRONGPASS");
            assertThat(client.call("AUTH", "secret")).isEqualTo(Client.OK);
            assertThat(client.text("OBLIVIUM.READ", "")).contains("no store is open");
            assertThat(client.text("OBLIVIUM.OPEN", 2)).contains("format version 2");
            assertThat(client.text("OBLIVIUM.OPEN", 1, "test", "ortoa-lbl/2", 16, "", ""))
                    .contains("does not have");
            assertThat(client.text("OBLIVIUM.OPEN", 1, "test", "ortoa-lbl/1", "x", "", ""))
                    .startsWith("-ERR");
            assertThat(client.call("OBLIVIUM.OPEN", 1, "test", "ortoa-lbl/1", 16, "", ""))
                    .isEqualTo(Client.OK);
            assertThat(client.text("OBLIVIUM.READ", "odd")).startsWith("-ERR");
            assertThat(client.text("OBLIVIUM.PREPARE", "odd")).startsWith("-ERR");
            assertThat(client.text("OBLIVIUM.PREPARE")).startsWith("-ERR");
            assertThat(client.text("OBLIVIUM.STEP", "fence", "l".repeat(16), "", "short"))
                    .startsWith("-ERR");
            assertThat(client.text("OBLIVIUM.STEP", "fence", "l".repeat(32), "", "r".repeat(33)))
                    .startsWith("-ERR");
            assertThat(client.sendRaw("*1\r\n?3\r\n").readToEnd()).contains("Protocol error");
        }
        store(uri(node).replace("//", "//:secret@"), "lbl", null).read(new byte[0]);
    }

    @ParameterizedTest
    @CsvSource({
        "sqoram,redis://127.0.0.1:1,does not hide its reads",
        "sqoram,embedded,does not hide its reads",
        "sqoram,file:,must name a file",
        "ortoa,file:volume,runs no step",
        "waffle,file:volume,only numbered slots"
    })
    void aKindOfStoreThatCannotCarryTheSchemeIsABadSetting(String scheme, String backend, String reason) {
        assertThatThrownBy(() -> new Config(Map.of("scheme", scheme, "backend", backend)).layout(Map.of()))
                .isInstanceOf(SettingException.class)
                .hasMessageContaining(reason);
    }

    private static void assertRefused(Store store, String reason) {
        assertThatThrownBy(() -> store.read(new byte[0]))
                .isInstanceOf(Failure.class)
                .hasMessageContaining(reason);
    }

    private static StoreNeed.Stepped need(String variant) {
        return (StoreNeed.Stepped) SchemeProvider.installed()
                .get("ortoa")
                .configure(GEOMETRY, new Settings(Map.of("ortoa.variant", variant)))
                .store();
    }

    private Store store(String address, String variant, MasterKey key) {
        StoreNeed.Stepped need = need(variant);
        String purpose = need.step().keyPurpose();
        SecureRandom entropy = new SecureRandom();
        NodeCommand.KeyClaim claim = key == null
                ? NodeCommand.KeyClaim.NONE
                : NodeCommand.KeyClaim.of("s", key.scope("s").schemeSealer(purpose, entropy))
                        .with(key.scope("s").wrapSchemeKey(purpose, key.nodeKey(), entropy));
        Store store = new RedisStepStore(RedisAddress.parse("backend", address), "test", need, () -> claim);
        opened.push(store);
        return store;
    }

    private StorageNode node(String password, MasterKey key) {
        return node(password, key, null);
    }

    private StorageNode node(String password, MasterKey key, MasterKey nodeKey) {
        StorageNode node = new StorageNode(new NodeSettings(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                Tls.NONE,
                RedisAddress.parse("backend", redis.uri()),
                password,
                key,
                nodeKey));
        opened.push(node);
        new Thread(node::serve).start();
        return node;
    }

    private static String uri(StorageNode node) {
        return "redis://127.0.0.1:" + node.port();
    }
}
