package org.oblivium.proxy.audit.internal;

import java.util.List;
import java.util.stream.IntStream;
import org.oblivium.proxy.audit.attack.Tally;
import org.oblivium.proxy.report.Chart;

/**
 * Dates the previous use of the record behind a lone read. The youngest object that the read fetches was written at some
 * lag after that use: none where labels never change, and one stay in the cache under Waffle. The attack learns the lag
 * from the first reads, as it could on a proxy of its own.
 *
 * <p>Each question has two records that were drawn alike, and a coin picks the one that is read. So nothing but the
 * traffic can tell the true last use from the other record's.
 */
final class LastUse {
    private static final int LEARNING = 100;
    private static final int MAX_DOTS = 500;

    private LastUse() {}

    /** A lone read, with the moments at which its record and the record that lost the toss were last used. */
    private record Read(int record, int truth, int decoy, int moment) {}

    /** The records must have been made, from moment 0 on, and not used since. */
    static void run(Lab lab) {
        int records = lab.plan().records();
        int[] lastUse = IntStream.range(0, records).toArray();
        Read[] reads = new Read[LEARNING + 2 * lab.plan().questions()];
        for (int i = 0; i < reads.length; i++) {
            int[] two = {lab.random().nextInt(records), lab.random().nextInt(records)};
            int coin = lab.random().nextInt(2);
            reads[i] = new Read(
                    two[coin],
                    lastUse[two[coin]],
                    lastUse[two[1 - coin]],
                    lab.watcher().moment() + i);
            lastUse[two[coin]] = reads[i].moment;
        }
        List<Integer> youngest = lab.watcher()
                .watch(
                        reads.length,
                        i -> Trial.reading(Trial.keys(reads[i].record)),
                        Watcher.Style.BACK_TO_BACK,
                        seen -> seen.ages().youngest());
        double lag = Observation.median(IntStream.range(0, LEARNING)
                .filter(i -> youngest.get(i) != LabelHistory.NEVER)
                .mapToDouble(i -> youngest.get(i) - reads[i].truth));
        // A read that fetches nothing known was served from a cache, so its record was used not long ago.
        double[] estimates = IntStream.range(0, reads.length)
                .mapToDouble(i -> youngest.get(i) == LabelHistory.NEVER || Double.isNaN(lag)
                        ? reads[i].moment
                        : youngest.get(i) - lag)
                .toArray();
        mark(lab, reads, estimates);
    }

    private static void mark(Lab lab, Read[] reads, double[] estimates) {
        int records = lab.plan().records();
        Tally all = new Tally();
        Tally firstUses = new Tally();
        for (int i = LEARNING; i < reads.length; i++) {
            Read read = reads[i];
            double when = (double) (i - LEARNING) / (reads.length - LEARNING);
            double closer = Math.abs(estimates[i] - read.decoy) - Math.abs(estimates[i] - read.truth);
            all.mark(when, read.truth == read.decoy ? 0 : 1, closer);
            firstUses.mark(
                    when, read.truth != read.decoy && Math.max(read.truth, read.decoy) < records ? 1 : 0, closer);
        }
        Findings findings = lab.findings();
        findings.add(Task.LAST_USE, Evidence.LABELS, all);
        findings.add(Task.LOAD_ORDER, Evidence.LABELS, firstUses);
        findings.placeError = Observation.median(IntStream.range(LEARNING, reads.length)
                .filter(i -> reads[i].truth < records)
                .mapToDouble(i -> Math.abs(estimates[i] - reads[i].truth)));
        int end = Math.min(reads.length, LEARNING + MAX_DOTS);
        findings.charts.add(new Chart(
                "When each record was last used, and what the attack made of it",
                "Each dot is one read, and time is counted in requests. Dots along the diagonal mean that the provider"
                        + " can date a record's last use. A level band means that this attack cannot.",
                "True last use",
                "The attack's estimate",
                Chart.Style.DOTS,
                List.of(new Chart.Series(
                        "reads",
                        false,
                        IntStream.range(LEARNING, end)
                                .mapToDouble(i -> reads[i].truth)
                                .toArray(),
                        IntStream.range(LEARNING, end)
                                .mapToDouble(i -> estimates[i])
                                .toArray()))));
    }
}
