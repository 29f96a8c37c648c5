package org.oblivium.proxy.bench;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * A long wire on loopback: it delays each direction by half a round trip. Up to 64 MiB may be under way in each
 * direction of a connection, and past that the sender waits.
 */
public final class DelayingRelay implements AutoCloseable {
    private static final int MAX_BYTES_IN_FLIGHT = 64 << 20;
    private static final int READ_BYTES = 256 << 10;

    private final ServerSocket listener;
    private final Thread acceptor;
    private final Tap tap;
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private volatile long delayNanos;

    /** Hears the traffic at the near end: a request as it leaves, and a reply just before it arrives. */
    public interface Tap {
        Tap NONE = (connection, towardsStore, bytes) -> {};

        /** Any thread may call. Connections are numbered from 0. */
        void carried(int connection, boolean towardsStore, byte[] bytes);
    }

    /** Bytes that are due at the far end at a certain time. An empty chunk ends the connection. */
    private record Chunk(long due, byte[] bytes) {}

    private interface Job {
        void run() throws IOException, InterruptedException;
    }

    /** Listens on {@code port}, or on a free one for 0. There is no delay at first. */
    public DelayingRelay(int port, int storePort, Tap tap) throws IOException {
        this.tap = tap;
        listener = new ServerSocket(port, 64, InetAddress.getLoopbackAddress());
        acceptor = start(listener, () -> {
            for (int connection = 0; !listener.isClosed(); connection++) {
                join(connection, listener.accept(), storePort);
            }
        });
    }

    public int port() {
        return listener.getLocalPort();
    }

    public void setRoundTrip(Duration roundTrip) {
        delayNanos = roundTrip.toNanos() / 2;
    }

    private void join(int connection, Socket near, int storePort) throws IOException {
        sockets.removeIf(Socket::isClosed);
        sockets.add(near);
        try {
            Socket far = new Socket(InetAddress.getLoopbackAddress(), storePort);
            sockets.add(far);
            carry(connection, near, far, true);
            carry(connection, far, near, false);
        } catch (IOException storeIsDown) {
            near.close();
        }
    }

    private void carry(int connection, Socket from, Socket to, boolean towardsStore) throws IOException {
        to.setTcpNoDelay(true);
        InputStream in = from.getInputStream();
        BlockingQueue<Chunk> inFlight = new LinkedBlockingQueue<>();
        Semaphore room = new Semaphore(MAX_BYTES_IN_FLIGHT);
        start(() -> inFlight.add(new Chunk(0, new byte[0])), () -> {
            byte[] buffer = new byte[READ_BYTES];
            for (int count = in.read(buffer); count > 0; count = in.read(buffer)) {
                room.acquire(count);
                Chunk chunk = new Chunk(System.nanoTime() + delayNanos, Arrays.copyOf(buffer, count));
                if (towardsStore) {
                    tap.carried(connection, true, chunk.bytes);
                }
                inFlight.add(chunk);
            }
        });
        start(to, () -> {
            for (Chunk chunk = inFlight.take(); chunk.bytes.length > 0; chunk = inFlight.take()) {
                while (chunk.due - System.nanoTime() > 0) {
                    LockSupport.parkNanos(chunk.due - System.nanoTime());
                }
                if (!towardsStore) {
                    tap.carried(connection, false, chunk.bytes);
                }
                room.release(chunk.bytes.length);
                to.getOutputStream().write(chunk.bytes);
            }
        });
    }

    private static Thread start(AutoCloseable atEnd, Job job) {
        Thread thread = new Thread(
                () -> {
                    try (atEnd) {
                        job.run();
                    } catch (Exception connectionEnded) {
                        return;
                    }
                },
                "oblivium-wire");
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** Cuts all connections, and returns once the port is free. */
    @Override
    public void close() throws IOException {
        listener.close();
        try {
            acceptor.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
