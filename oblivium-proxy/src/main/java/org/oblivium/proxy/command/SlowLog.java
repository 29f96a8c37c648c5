package org.oblivium.proxy.command;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.command.internal.HeapBytes;
import org.oblivium.proxy.text.Text;

/** The commands that kept the command thread longest. Time spent waiting for rounds does not count. */
public final class SlowLog {
    private static final int MAX_WORDS = 32;
    private static final int MAX_BYTES = 128;
    private static final long MAX_HEAP_BYTES = Runtime.getRuntime().maxMemory() / 64;

    private Deque<Reply> entries = new ArrayDeque<>();
    private long thresholdMicros = 10_000;
    private int maxEntries = 128;
    private long nextId;
    private long bytes;

    SlowLog() {}

    /** Sets the time above which a command is logged. A negative value turns the log off. */
    public void setThreshold(long micros) {
        thresholdMicros = micros;
    }

    public void setLength(int max) {
        maxEntries = max;
    }

    /** The entries, newest first. */
    public List<Reply> entries() {
        return List.copyOf(entries);
    }

    public void clear() {
        bytes = 0;
        entries = new ArrayDeque<>();
    }

    /** Empties the log, and returns an action that restores its entries. */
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
        boolean secret = call.command.has(Flag.HOLDS_SECRETS);
        List<Reply> words = new ArrayList<>();
        for (int i = 0; i < Math.min(call.words.length, MAX_WORDS); i++) {
            byte[] word = call.words[i];
            if (i == MAX_WORDS - 1 && call.words.length > MAX_WORDS) {
                words.add(Reply.text("... (" + (call.words.length - i) + " more arguments)"));
            } else if (secret && i > 0) {
                words.add(Reply.text("(redacted)"));
            } else {
                words.add(
                        word.length <= MAX_BYTES
                                ? Reply.bulk(word)
                                : Reply.text(Text.of(Arrays.copyOf(word, MAX_BYTES)) + "... ("
                                        + (word.length - MAX_BYTES) + " more bytes)"));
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
        while (entries.size() > maxEntries || bytes > MAX_HEAP_BYTES) {
            bytes -= HeapBytes.of(entries.removeLast());
        }
    }
}
