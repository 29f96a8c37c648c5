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
    private final Side side;
    private final boolean possible;

    ExpiringFields(Side side) {
        this.side = side;
        Answer probe = side.remote.attempt("HTTL", Partials.PREFIX, "FIELDS", 1, "field");
        possible = !probe.isUnknownCommand();
    }

    /** Whether the server knows of expiring fields at all. */
    boolean possible() {
        return possible;
    }

    /** Those of these keys, in the selected database, that have such a field. A server that refuses to say is a failure. */
    List<Found> among(List<Found> keys) {
        List<Found> found = new ArrayList<>();
        List<Found> hashes = keys.stream()
                .filter(key -> possible && key.shape() == Shape.HASH)
                .toList();
        for (List<Found> group : Found.groups(hashes)) {
            List<Shape.Page> firstPages = side.firstPages(group, Found::pageElements);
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

    private boolean onLaterPage(Found key, Shape.Page first) {
        boolean[] found = {false};
        side.readOn(
                key,
                new Shape.Page(List.of(), first.next()),
                page -> found[0] = found[0]
                        || (!page.elements().isEmpty()
                                && anyExpires(
                                        page,
                                        side.remote.attempt(question(key, page).toArray()))));
        return found[0];
    }

    private static List<Object> question(Found key, Shape.Page page) {
        if (page.elements().isEmpty()) {
            return List.of("PING");
        }
        List<Object> words = new ArrayList<>(
                List.of("HTTL", key.name(), "FIELDS", page.elements().size()));
        page.elements().forEach(pair -> words.add(pair.get(0)));
        return words;
    }

    /** A field without an expiry gives -1, and one that has just gone gives -2. */
    private static boolean anyExpires(Shape.Page page, Answer seconds) {
        return !page.elements().isEmpty()
                && !Side.retyped(seconds)
                && !seconds.isNull()
                && seconds.items().stream().anyMatch(left -> left.number() >= 0);
    }
}
