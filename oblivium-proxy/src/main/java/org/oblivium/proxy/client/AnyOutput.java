package org.oblivium.proxy.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects any RESP2 reply: bytes, a long, null, a list of those, or an error. */
final class AnyOutput extends CommandOutput<byte[], byte[], Object> {
    record Refused(String text) {}

    private record Unfinished(List<@Nullable Object> items, int count) {}

    private final Deque<Unfinished> open = new ArrayDeque<>();

    AnyOutput() {
        super(ByteArrayCodec.INSTANCE, null);
    }

    @Override
    public void set(@Nullable ByteBuffer bytes) {
        add(bytes == null ? null : codec.decodeValue(bytes));
    }

    @Override
    public void set(long integer) {
        add(integer);
    }

    @Override
    public void setError(ByteBuffer text) {
        add(new Refused(UTF_8.decode(text).toString()));
    }

    @Override
    public void multi(int count) {
        List<@Nullable Object> items = new ArrayList<>();
        add(count < 0 ? null : items);
        if (count > 0) {
            open.push(new Unfinished(items, count));
        }
    }

    private void add(@Nullable Object value) {
        Unfinished parent = open.peek();
        if (parent == null) {
            output = value;
            return;
        }
        parent.items.add(value);
        if (parent.items.size() == parent.count) {
            open.pop();
        }
    }
}
