package org.oblivium.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** A TCP relay on a loopback address, which a test can make silent as a cut network is: nothing passes, nothing closes. */
public final class Cable implements AutoCloseable {
    public volatile boolean dropsRequests;
    public volatile boolean dropsReplies;

    /** Changes the bytes of each read, given as Latin-1 text. It suits words in small messages, which arrive whole. */
    public volatile UnaryOperator<String> rewritesRequests;

    public volatile UnaryOperator<String> rewritesReplies;

    private final ServerSocket listener;
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();

    /** Listens on {@code host} and {@code port}, or a free one for 0, and leads to a port of 127.0.0.1. */
    public Cable(String host, int port, int targetPort) {
        try {
            listener = new ServerSocket(port, 50, InetAddress.getByName(host));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        inBackground(listener, () -> {
            while (true) {
                Socket near = listener.accept();
                sockets.add(near);
                inBackground(near, () -> {
                    Socket far = new Socket(InetAddress.getLoopbackAddress(), targetPort);
                    sockets.add(far);
                    inBackground(far, () -> carry(near, far, () -> dropsRequests, () -> rewritesRequests));
                    return carry(far, near, () -> dropsReplies, () -> rewritesReplies);
                });
            }
        });
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** The connections that lost bytes are of no more use, so all are closed. */
    public void mend() {
        dropsRequests = false;
        dropsReplies = false;
        for (Socket socket : sockets) {
            sockets.remove(socket);
            inBackground(socket, () -> null);
        }
    }

    private static Object carry(
            Socket from, Socket to, BooleanSupplier dropping, Supplier<UnaryOperator<String>> rewriting)
            throws IOException {
        to.setTcpNoDelay(true);
        byte[] buffer = new byte[64 << 10];
        boolean cut = false;
        for (int count = from.getInputStream().read(buffer);
                count > 0;
                count = from.getInputStream().read(buffer)) {
            cut |= dropping.getAsBoolean();
            UnaryOperator<String> rewrite = rewriting.get();
            if (!cut && rewrite != null) {
                to.getOutputStream()
                        .write(rewrite.apply(new String(buffer, 0, count, ISO_8859_1))
                                .getBytes(ISO_8859_1));
            } else if (!cut) {
                to.getOutputStream().write(buffer, 0, count);
            }
        }
        return null;
    }

    private static void inBackground(AutoCloseable atEnd, Callable<?> job) {
        Thread thread = new Thread(() -> {
            try (atEnd) {
                job.call();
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
        mend();
    }
}
