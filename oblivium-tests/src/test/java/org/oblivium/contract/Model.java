package org.oblivium.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.oblivium.round.Contents;
import org.oblivium.round.Lease;

/**
 * Random commands against a simulation, checked against a plain array.
 *
 * <p>Each command also journals its own number. After a crash that number says which commands survived: they must be
 * all that were acknowledged, and the array must be exactly what they left, so no command may be torn.
 */
public final class Model {
    record Callbacks(Runnable onFetched, Runnable onReleased) implements Lease.Owner {
        @Override
        public void fetched() {
            onFetched.run();
        }

        @Override
        public void released() {
            onReleased.run();
        }
    }

    private record Undo(int command, int block, byte[] before) {}

    private final Simulation simulation;
    private final SplittableRandom random;
    private final byte[][] array;
    private final Deque<Undo> history = new ArrayDeque<>();
    private int executed;
    private int acknowledged;
    private int unanswered;

    public Model(Simulation simulation, long seed) {
        this.simulation = simulation;
        random = new SplittableRandom(seed);
        array = new byte[simulation.geometry.capacity()][simulation.geometry.blockSize()];
    }

    /** Runs this many commits, with a few commands arriving before each, and now and then a burst. */
    public void run(int commits) {
        for (int i = 0; i < commits; i++) {
            for (int commands = random.nextInt(random.nextInt(8) == 0 ? 20 : 4); commands > 0; commands--) {
                submit();
            }
            simulation.step();
        }
    }

    /** Overwrites every block. */
    public void fill() {
        Lease lease = simulation.blocks().lease(new Callbacks(() -> {}, () -> acknowledged = executed));
        begin();
        IntStream.range(0, array.length).forEach(block -> write(lease, block));
        lease.close();
        simulation.runUntilIdle();
    }

    /** Starts the proxy again, as often as it crashes on the way up. */
    public void recover() {
        while (true) {
            try {
                simulation.start();
                break;
            } catch (Faults.Crash again) {
                continue;
            }
        }
        executed = simulation.blocks().tables().ints("model").get(0);
        assertThat(executed).as("the last command that survived").isGreaterThanOrEqualTo(acknowledged);
        while (!history.isEmpty() && history.peek().command > executed) {
            Undo undo = history.pop();
            array[undo.block] = undo.before;
        }
        unanswered = 0;
    }

    /** Reads every block, and returns those that are reported lost. All others must be right. */
    public List<Integer> readAll() {
        simulation.runUntilIdle();
        assertThat(unanswered).as("commands with no reply").isZero();
        Lease lease = simulation.blocks().lease(new Callbacks(() -> {}, () -> {}));
        List<Contents> all =
                IntStream.range(0, array.length).mapToObj(lease::read).toList();
        lease.close();
        simulation.runUntilIdle();
        assertThat(simulation.blocks().heldAccesses()).isZero();
        List<Integer> lost = new ArrayList<>();
        for (int block = 0; block < array.length; block++) {
            assertThat(simulation.blocks().peek(block))
                    .as("block %d in memory", block)
                    .isNull();
            if (all.get(block).bytes() == null) {
                lost.add(block);
            } else {
                check(block, all.get(block), array[block]);
            }
        }
        return lost;
    }

    private void submit() {
        int hot = Math.min(array.length, random.nextBoolean() ? 4 : array.length);
        int[] blocks = random.ints(1 + random.nextInt(3), 0, hot).toArray();
        Command command = new Command(blocks, random.nextInt(3));
        unanswered++;
        if (command.kind == Command.UPDATE) {
            Arrays.stream(blocks).forEach(command.lease::prefetch);
        } else {
            command.fetched();
        }
    }

    private final class Command implements Lease.Owner {
        static final int READ = 0;
        static final int UPDATE = 2;

        final Lease lease = simulation.blocks().lease(this);
        final List<Runnable> checks = new ArrayList<>();
        final int[] blocks;
        final int kind;
        int number;

        Command(int[] blocks, int kind) {
            this.blocks = blocks;
            this.kind = kind;
        }

        @Override
        public void fetched() {
            number = begin();
            for (int block : blocks) {
                byte[] expected = array[block];
                if (kind == READ) {
                    Contents contents = lease.read(block);
                    checks.add(() -> check(block, contents, expected));
                    continue;
                }
                if (kind == UPDATE) {
                    check(block, simulation.blocks().peek(block), expected);
                }
                write(lease, block);
            }
            assertThat(lease.accesses()).as("accesses paid for").isGreaterThanOrEqualTo(blocks.length);
            lease.close();
        }

        @Override
        public void released() {
            checks.forEach(Runnable::run);
            acknowledged = Math.max(acknowledged, number);
            unanswered--;
        }
    }

    private int begin() {
        simulation.blocks().tables().ints("model").set(0, ++executed);
        return executed;
    }

    private void write(Lease lease, int block) {
        history.push(new Undo(executed, block, array[block]));
        array[block] = new byte[array[block].length];
        random.nextBytes(array[block]);
        lease.write(block, array[block]);
    }

    private static void check(int block, Contents contents, byte[] expected) {
        if (!Arrays.equals(contents.bytes(), expected)) {
            assertThat(contents.bytes()).as("block %d", block).isEqualTo(expected);
        }
    }
}
