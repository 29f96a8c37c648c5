package org.oblivium.proxy.relay;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.oblivium.io.Packer;
import org.oblivium.io.Unpacker;
import org.oblivium.raft.Pipe;
import org.oblivium.raft.internal.Mismatch;

/**
 * The sending end of a stream of messages. It gathers the messages of one task of the command thread, and sends them as
 * a batch afterwards.
 */
final class Wire {
    private static final int BATCH_BYTES = 1 << 20;

    private final Executor commandThread;
    private final Consumer<List<Message>> carrier;
    private List<Message> outgoing = new ArrayList<>();

    /** Hears that a pipe has closed. It is {@code mismatched} if the peer has another master key or topology. */
    interface Ending {
        void closed(String cause, boolean mismatched);
    }

    private Wire(Executor commandThread, Consumer<List<Message>> carrier) {
        this.commandThread = commandThread;
        this.carrier = carrier;
    }

    /** A wire to a receiver on the same thread, which gets the messages without encoding. */
    static Wire local(Executor commandThread, Consumer<List<Message>> receiver) {
        return new Wire(commandThread, receiver);
    }

    static Wire over(Executor commandThread, Pipe pipe) {
        return new Wire(commandThread, messages -> {
            Packer batch = new Packer();
            for (Message message : messages) {
                if (batch.size() >= BATCH_BYTES) {
                    pipe.send(batch.toBytes());
                    batch = new Packer();
                }
                MessageCodec.write(batch, message);
            }
            pipe.send(batch.toBytes());
        });
    }

    /** The receiving end of {@link #over}, which calls back on the command thread. */
    static Pipe.Listener listener(Executor commandThread, Consumer<List<Message>> receiver, Ending ending) {
        return new Pipe.Listener() {
            @Override
            public void received(byte[] batch) {
                List<Message> messages = new ArrayList<>();
                for (Unpacker in = new Unpacker(batch); in.hasMore(); ) {
                    messages.add(MessageCodec.read(in));
                }
                commandThread.execute(() -> receiver.accept(messages));
            }

            @Override
            public void closed(String cause) {
                commandThread.execute(() -> ending.closed(cause, false));
            }

            @Override
            public void mismatched(Mismatch mismatch, String cause) {
                commandThread.execute(() -> ending.closed(cause, true));
            }
        };
    }

    void send(Message message) {
        outgoing.add(message);
        if (outgoing.size() == 1) {
            commandThread.execute(() -> {
                List<Message> batch = outgoing;
                outgoing = new ArrayList<>();
                carrier.accept(batch);
            });
        }
    }
}
