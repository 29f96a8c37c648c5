package org.oblivium.proxy.transfer;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import java.util.function.IntConsumer;
import org.oblivium.io.Failure;
import org.oblivium.proxy.client.Answer;
import org.oblivium.proxy.client.Remote;
import org.oblivium.proxy.text.Text;

/**
 * Copies every database and function library of one server to another.
 *
 * <p>It keeps no record of its own. Each key arrives whole, so the target itself shows how far an earlier run came.
 * Unless it is to mirror, it only adds: nothing that the target holds is overwritten or deleted.
 */
public final class Transfer {
    private static final int MAX_NAMED_HASHES = 100;

    private final KeyReader source;
    private final KeyReader target;
    private final boolean mirror;
    private final Comparer comparer;
    private int database;

    /** A count of keys or libraries, with the first few in words. */
    public static final class Tally {
        private static final int MAX_EXAMPLES = 5;

        private final List<String> examples = new ArrayList<>();
        private long count;

        private void add(String example) {
            if (++count <= MAX_EXAMPLES) {
                examples.add(example);
            }
        }

        public long count() {
            return count;
        }

        public List<String> examples() {
            return List.copyOf(examples);
        }
    }

    /**
     * The outcome of copying.
     *
     * @param skipped keys that the target had already
     */
    public record Copied(long keys, long skipped, long deleted, Tally refused) {}

    /** {@code extra} is what only the target has. */
    public record Verdict(long keys, Tally different, Tally extra) {}

    public Transfer(Remote from, Remote to, boolean mirror) {
        source = new KeyReader(from);
        target = new KeyReader(to);
        this.mirror = mirror;
        comparer = new Comparer(source, target);
    }

    /**
     * Refuses a Redis that cannot be copied from or to in full, or safely.
     *
     * @param namespace that of the proxy's store
     */
    public static void checkRedis(Remote redis, String namespace) {
        if ("1".equals(redis.info("cluster").get("cluster_enabled"))) {
            throw new Failure(redis + " is one node of a cluster; only a standalone server can be copied from or to");
        }
        for (int number : new KeyReader(redis).databases().keySet()) {
            redis.call("SELECT", number);
            if (redis.call("EXISTS", namespace + ":fence").number() > 0) {
                throw new Failure(
                        redis + " holds a proxy's store, under the namespace " + namespace + "; use another server");
            }
        }
    }

    /** Refuses a server that has hash fields which expire, and names their keys. A copy would keep such fields for ever. */
    public static void checkNoFieldExpires(Remote server) {
        KeyReader side = new KeyReader(server);
        ExpiringFields fields = new ExpiringFields(side);
        if (!fields.possible()) {
            // A server whose HTTL has been renamed still counts these keys.
            if (server.info("keyspace").values().stream()
                    .anyMatch(line -> line.matches(".*(subexpiry|keys_with_volatile_items)=[1-9].*"))) {
                throw new Failure(server + " has hash fields that expire, which Redis 7.0 cannot express");
            }
            return;
        }
        List<String> named = new ArrayList<>();
        AtomicLong count = new AtomicLong();
        AtomicLong selected = new AtomicLong();
        Walk.over(side, selected::set, done -> {}, names -> {
            for (KeyInfo key : fields.among(side.find(names))) {
                if (count.incrementAndGet() <= MAX_NAMED_HASHES) {
                    named.add(KeyInfo.quoted(key.name()) + " in database " + selected);
                }
            }
        });
        if (!named.isEmpty()) {
            throw new Failure(server + " has hash fields that expire, which a copy would keep for ever, so nothing was"
                    + " copied; use HPERSIST on them or delete them. They are in " + String.join(", ", named)
                    + (count.get() > named.size() ? ", and " + (count.get() - named.size()) + " more keys" : ""));
        }
    }

    public boolean targetIsEmpty() {
        return target.databases().isEmpty();
    }

    public Copied copy(DoubleConsumer progress) {
        checkFits();
        Tally refused = new Tally();
        AtomicLong deleted = new AtomicLong();
        if (mirror) {
            forExtras(names -> target.ask(names, name -> List.of("DEL", name))
                    .forEach(reply -> deleted.addAndGet(reply.number())));
        }
        copyLibraries(refused);
        Copier copier =
                new Copier(source, target, mirror, (name, reason) -> refused.add(describe(name) + ": " + reason));
        AtomicLong seen = new AtomicLong();
        AtomicLong sent = new AtomicLong();
        long refusedLibraries = refused.count;
        IntConsumer entering = number -> {
            select(target, number);
            target.deleteStagingKeys();
        };
        Walk.over(source, entering, progress, names -> {
            List<KeyInfo> wanted = mirror ? comparer.differing(names) : source.find(target.lacking(names));
            copier.copy(wanted);
            seen.addAndGet(names.size());
            sent.addAndGet(wanted.size());
        });
        return new Copied(
                sent.get() - (refused.count - refusedLibraries), seen.get() - sent.get(), deleted.get(), refused);
    }

    /** Reads everything from both servers, and changes nothing. */
    public Verdict verify(DoubleConsumer progress) {
        Tally different = new Tally();
        Tally extra = new Tally();
        AtomicLong keys = new AtomicLong();
        Walk.over(source, number -> select(target, number), progress, names -> {
            keys.addAndGet(names.size());
            comparer.differing(names).forEach(key -> different.add(describe(key.name())));
        });
        forExtras(names -> {
            List<KeyInfo> found = target.find(names);
            long now = found.isEmpty() ? 0 : source.now();
            // The source's clock may be ahead.
            found.stream()
                    .filter(key -> key.expiresAt() == KeyInfo.NEVER || key.expiresAt() > now)
                    .forEach(key -> extra.add(describe(key.name())));
        });
        Map<String, String> copies = libraries(target);
        libraries(source).forEach((name, code) -> {
            if (!code.equals(copies.remove(name))) {
                different.add("the library " + name);
            }
        });
        copies.keySet().forEach(name -> extra.add("the library " + name));
        return new Verdict(keys.get(), different, extra);
    }

    private void checkFits() {
        checkNoFieldExpires(source.remote);
        for (int number : source.databases().keySet()) {
            String error = target.remote.attempt("SELECT", number).error();
            if (!error.isEmpty()) {
                throw new Failure(source.remote + " has keys in database " + number + ", which " + target.remote
                        + " refuses: " + error);
            }
        }
    }

    /** Passes on the names that only the target has, with their database selected there. */
    private void forExtras(Consumer<List<byte[]>> batches) {
        Set<Integer> used = source.databases().keySet();
        IntConsumer entering = number -> {
            database = number;
            if (used.contains(number)) {
                select(source, number);
            }
        };
        Walk.over(
                target,
                entering,
                done -> {},
                names -> batches.accept(used.contains(database) ? source.lacking(names) : names));
    }

    private void copyLibraries(Tally refused) {
        Map<String, String> wanted = libraries(source);
        Map<String, String> held = libraries(target);
        if (mirror) {
            held.keySet().stream()
                    .filter(name -> !wanted.containsKey(name))
                    .forEach(name -> target.remote.call("FUNCTION", "DELETE", name));
        }
        wanted.forEach((name, code) -> {
            if (mirror ? !code.equals(held.get(name)) : !held.containsKey(name)) {
                String error = target.remote
                        .attempt("FUNCTION", "LOAD", "REPLACE", Text.bytes(code))
                        .error();
                if (!error.isEmpty()) {
                    refused.add("the library " + name + ": " + error);
                }
            }
        });
    }

    /** Returns the code of each function library. A server from before Redis 7.0 has none. */
    private static Map<String, String> libraries(KeyReader side) {
        Answer reply = side.remote.attempt("FUNCTION", "LIST", "WITHCODE");
        Map<String, String> libraries = new TreeMap<>();
        for (Answer library : reply.isUnknownCommand() ? List.<Answer>of() : reply.items()) {
            Map<String, Answer> fields = library.fields();
            libraries.put(
                    requireNonNull(fields.get("library_name")).text(),
                    Text.of(requireNonNull(fields.get("library_code")).bytes()));
        }
        return libraries;
    }

    private void select(KeyReader side, int number) {
        side.remote.call("SELECT", number);
        database = number;
    }

    private String describe(byte[] name) {
        return KeyInfo.quoted(name) + " in database " + database;
    }
}
