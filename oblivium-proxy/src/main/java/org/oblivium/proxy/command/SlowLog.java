package org.oblivium.proxy.command;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import org.oblivium.proxy.command.internal.HeapBytes;
import org.oblivium.proxy.text.Text;

/** The commands that kept the command thread longest. Time spent waiting for rounds does not count. */
public final class SlowLog {
    private static final int MOST_WORDS = 32;
    private static final int MOST_BYTES = 128;
    private static final long MOST_HEAP_BYTES = Runtime.getRuntime().maxMemory() / 64;

    private Deque<Reply> entries = new ArrayDeque<>();
    private long thresholdMicros = 10_000;
    private int mostEntries = 128;
    private long nextId;
    private long bytes;

    SlowLog() {}

    /** Negative turns the log off. */
    public void setThreshold(long micros) {
        thresholdMicros = micros;
    }

    public void setLength(int most) {
        mostEntries = most;
    }

    /** Newest first. */
    public List<Reply> entries() {
        return List.copyOf(entries);
    }

    public void clear() {
        bytes = 0;
        entries = new ArrayDeque<>();
    }

    /** Empties the log, and returns what puts its entries back. */
    public Runnable clearUndoably() {
        Deque<Reply> before = entries;
        long bytesBefore = bytes;
        clear();
        return () -> {
            entries = before;
            bytes = bytesBefore;
        };
    }

    void record(Call call, long now) {
        long micros = call.busyNanos / 1000;
        if (thresholdMicros < 0 || micros < thresholdMicros || call.command == null) {
            return;
        }
        boolean secret = List.of("auth", "hello", "config|set", "acl|setuser").contains(call.command.name());
        List<Reply> words = new ArrayList<>();
        for (int i = 0; i < Math.min(call.words.length, MOST_WORDS); i++) {
            byte[] word = call.words[i];
            if (i == MOST_WORDS - 1 && call.words.length > MOST_WORDS) {
                words.add(Reply.text("... (" + (call.words.length - i) + " more arguments)"));
            } else if (secret && i > 0) {
                words.add(Reply.text("(redacted)"));
            } else {
                words.add(
                        word.length <= MOST_BYTES
                                ? Reply.bulk(word)
                                : Reply.text(Text.of(Arrays.copyOf(word, MOST_BYTES)) + "... ("
                                        + (word.length - MOST_BYTES) + " more bytes)"));
            }
        }
        entries.addFirst(Reply.array(
                Reply.of(nextId++),
                Reply.of(now / 1000),
                Reply.of(micros),
                Reply.array(words),
                Reply.text(call.session.connection.remoteAddress()),
                Reply.text(call.session.name())));
        bytes += HeapBytes.of(entries.getFirst());
        while (entries.size() > mostEntries || bytes > MOST_HEAP_BYTES) {
            bytes -= HeapBytes.of(entries.removeLast());
        }
    }
}
