package org.oblivium.ortoa;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;

/** A long wire on loopback: it delays each direction by half a round trip, at any bandwidth, and counts what passes. */
final class DelayingRelay implements AutoCloseable {
    private final ServerSocket listener;
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private volatile long delayNanos;
    private Traffic traffic;

    /** Counts of each byte value in each direction, and how often the proxy spoke again after hearing a reply. */
    static final class Traffic {
        final long[] sent = new long[256];
        final long[] returned = new long[256];
        int roundTrips;
        private boolean asking;
    }

    private record Chunk(long due, byte[] bytes) {}

    private interface Job {
        void run() throws IOException, InterruptedException;
    }

    DelayingRelay(int targetPort) throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        listener = new ServerSocket(0, 8, loopback);
        start(listener, () -> {
            while (true) {
                Socket near = listener.accept();
                sockets.add(near);
                start(null, () -> join(near, targetPort));
            }
        });
    }

    String uri() {
        return "redis://127.0.0.1:" + listener.getLocalPort();
    }

    void setRoundTrip(Duration roundTrip) {
        delayNanos = roundTrip.toNanos() / 2;
    }

    /** What has passed since the last call. Nothing is counted before the first, so that benchmarks do not pay for it. */
    synchronized Traffic take() {
        Traffic taken = traffic;
        traffic = new Traffic();
        return taken;
    }

    private void join(Socket near, int targetPort) throws IOException {
        try {
            Socket far = new Socket(InetAddress.getLoopbackAddress(), targetPort);
            sockets.add(far);
            carry(near, far, true);
            carry(far, near, false);
        } catch (IOException targetIsDown) {
            near.close();
        }
    }

    private void carry(Socket from, Socket to, boolean towardsStore) throws IOException {
        to.setTcpNoDelay(true);
        BlockingQueue<Chunk> inFlight = new LinkedBlockingQueue<>();
        start(() -> inFlight.add(new Chunk(0, null)), () -> {
            byte[] buffer = new byte[256 << 10];
            for (int count = from.getInputStream().read(buffer);
                    count > 0;
                    count = from.getInputStream().read(buffer)) {
                Chunk chunk = new Chunk(System.nanoTime() + delayNanos, Arrays.copyOf(buffer, count));
                if (towardsStore) {
                    count(chunk.bytes, true);
                }
                inFlight.add(chunk);
            }
        });
        start(to, () -> {
            for (Chunk chunk = inFlight.take(); chunk.bytes != null; chunk = inFlight.take()) {
                while (chunk.due - System.nanoTime() > 0) {
                    LockSupport.parkNanos(chunk.due - System.nanoTime());
                }
                if (!towardsStore) {
                    count(chunk.bytes, false);
                }
                to.getOutputStream().write(chunk.bytes);
            }
        });
    }

    private synchronized void count(byte[] bytes, boolean towardsStore) {
        if (traffic == null) {
            return;
        }
        traffic.roundTrips += towardsStore && !traffic.asking ? 1 : 0;
        traffic.asking = towardsStore;
        long[] counts = towardsStore ? traffic.sent : traffic.returned;
        for (byte value : bytes) {
            counts[value & 0xff]++;
        }
    }

    private static void start(AutoCloseable atEnd, Job job) {
        Thread thread = new Thread(() -> {
            try (atEnd) {
                job.run();
            } catch (Exception connectionEnded) {
                return;
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
