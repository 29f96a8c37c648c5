package org.oblivium.proxy.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Packer;
import org.oblivium.io.Unpacker;
import org.oblivium.raft.Peer;
import org.oblivium.raft.Pipe;
import org.oblivium.raft.Pipes;
import org.oblivium.raft.internal.Mismatch;
import org.oblivium.store.BackShard;
import org.oblivium.store.StoreException;

/**
 * A stash shard's connection to the leader of one ORAM shard. It tries the members in turn to find the leader. Only the
 * round thread uses it.
 */
final class OramLink implements BackShard {
    /** The first field of a reply. The ordinals are sent, so their order must not change. */
    enum Outcome {
        SERVED,
        NOT_LEADING,
        REFUSED
    }

    private static final long TIMEOUT_SECONDS = 5;

    private final Pipes pipes;
    private final String group;
    private final List<Peer> members;
    private final int shard;
    private final byte[] owner;
    private final LongSupplier participants;
    private int member;
    private @Nullable Connection connection;

    private static final class Connection implements Pipe.Listener {
        final BlockingQueue<byte[]> replies = new LinkedBlockingQueue<>();

        @Nullable
        Pipe pipe;

        @Override
        public void received(byte[] message) {
            replies.add(message);
        }

        @Override
        public void closed(String cause) {
            end(Outcome.NOT_LEADING, cause);
        }

        @Override
        public void mismatched(Mismatch mismatch, String cause) {
            end(Outcome.REFUSED, cause);
        }

        private void end(Outcome outcome, String cause) {
            replies.add(new Packer().constant(outcome).number(-1).text(cause).toBytes());
        }
    }

    /** {@code participants} returns a bit mask of the stash shards whose requests the ORAM shard should wait for. */
    OramLink(Pipes pipes, String group, List<Peer> members, int shard, String owner, LongSupplier participants) {
        this.participants = participants;
        this.pipes = pipes;
        this.group = group;
        this.members = members;
        this.shard = shard;
        this.owner = owner.getBytes(UTF_8);
    }

    static String service(String group) {
        return "requests/" + group;
    }

    @Override
    public Pending send(long round, byte[] request) {
        byte[] message = new Packer()
                .number(shard)
                .bytes(owner)
                .number(round)
                .bytes(request)
                .number(participants.getAsLong())
                .toBytes();
        Connection first = post(message);
        return () -> {
            for (int tried = 1; ; tried++) {
                Unpacker reply = new Unpacker(await(tried == 1 ? first : post(message), round));
                Outcome outcome = reply.constant(Outcome.values());
                reply.number();
                if (outcome == Outcome.SERVED) {
                    return reply.bytes();
                }
                tryNextMember();
                if (outcome == Outcome.REFUSED || tried == members.size()) {
                    throw new StoreException(this, outcome == Outcome.REFUSED ? reply.text() : "has no leader");
                }
            }
        };
    }

    private Connection post(byte[] message) {
        Connection open = connection;
        if (open == null) {
            open = new Connection();
            open.pipe = pipes.dial(members.get(member), service(group), open);
            connection = open;
        }
        requireNonNull(open.pipe).send(message);
        return open;
    }

    /**
     * Waits for the reply to this round. It skips replies to earlier rounds, which this node gave up when it stopped
     * leading.
     */
    private byte[] await(Connection open, long round) throws StoreException {
        try {
            while (true) {
                byte[] reply = open.replies.poll(TIMEOUT_SECONDS, TimeUnit.SECONDS);
                if (reply == null) {
                    tryNextMember();
                    throw new StoreException(this, "did not answer in " + TIMEOUT_SECONDS + " s");
                }
                Unpacker head = new Unpacker(reply);
                if (head.constant(Outcome.values()) != Outcome.SERVED || head.number() == round) {
                    return reply;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new StoreException(this, "was not waited for", e);
        }
    }

    private void tryNextMember() {
        close();
        member = (member + 1) % members.size();
    }

    @Override
    public String describe() {
        return "the ORAM shard " + group;
    }

    @Override
    public void close() {
        if (connection != null) {
            requireNonNull(connection.pipe).close("has left");
            connection = null;
        }
    }
}
