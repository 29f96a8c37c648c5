package org.oblivium.proxy.bench;

import it.unimi.dsi.fastutil.longs.LongList;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.oblivium.io.Failure;

/**
 * Sends a recording to a store again, each part as soon as the replies that came before it are in. After the mark, every
 * reply must have its recorded shape: a read that misses or a write that is fenced off would cost the store less.
 */
final class Playback implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    private static final int READ_BYTES = 1 << 20;

    /** One write of many megabytes would keep the replies waiting. */
    private static final int WRITE_BYTES = 256 << 10;

    private final Tape.Recording recording;
    private final int port;
    private final Selector selector = Selector.open();
    private final List<Line> lines = new ArrayList<>();
    private final ByteBuffer in = ByteBuffer.allocateDirect(READ_BYTES);
    private boolean checking;

    private Playback(Tape.Recording recording, int port) throws IOException {
        this.recording = recording;
        this.port = port;
    }

    /** The seconds that the part after the mark takes. The store must be as it was when the recording began. */
    static double seconds(Tape.Recording recording, int port) throws IOException {
        try (Playback playback = new Playback(recording, port)) {
            return playback.play();
        }
    }

    private double play() throws IOException {
        long start = System.nanoTime();
        for (Tape.Action action : recording.actions()) {
            if (action instanceof Tape.Send send) {
                send(send);
            } else if (action instanceof Tape.Await await) {
                while (line(await.connection()).answered < await.replies()) {
                    listen();
                }
            } else {
                checking = true;
                start = System.nanoTime();
            }
        }
        return (System.nanoTime() - start) / 1e9;
    }

    private void send(Tape.Send send) throws IOException {
        Line line = line(send.connection());
        ByteBuffer out = recording.requests().duplicate().clear().position(send.from());
        while (out.position() < send.to()) {
            if (line.channel.write(out.limit(Math.min(send.to(), out.position() + WRITE_BYTES))) == 0) {
                line.key.interestOps(SelectionKey.OP_READ | SelectionKey.OP_WRITE);
                listen();
                line.key.interestOps(SelectionKey.OP_READ);
            }
        }
    }

    private Line line(int connection) throws IOException {
        while (lines.size() <= connection) {
            lines.add(new Line(LoadGenerator.connect(port), recording.shapes().get(lines.size())));
        }
        return lines.get(connection);
    }

    private void listen() throws IOException {
        if (selector.select(TIMEOUT.toMillis()) == 0) {
            throw new Failure("the store has not answered the replay for " + TIMEOUT.toSeconds() + " s");
        }
        for (SelectionKey key : selector.selectedKeys()) {
            if (key.isReadable()) {
                ((Line) key.attachment()).read();
            }
        }
        selector.selectedKeys().clear();
    }

    @Override
    public void close() throws IOException {
        selector.close();
        for (Line line : lines) {
            line.channel.close();
        }
    }

    private final class Line {
        private final SocketChannel channel;
        private final SelectionKey key;
        private final LongList shapes;
        private final RespScanner replies = new RespScanner();
        private int answered;

        Line(SocketChannel channel, LongList shapes) throws IOException {
            this.channel = channel;
            this.shapes = shapes;
            key = channel.register(selector, SelectionKey.OP_READ, this);
        }

        void read() throws IOException {
            if (channel.read(in.clear()) < 0) {
                throw new Failure("the store closed a connection of the replay");
            }
            for (in.flip(); replies.next(in); answered++) {
                if (checking && answered < shapes.size() && replies.shape() != shapes.getLong(answered)) {
                    throw new Failure(("the store answered the replay otherwise than it had the proxy, at reply "
                                    + (answered + 1) + " " + replies.error())
                            .strip());
                }
            }
        }
    }
}
