package org.oblivium.proxy.transfer;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.oblivium.proxy.client.Answer;
import org.oblivium.proxy.client.Remote;

/** One of the two servers, read in batches of keys. It may be changing meanwhile. */
final class KeyReader {

    private static final int BATCH_KEYS = 500;

    /** The size assumed for an element if the server refuses {@code MEMORY USAGE}. */
    private static final int ASSUMED_ELEMENT_BYTES = 1024;

    private static final Pattern DATABASE = Pattern.compile("keys=(\\d+).*");

    final Remote remote;

    /** Whether the server reports the moment of an expiry, and not only the time that is left. */
    final boolean exactExpiry;

    KeyReader(Remote remote) {
        this.remote = remote;
        // A server that is still loading would look empty.
        remote.call("DBSIZE");
        exactExpiry = remote.attempt("PEXPIRETIME", StagingKeys.PREFIX).error().isEmpty();
    }

    /** The count of keys in each database that has any. */
    SortedMap<Integer, Long> databases() {
        SortedMap<Integer, Long> counts = new TreeMap<>();
        remote.info("keyspace").forEach((name, fields) -> {
            Matcher keys = DATABASE.matcher(fields);
            if (name.matches("db\\d+") && keys.matches()) {
                counts.put(Integer.parseInt(name.substring(2)), Long.parseLong(keys.group(1)));
            }
        });
        return counts;
    }

    /** Passes on the names in the selected database. */
    void scan(Consumer<List<byte[]>> batches) {
        scan(
                "*",
                names -> batches.accept(names.stream()
                        .filter(name -> !StagingKeys.includes(name))
                        .toList()));
    }

    /** Deletes what an interrupted copy left in the selected database. */
    void deleteStagingKeys() {
        scan(
                StagingKeys.PREFIX + "*",
                names -> names.stream().filter(StagingKeys::includes).forEach(name -> remote.call("DEL", name)));
    }

    private void scan(String pattern, Consumer<List<byte[]>> batches) {
        String cursor = ValueType.START;
        do {
            Answer reply = remote.call("SCAN", cursor, "MATCH", pattern, "COUNT", BATCH_KEYS);
            cursor = reply.item(0).text();
            batches.accept(reply.item(1).items().stream().map(Answer::bytes).toList());
        } while (!cursor.equals(ValueType.START));
    }

    /** Those of the names that are no keys here. */
    List<byte[]> lacking(List<byte[]> names) {
        Iterator<Answer> found = ask(names, name -> List.of("EXISTS", name)).iterator();
        return names.stream().filter(name -> found.next().number() == 0).toList();
    }

    /** Looks up the type, size and expiry of each key. Keys that do not exist are left out. */
    List<KeyInfo> find(List<byte[]> names) {
        List<String> types = ask(names, name -> List.of("TYPE", name)).stream()
                .map(Answer::text)
                .toList();
        List<List<?>> questions = new ArrayList<>(List.of(List.of("TIME")));
        for (int i = 0; i < names.size(); i++) {
            ValueType valueType = ValueType.named(types.get(i));
            questions.add(List.of(exactExpiry ? "PEXPIRETIME" : "PTTL", names.get(i)));
            questions.add(valueType == null ? List.of("PING") : List.of(valueType.lengthCommand, names.get(i)));
            questions.add(
                    valueType == null || valueType == ValueType.STRING
                            ? List.of("PING")
                            : List.of("MEMORY", "USAGE", names.get(i)));
        }
        Iterator<Answer> answers = remote.pipeline(questions).iterator();
        Answer time = answers.next();
        long origin = exactExpiry ? 0 : millis(time);
        List<KeyInfo> found = new ArrayList<>();
        for (int i = 0; i < names.size(); i++) {
            ValueType valueType = ValueType.named(types.get(i));
            long expiry = answers.next().number();
            Answer counted = answers.next();
            Answer usage = answers.next();
            if (expiry >= KeyInfo.NEVER && !types.get(i).equals("none") && !retyped(counted) && !usage.isNull()) {
                long length = valueType == null ? 0 : counted.number();
                long bytes = valueType == null || valueType == ValueType.STRING
                        ? length
                        : usage.error().isEmpty() ? usage.number() : length * ASSUMED_ELEMENT_BYTES;
                found.add(new KeyInfo(
                        names.get(i), valueType, length, bytes, expiry == KeyInfo.NEVER ? expiry : origin + expiry));
            }
        }
        return found;
    }

    /** The server's clock, in Unix milliseconds. */
    long now() {
        return millis(remote.call("TIME"));
    }

    /** Reads the first page of each key's value. A key whose type has just changed gets an empty page. */
    List<ValueType.Page> firstPages(List<KeyInfo> keys, ToIntFunction<KeyInfo> count) {
        Iterator<Answer> replies = ask(
                        keys,
                        key -> requireNonNull(key.valueType()).read(key.name(), ValueType.START, count.applyAsInt(key)))
                .iterator();
        return keys.stream()
                .map(key -> page(key, replies.next(), ValueType.START, count.applyAsInt(key)))
                .toList();
    }

    /** Passes on a key's first page and then the others. */
    void readOn(KeyInfo key, ValueType.Page first, Consumer<ValueType.Page> pages) {
        ValueType.Page page = first;
        pages.accept(page);
        for (String cursor = page.next(); cursor != null; cursor = page.next()) {
            Answer reply = remote.attempt(requireNonNull(key.valueType())
                    .read(key.name(), cursor, key.pageElements())
                    .toArray());
            page = page(key, reply, cursor, key.pageElements());
            pages.accept(page);
        }
    }

    <T> List<Answer> ask(List<T> subjects, Function<T, List<?>> question) {
        return remote.pipeline(subjects.stream().map(question).toList());
    }

    static boolean retyped(Answer answer) {
        return answer.error().startsWith("WRONGTYPE");
    }

    private static ValueType.Page page(KeyInfo key, Answer reply, String cursor, int count) {
        return retyped(reply)
                ? new ValueType.Page(List.of(), null)
                : requireNonNull(key.valueType()).page(reply, cursor, count);
    }

    private static long millis(Answer time) {
        return Long.parseLong(time.item(0).text()) * 1000
                + Long.parseLong(time.item(1).text()) / 1000;
    }
}
