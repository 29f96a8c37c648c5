package org.oblivium.differential;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.oblivium.harness.Client;

/** Sends the same random commands to a Redis and to a proxy, in pipelines of random depth, and compares the replies. */
final class Differences {
    private Differences() {}

    record Compared(List<String> words, Object reply) {}

    /** Returns the commands whose replies were compared, each with Redis's reply. */
    static List<Compared> assertNone(
            Grammar grammar, int commandsPerTemplate, SplittableRandom random, Client redis, Client proxy) {
        List<String> history = new ArrayList<>();
        List<Compared> compared = new ArrayList<>();
        Map<String, String> differences = new TreeMap<>();
        for (int templates = 0; templates < commandsPerTemplate * grammar.size(); ) {
            List<Grammar.Step> steps = new ArrayList<>();
            for (int depth = 1 + random.nextInt(40); depth > 0; depth--, templates++) {
                steps.addAll(grammar.next(random));
            }
            List<List<String>> commands =
                    steps.stream().map(Grammar.Step::words).toList();
            List<Object> expected = redis.pipeline(commands);
            List<Object> actual = proxy.pipeline(commands);
            for (int i = 0; i < steps.size(); i++) {
                compared.add(new Compared(commands.get(i), expected.get(i)));
                history.add(brief(commands.get(i)) + " -> " + brief(expected.get(i)));
                if (!steps.get(i)
                        .comparison()
                        .agree(expected.get(i), actual.get(i), commands.get(i).get(0))) {
                    differences.putIfAbsent(
                            commands.get(i).get(0),
                            String.join("\n", history.subList(Math.max(0, history.size() - 3), history.size()))
                                    + "\nbut the proxy said " + brief(actual.get(i)));
                    // With both emptied, one run can find the next difference too.
                    Stream.of(redis, proxy)
                            .forEach(client ->
                                    client.pipeline(List.of(List.of("FLUSHALL"), List.of("FUNCTION", "FLUSH"))));
                    break;
                }
            }
        }
        assertThat(differences.isEmpty())
                .withFailMessage(() -> String.join("\n\n", differences.values()))
                .isTrue();
        return compared;
    }

    static String brief(Object value) {
        String text = String.valueOf(value).replaceAll("[^ -~]", "?");
        return text.length() > 400 ? text.substring(0, 400) + "..." : text;
    }
}
