package org.oblivium.proxy.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;
import org.oblivium.io.Packer;
import org.oblivium.io.Unpacker;
import org.oblivium.journal.Journal;
import org.oblivium.journal.State;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.config.Option;
import org.oblivium.proxy.config.ShardRole;
import org.oblivium.proxy.state.Generation;
import org.oblivium.raft.Pipe;
import org.oblivium.raft.Pipes;
import org.oblivium.round.Mailboxes;
import org.oblivium.round.RoundDriver;
import org.oblivium.round.RoundMeters;
import org.oblivium.store.BackShard;
import org.slf4j.LoggerFactory;

/**
 * A member of an ORAM shard. While it leads, it runs rounds on the stash shards' requests.
 *
 * <p>The requests of one epoch are let in together, by an {@link EpochBarrier}. The leader of the first ORAM shard also
 * runs the {@link EpochCoordinator}.
 */
final class OramShard implements Role {
    private final NodeContext node;
    private final Executor commandThread;
    private final Config config;
    private final Membership membership;
    private final RoundMeters meters;
    private final StoreWaitMonitor storeWaits;
    private final OpenStores openStores;
    private final RoundThread rounds;
    private final EpochBarrier barrier;
    private final EpochCoordinator coordinator;
    private final Set<Pipe> callers = new HashSet<>();
    private @Nullable Mailboxes mail;
    private volatile boolean served;

    OramShard(NodeContext node, Config config, ShardRole role, Membership membership, MeterRegistry registry) {
        this.node = node;
        this.config = config;
        this.membership = membership;
        commandThread = node.commandThread();
        barrier = new EpochBarrier(delay -> node.after(delay::toNanos));
        coordinator = new EpochCoordinator(delay -> node.after(delay::toNanos));
        meters = new RoundMeters(registry);
        node.budgetFor(config, meters);
        storeWaits = new StoreWaitMonitor(Duration.ofSeconds(config.number(Option.STORE_TIMEOUT)));
        openStores = new OpenStores(config, node.folder(), charter -> List.of());
        rounds = new RoundThread(
                node, new Opener(), storeWaits, () -> served || node.started().isDone());
        membership
                .pipes()
                .serve(
                        OramLink.service(role.group()),
                        pipe -> Pipes.listener(
                                message -> commandThread.execute(() -> take(pipe, new Unpacker(message))),
                                cause -> commandThread.execute(() -> callers.remove(pipe))));
        if (role.number() == 0) {
            membership
                    .pipes()
                    .serve(
                            EpochMessage.SERVICE,
                            pipe -> Pipes.listener(
                                    message ->
                                            commandThread.execute(() -> coordinate(pipe, EpochMessage.decode(message))),
                                    cause -> commandThread.execute(() -> coordinator.closed(pipe))));
        }
    }

    @Override
    public void start() {
        rounds.start();
    }

    @Override
    public void tick() {}

    @Override
    public boolean started() {
        return served
                || (membership.enrolled() && membership.group().status().role().equals("follower") && led());
    }

    @Override
    public boolean led() {
        return !membership.group().status().leader().isEmpty();
    }

    @Override
    public boolean ready() {
        return led() && storeWaits.outage() == null;
    }

    @Override
    public void handOver() {
        membership.handOver(membership.group()::transfer);
    }

    @Override
    public void close() {
        membership.close();
        rounds.close();
    }

    private void take(Pipe pipe, Unpacker in) {
        int shard = in.integer();
        byte[] owner = in.bytes();
        long round = in.number();
        byte[] request = in.bytes();
        // A stash shard of the first release names no participants.
        long participants = in.hasMore() ? in.number() : 0;
        callers.add(pipe);
        if (mail == null || round == BackShard.GREETING) {
            post(pipe, shard, owner, round, request);
        } else {
            barrier.arrive(shard, participants, () -> post(pipe, shard, owner, round, request));
        }
    }

    private void coordinate(Pipe pipe, EpochMessage message) {
        if (mail == null) {
            pipe.close("does not lead");
        } else {
            coordinator.received(pipe, message);
        }
    }

    private void post(Pipe pipe, int shard, byte[] owner, long round, byte[] request) {
        if (mail == null) {
            reply(pipe, OramLink.Outcome.NOT_LEADING, round, new byte[0]);
            return;
        }
        try {
            mail.post(shard, owner, round, request, reply -> reply(pipe, OramLink.Outcome.SERVED, round, reply));
        } catch (Failure refusal) {
            reply(
                    pipe,
                    OramLink.Outcome.REFUSED,
                    round,
                    String.valueOf(refusal.getMessage()).getBytes(UTF_8));
        }
    }

    private static void reply(Pipe pipe, OramLink.Outcome outcome, long round, byte[] body) {
        pipe.send(new Packer().constant(outcome).number(round).bytes(body).toBytes());
    }

    private final class Opener implements RoundThread.Owner {
        @Override
        public @Nullable Journal newJournal() {
            return membership.journal();
        }

        @Override
        public RoundDriver open(Journal journal) {
            storeWaits.begin(journal::writable);
            State state = journal.recover();
            Generation used = openStores.of(state);
            RoundDriver driver = RoundDriver.openBack(
                    used.assemble(config, journal, storeWaits, meters, new double[0]),
                    state,
                    commandThread,
                    node.formatProgress());
            driver.pad(config.padding(used.layout()));
            served = true;
            storeWaits.serving();
            LoggerFactory.getLogger(OramShard.class)
                    .info("this node leads {}, in term {}", membership.group().name(), journal.term());
            commandThread.execute(() -> mail = driver.mail());
            return driver;
        }

        @Override
        public void failed(String cause) {
            storeWaits.begin(() -> true);
            commandThread.execute(() -> {
                mail = null;
                coordinator.disconnectAll();
                List.copyOf(callers).forEach(pipe -> pipe.close("no longer leads"));
            });
        }

        @Override
        public void close() {
            openStores.close();
        }
    }
}
