package org.oblivium.raft;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.oblivium.crypto.KeyRing;
import org.oblivium.crypto.MasterKey;
import org.oblivium.journal.Journal;

/** A real Raft node on loopback, with nothing above its journal. */
final class Member implements AutoCloseable {
    static final String TABLE = "values";

    static final KeyRing KEYS = new KeyRing(MasterKey.generate(new SplittableRandom(1)));
    private static final Duration TIMEOUT = Duration.ofSeconds(120);

    final Pipes pipes = new Pipes(KEYS, List.of());
    final Group group;

    private final RaftNode node;

    /** A member with a long election timeout never stands for election within a test. */
    Member(Peer self, List<Peer> founders, Path folder, Duration electionTimeout) {
        node = new RaftNode(new RaftNode.Setup(self, folder, KEYS, 1L << 30, electionTimeout, fatal -> {}), pipes);
        group = node.group("test");
        if (!group.exists()) {
            group.start(founders);
        }
    }

    /** Follows the group until it has the given number of values, and exits. Arguments: folder, count, self, peers. */
    public static void main(String[] args) {
        List<Peer> peers =
                Stream.of(args).skip(2).map(text -> Peer.parse("peer", text)).toList();
        try (Member member = new Member(peers.get(0), peers, Path.of(args[0]), TIMEOUT)) {
            until(() -> member.values() == Integer.parseInt(args[1]));
        }
        System.exit(0);
    }

    static Peer peer(String id) {
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return new Peer(id, "127.0.0.1", probe.getLocalPort());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void until(BooleanSupplier condition) {
        for (long start = System.nanoTime(); !condition.getAsBoolean(); LockSupport.parkNanos(10_000_000)) {
            if (System.nanoTime() - start > TIMEOUT.toNanos()) {
                throw new AssertionError("gave up waiting");
            }
        }
    }

    static Path openSegment(Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(file -> file.getFileName().toString().startsWith("log_inprogress_"))
                    .findFirst()
                    .orElseThrow();
        }
    }

    /** Waits until this member leads. */
    Journal journal() {
        until(() -> group.leadingTerm() != Group.NOT_LEADING);
        return group.journal(group.leadingTerm());
    }

    int values() {
        return group.committed().front().bytes(TABLE).size();
    }

    @Override
    public void close() {
        pipes.close();
        node.close();
    }
}
