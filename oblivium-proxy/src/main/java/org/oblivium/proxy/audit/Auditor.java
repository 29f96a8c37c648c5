package org.oblivium.proxy.audit;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.DoubleConsumer;
import java.util.stream.Stream;
import org.oblivium.proxy.audit.attack.Outcome;
import org.oblivium.proxy.audit.attack.Ranking;
import org.oblivium.proxy.audit.recording.Recording;
import org.oblivium.proxy.audit.report.Plots;
import org.oblivium.proxy.audit.report.Report;
import org.oblivium.proxy.audit.report.SchemeReport;
import org.oblivium.proxy.audit.workload.Sequence;
import org.oblivium.proxy.audit.workload.Workload;
import org.oblivium.proxy.report.Chart;
import org.oblivium.spi.Blueprint;
import org.oblivium.spi.SchemeProvider;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.Settings;

/** Carries out a {@link Plan}, with a thread for each scheme as far as cores and memory go. */
public final class Auditor {
    private static final int WATCHED_KEYS = 10;

    // What one scheme's recordings and store may take of the heap.
    private static final long BYTES_PER_ACCESS = 1000;
    private static final long BYTES_PER_BLOCK = 4000;

    private final Plan plan;
    private final DoubleConsumer progress;
    private final int[] watched;
    private int done;

    private Auditor(Plan plan, DoubleConsumer progress) {
        this.plan = plan;
        this.progress = progress;
        watched = Arrays.stream(Ranking.of(plan.workloads().get(0).sequence().counts()))
                .limit(WATCHED_KEYS)
                .toArray();
    }

    /** The same plan gives the same report. {@code progress} hears the share that is done, one call at a time. */
    public static Report run(Plan plan, DoubleConsumer progress) {
        Auditor auditor = new Auditor(plan, progress);
        ExecutorService threads = Executors.newFixedThreadPool(auditor.threads());
        progress.accept(0);
        try {
            List<CompletableFuture<SchemeReport>> parts = plan.schemes().stream()
                    .map(scheme -> CompletableFuture.supplyAsync(() -> auditor.audit(scheme), threads))
                    .toList();
            return new Report(
                    plan.seed(),
                    plan.clients(),
                    plan.warm(),
                    plan.workloads(),
                    auditor.watched,
                    parts.stream().map(CompletableFuture::join).toList());
        } finally {
            threads.shutdownNow();
        }
    }

    private int threads() {
        long each = plan.workloads().stream()
                .map(Workload::sequence)
                .mapToLong(run -> run.length() * BYTES_PER_ACCESS + run.capacity() * BYTES_PER_BLOCK)
                .max()
                .orElseThrow();
        Runtime machine = Runtime.getRuntime();
        if (each > machine.maxMemory()) {
            throw new SettingException("an audit of this size needs a heap of " + ((each >> 20) + 1)
                    + " MiB; lower --accesses, or raise -Xmx in JAVA_OPTS");
        }
        return (int) Math.min(machine.availableProcessors(), machine.maxMemory() / each);
    }

    private SchemeReport audit(SchemeProvider scheme) {
        IdentityHashMap<Sequence, Recording> recorded = new IdentityHashMap<>();
        List<SchemeReport.Row> rows = new ArrayList<>();
        List<Chart> charts = new ArrayList<>();
        List<Chart.Series> frequencies = new ArrayList<>();
        for (Workload workload : plan.workloads()) {
            boolean first = rows.isEmpty();
            Recording run = recorded.computeIfAbsent(workload.sequence(), sequence -> play(scheme, sequence));
            Recording rival = recorded.computeIfAbsent(workload.rival(), sequence -> play(scheme, sequence));
            Outcome outcome = Outcome.of(run, rival, workload.correlated(), first ? watched : new int[0]);
            rows.add(new SchemeReport.Row(workload.name(), run.roundAccesses(), run.objectsPerAccess(), outcome));
            if (first && run.view().showsReads()) {
                frequencies.add(Plots.labelCounts(scheme.name(), run));
                charts.add(Plots.frequencies(run.sequence(), frequencies));
            }
            if (first || workload.correlated()) {
                Plots.ages(run, rival).ifPresent(charts::add);
            }
            if (first) {
                charts.addAll(Plots.details(run, rival, outcome));
            }
            List<Workload> left =
                    plan.workloads().subList(rows.size(), plan.workloads().size());
            recorded.keySet()
                    .removeIf(sequence -> left.stream()
                            .flatMap(later -> Stream.of(later.sequence(), later.rival()))
                            .noneMatch(needed -> needed.name().equals(sequence.name())));
            advance();
        }
        Map<String, String> settings = new TreeMap<>(plan.settings());
        settings.keySet().retainAll(scheme.settingNames());
        return new SchemeReport(scheme.name(), scheme.leaks(), settings, rows, charts, frequencies);
    }

    private Recording play(SchemeProvider scheme, Sequence sequence) {
        Blueprint blueprint = scheme.configure(Recording.geometry(sequence), new Settings(plan.settings()));
        return Recording.of(
                sequence,
                blueprint,
                plan.clients(),
                plan.warm(),
                31 * plan.seed() + sequence.name().hashCode());
    }

    private synchronized void advance() {
        done++;
        progress.accept(
                (double) done / (plan.schemes().size() * plan.workloads().size()));
    }
}
