package org.oblivium.proxy.transfer;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.oblivium.io.Failure;
import org.oblivium.proxy.client.Answer;
import org.oblivium.proxy.client.Remote;

/** What a stream has besides its entries: its last id, its groups, their consumers and their pending entries. */
final class StreamState {
    private static final int PAGE_ENTRIES = 1000;

    private final Remote source;
    private final byte[] key;
    private final byte[] target;
    private final boolean counted;
    private final Consumer<List<List<Object>>> output;

    private StreamState(
            Remote source, byte[] key, byte[] target, boolean counted, Consumer<List<List<Object>>> output) {
        this.source = source;
        this.key = key;
        this.target = target;
        this.counted = counted;
        this.output = output;
    }

    /**
     * Passes on the commands that give {@code target} the same state, apart from idle times.
     *
     * @param counted whether both servers keep the counts that came with Redis 7.0
     */
    static void describe(
            Remote source, byte[] key, byte[] target, boolean counted, Consumer<List<List<Object>>> output) {
        new StreamState(source, key, target, counted, output).stream();
    }

    private void stream() {
        Answer info = source.attempt("XINFO", "STREAM", key);
        if (gone(info)) {
            return;
        }
        Map<String, Answer> fields = info.fields();
        List<Object> mark = new ArrayList<>(List.of("XSETID", target, field(fields, "last-generated-id")));
        if (counted) {
            mark.addAll(List.of(
                    "ENTRIESADDED",
                    field(fields, "entries-added"),
                    "MAXDELETEDID",
                    field(fields, "max-deleted-entry-id")));
        }
        // Making a group is the only way to a stream that never had an entry.
        output.accept(List.of(
                List.of("XGROUP", "CREATE", target, StagingKeys.PREFIX, "0", "MKSTREAM"),
                List.of("XGROUP", "DESTROY", target, StagingKeys.PREFIX),
                mark));
        items("XINFO", "GROUPS", key).forEach(group -> group(group.fields()));
    }

    private void group(Map<String, Answer> fields) {
        byte[] name = field(fields, "name");
        List<Object> create =
                new ArrayList<>(List.of("XGROUP", "CREATE", target, name, field(fields, "last-delivered-id")));
        if (counted && fields.containsKey("entries-read")) {
            create.addAll(List.of("ENTRIESREAD", field(fields, "entries-read")));
        }
        output.accept(List.of(create));
        // Reading a consumer's own history, which is empty so far, makes the consumer.
        output.accept(items("XINFO", "CONSUMERS", key, name).stream()
                .map(consumer -> List.<Object>of(
                        "XREADGROUP", "GROUP", name, field(consumer.fields(), "name"), "STREAMS", target, "0"))
                .toList());
        for (String from = "-"; from != null; ) {
            List<Answer> pending = items("XPENDING", key, name, from, "+", PAGE_ENTRIES);
            output.accept(pending.stream()
                    .map(entry -> List.<Object>of(
                            "XCLAIM",
                            target,
                            name,
                            entry.item(1).bytes(),
                            0,
                            entry.item(0).bytes(),
                            "RETRYCOUNT",
                            entry.item(3).number(),
                            "FORCE",
                            "JUSTID"))
                    .toList());
            from = pending.size() < PAGE_ENTRIES
                    ? null
                    : ValueType.idAfter(pending.get(PAGE_ENTRIES - 1).item(0).text());
        }
    }

    private List<Answer> items(Object... command) {
        Answer answer = source.attempt(command);
        return gone(answer) ? List.of() : answer.items();
    }

    private static boolean gone(Answer answer) {
        return KeyReader.retyped(answer) || answer.error().matches("(?s)NOGROUP.*|ERR no such key");
    }

    private byte[] field(Map<String, Answer> fields, String name) {
        return Optional.ofNullable(fields.get(name))
                .orElseThrow(() -> new Failure(source + " does not tell a stream's " + name))
                .bytes();
    }
}
