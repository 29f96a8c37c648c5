package org.oblivium.proxy.audit.report;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import org.oblivium.proxy.audit.attack.Attack;
import org.oblivium.proxy.audit.internal.PageParts;
import org.oblivium.proxy.audit.workload.Workload;
import org.oblivium.proxy.report.Chart;
import org.oblivium.proxy.report.Drawing;
import org.oblivium.proxy.report.Markup;

/** The report as one page. It has no script, and its policy forbids it to load anything. */
final class Page {
    private static final int WIDE = 1040;
    private static final int NARROW = 520;

    private final Report report;
    private final Markup page = new Markup();

    Page(Report report) {
        this.report = report;
    }

    String html() {
        page.verbatim(PageParts.resource("head.html")).verbatim(PageParts.resource("intro.html"));
        overview();
        report.schemes().forEach(this::scheme);
        keys();
        method();
        return page.add("</main>\n</body>\n</html>\n").toString();
    }

    private void overview() {
        page.add("<h2>Each attack at its best</h2>\n");
        header("Scheme", "");
        for (SchemeReport scheme : report.schemes()) {
            page.add("<tr><th scope='row'><a href='#scheme-%1$s'>%1$s</a>", scheme.name());
            page.add(scheme.snapshotsOnly() ? "<small>from snapshots only</small></th>" : "</th>");
            for (Attack attack : Attack.values()) {
                scheme.best(attack)
                        .ifPresentOrElse(best -> PageParts.cell(page, best.score(), best.workload()), this::emptyCell);
            }
            page.add("</tr>\n");
        }
        page.add("</table></div>\n").verbatim(PageParts.resource("legend.html"));
        List<Chart.Series> lines = report.schemes().stream()
                .flatMap(scheme -> scheme.frequencies().stream())
                .toList();
        if (lines.size() > 1) {
            figure(Plots.frequencies(report.workloads().get(0).sequence(), lines), WIDE);
        }
    }

    private void scheme(SchemeReport scheme) {
        page.add(
                "<h2 id='scheme-%1$s'>%1$s</h2>\n<p>By its own account, the store learns %2$s. ",
                scheme.name(), scheme.leaks());
        String winners = Arrays.stream(Attack.values())
                .filter(attack -> scheme.best(attack)
                        .filter(best -> best.score().beatsGuessing())
                        .isPresent())
                .map(attack -> attack.title().toLowerCase(Locale.ROOT))
                .collect(Collectors.joining(", "));
        if (scheme.rows().stream().allMatch(row -> row.outcome().scores().isEmpty())) {
            page.add("<strong>The run was too short to mark any attack.</strong>");
        } else if (winners.isEmpty()) {
            page.add("<strong>No attack beat guessing.</strong>");
        } else {
            page.add("<strong>These beat guessing: %s.</strong>", winners);
        }
        if (scheme.snapshotsOnly()) {
            page.add(" It claims to resist snapshots only, so no attack was shown its reads.");
        }
        scheme.settings().forEach((name, value) -> page.add(" <code>%s=%s</code>", name, value));
        page.add("</p>\n");
        header("Workload", "<th scope='col'>Objects for each access</th>");
        for (SchemeReport.Row row : scheme.rows()) {
            page.add("<tr><th scope='row'>%s</th>", row.workload());
            for (Attack attack : Attack.values()) {
                Optional.ofNullable(row.outcome().scores().get(attack))
                        .ifPresentOrElse(score -> PageParts.cell(page, score, ""), this::emptyCell);
            }
            page.add(
                    "<td>%.1f<small>in rounds of %,d</small></td></tr>\n", row.objectsPerAccess(), row.roundAccesses());
        }
        page.add("</table></div>\n<div class='charts'>\n");
        scheme.charts().forEach(chart -> figure(chart, NARROW));
        page.add("</div>\n");
    }

    private void keys() {
        page.add("<h2>The busiest keys of %s</h2>\n", report.workloads().get(0).name());
        page.add(
                "<div class='scroll'><table class='text'>\n<tr><th scope='col'>Key</th><th scope='col'>Share of accesses</th>"
                        + "<th scope='col'>An attack picked out its accesses under</th></tr>\n");
        for (Report.Key key : report.keys()) {
            key.name()
                    .ifPresentOrElse(
                            name -> page.add("<tr><td><code>%s</code></td>", name),
                            () -> page.add("<tr><td>Number %d</td>", key.rank()));
            page.add(
                    "<td>%.1f%%</td><td>%s</td></tr>\n",
                    100 * key.share(),
                    key.recognisedUnder().isEmpty() ? "no scheme" : String.join(", ", key.recognisedUnder()));
        }
        page.add("</table></div>\n");
    }

    private void method() {
        page.add("<h2 id='attacks'>The attacks</h2>\n<dl>\n");
        for (Attack attack : Attack.values()) {
            page.add("<dt>%s</dt><dd><em>%s</em> %s</dd>\n", attack.title(), attack.question(), attack.method());
        }
        page.add("</dl>\n<h2>The workloads</h2>\n<dl>\n");
        for (Workload workload : report.workloads()) {
            page.add(
                    "<dt>%s</dt><dd>%s <span class='quiet'>%,d accesses to %,d blocks, against %s.</span></dd>\n",
                    workload.name(),
                    workload.description(),
                    workload.sequence().length(),
                    workload.sequence().capacity(),
                    workload.rival().name());
        }
        page.add(
                "</dl>\n<p class='quiet'>Seed %d. Up to %,d accesses shared a round. Schemes were %s the frequencies of the"
                        + " keys in advance. An attack that fails proves nothing: a better one, or a longer watch, may"
                        + " succeed. The audit does not look at load or timing.</p>\n",
                report.seed(), report.clients(), report.warm() ? "told" : "not told");
    }

    private void header(String corner, String lastColumn) {
        page.add("<div class='scroll'><table>\n<tr><th scope='col'>%s</th>", corner);
        for (Attack attack : Attack.values()) {
            page.add("<th scope='col' title='%s'>%s</th>", attack.question(), attack.title());
        }
        page.verbatim(lastColumn).add("</tr>\n");
    }

    private void emptyCell() {
        page.add("<td class='quiet'>&ndash;</td>");
    }

    private void figure(Chart chart, int width) {
        page.add("<figure>%s<figcaption>%s</figcaption></figure>\n", Drawing.of(chart, width), chart.caption());
    }
}
