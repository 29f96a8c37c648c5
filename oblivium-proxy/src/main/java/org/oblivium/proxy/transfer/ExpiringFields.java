package org.oblivium.proxy.transfer;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.oblivium.proxy.client.Answer;

/**
 * Finds the hashes that have a field with an expiry, which Redis 7.4 and Valkey 9 allow and the proxy cannot hold.
 * Valkey's {@code INFO} and Redis's count them in different words, and neither names them, so every field is asked.
 */
final class ExpiringFields {
    private final KeyReader side;
    private final boolean possible;

    ExpiringFields(KeyReader side) {
        this.side = side;
        Answer probe = side.remote.attempt("HTTL", StagingKeys.PREFIX, "FIELDS", 1, "field");
        possible = !probe.isUnknownCommand();
    }

    /** Whether the server knows of expiring fields at all. */
    boolean possible() {
        return possible;
    }

    /** Those of these keys, in the selected database, that have such a field. A server that refuses to say is a failure. */
    List<KeyInfo> among(List<KeyInfo> keys) {
        List<KeyInfo> found = new ArrayList<>();
        List<KeyInfo> hashes = keys.stream()
                .filter(key -> possible && key.valueType() == ValueType.HASH)
                .toList();
        for (List<KeyInfo> group : KeyInfo.groups(hashes)) {
            List<ValueType.Page> firstPages = side.firstPages(group, KeyInfo::pageElements);
            List<List<?>> questions = new ArrayList<>();
            for (int i = 0; i < group.size(); i++) {
                questions.add(question(group.get(i), firstPages.get(i)));
            }
            Iterator<Answer> answers = side.remote.pipeline(questions).iterator();
            for (int i = 0; i < group.size(); i++) {
                if (anyExpires(firstPages.get(i), answers.next()) || onLaterPage(group.get(i), firstPages.get(i))) {
                    found.add(group.get(i));
                }
            }
        }
        return found;
    }

    private boolean onLaterPage(KeyInfo key, ValueType.Page first) {
        boolean[] found = {false};
        side.readOn(
                key,
                new ValueType.Page(List.of(), first.next()),
                page -> found[0] = found[0]
                        || (!page.elements().isEmpty()
                                && anyExpires(
                                        page,
                                        side.remote.attempt(question(key, page).toArray()))));
        return found[0];
    }

    private static List<Object> question(KeyInfo key, ValueType.Page page) {
        if (page.elements().isEmpty()) {
            return List.of("PING");
        }
        List<Object> words = new ArrayList<>(
                List.of("HTTL", key.name(), "FIELDS", page.elements().size()));
        page.elements().forEach(pair -> words.add(pair.get(0)));
        return words;
    }

    /** A field without an expiry gives -1, and one that has just gone gives -2. */
    private static boolean anyExpires(ValueType.Page page, Answer seconds) {
        return !page.elements().isEmpty()
                && !KeyReader.retyped(seconds)
                && !seconds.isNull()
                && seconds.items().stream().anyMatch(left -> left.number() >= 0);
    }
}
