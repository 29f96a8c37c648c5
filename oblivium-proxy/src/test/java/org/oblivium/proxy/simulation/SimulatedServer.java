package org.oblivium.proxy.simulation;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.command.Connection;
import org.oblivium.proxy.command.Host;
import org.oblivium.proxy.command.Instance;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.Scheduler;
import org.oblivium.proxy.command.Session;
import org.oblivium.proxy.config.Option;
import org.oblivium.proxy.family.Families;
import org.oblivium.proxy.family.Tunables;
import org.oblivium.proxy.internal.MemoryBudget;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.keyspace.KeyspaceLimits;
import org.oblivium.proxy.text.Text;
import org.oblivium.proxy.text.Words;
import org.oblivium.spi.Geometry;

/** The real scheduler, commands and keyspace over a simulation, so that a test decides when each commit happens. */
public final class SimulatedServer implements Host {
    public final SimulatedRounds simulation;
    public final CommandTable table = Families.table();

    /** The accesses in each round so far. */
    public final List<Integer> rounds = new ArrayList<>();

    public long now = 1_000_000;
    public long pipelineBytes = 1 << 26;
    public MemoryBudget budget = MemoryBudget.unlimited();
    public List<byte[]> placedKeys = List.of();

    /** If it is present, small values share blocks, and this many bytes of them may be stranded. */
    public OptionalLong packing = OptionalLong.empty();

    public Scheduler scheduler;

    public Instance instance;
    public Keyspace keyspace;

    /** The blocks of those accesses. */
    public final List<Integer> blocks = new ArrayList<>();

    public SimulatedServer(Geometry geometry) {
        this(new SimulatedRounds("encrypt-only", geometry));
    }

    public SimulatedServer(SimulatedRounds simulation) {
        this.simulation = simulation;
        simulation.fetches = round -> {
            rounds.add(round.size());
            blocks.addAll(round);
        };
    }

    /** Lets small values share blocks from the next start on. */
    public SimulatedServer packed() {
        packing = OptionalLong.of(1 << 20);
        return this;
    }

    public SimulatedServer start() {
        simulation.start();
        instance = new Instance(
                table,
                this,
                () -> Instant.ofEpochMilli(now),
                new SplittableRandom(1),
                new SimpleMeterRegistry(),
                budget);
        Map.of("lua-time-limit", "5000", "lua-time-floor", "0", "lua-memory-limit", "64mb")
                .forEach((name, value) -> Tunables.check(instance, name, value).run());
        scheduler = new Scheduler(instance, pipelineBytes);
        keyspace = openKeyspace();
        scheduler.attach(keyspace);
        return this;
    }

    /** Opens the keyspace that is on the simulation's blocks, as a node does when it starts to serve. */
    public Keyspace openKeyspace() {
        KeyspaceLimits limits = new KeyspaceLimits(1 << 16, 1 << 26, 1 << 28, 1 << 30);
        return new Keyspace(
                simulation.blocks(),
                limits,
                (in, out) -> System.arraycopy(in, 0, out, 0, in.length),
                placedKeys,
                packing);
    }

    /** Splits an inline command into its words. */
    public static byte[][] words(String command) {
        return Words.split(Text.bytes(command)).toArray(byte[][]::new);
    }

    public final class Caller implements Connection {
        public final List<String> replies = new ArrayList<>();
        public final Session session = instance.clients().admit(this);
        public boolean paused;
        public boolean closed;
        public boolean relayed;
        public int unanswered;

        /** Hears when a relayed command has run. */
        public Runnable onRan = () -> {};

        /** Sends inline commands, separated by semicolons. */
        public Caller send(String commands) {
            for (String command : commands.split("; ")) {
                unanswered++;
                scheduler.submit(session, words(command));
            }
            return this;
        }

        /** Sends commands, runs everything, and returns their replies. */
        public List<String> call(String commands) {
            replies.clear();
            rounds.clear();
            send(commands);
            simulation.runUntilIdle();
            return List.copyOf(replies);
        }

        @Override
        public void send(Reply reply, int protocol) {
            unanswered--;
            replies.add(show(reply));
        }

        @Override
        public void ran(Reply reply, int protocol, boolean wrote) {
            onRan.run();
        }

        @Override
        public void pause(boolean pause) {
            paused = pause;
        }

        @Override
        public boolean relayed() {
            return relayed;
        }

        @Override
        public void flush() {}

        @Override
        public void finish() {
            closed = true;
        }

        @Override
        public void abort() {
            closed = true;
        }

        @Override
        public String remoteAddress() {
            return "127.0.0.1:1";
        }

        @Override
        public String localAddress() {
            return "127.0.0.1:2";
        }

        @Override
        public long unsentBytes() {
            return 0;
        }
    }

    public Caller connect() {
        return new Caller();
    }

    public int usedBlocks() {
        return instance.census().usedBlocks();
    }

    private static String show(Reply reply) {
        if (reply instanceof Reply.Aggregate aggregate) {
            return aggregate.items().stream()
                    .map(SimulatedServer::show)
                    .toList()
                    .toString();
        } else if (reply instanceof Reply.Bulk bulk) {
            return Text.of(bulk.bytes());
        } else if (reply instanceof Reply.Int number) {
            return Long.toString(number.value());
        } else if (reply instanceof Reply.Status status) {
            return status.text();
        } else if (reply instanceof Reply.Failed error) {
            return "-" + error.text();
        }
        return reply instanceof Reply.Null ? "nil" : reply.toString();
    }

    @Override
    public int port() {
        return 2;
    }

    @Override
    public boolean loopbackOnly() {
        return true;
    }

    @Override
    public Map<String, String> settings() {
        return Arrays.stream(Option.values())
                .filter(option -> Tunables.NAMES.contains(option.word()))
                .collect(Collectors.toMap(Option::word, Option::fallback));
    }

    @Override
    public Map<String, String> status() {
        return Map.of();
    }

    @Override
    public void shutDown() {
        throw new UnsupportedOperationException();
    }
}
