package org.oblivium.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Stands in front of a Redis 7.0 and answers {@code HTTL} as Valkey 9 does, whose {@code INFO} has no {@code subexpiry}.
 * Every other command goes to that Redis.
 */
public final class FieldExpiry implements AutoCloseable {
    /** The names of the fields that expire, in whichever hash. */
    public final Set<String> fields = ConcurrentHashMap.newKeySet();

    private final ServerSocket listener = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
    private final Redis redis;

    public FieldExpiry(Redis redis) throws IOException {
        this.redis = redis;
        inBackground(() -> {
            while (!listener.isClosed()) {
                Socket near = listener.accept();
                inBackground(() -> serve(near));
            }
        });
    }

    public String uri() {
        return "redis://127.0.0.1:" + listener.getLocalPort();
    }

    private void serve(Socket near) throws IOException {
        try (Client commands = new Client(near);
                Socket far = new Socket(InetAddress.getLoopbackAddress(), redis.port);
                Client server = new Client(far)) {
            inBackground(() -> far.getInputStream().transferTo(near.getOutputStream()));
            while (!listener.isClosed()) {
                List<?> words = (List<?>) commands.read();
                server.send((words.get(0).equals("HTTL") ? echoOfTimes(words) : words).toArray());
            }
        }
    }

    /** A command that makes Redis give the answer, so that it keeps its place among the others. */
    private List<?> echoOfTimes(List<?> question) {
        List<Object> words =
                new ArrayList<>(List.of("EVAL", "for i, n in ipairs(ARGV) do ARGV[i] = n + 0 end return ARGV", 0));
        question.stream().skip(4).forEach(field -> words.add(fields.contains((String) field) ? 100 : -1));
        return words;
    }

    private interface Work {
        void run() throws IOException;
    }

    private static void inBackground(Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (IOException | UncheckedIOException closed) {
                return;
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
