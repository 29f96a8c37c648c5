package org.oblivium.proxy.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.text.Text;

/** Writes replies in RESP2 or RESP3, in buffers of modest size however large a reply is. */
final class RespEncoder {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final int NUMBER_LINE_BYTES = 23;
    private static final int CRLF = '\r' << 8 | '\n';

    private final ByteBufAllocator allocator;
    private final Consumer<ByteBuf> output;
    private @Nullable ByteBuf buffer;

    /** {@code output} takes each full buffer, and must release it. */
    RespEncoder(ByteBufAllocator allocator, Consumer<ByteBuf> output) {
        this.allocator = allocator;
        this.output = output;
    }

    void encode(Reply reply, int protocol) {
        boolean resp3 = protocol == 3;
        if (reply instanceof Reply.Bulk bulk) {
            blob('$', bulk.bytes());
        } else if (reply instanceof Reply.Status status) {
            line('+', status.text());
        } else if (reply instanceof Reply.Int number) {
            number(':', number.value());
        } else if (reply instanceof Reply.Null nothing) {
            line(resp3 ? '_' : nothing.ofArray() ? '*' : '$', resp3 ? "" : "-1");
        } else if (reply instanceof Reply.Failed error) {
            line('-', error.text());
        } else if (reply instanceof Reply.Verbatim verbatim) {
            blob(resp3 ? '=' : '$', Text.bytes((resp3 ? verbatim.format() + ":" : "") + verbatim.text()));
        } else if (reply instanceof Reply.Decimal decimal) {
            text(resp3, ',', decimal.text());
        } else if (reply instanceof Reply.BigNumber big) {
            text(resp3, '(', big.digits());
        } else if (reply instanceof Reply.Bool bool) {
            line(resp3 ? '#' : ':', bool.value() ? (resp3 ? "t" : "1") : (resp3 ? "f" : "0"));
        } else if (reply instanceof Reply.Aggregate aggregate) {
            aggregate(aggregate, protocol);
        } else {
            throw new IllegalArgumentException("a deferred reply must be resolved first");
        }
    }

    /** Hands over the buffer that is being filled. */
    void drain() {
        ByteBuf full = buffer;
        buffer = null;
        if (full != null) {
            output.accept(full);
        }
    }

    private void aggregate(Reply.Aggregate aggregate, int protocol) {
        int size = aggregate.items().size();
        switch (protocol == 3 || aggregate.shape() == Reply.Shape.SEQUENCE ? aggregate.shape() : Reply.Shape.ARRAY) {
            case ARRAY -> number('*', size);
            case SEQUENCE -> {}
            case PUSH -> number('>', size);
            case SET -> number('~', size);
            case MAP -> number('%', size / 2);
        }
        for (Reply item : aggregate.items()) {
            encode(item, protocol);
        }
    }

    /** A line end inside the text, which may quote a client's own words, would start a reply of its own. */
    private void line(char marker, String text) {
        String safe = text.replace('\r', ' ').replace('\n', ' ');
        buffer().writeByte(marker);
        for (int done = 0; done < safe.length(); ) {
            ByteBuf out = buffer();
            done += out.writeCharSequence(safe.substring(done, done + piece(out, safe.length() - done)), ISO_8859_1);
        }
        buffer().writeShort(CRLF);
    }

    /** A type of RESP3's that RESP2 sends as a bulk string. */
    private void text(boolean resp3, char marker, String text) {
        if (resp3) {
            line(marker, text);
        } else {
            blob('$', Text.bytes(text));
        }
    }

    private void number(char marker, long value) {
        ByteBuf out = buffer().writeByte(marker);
        out.writeCharSequence(Long.toString(value), US_ASCII);
        out.writeShort(CRLF);
    }

    private void blob(char marker, byte[] bytes) {
        number(marker, bytes.length);
        for (int done = 0; done < bytes.length; ) {
            ByteBuf out = buffer();
            int count = piece(out, bytes.length - done);
            out.writeBytes(bytes, done, count);
            done += count;
        }
        buffer().writeShort(CRLF);
    }

    /** How many of the bytes that are left fit. One more would double the buffer, which is charged by its capacity. */
    private static int piece(ByteBuf out, int left) {
        return Math.min(left, BUFFER_BYTES - out.readableBytes());
    }

    /** A buffer with room for at least a line that holds a number. */
    private ByteBuf buffer() {
        if (buffer != null && buffer.readableBytes() > BUFFER_BYTES - NUMBER_LINE_BYTES) {
            drain();
        }
        if (buffer == null) {
            buffer = allocator.ioBuffer(4096);
        }
        return buffer;
    }
}
