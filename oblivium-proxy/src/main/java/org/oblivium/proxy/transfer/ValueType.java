package org.oblivium.proxy.transfer;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.client.Answer;
import org.oblivium.proxy.text.Doubles;
import org.oblivium.proxy.text.Text;

/** How a value of each type is measured, read a page at a time, and written again, in commands that Redis 5 has. */
enum ValueType {
    STRING("STRLEN", "APPEND"),
    LIST("LLEN", "RPUSH"),
    SET("SCARD", "SADD"),
    HASH("HLEN", "HSET"),
    ZSET("ZCARD", "ZADD"),
    STREAM("XLEN", "XADD");

    static final String START = "0";

    /** Fixed, so that two servers cut a string in the same places. */
    private static final int STRING_PAGE_BYTES = 1 << 20;

    /**
     * Part of a value.
     *
     * @param elements each as the words that add it
     * @param next the cursor of the following page, or null
     */
    record Page(List<List<byte[]>> elements, @Nullable String next) {}

    final String lengthCommand;
    private final String addCommand;

    ValueType(String lengthCommand, String addCommand) {
        this.lengthCommand = lengthCommand;
        this.addCommand = addCommand;
    }

    /** Returns the type of this name, or null for a module's type. */
    static @Nullable ValueType named(String type) {
        return Arrays.stream(values())
                .filter(valueType -> valueType.name().equalsIgnoreCase(type))
                .findFirst()
                .orElse(null);
    }

    boolean ordered() {
        return this == STRING || this == LIST;
    }

    /** The command that reads about {@code count} elements. */
    List<Object> read(byte[] key, String cursor, int count) {
        return switch (this) {
            case STRING -> List.of("GETRANGE", key, cursor, Long.parseLong(cursor) + STRING_PAGE_BYTES - 1);
            case LIST -> List.of("LRANGE", key, cursor, Long.parseLong(cursor) + count - 1);
            case ZSET -> List.of("ZRANGE", key, cursor, Long.parseLong(cursor) + count - 1, "WITHSCORES");
            case SET -> List.of("SSCAN", key, cursor, "COUNT", count);
            case HASH -> List.of("HSCAN", key, cursor, "COUNT", count);
            case STREAM -> List.of("XRANGE", key, cursor, "+", "COUNT", count);
        };
    }

    /** What the reply to {@link #read} holds. */
    Page page(Answer reply, String cursor, int count) {
        return switch (this) {
            case STRING ->
                new Page(List.of(List.of(reply.bytes())), advanced(cursor, reply.bytes().length, STRING_PAGE_BYTES));
            case LIST ->
                new Page(grouped(reply, 1), advanced(cursor, reply.items().size(), count));
            case ZSET ->
                new Page(
                        grouped(reply, 2).stream()
                                .map(pair -> List.of(score(pair.get(1)), pair.get(0)))
                                .toList(),
                        advanced(cursor, reply.items().size() / 2, count));
            case SET, HASH ->
                new Page(
                        grouped(reply.item(1), this == SET ? 1 : 2),
                        reply.item(0).text().equals(START)
                                ? null
                                : reply.item(0).text());
            case STREAM ->
                new Page(
                        reply.items().stream()
                                .map(entry -> Stream.concat(Stream.of(entry.item(0)), entry.item(1).items().stream())
                                        .map(Answer::bytes)
                                        .toList())
                                .toList(),
                        reply.items().size() < count
                                ? null
                                : idAfter(reply.item(count - 1).item(0).text()));
        };
    }

    /** The commands that add a page to a key. */
    List<List<Object>> write(byte[] key, Page page) {
        Stream<List<byte[]>> arguments = this == STREAM || page.elements.isEmpty()
                ? page.elements.stream()
                : Stream.of(page.elements.stream().flatMap(List::stream).toList());
        return arguments
                .map(words -> Stream.concat(Stream.<Object>of(addCommand, key), words.stream())
                        .toList())
                .toList();
    }

    /** Returns the stream id that follows this one, or null after the greatest possible id. */
    static @Nullable String idAfter(String id) {
        String[] parts = id.split("-", 2);
        long millis = Long.parseUnsignedLong(parts[0]);
        long sequence = Long.parseUnsignedLong(parts[1]) + 1;
        return sequence == 0 && millis == -1
                ? null
                : Long.toUnsignedString(sequence == 0 ? millis + 1 : millis) + "-" + Long.toUnsignedString(sequence);
    }

    private static @Nullable String advanced(String cursor, int got, int wanted) {
        return got < wanted ? null : Long.toString(Long.parseLong(cursor) + got);
    }

    /** Normalises a score, because releases of Redis print one differently and the proxy has no negative zero. */
    private static byte[] score(byte[] text) {
        return Text.bytes(Doubles.format(Doubles.parse(text) + 0.0));
    }

    private static List<List<byte[]>> grouped(Answer list, int size) {
        List<byte[]> words = list.items().stream().map(Answer::bytes).toList();
        return IntStream.range(0, words.size() / size)
                .mapToObj(i -> words.subList(i * size, (i + 1) * size))
                .toList();
    }
}
