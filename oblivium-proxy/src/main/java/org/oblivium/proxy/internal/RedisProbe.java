package org.oblivium.proxy.internal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import java.util.stream.Stream;

/** Asks a Redis on loopback whether it has started. */
final class RedisProbe {
    private static final int TIMEOUT_MILLIS = 1000;
    private static final int MAX_REPLY_BYTES = 64 << 10;

    private RedisProbe() {}

    /** Whether this process answers on the port and has loaded its data. Another server that took the port does not count. */
    static boolean serves(ProcessHandle redis, int port) {
        try (Socket socket = new Socket(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), port)) {
            socket.setSoTimeout(TIMEOUT_MILLIS);
            socket.getOutputStream().write("INFO\r\nQUIT\r\n".getBytes(US_ASCII));
            List<String> fields = new String(socket.getInputStream().readNBytes(MAX_REPLY_BYTES), US_ASCII)
                    .lines()
                    .toList();
            return fields.contains("loading:0")
                    && Stream.concat(Stream.of(redis), redis.descendants())
                            .anyMatch(process -> fields.contains("process_id:" + process.pid()));
        } catch (IOException notYet) {
            return false;
        }
    }
}
