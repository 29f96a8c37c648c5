package org.oblivium.proxy.audit.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import org.oblivium.proxy.audit.attack.Score;
import org.oblivium.proxy.report.Markup;

/** What the pages of the in-memory audit and of the live audit have in common. */
public final class PageParts {
    private PageParts() {}

    /** A fixed piece of a page. */
    public static String resource(String name) {
        try (InputStream in =
                requireNonNull(PageParts.class.getResourceAsStream("/org/oblivium/proxy/audit/report/" + name))) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Adds a table cell with a score and its interval, and the workload's name unless that is empty. */
    public static void cell(Markup page, Score score, String workload) {
        page.add(
                "<td class='%s' title='%,d questions'><b>%.1f%%</b>%s",
                score.beatsGuessing() ? "leak" : "held",
                score.trials(),
                100 * score.success(),
                score.beatsGuessing() ? " leaks" : "");
        page.add(
                "<span class='scale'><i style='left:%.1f%%;width:%.1f%%'></i></span><small>%.1f to %.1f</small>",
                100 * score.low(), 100 * (score.high() - score.low()), 100 * score.low(), 100 * score.high());
        page.add(workload.isEmpty() ? "</td>" : "<small>on %s</small></td>", workload);
    }
}
