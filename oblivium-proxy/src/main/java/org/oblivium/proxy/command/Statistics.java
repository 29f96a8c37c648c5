package org.oblivium.proxy.command;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.internal.Flag;

/** Counts of commands. They are plain fields that the meters read, since a timer for each kind would cost more. */
public final class Statistics {
    /** One command's totals. Only the command thread adds to them. */
    public static final class Tally {
        private final AtomicLong calls = new AtomicLong();
        private final AtomicLong nanos = new AtomicLong();
        private final AtomicLong errors = new AtomicLong();

        public long calls() {
            return calls.get();
        }

        /** The time from arrival to reply, rounds and commits included. */
        public long nanos() {
            return nanos.get();
        }

        public long errors() {
            return errors.get();
        }
    }

    /** Scripts can invent error codes, so the number of codes that are counted has a bound. */
    private static final int MAX_ERROR_CODES = 128;

    private static final Pattern ERROR_CODE = Pattern.compile("[\\w-]{1,32}(?= )");

    private final MeterRegistry registry;
    private final Timer latency;
    private final Map<String, Tally> tallies = new HashMap<>();
    private final AtomicLong expiredKeys = new AtomicLong();
    private final AtomicLong evictedKeys = new AtomicLong();
    private final Map<String, Long> errorCodes = new TreeMap<>();
    private long errorReplies;

    Statistics(MeterRegistry registry) {
        this.registry = registry;
        latency = Timer.builder("oblivium.reply.latency")
                .description("From arrival to reply, for all commands that cannot block")
                .register(registry);
        FunctionCounter.builder("oblivium.keys.expired", expiredKeys, AtomicLong::get)
                .description("Keys removed because their time was up")
                .register(registry);
        FunctionCounter.builder("oblivium.keys.evicted", evictedKeys, AtomicLong::get)
                .description("Keys removed to make room")
                .register(registry);
    }

    public Map<String, Tally> tallies() {
        return new TreeMap<>(tallies);
    }

    public long expiredKeys() {
        return expiredKeys.get();
    }

    public long evictedKeys() {
        return evictedKeys.get();
    }

    public long errorReplies() {
        return errorReplies;
    }

    /** The count of error replies, by their first word. */
    public Map<String, Long> errorCodes() {
        return Collections.unmodifiableMap(errorCodes);
    }

    /** Starts {@code INFO}'s counts again. The meters see it as a restart. */
    public void reset() {
        for (Tally tally : tallies.values()) {
            tally.calls.set(0);
            tally.nanos.set(0);
            tally.errors.set(0);
        }
        expiredKeys.set(0);
        evictedKeys.set(0);
        errorReplies = 0;
        errorCodes.clear();
    }

    void removed(int expired, int evicted) {
        add(expiredKeys, expired);
        add(evictedKeys, evicted);
    }

    void answered(@Nullable Command command, Reply reply, long nanos) {
        int failed = reply instanceof Reply.Failed ? 1 : 0;
        errorReplies += failed;
        if (reply instanceof Reply.Failed error) {
            countCode(error.text());
        }
        if (command != null) {
            Tally tally = tallies.get(command.name());
            tally = tally == null ? register(command.name()) : tally;
            add(tally.calls, 1);
            add(tally.nanos, nanos);
            add(tally.errors, failed);
            if (!command.has(Flag.BLOCKING)) {
                latency.record(nanos, TimeUnit.NANOSECONDS);
            }
        }
    }

    private void countCode(String error) {
        Matcher first = ERROR_CODE.matcher(error);
        String code = first.lookingAt() ? first.group() : "ERR";
        if (errorCodes.size() < MAX_ERROR_CODES || errorCodes.containsKey(code)) {
            errorCodes.merge(code, 1L, Long::sum);
        }
    }

    private Tally register(String name) {
        Tally tally = new Tally();
        tallies.put(name, tally);
        FunctionTimer.builder("oblivium.command.duration", tally, Tally::calls, Tally::nanos, TimeUnit.NANOSECONDS)
                .description("From a command's arrival to its reply")
                .tag("command", name)
                .register(registry);
        FunctionCounter.builder("oblivium.command.errors", tally, Tally::errors)
                .description("Commands that were answered with an error")
                .tag("command", name)
                .register(registry);
        return tally;
    }

    private static void add(AtomicLong total, long amount) {
        total.setRelease(total.getPlain() + amount);
    }
}
