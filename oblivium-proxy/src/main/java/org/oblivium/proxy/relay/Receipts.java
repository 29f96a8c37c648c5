package org.oblivium.proxy.relay;

import static java.util.Objects.requireNonNull;

import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;
import org.oblivium.io.Packer;
import org.oblivium.io.Unpacker;
import org.oblivium.proxy.relay.Message.Answer;
import org.oblivium.spi.BytesTable;
import org.oblivium.spi.Tables;

/**
 * The replies of commands that an uplink might send again, committed together with the commands' own changes. A new
 * leader answers a repeated command from its receipt, so the command takes effect once.
 *
 * <p>Each receipt takes a slot of one table, and holds a version, its {@link Origin} and an {@link Answer}. Another
 * table lists the origins, each with the first attachment from which its receipts are complete. An origin that has been
 * away for ten minutes is forgotten. A command that it then repeats gets an error which says that the outcome is
 * unknown.
 */
final class Receipts {
    static final String ORIGINS = "relay/origins";
    static final String ANSWERS = "relay/receipts";

    private static final int VERSION = 1;
    private static final long KEEP_NANOS = TimeUnit.MINUTES.toNanos(10);

    private final LongSupplier nanoClock;
    private final BytesTable origins;
    private final BytesTable answers;
    private final BitSet usedOrigins = new BitSet();
    private final BitSet usedAnswers = new BitSet();
    private final Map<Long, OfOrigin> byOrigin = new HashMap<>();

    /** One origin's receipts. */
    final class OfOrigin {
        final long since;
        private final long origin;
        private final int slot;

        /** For each session, the slots of its receipts by their commands' numbers. */
        private final Map<Long, NavigableMap<Long, Integer>> sessions = new HashMap<>();

        private long lastSeen = nanoClock.getAsLong();

        private OfOrigin(int slot, long origin, long since) {
            this.slot = slot;
            this.origin = origin;
            this.since = since;
            usedOrigins.set(slot);
            byOrigin.put(origin, this);
        }

        void keep(Answer answer) {
            int free = usedAnswers.nextClearBit(0);
            Packer out = new Packer().number(VERSION).number(slot);
            MessageCodec.write(out, answer);
            answers.put(free, out.toBytes());
            index(answer, free);
        }

        @Nullable
        Answer find(long session, long sequence) {
            Integer found = sessions.getOrDefault(session, Collections.emptyNavigableMap())
                    .get(sequence);
            if (found == null) {
                return null;
            }
            Unpacker in = open(answers, found);
            in.number();
            return (Answer) MessageCodec.read(in);
        }

        /** Drops a session's receipts up to and including this one. */
        void settle(long session, long sequence) {
            NavigableMap<Long, Integer> slots = sessions.get(session);
            while (slots != null && !slots.isEmpty() && slots.firstKey() <= sequence) {
                int freed = slots.pollFirstEntry().getValue();
                answers.remove(freed);
                usedAnswers.clear(freed);
            }
            if (slots != null && slots.isEmpty()) {
                sessions.remove(session);
            }
        }

        void retain(Set<Long> live) {
            sessions.keySet().stream()
                    .filter(session -> !live.contains(session))
                    .toList()
                    .forEach(session -> settle(session, Long.MAX_VALUE));
        }

        void seen() {
            lastSeen = nanoClock.getAsLong();
        }

        private void index(Answer answer, int at) {
            usedAnswers.set(at);
            sessions.computeIfAbsent(answer.session(), unused -> new TreeMap<>())
                    .put(answer.sequence(), at);
        }
    }

    Receipts(Tables tables, LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
        origins = tables.bytes(ORIGINS);
        answers = tables.bytes(ANSWERS);
        Map<Integer, OfOrigin> bySlot = new HashMap<>();
        for (int slot = origins.nextKey(0); slot >= 0; slot = origins.nextKey(slot + 1)) {
            Unpacker in = open(origins, slot);
            bySlot.put(slot, new OfOrigin(slot, in.number(), in.number()));
        }
        for (int slot = answers.nextKey(0); slot >= 0; slot = answers.nextKey(slot + 1)) {
            Unpacker in = open(answers, slot);
            requireNonNull(bySlot.get(in.integer())).index((Answer) MessageCodec.read(in), slot);
        }
    }

    /** The origin's receipts. For an unknown origin they start empty, and are complete from this attachment on. */
    OfOrigin of(long origin, long attachment) {
        OfOrigin receipts = byOrigin.get(origin);
        if (receipts == null) {
            receipts = new OfOrigin(usedOrigins.nextClearBit(0), origin, attachment);
            origins.put(
                    receipts.slot,
                    new Packer()
                            .number(VERSION)
                            .number(origin)
                            .number(attachment)
                            .toBytes());
        }
        return receipts;
    }

    void forgetAbsent() {
        for (OfOrigin receipts : List.copyOf(byOrigin.values())) {
            if (nanoClock.getAsLong() - receipts.lastSeen > KEEP_NANOS) {
                receipts.retain(Set.of());
                byOrigin.remove(receipts.origin);
                origins.remove(receipts.slot);
                usedOrigins.clear(receipts.slot);
            }
        }
    }

    private static Unpacker open(BytesTable table, int slot) {
        Unpacker in = new Unpacker(requireNonNull(table.get(slot)));
        Failure.checkVersion("a receipt in the journal", in.integer(), VERSION);
        return in;
    }
}
