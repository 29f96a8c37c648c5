package org.oblivium.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Compares all that two servers hold: each value whole, and each of its members on its own. */
public final class Contents {
    private static final List<String> UNORDERED = List.of("KEYS", "SMEMBERS", "HKEYS");

    private Contents() {}

    /** Both clients must speak RESP2, and are left in database 0. */
    public static void assertSame(Client expected, Client actual) {
        List<List<?>> questions = new ArrayList<>();
        for (int database = 15; database >= 0; database--) {
            questions.addAll(List.of(List.of("SELECT", database), List.of("KEYS", "*")));
            expected.call("SELECT", database);
            for (Object key : (List<?>) expected.call("KEYS", "*")) {
                questions.addAll(about(expected, key));
            }
        }
        List<Object> right = expected.pipeline(questions);
        List<Object> given = actual.pipeline(questions);
        for (int i = 0; i < questions.size(); i++) {
            assertThat(normal(questions.get(i), given.get(i)))
                    .as("%s", questions.get(i))
                    .isEqualTo(normal(questions.get(i), right.get(i)));
        }
    }

    private static List<List<?>> about(Client oracle, Object key) {
        List<List<?>> questions = new ArrayList<>(List.of(List.of("TYPE", key)));
        // Two servers reckon a relative expiry from different moments, so only whether there is one is compared.
        questions.add(List.of("PEXPIRETIME", key));
        switch (oracle.text("TYPE", key)) {
            case "+string" -> questions.addAll(List.of(List.of("GET", key), List.of("GETRANGE", key, -3, -2)));
            case "+list" -> {
                questions.add(List.of("LRANGE", key, 0, -1));
                IntStream.range(0, ((Long) oracle.call("LLEN", key)).intValue())
                        .forEach(index -> questions.add(List.of("LINDEX", key, index)));
            }
            case "+hash" -> {
                // Redis keeps the order of a small hash's fields, and of no other's.
                boolean ordered = oracle.text("OBJECT", "ENCODING", key).equals("listpack");
                questions.addAll(List.of(List.of("HLEN", key), List.of(ordered ? "HGETALL" : "HKEYS", key)));
                ((List<?>) oracle.call("HKEYS", key)).forEach(field -> questions.add(List.of("HGET", key, field)));
            }
            case "+set" -> {
                questions.addAll(List.of(List.of("SCARD", key), List.of("SMEMBERS", key)));
                ((List<?>) oracle.call("SMEMBERS", key))
                        .forEach(member -> questions.add(List.of("SISMEMBER", key, member)));
            }
            case "+zset" -> {
                questions.addAll(List.of(List.of("ZCARD", key), List.of("ZRANGE", key, 0, -1, "WITHSCORES")));
                ((List<?>) oracle.call("ZRANGE", key, 0, -1))
                        .forEach(member -> questions.addAll(
                                List.of(List.of("ZSCORE", key, member), List.of("ZRANK", key, member))));
            }
            default -> {
                questions.add(List.of("XRANGE", key, "-", "+"));
                for (Object entry : (List<?>) oracle.call("XRANGE", key, "-", "+")) {
                    Object id = ((List<?>) entry).get(0);
                    questions.add(List.of("XRANGE", key, id, id));
                }
                for (Object group : (List<?>) oracle.call("XINFO", "GROUPS", key)) {
                    questions.add(List.of("XPENDING", key, ((List<?>) group).get(1)));
                }
            }
        }
        return questions;
    }

    private static Object normal(List<?> question, Object reply) {
        if (question.get(0).equals("PEXPIRETIME") && reply instanceof Long moment) {
            return Math.min(moment, 0);
        }
        if (question.get(0).equals("GET")
                && reply instanceof String text
                && text.startsWith("HYLL")
                && text.length() >= 16) {
            // The proxy keeps no cached count in a HyperLogLog's header.
            return text.substring(0, 8) + text.substring(16);
        }
        return UNORDERED.contains(question.get(0)) && reply instanceof List<?> items
                ? items.stream().sorted(Comparator.comparing(Object::toString)).toList()
                : reply;
    }
}
