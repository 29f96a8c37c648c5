package org.oblivium.ycsb;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.Vector;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.htrace.core.HTraceConfiguration;
import org.apache.htrace.core.Tracer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.oblivium.harness.Outcome;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.ServerProcess;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.DBWrapper;
import site.ycsb.Status;
import site.ycsb.StringByteIterator;
import site.ycsb.measurements.Measurements;
import site.ycsb.measurements.exporter.TextMeasurementsExporter;
import site.ycsb.workloads.CoreWorkload;

class YcsbTest {
    private static final Path MODULE = Proxy.ROOT.resolve("oblivium-ycsb");
    private static final int THREADS = 2;
    private static final int RECORDS = 24;
    private static final int OPERATIONS = 48;
    private static final Map<String, List<String>> USUAL_OPERATIONS = Map.of(
            "a", List.of("READ", "UPDATE", "VERIFY"),
            "b", List.of("READ", "VERIFY"),
            "c", List.of("READ", "VERIFY"),
            "d", List.of("READ", "VERIFY"),
            "e", List.of("SCAN"),
            "f", List.of("READ", "UPDATE", "VERIFY"));

    @AutoClose
    private static final Redis REDIS = new Redis();

    @AutoClose
    private static final Proxy PROXY = new Proxy("block-size=1024");

    @BeforeAll
    static void start() {
        PROXY.with("backend=" + REDIS.start().uri()).start();
        Measurements.setProperties(new Properties());
    }

    @ParameterizedTest
    @CsvSource({"redis, hash", "redis, value", "proxy, hash", "proxy, value"})
    void allSixWorkloadsRunAndReadWhatWasWritten(String server, String layout) throws Exception {
        for (String letter : USUAL_OPERATIONS.keySet()) {
            Properties properties = properties(server, layout, letter, layout + letter);
            CoreWorkload workload = new CoreWorkload();
            workload.init(properties);
            Map<String, Integer> before = outcomes();
            share(properties, RECORDS, db -> workload.doInsert(db, null));
            share(properties, OPERATIONS, db -> workload.doTransaction(db, null));

            Map<String, Integer> outcomes = outcomes();
            before.forEach((outcome, count) -> outcomes.merge(outcome, -count, Integer::sum));
            outcomes.values().removeIf(count -> count == 0);
            assertThat(outcomes.keySet())
                    .as("workload " + letter)
                    .allMatch(outcome -> outcome.endsWith(" OK"))
                    .containsAll(USUAL_OPERATIONS.get(letter).stream()
                            .map(operation -> operation + " OK")
                            .toList());
            assertThat(outcomes.get("INSERT OK")).isGreaterThanOrEqualTo(RECORDS);
        }
    }

    /** YCSB checks no scan, and its updates write what was there already. */
    @ParameterizedTest
    @CsvSource({"redis, hash", "proxy, hash", "proxy, value"})
    void aScanSeesUpdatesAndDeletesInTheOrderOfNames(String server, String layout) throws Exception {
        Properties properties = properties(server, layout, "e", layout);
        properties.putAll(Map.of("fieldcount", "2", "fieldlength", "2"));
        DB db = connect(properties);
        for (String name : List.of("e", "b", "d", "a", "c", "f")) {
            db.insert(layout, name, fields(Map.of("field0", name + "0", "field1", name + "1")));
        }
        db.update(layout, "d", fields(Map.of("field1", "up")));
        assertThat(db.delete(layout, "c")).isEqualTo(Status.OK);

        Vector<HashMap<String, ByteIterator>> records = new Vector<>();
        assertThat(db.scan(layout, "b", 3, null, records)).isEqualTo(Status.OK);
        assertThat(records.stream().map(StringByteIterator::getStringMap))
                .containsExactly(
                        Map.of("field0", "b0", "field1", "b1"),
                        Map.of("field0", "d0", "field1", "up"),
                        Map.of("field0", "e0", "field1", "e1"));
        Map<String, ByteIterator> one = new HashMap<>();
        db.read(layout, "d", Set.of("field1"), one);
        assertThat(StringByteIterator.getStringMap(one)).isEqualTo(Map.of("field1", "up"));
        assertThat(db.read(layout, "c", null, new HashMap<>())).isEqualTo(Status.NOT_FOUND);
        db.cleanup();
    }

    @Test
    void theScriptSucceedsUntilARecordIsAltered() {
        String flags = " -threads 2 -p recordcount=2 -p operationcount=40 -p requestdistribution=uniform"
                + " -p insertorder=ordered -p redis.uri=redis://127.0.0.1:" + PROXY.port;
        assertThat(ycsb("c" + flags).success()).contains("[INSERT], Return=OK, 2", "[VERIFY], Return=OK, 40");

        assertThat(PROXY.text("HSET", "usertable:user1", "field3", "altered")).endsWith("0");
        Outcome altered = ycsb("run c" + flags);
        assertThat(altered.code()).isOne();
        assertThat(altered.output()).endsWith("of VERIFY gave UNEXPECTED_STATE");
    }

    @ParameterizedTest
    @CsvSource({
        "g, workload must be one of",
        "a -p redis.layout=json, redis.layout must be",
        "a -thread 4, unknown flag"
    })
    void aBadFlagGetsOneLine(String arguments, String message) {
        Outcome outcome = ycsb(arguments);
        assertThat(outcome.output()).hasLineCount(1).contains(message);
        assertThat(outcome.code()).isEqualTo(2);
    }

    private static Outcome ycsb(String arguments) {
        return Outcome.of(
                Map.of(),
                Stream.concat(Stream.of(MODULE.resolve("ycsb")), Stream.of(arguments.split(" ")))
                        .toArray());
    }

    private static Map<String, ByteIterator> fields(Map<String, String> values) {
        return StringByteIterator.getByteIteratorMap(values);
    }

    private static Properties properties(String server, String layout, String letter, String table) throws Exception {
        Properties properties = new Properties();
        for (String name : List.of("common", letter)) {
            try (InputStream in = Files.newInputStream(MODULE.resolve("workloads/" + name + ".properties"))) {
                properties.load(in);
            }
        }
        ServerProcess process = server.equals("proxy") ? PROXY : REDIS;
        properties.putAll(Map.of(
                "redis.uri",
                "redis://127.0.0.1:" + process.port,
                "redis.layout",
                layout,
                "table",
                table,
                "maxscanlength",
                "8",
                "recordcount",
                "" + RECORDS,
                "operationcount",
                "" + OPERATIONS));
        return properties;
    }

    private static DB connect(Properties properties) throws Exception {
        DB db = new DBWrapper(
                new RedisBinding(),
                new Tracer.Builder("test").conf(HTraceConfiguration.EMPTY).build());
        db.setProperties(properties);
        db.init();
        return db;
    }

    /** As YCSB's client does, which cannot be run here because it ends the JVM. */
    private static void share(Properties properties, int count, Predicate<DB> operation) throws Exception {
        Callable<Boolean> client = () -> {
            DB db = connect(properties);
            boolean done = IntStream.range(0, count / THREADS).allMatch(i -> operation.test(db));
            db.cleanup();
            return done;
        };
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        try {
            for (Future<Boolean> done : threads.invokeAll(Collections.nCopies(THREADS, client))) {
                assertThat(done.get()).isTrue();
            }
        } finally {
            threads.shutdown();
        }
    }

    /** YCSB's counts since the JVM began, by an operation and its status. */
    private static Map<String, Integer> outcomes() throws Exception {
        ByteArrayOutputStream report = new ByteArrayOutputStream();
        try (TextMeasurementsExporter exporter = new TextMeasurementsExporter(report)) {
            Measurements.getMeasurements().exportMeasurements(exporter);
        }
        Map<String, Integer> counts = new HashMap<>();
        Pattern.compile("\\[(.*)], Return=(.*), (\\d+)")
                .matcher(report.toString(UTF_8))
                .results()
                .forEach(line -> counts.put(line.group(1) + " " + line.group(2), Integer.valueOf(line.group(3))));
        return counts;
    }
}
