package org.oblivium.proxy.audit.trace;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.ObjIntConsumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.MasterKey;
import org.oblivium.proxy.audit.recording.Rig;
import org.oblivium.proxy.audit.workload.Kind;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.command.Connection;
import org.oblivium.proxy.command.Host;
import org.oblivium.proxy.command.Instance;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.Scheduler;
import org.oblivium.proxy.command.Session;
import org.oblivium.proxy.keyspace.Keyspace;
import org.oblivium.proxy.keyspace.KeyspaceLimits;
import org.oblivium.spi.Blueprint;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.StoreNeed;

/** The real commands and keyspace with no sockets. Commands run one at a time, and their replies are dropped. */
final class OfflineServer implements Host, Connection {
    private static final int CAPACITY = 1 << 22;
    private static final int ROUND_ACCESSES = 1024;
    private static final int MAX_COMMAND_BYTES = 16 << 20;
    private static final KeyspaceLimits LIMITS =
            new KeyspaceLimits(64 << 10, MAX_COMMAND_BYTES, MAX_COMMAND_BYTES, 64 << 20);

    private final PlainArray array;
    private final Rig rig;
    private final Instance instance;
    private final Scheduler scheduler;
    private Session session;
    private long epochSecond;
    private @Nullable Reply reply;

    OfflineServer(CommandTable table, int blockSize, ObjIntConsumer<Kind> listener) {
        array = new PlainArray(blockSize, this::inMemory, listener);
        Blueprint blueprint = new Blueprint(ROUND_ACCESSES, new StoreNeed.Labelled(blockSize), context -> array);
        rig = new Rig(new Geometry(CAPACITY, blockSize), blueprint, UnaryOperator.identity(), new double[0], 0);
        SplittableRandom random = new SplittableRandom(0);
        instance =
                new Instance(table, this, () -> Instant.ofEpochSecond(epochSecond), random, new SimpleMeterRegistry());
        scheduler = new Scheduler(instance, MAX_COMMAND_BYTES);
        scheduler.attach(
                new Keyspace(rig.blocks(), LIMITS, MasterKey.generate(random).prf("names"), List.of()));
        session = requireNonNull(instance.clients().admit(this));
    }

    /** Runs a command to its end, and returns false if it was refused. One that would block is given up. */
    boolean run(TraceLine line) {
        epochSecond = Math.max(epochSecond, line.epochSecond());
        reply = null;
        session.select(line.database());
        scheduler.submit(session, line.words());
        rig.drain();
        if (reply == null) {
            scheduler.end(session);
            rig.drain();
            session = requireNonNull(instance.clients().admit(this));
        }
        return !(reply instanceof Reply.Failed);
    }

    long heldBytes() {
        return array.heldBytes() + instance.census().directoryBytes();
    }

    private boolean inMemory(int block) {
        return rig.blocks().peek(block) != null;
    }

    @Override
    public void send(Reply sent, int protocol) {
        reply = sent;
    }

    @Override
    public void flush() {}

    @Override
    public void pause(boolean paused) {}

    @Override
    public void finish() {}

    @Override
    public void abort() {}

    @Override
    public String remoteAddress() {
        return "trace:0";
    }

    @Override
    public String localAddress() {
        return "audit:0";
    }

    @Override
    public long unsentBytes() {
        return 0;
    }

    @Override
    public int port() {
        return 0;
    }

    @Override
    public boolean loopbackOnly() {
        return true;
    }

    @Override
    public Map<String, String> settings() {
        return Map.of();
    }

    @Override
    public Map<String, String> status() {
        return Map.of();
    }

    @Override
    public void shutDown() {
        throw new UnsupportedOperationException("only commands with keys are replayed");
    }
}
