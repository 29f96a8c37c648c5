package org.oblivium.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import javax.net.SocketFactory;

/**
 * A plain RESP2 and RESP3 client. Text has one character for each byte. A reply is a String (bulk), Long, null, List,
 * or a {@link Tagged} for every other type, so that two replies are equal only if their bytes were.
 */
public final class Client implements AutoCloseable {
    public static final Tagged OK = new Tagged('+', "OK");

    public record Tagged(char type, Object value) {
        @Override
        public String toString() {
            return type + String.valueOf(value);
        }
    }

    private static final int WINDOW = 500;

    private final Socket socket;
    private final InputStream in;
    private final OutputStream out;

    public Client(int port) {
        this(port, SocketFactory.getDefault());
    }

    public Client(int port, SocketFactory sockets) {
        this(connect(port, sockets));
    }

    Client(Socket connected) {
        try {
            socket = connected;
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(60_000);
            in = new BufferedInputStream(socket.getInputStream());
            out = new BufferedOutputStream(socket.getOutputStream());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Socket connect(int port, SocketFactory sockets) {
        try {
            return sockets.createSocket(InetAddress.getLoopbackAddress(), port);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static Tagged error(String text) {
        return new Tagged('-', text);
    }

    public static boolean isError(Object reply) {
        return reply instanceof Tagged tagged && tagged.type == '-';
    }

    public static String encode(List<?> words) {
        StringBuilder frame = new StringBuilder("*" + words.size() + "\r\n");
        for (Object word : words) {
            String text = word instanceof byte[] bytes ? new String(bytes, ISO_8859_1) : word.toString();
            frame.append('$').append(text.length()).append("\r\n").append(text).append("\r\n");
        }
        return frame.toString();
    }

    public Object call(Object... words) {
        return send(words).read();
    }

    /** The reply as text: an error starts with a minus, a status with a plus. */
    public String text(Object... words) {
        return String.valueOf(call(words));
    }

    public Client send(Object... words) {
        return sendRaw(encode(Arrays.asList(words)));
    }

    public Client sendRaw(String bytes) {
        try {
            out.write(bytes.getBytes(ISO_8859_1));
            out.flush();
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public List<Object> pipeline(List<? extends List<?>> commands) {
        List<Object> replies = new ArrayList<>();
        while (replies.size() < commands.size()) {
            List<? extends List<?>> part =
                    commands.subList(replies.size(), Math.min(commands.size(), replies.size() + WINDOW));
            sendRaw(part.stream().map(Client::encode).collect(Collectors.joining()));
            part.forEach(command -> replies.add(read()));
        }
        return replies;
    }

    /** One field of {@code INFO}. */
    public String info(String field) {
        return text("INFO", "all")
                .lines()
                .filter(line -> line.startsWith(field + ":"))
                .map(line -> line.substring(field.length() + 1))
                .findFirst()
                .orElseThrow(() -> new AssertionError("INFO has no " + field));
    }

    public Object read() {
        try {
            String line = line();
            char type = line.charAt(0);
            String rest = line.substring(1);
            return switch (type) {
                case ':' -> Long.parseLong(rest);
                case '$' -> rest.equals("-1") ? null : blob(rest);
                case '=' -> new Tagged(type, blob(rest));
                case '*' -> rest.equals("-1") ? new Tagged(type, null) : items(Integer.parseInt(rest));
                case '~', '>' -> new Tagged(type, items(Integer.parseInt(rest)));
                case '%' -> new Tagged(type, items(2 * Integer.parseInt(rest)));
                default -> new Tagged(type, rest);
            };
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** All that the server sends until it closes the connection. */
    public String readToEnd() {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        try {
            in.transferTo(all);
        } catch (SocketException reset) {
            return all.toString(ISO_8859_1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return all.toString(ISO_8859_1);
    }

    public Client finishSending() throws IOException {
        socket.shutdownOutput();
        return this;
    }

    private List<Object> items(int count) {
        List<Object> items = new ArrayList<>();
        while (items.size() < count) {
            items.add(read());
        }
        return items;
    }

    private String blob(String length) throws IOException {
        String text = new String(in.readNBytes(Integer.parseInt(length)), ISO_8859_1);
        line();
        return text;
    }

    private String line() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int c = in.read(); c != '\n'; c = in.read()) {
            if (c < 0) {
                throw new EOFException("the server closed the connection");
            }
            line.append((char) c);
        }
        return line.substring(0, line.length() - 1);
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
