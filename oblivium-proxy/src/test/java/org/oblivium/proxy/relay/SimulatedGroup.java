package org.oblivium.proxy.relay;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import org.oblivium.proxy.command.Host;
import org.oblivium.proxy.command.Instance;
import org.oblivium.proxy.command.Scheduler;
import org.oblivium.proxy.command.Service;
import org.oblivium.proxy.command.Users;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.family.Families;
import org.oblivium.proxy.simulation.SimulatedRounds;
import org.oblivium.proxy.simulation.SimulatedServer;
import org.oblivium.proxy.text.Text;
import org.oblivium.proxy.text.Words;
import org.oblivium.raft.Peer;
import org.oblivium.raft.Pipe;
import org.oblivium.spi.Geometry;

/** Three members with real hubs, uplinks, settings and ACL files, over one simulated journal. The test holds the elections. */
final class SimulatedGroup {
    final List<Member> members = new ArrayList<>();
    Member leader;

    private final Deque<Runnable> tasks = new ArrayDeque<>();
    private final SimulatedServer server = new SimulatedServer(new Geometry(256, 32)).start();
    private final SimulatedRounds simulation = server.simulation;
    private int term;

    SimulatedGroup(Path folder) {
        List.of("a", "b", "c").forEach(name -> members.add(new Member(name, folder.resolve(name + ".acl"))));
    }

    /** The last leader loses all that it has not committed. */
    void elect(Member next) {
        members.stream().filter(member -> member.running).forEach(Member::leaveTerm);
        simulation.start();
        leader = next;
        term++;
        next.hub.clear();
        next.scheduler.attach(server.openKeyspace());
        next.hub.reign(term, simulation.blocks(), new byte[0]);
        settle();
    }

    void restartOneByOne() {
        for (Member member : members) {
            member.stop();
            if (member == leader) {
                elect(members.get((members.indexOf(member) + 1) % members.size()));
            }
            member.start();
            settle();
        }
    }

    void restartAll(Member next) {
        members.forEach(Member::stop);
        members.forEach(Member::start);
        elect(next);
    }

    void settle() {
        for (int pass = 0; pass < 2; pass++) {
            members.stream().filter(member -> member.running).forEach(Member::tick);
            deliver();
            while (simulation.step()) {
                deliver();
            }
        }
    }

    /** Passes messages on, and commits nothing. */
    void deliver() {
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }
    }

    /** One client's connection to a member. */
    final class Client {
        final SimulatedServer.Caller socket = server.connect();
        private final Service.Caller caller;

        private Client(Member member) {
            caller = member.uplink.admit(socket);
        }

        Client send(String commands) {
            socket.replies.clear();
            for (String command : commands.split("; ")) {
                caller.submit(Words.split(Text.bytes(command)).toArray(byte[][]::new));
            }
            return this;
        }

        List<String> call(String commands) {
            send(commands);
            settle();
            return List.copyOf(socket.replies);
        }
    }

    final class Member implements Host, Uplink.Owner {
        final Path file;
        final Map<String, String> settings = new HashMap<>();
        boolean sharded;
        boolean exposed;

        /** A member that is cut off finds no leader but itself. */
        boolean cutOff;

        Scheduler scheduler;
        Uplink uplink;

        private final String name;
        private final List<Runnable> cuts = new ArrayList<>();
        private Config config;
        private Instance instance;
        private Hub hub;
        private boolean running;

        private Member(String name, Path file) {
            this.name = name;
            this.file = file;
            settings.put("aclfile", file.toString());
        }

        void start() {
            config = new Config(settings);
            instance = new Instance(
                    Families.table(), this, InstantSource.system(), new SplittableRandom(1), new SimpleMeterRegistry());
            configure(instance.users());
            scheduler = new Scheduler(instance, 1 << 26);
            hub = new Hub(tasks::add, instance, scheduler);
            uplink = new Uplink(tasks::add, tasks::add, this::dial, Origin.here(name, "follower", 1), this, 1 << 20);
            uplink.joinHome(hub);
            running = true;
        }

        void stop() {
            if (running) {
                leaveTerm();
            }
            running = false;
        }

        Client connect() {
            return new Client(this);
        }

        List<String> call(String commands) {
            return connect().call(commands);
        }

        private void leaveTerm() {
            cuts.forEach(Runnable::run);
            cuts.clear();
            if (this == leader) {
                hub.resign("");
                scheduler.detach("CLUSTERDOWN The cluster is down");
            }
        }

        private void tick() {
            scheduler.tick();
            hub.tick();
            uplink.tick(this == leader || cutOff ? List.of() : List.of(new Peer(leader.name, "127.0.0.1", term)));
        }

        private Pipe dial(Peer peer, Pipe.Listener near) {
            boolean[] open = {true};
            Pipe.Listener far = leader.hub.accept(pipe(near, () -> open[0]));
            cuts.add(() -> {
                open[0] = false;
                near.closed("has gone");
                far.closed("has gone");
            });
            return pipe(far, () -> open[0]);
        }

        @Override
        public void configure(Users users) {
            config.addUsersTo(users);
        }

        @Override
        public Optional<Users.Storage> userStorage() {
            return config.userStorage();
        }

        @Override
        public boolean sharded() {
            return sharded;
        }

        @Override
        public boolean loopbackOnly() {
            return !exposed;
        }

        @Override
        public int port() {
            return 1;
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
            stop();
        }

        @Override
        public void attached(byte[] charter) {}

        @Override
        public void share(byte[][] words) {
            scheduler.obey(words);
        }

        @Override
        public boolean needsPassword() {
            return !instance.users().open();
        }

        @Override
        public int mostClients() {
            return 1000;
        }
    }

    private static Pipe pipe(Pipe.Listener receiver, BooleanSupplier open) {
        return new Pipe() {
            @Override
            public void send(byte[] message) {
                if (open.getAsBoolean()) {
                    receiver.received(message);
                }
            }

            @Override
            public void close(String cause) {}
        };
    }
}
