package org.oblivium.differential;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;
import static org.oblivium.differential.Differences.brief;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.oblivium.contract.Seeds;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.proxy.command.Command;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.family.Families;
import org.oblivium.proxy.text.Text;

/**
 * Real Redis is the oracle. Seeded random commands go to it and to the proxy, in pipelines of random depth, and the
 * replies must agree. Blocks are tiny, so that most values span several.
 */
class DifferentialTest {
    private static final int COMMANDS_PER_TEMPLATE = Integer.getInteger("oblivium.commands", 60);

    /** Commands that two servers cannot be compared on, and the test that covers each. */
    private static final Map<String, List<String>> TESTED_ELSEWHERE = Map.of(
            "endtoend/LifecycleTest",
            List.of("shutdown"),
            "endtoend/ProtocolTest",
            List.of("quit", "client|reply"),
            "endtoend/ServerCommandsTest",
            List.of("config|rewrite"),
            "endtoend/AccessTest",
            List.of("acl|load", "acl|save"),
            "endtoend/PayloadsTest",
            List.of("bgsave", "bgrewriteaof"),
            "shards/RoutingTest",
            List.of("oblivium|may-multi"),
            "group/GroupLifecycleTest",
            List.of("oblivium|cluster"),
            "endtoend/UpkeepTest",
            List.of(
                    "oblivium|backup",
                    "oblivium|verify",
                    "oblivium|migrate",
                    "oblivium|task",
                    "oblivium|fetch",
                    "oblivium|cancel",
                    "oblivium|help"));

    @AutoClose
    static final Redis REDIS = new Redis().start();

    @AutoClose
    static final Redis STORE = new Redis().start();

    @AutoClose
    static final Proxy PROXY = new Proxy(
                    "backend=" + STORE.uri(),
                    "capacity=65536",
                    "block-size=" + Integer.getInteger("oblivium.block-size", 32))
            .start();

    /** Each family with the commands on keys, and then all together. {@code -Doblivium.family=NAME} picks one. */
    static Stream<Object[]> runs() {
        return Stream.concat(
                        Grammar.families().stream().map(family -> List.of(family, "keys")),
                        Stream.of(Grammar.families()))
                .filter(families -> families.size() == 2 || System.getProperty("oblivium.family") == null)
                .filter(families -> families.get(0).equals(System.getProperty("oblivium.family", families.get(0))))
                .flatMap(families -> Stream.of(2, 3).map(protocol -> new Object[] {families, protocol}));
    }

    @ParameterizedTest(name = "{0} in RESP{1}")
    @MethodSource("runs")
    void repliesMatchRedis(List<String> families, int protocol) {
        Grammar grammar = new Grammar(families);
        Seeds.forEach(1, seed -> {
            try (Client redis = REDIS.client();
                    Client proxy = PROXY.client()) {
                for (Client client : List.of(redis, proxy)) {
                    client.pipeline(
                            List.of(List.of("HELLO", protocol), List.of("FLUSHALL"), List.of("FUNCTION", "FLUSH")));
                }
                assertThat(proxy.info("used_blocks")).isEqualTo("0");
                Differences.assertNone(
                        grammar, COMMANDS_PER_TEMPLATE, new SplittableRandom(10 * seed + protocol), redis, proxy);
            }
        });
    }

    @Test
    void everyCommandInTheTableIsTested() throws IOException {
        CommandTable table = Families.table();
        Set<String> untested = table.all().stream()
                .filter(command -> command.handler() != null && !command.group().equals(Command.REFUSED))
                .map(Command::name)
                .collect(Collectors.toCollection(TreeSet::new));
        Grammar grammar = new Grammar(Grammar.families());
        SplittableRandom random = new SplittableRandom(1);
        for (int i = 0; i < 200 * grammar.size(); i++) {
            for (Grammar.Step step : grammar.next(random)) {
                Command command =
                        table.find(step.words().stream().map(Text::bytes).toArray(byte[][]::new));
                untested.remove(command == null ? "" : command.name());
            }
        }
        for (var test : TESTED_ELSEWHERE.entrySet()) {
            String source = Files.readString(
                    Proxy.ROOT.resolve("oblivium-tests/src/test/java/org/oblivium/" + test.getKey() + ".java"));
            for (String name : test.getValue()) {
                assertThat(source.toLowerCase(Locale.ROOT)).contains(name.split("\\|"));
                untested.remove(name);
            }
        }
        assertThat(untested).as("commands with no test").isEmpty();
    }

    /** For random commands of every family, both servers are asked what several users may do. */
    @Test
    void permissionsMatchRedis() {
        List<String> users = List.of(
                "+@all %R~*",
                "+@all %W~*",
                "+@all ~k[1-3] &k1",
                "+@all %R~k[1-4] %W~k[3-6]",
                "~* +@all -@write +set -client +client|id",
                "+@read +@fast -@string ~k? +select|0",
                "(+@all ~k[12]) (+@list +@set %W~*) (+@hash ~k*)");
        Grammar grammar = new Grammar(Grammar.families());
        SplittableRandom random = new SplittableRandom(1);
        try (Client redis = REDIS.client();
                Client proxy = PROXY.client()) {
            List<List<String>> commands = Stream.generate(() -> grammar.next(random))
                    .limit(10L * grammar.size())
                    .flatMap(List::stream)
                    .map(Grammar.Step::words)
                    // A malformed command is refused anyway, and the two may look for its keys in different places.
                    .filter(words -> {
                        Object[] question = Stream.concat(Stream.of("COMMAND", "GETKEYS"), words.stream())
                                .toArray();
                        return !words.get(0).equalsIgnoreCase("bitfield")
                                ? !redis.text(question).startsWith("-ERR Invalid")
                                : !Client.isError(redis.call(words.toArray()));
                    })
                    .toList();
            Map<String, String> differences = new TreeMap<>();
            for (String rules : users) {
                List<List<String>> script =
                        new ArrayList<>(List.of(List.of(("ACL SETUSER asked reset " + rules).split(" "))));
                commands.forEach(words -> script.add(Stream.concat(Stream.of("ACL", "DRYRUN", "asked"), words.stream())
                        .toList()));
                script.add(List.of("ACL", "DELUSER", "asked"));
                List<Object> expected = redis.pipeline(script);
                List<Object> actual = proxy.pipeline(script);
                assertThat(expected)
                        .contains(Client.OK)
                        .anyMatch(reply -> reply.toString().startsWith("This user has no permissions"));
                IntStream.range(0, script.size())
                        .filter(i -> !expected.get(i).equals(actual.get(i)))
                        .forEach(i -> differences.putIfAbsent(
                                script.get(i).get(3),
                                rules + brief(script.get(i)) + brief(expected.get(i)) + ", not " + brief(actual.get(i))
                                        + "\n"));
            }
            assertThat(differences).isEmpty();
        }
    }

    @Test
    void aCommandThatMakesNoSenseHereSaysSo() {
        assertThat(Families.table().all().stream()
                        .filter(command -> command.group().equals(Command.REFUSED)))
                .isNotEmpty()
                .allSatisfy(command -> assertThat(PROXY.call(command.name(), "x"))
                        .asString()
                        .matches("-ERR (Oblivium has no .*|This instance has cluster support disabled)"));
    }

    @Test
    void theTableDescribesEachCommandAsRedisDoes() {
        try (Client redis = REDIS.client();
                Client proxy = PROXY.client()) {
            assertSoftly(softly -> Families.table().all().stream()
                    .filter(command -> !command.group().equals(Command.REFUSED)
                            && !command.name().startsWith("oblivium"))
                    .forEach(command ->
                            softly.assertThat(outline(proxy, command)).isEqualTo(outline(redis, command))));
        }
    }

    /** Name, arity, flags, key positions and ACL categories. */
    private static List<?> outline(Client client, Command command) {
        return ((List<?>) ((List<?>) client.call("COMMAND", "INFO", command.name())).get(0)).subList(0, 7);
    }
}
