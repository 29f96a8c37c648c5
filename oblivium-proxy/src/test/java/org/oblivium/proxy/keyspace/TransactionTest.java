package org.oblivium.proxy.keyspace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.oblivium.proxy.simulation.Seeds;
import org.oblivium.proxy.simulation.SimulatedServer;
import org.oblivium.proxy.text.Text;
import org.oblivium.round.Lease;
import org.oblivium.spi.Geometry;

/** The keyspace through its own interface, without commands. Blocks have 32 bytes, so most values span several. */
class TransactionTest {
    private static final int CAPACITY = 2048;

    private final SimulatedServer server = new SimulatedServer(new Geometry(CAPACITY, 32)).start();

    @Test
    void aStringIsAPlainArrayOfBytesAcrossRestarts() {
        Seeds.forEach(3, seed -> {
            SplittableRandom random = new SplittableRandom(seed);
            run(transaction -> open(transaction, "s").delete());
            byte[] model = {};
            for (int i = 0; i < 60; i++) {
                int offset = random.nextInt(model.length + 70);
                byte[] bytes = new byte[1 + random.nextInt(80)];
                random.nextBytes(bytes);
                model = Arrays.copyOf(model, Math.max(model.length, offset + bytes.length));
                System.arraycopy(bytes, 0, model, offset, bytes.length);

                run(transaction -> open(transaction, "s").string().write(offset, bytes));
                restartSometimes(random);

                assertThat(read("s")).isEqualTo(Text.of(model));
            }
            assertThat(server.usedBlocks()).isEqualTo((model.length + 31) / 32);
        });
    }

    @Test
    void aPagedMapIsASortedMapWhilePagesSplitAndMerge() {
        Seeds.forEach(3, seed -> {
            SplittableRandom random = new SplittableRandom(seed);
            TreeMap<String, String> model = new TreeMap<>();
            for (int i = 0; i < 200; i++) {
                String key = "k" + random.nextInt(60);
                boolean growing = random.nextInt(200) > i;
                String value = "v".repeat(random.nextInt(8) == 0 ? 70 : random.nextInt(6));
                model.compute(key, (unused, old) -> growing ? value : null);

                run(transaction -> {
                    PagedMap map = open(transaction, "m").collection(ValueType.HASH);
                    if (growing) {
                        map.put(Text.bytes(key), Text.bytes(value));
                    } else {
                        map.remove(Text.bytes(key));
                    }
                    map.save();
                });
                restartSometimes(random);

                run(transaction -> {
                    PagedMap map = open(transaction, "m").collection(ValueType.HASH);
                    assertThat(map.range(0, map.size()))
                            .map(item -> Map.entry(Text.of(item.key()), Text.of(item.value())))
                            .containsExactlyElementsOf(model.entrySet());
                    assertThat(map.rank(Text.bytes(key)))
                            .isEqualTo(model.headMap(key).size());
                });
            }
            run(transaction -> open(transaction, "m").delete());
            assertThat(server.usedBlocks()).isZero();
        });
    }

    @Test
    void aRollbackUndoesWhatFollowsItsSavepointAndNothingElse() {
        List<String> heard = new ArrayList<>();

        run(transaction -> {
            open(transaction, "kept").setString(Text.bytes("first"));
            transaction.afterwards(() -> heard.add("kept"));
            int savepoint = transaction.savepoint();
            open(transaction, "kept").delete();
            open(transaction, "undone").setString(new byte[100]);
            transaction.afterwards(() -> heard.add("applied"));
            transaction.onRollback(() -> heard.add("undone"));
            transaction.rollBackTo(savepoint);
        });

        assertThat(heard).containsExactly("undone", "kept");
        assertThat(List.of(read("kept"), read("undone"))).containsExactly("first", "");
        assertThat(server.usedBlocks()).isEqualTo(1);
    }

    @Test
    void anAttemptThatFaultsAsksForAllOfAValuesBlocksAtOnce() {
        run(transaction -> open(transaction, "s").setString(new byte[100]));
        server.rounds.clear();

        Footprint footprint = run(transaction -> open(transaction, "s").string().read());

        assertThat(footprint.fetches()).isEqualTo(1);
        assertThat(server.rounds).startsWith(4);
    }

    @Test
    void aValueThatDoesNotFitIsRefusedAndTheOldOneStays() {
        run(transaction -> open(transaction, "s").setString(Text.bytes("old")));

        run(transaction -> {
            assertThatThrownBy(() -> open(transaction, "s").setString(new byte[32 * CAPACITY + 1]))
                    .isInstanceOf(Refusal.class)
                    .hasMessageStartingWith("OOM");
            transaction.rollBackTo(0);
        });

        assertThat(read("s")).isEqualTo("old");
        assertThat(server.usedBlocks()).isEqualTo(1);
    }

    private void restartSometimes(SplittableRandom random) {
        if (random.nextInt(20) == 0) {
            server.start();
        }
    }

    private static Key open(Transaction transaction, String name) {
        return transaction.open(0, Text.bytes(name));
    }

    private String read(String name) {
        String[] value = new String[1];
        run(transaction -> value[0] = Text.of(open(transaction, name).string().read()));
        return value[0];
    }

    /** Makes attempts until one finds all its blocks, and commits that one. */
    private Footprint run(Consumer<Transaction> work) {
        Lease lease = server.simulation.blocks().lease(Lease.Owner.whenReleased(() -> {}));
        Footprint footprint = new Footprint(lease, false);
        while (true) {
            assertThat(footprint.fetches()).as("fetches of one piece of work").isLessThan(10);
            Transaction transaction = server.keyspace.begin(footprint, server.now, Eviction.NOEVICTION);
            try {
                work.accept(transaction);
                transaction.apply();
                lease.close();
                return footprint;
            } catch (Fault fault) {
                transaction.plan();
            } finally {
                server.simulation.runUntilIdle();
            }
        }
    }
}
