package org.oblivium.proxy.audit.internal;

import java.time.LocalDate;
import java.util.Map;
import org.oblivium.proxy.audit.attack.Score;
import org.oblivium.proxy.report.Drawing;
import org.oblivium.proxy.report.Markup;

/** The live report as one page, with the verdict first. It has no script, and its policy forbids it to load anything. */
final class LivePage {
    private static final int CHART_WIDTH = 1040;

    private final LivePlan plan;
    private final Findings findings;
    private final Verdict verdict;
    private final LocalDate date;
    private final Markup page = new Markup();

    LivePage(LivePlan plan, Findings findings, Verdict verdict, LocalDate date) {
        this.plan = plan;
        this.findings = findings;
        this.verdict = verdict;
        this.date = date;
    }

    String html() {
        page.verbatim(PageParts.resource("head.html"));
        page.add("<h1>Verdict of <time>%s</time></h1>\n", date.toString());
        page.add(
                "<p>What can the <dfn>provider</dfn>, who runs the server that stores your encrypted data, learn by watching"
                        + " it being used? <strong>%s</strong></p>\n",
                verdict.headline());
        page.verbatim(PageParts.resource("live-terms.html"));
        page.add(
                "<p>This holds for the scheme <strong>%s</strong>, with <a href='#tested'>the settings tested</a>.",
                plan.setup().scheme().name());
        if (!plan.skipped().isEmpty()) {
            page.add(
                    " <strong>This audit is partial.</strong> It left out these experiments: %s.",
                    String.join(", ", plan.skipped()));
        }
        page.add("</p>\n");
        verdict.answers().forEach(this::answer);
        scores();
        tested();
        page.verbatim(PageParts.resource("live-limits.html"));
        return page.add("</main>\n</body>\n</html>\n").toString();
    }

    private void answer(Verdict.Answer answer) {
        page.add(
                "<section class='answer %s'><span class='severity'>Severity: %s</span><h3>%s <em>%s</em></h3>\n<ul>\n",
                answer.severity().word(), answer.severity().title, answer.question().text, answer.reply());
        answer.reasons().forEach(reason -> page.add("<li>%s</li>\n", reason));
        page.add("</ul>\n<p><strong>What to do:</strong> %s</p></section>\n", String.join(" ", answer.remedies()));
    }

    private void scores() {
        page.verbatim(PageParts.resource("live-method.html"));
        page.add("<div class='scroll'><table class='scores'>\n<tr><th scope='col'>The attack tried this</th>");
        for (Evidence evidence : Evidence.values()) {
            page.add("<th scope='col'>From %s</th>", evidence.word());
        }
        page.add("</tr>\n");
        findings.scores().forEach(this::row);
        page.add("</table></div>\n");
        findings.unscored()
                .forEach(task -> page.add("<p><code>%s</code> had too few questions for a score.</p>\n", task.word()));
        if (findings.kills > 0) {
            page.add(
                    "<p>A proxy was killed %d times, which cut %d reads short. Of those, %d were later repeated in full, as"
                            + " they must be: a wanted label would stand out if only the labels around it changed.</p>\n",
                    findings.kills, findings.interruptedReads, findings.interruptedReads - findings.alteredReads);
        }
        findings.charts.forEach(chart -> page.add(
                "<figure>%s<figcaption>%s</figcaption></figure>\n", Drawing.of(chart, CHART_WIDTH), chart.caption()));
    }

    private void row(Task task, Map<Evidence, Score> scores) {
        page.add(
                "<tr><th scope='row'><code>%s</code>%s<small>A success means that it %s. %s %,d questions.</small></th>",
                task.word(),
                verdict.isControl(task) ? " (control)" : "",
                task.feat,
                task.method,
                scores.values().iterator().next().trials());
        for (Evidence evidence : Evidence.values()) {
            Score score = scores.get(evidence);
            if (score == null) {
                page.add("<td class='quiet'>&ndash;</td>");
            } else {
                PageParts.cell(page, score, "");
            }
        }
        page.add("</tr>\n");
    }

    private void tested() {
        Setup setup = plan.setup();
        page.add(
                "<h2 id='tested'>The settings tested</h2>\n<p>Data is stored in <dfn>blocks</dfn> of one size. Several proxies"
                        + " can stand in for each other, or each hold a share of the records, which is called a <dfn>shard</dfn>."
                        + " The audit ran %s. By the scheme's own account, the store learns %s.</p>\n<dl>\n<dt>Settings</dt><dd>",
                setup.describe(), setup.scheme().leaks());
        setup.settings().forEach((name, value) -> page.add("<code>%s %s</code><br>", name, value));
        page.add("%s had their defaults.</dd>\n", setup.settings().isEmpty() ? "All" : "All others");
        if (!setup.replaced().isEmpty()) {
            page.add(
                    "<dt>Replaced</dt><dd>These were left out, or replaced by scratch ones: %s.</dd>\n",
                    String.join(", ", setup.replaced()));
        }
        page.add("<dt>Records</dt><dd>%,d of one block each, with the seed %d.</dd>\n", plan.records(), plan.seed());
        if (findings.traceCommands > 0) {
            page.add(
                    "<dt>Trace</dt><dd>%,d commands from your own recording, of which the proxy refused %,d.</dd>\n",
                    findings.traceCommands, findings.traceRefusals);
        }
        page.add("</dl>\n");
    }
}
