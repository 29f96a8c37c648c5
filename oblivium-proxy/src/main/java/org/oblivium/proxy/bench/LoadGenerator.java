package org.oblivium.proxy.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.SingleWriterRecorder;
import org.oblivium.io.Failure;

/**
 * All clients of a workload, on one thread that allocates nothing for a request. A wrong reply ends the run.
 *
 * <p>Without a rate, a client sends a full pipeline and waits for all of it, as {@code redis-benchmark} does. With a
 * rate, each request has a moment at which it is due, and its latency counts from then, even if every client was full
 * and it left later. So a stall shows in all the requests that it held back, and not only in those under way.
 */
final class LoadGenerator implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    private static final int READ_BYTES = 256 << 10;
    private static final double NANOS_PER_SECOND = 1e9;

    private final Workload workload;
    private final Mix requests;
    private final Selector selector = Selector.open();
    private final List<Client> clients = new ArrayList<>();
    private final Deque<Client> available = new ArrayDeque<>();
    private final Deque<Client> unflushed = new ArrayDeque<>();
    private final ByteBuffer in = ByteBuffer.allocateDirect(READ_BYTES);
    private final SingleWriterRecorder latencies = new SingleWriterRecorder(3);
    private boolean loading;
    private long sent;
    private long answered;
    private long lastProgress;

    /**
     * A finished run, with every request that was sent answered.
     *
     * @param unsent the requests that were due and never left, because the server could not keep up with the rate
     */
    record Run(long requests, double seconds, long unsent) {}

    LoadGenerator(Workload workload, int port) throws IOException {
        this.workload = workload;
        requests = Mix.of(workload);
        try {
            while (clients.size() < workload.clients()) {
                clients.add(new Client(connect(port)));
            }
        } catch (IOException e) {
            close();
            throw e;
        }
        available.addAll(clients);
    }

    /** A connection on loopback that does not block. */
    static SocketChannel connect(int port) throws IOException {
        SocketChannel channel = SocketChannel.open(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
        return channel;
    }

    /** Writes each record once. */
    static void load(Workload workload, int port) throws IOException {
        try (LoadGenerator generator = new LoadGenerator(workload.loading(), port)) {
            generator.loading = true;
            generator.saturate(generator.requests.loadCount(), () -> false);
        }
    }

    Run run(Duration length) throws IOException {
        return run(length, () -> false);
    }

    /** Sends for this long, or, without a rate, until there is {@code enough}. It then waits for the replies. */
    Run run(Duration length, BooleanSupplier enough) throws IOException {
        sent = 0;
        answered = 0;
        long start = System.nanoTime();
        long end = start + length.toNanos();
        long unsent = 0;
        if (workload.rate() == 0) {
            saturate(Long.MAX_VALUE, () -> System.nanoTime() - end >= 0 || enough.getAsBoolean());
        } else {
            unsent = pace(start, end);
        }
        return new Run(answered, (System.nanoTime() - start) / NANOS_PER_SECOND, unsent);
    }

    /** The latencies in microseconds since the last call. Any thread may ask. */
    Histogram takeLatencies() {
        return latencies.getIntervalHistogram();
    }

    private void saturate(long max, BooleanSupplier over) throws IOException {
        lastProgress = System.nanoTime();
        do {
            while (sent < max && !available.isEmpty()) {
                Client client = available.remove();
                long now = System.nanoTime();
                while (sent < max && client.unanswered < workload.depth()) {
                    client.add(now);
                }
                client.flush();
            }
            await(TIMEOUT.toMillis());
        } while (sent < max && !over.getAsBoolean());
        drain();
    }

    private long pace(long start, long end) throws IOException {
        double gap = NANOS_PER_SECOND / workload.rate();
        long total = (long) Math.ceil((end - start) / gap);
        lastProgress = start;
        for (long now = start; ; now = System.nanoTime()) {
            long due = Math.min(total, 1 + (long) ((now - start) / gap));
            // A client is filled before the next is used, so that requests that are due together share a write.
            while (sent < due && !available.isEmpty()) {
                Client client = available.remove();
                while (sent < due && client.unanswered < workload.depth()) {
                    client.add(start + (long) (sent * gap));
                }
                unflushed.add(client);
            }
            for (Client client = unflushed.poll(); client != null; client = unflushed.poll()) {
                client.flush();
                if (client.unanswered < workload.depth()) {
                    available.add(client);
                }
            }
            if (now - end >= 0) {
                break;
            } else if (answered < sent) {
                await(1);
            } else {
                LockSupport.parkNanos(Math.min(end - start, (long) (sent * gap)) - (now - start));
                lastProgress = System.nanoTime();
            }
        }
        drain();
        // A request that was due and never sent would have taken at least until now.
        long now = System.nanoTime();
        for (long request = sent; request < total; request++) {
            record(now - start - (long) (request * gap));
        }
        return total - sent;
    }

    private void drain() throws IOException {
        while (answered < sent) {
            await(TIMEOUT.toMillis());
        }
    }

    private void await(long millis) throws IOException {
        selector.select(key -> ((Client) key.attachment()).serve(), millis);
        if (System.nanoTime() - lastProgress >= TIMEOUT.toNanos()) {
            throw new Failure("the server has not answered for " + TIMEOUT.toSeconds() + " s");
        }
    }

    private void record(long nanos) {
        latencies.recordValue(Math.max(1, nanos / 1000));
    }

    @Override
    public void close() throws IOException {
        selector.close();
        for (Client client : clients) {
            client.channel.close();
        }
    }

    private final class Client {
        private final int number = clients.size();
        private final SocketChannel channel;
        private final SelectionKey key;
        private final ByteBuffer out = ByteBuffer.allocateDirect(workload.depth() * requests.maxRequestBytes());
        private final RespScanner replies = new RespScanner();
        private final long[] starts = new long[workload.depth()];
        private final long[] shapes = new long[workload.depth()];
        private int oldest;
        private int unanswered;

        Client(SocketChannel channel) throws IOException {
            this.channel = channel;
            key = channel.register(selector, SelectionKey.OP_READ, this);
        }

        void add(long start) {
            int slot = (oldest + unanswered++) % starts.length;
            starts[slot] = start;
            shapes[slot] = loading ? requests.load((int) sent, out) : requests.next(number, out);
            sent++;
        }

        void flush() throws IOException {
            channel.write(out.flip());
            key.interestOps(SelectionKey.OP_READ | (out.hasRemaining() ? SelectionKey.OP_WRITE : 0));
            out.compact();
        }

        void serve() {
            try {
                if (key.isWritable()) {
                    flush();
                }
                if (key.isReadable()) {
                    read();
                }
            } catch (IOException e) {
                throw Failure.of("a client lost its connection", e);
            }
        }

        private void read() throws IOException {
            if (channel.read(in.clear()) < 0) {
                throw new Failure("the server closed a client's connection");
            }
            in.flip();
            lastProgress = System.nanoTime();
            int availableAt = workload.rate() == 0 ? 0 : starts.length - 1;
            while (replies.next(in)) {
                if (unanswered == 0 || !replies.matches(shapes[oldest])) {
                    throw new Failure(
                            replies.error().isEmpty()
                                    ? "a reply was not the one expected: a record is missing, or has another length"
                                    : "the server answered: " + replies.error());
                }
                record(lastProgress - starts[oldest]);
                oldest = (oldest + 1) % starts.length;
                answered++;
                if (--unanswered == availableAt) {
                    available.add(this);
                }
            }
        }
    }
}
