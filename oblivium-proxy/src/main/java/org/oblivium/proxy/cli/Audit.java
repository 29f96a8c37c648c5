package org.oblivium.proxy.cli;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;
import org.oblivium.proxy.audit.Auditor;
import org.oblivium.proxy.audit.Plan;
import org.oblivium.proxy.audit.internal.LiveAudit;
import org.oblivium.proxy.audit.internal.LivePlan;
import org.oblivium.proxy.audit.internal.LiveReport;
import org.oblivium.proxy.audit.internal.Trace;
import org.oblivium.proxy.audit.report.Report;
import org.oblivium.proxy.audit.trace.Replay;
import org.oblivium.proxy.audit.workload.BuiltIn;
import org.oblivium.proxy.audit.workload.Workload;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.SchemeProvider;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.Settings;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "audit",
        description = "Runs workloads through schemes, attacks what the store would see, and writes a report. It works"
                + " in memory, or with --live on scratch proxies, and touches none of your servers.",
        sortOptions = false,
        abbreviateSynopsis = true,
        footer =
                "%nExample: oblivium audit --trace monitor.log --scheme waffle,treebeard%nOr, on real proxies: oblivium audit --live --config oblivium.conf")
final class Audit implements Runnable {
    private static final int DEFAULT_CLIENTS = 16;
    private static final int DEFAULT_KEYS = 8192;
    private static final int DEFAULT_ACCESSES = 20_000;
    private static final int DEFAULT_TRACE_ACCESSES = 200_000;
    private static final int MIN_ACCESSES = 1000;
    private static final int MAX_ACCESSES = 1_000_000;
    private static final int MAX_CLIENTS = 1024;
    private static final int DEFAULT_BLOCK_SIZE = 1024;
    private static final int DEFAULT_LIVE_COMMANDS = 10_000;
    private static final int MAX_LIVE_COMMANDS = 200_000;
    private static final List<String> IN_MEMORY_FLAGS =
            List.of("--workload", "--show-keys", "--clients", "--cold-start");

    @Spec
    private @Nullable CommandSpec spec;

    @Option(
            names = "--out",
            paramLabel = "FOLDER",
            description = "Where report.html and report.json go. Default: ./${DEFAULT-VALUE}")
    private Path out = Path.of("oblivium-audit");

    @Option(
            names = "--scheme",
            paramLabel = "NAME",
            split = ",",
            description = "Default: every installed scheme; with --live, the one in the settings")
    private List<String> schemes = new ArrayList<>();

    @Option(
            names = "--workload",
            paramLabel = "NAME",
            split = ",",
            description =
                    "Of zipf, uniform, hot-key, moving, markov and read-heavy. Default: all, or none with --trace")
    private List<String> workloads = new ArrayList<>();

    @Option(names = "--trace", paramLabel = "FILE", description = "Your own workload, as saved from redis-cli MONITOR.")
    private @Nullable Path trace;

    @Option(names = "--show-keys", description = "Names the trace's ten busiest keys in the report.")
    private boolean showKeys;

    @Option(
            names = "--block-size",
            paramLabel = "BYTES",
            description = "The blocks that the trace's values are cut into. Default: " + DEFAULT_BLOCK_SIZE)
    private @Nullable String blockSize;

    @Option(
            names = "--keys",
            paramLabel = "COUNT",
            description = "The keys of a built-in workload. Default: " + DEFAULT_KEYS + "; with --live, up to "
                    + LivePlan.DEFAULT_RECORDS)
    private @Nullable String keys;

    @Option(
            names = "--accesses",
            paramLabel = "COUNT",
            description = "The length of a run. Default: " + DEFAULT_ACCESSES + ", or up to " + DEFAULT_TRACE_ACCESSES
                    + " of a trace; with --live, " + DEFAULT_LIVE_COMMANDS + " commands of a trace")
    private @Nullable String accesses;

    @Option(
            names = "--clients",
            paramLabel = "COUNT",
            description = "The accesses that are under way at once, and so share a round. Default: " + DEFAULT_CLIENTS)
    private @Nullable String clients;

    @Option(names = "--cold-start", description = "Does not tell schemes the frequencies of the keys in advance.")
    private boolean coldStart;

    @Option(names = "--set", paramLabel = "NAME=VALUE", description = "A scheme's setting; with --live, any setting.")
    private Map<String, String> settings = new LinkedHashMap<>();

    @Option(
            names = "--seed",
            paramLabel = "NUMBER",
            description =
                    "The same seed gives the same report; with --live, the same commands. Default: ${DEFAULT-VALUE}")
    private long seed = 1;

    @Option(
            names = "--live",
            description = "Starts real proxies with your settings, and attacks their recorded traffic.")
    private boolean live;

    @Mixin
    private LiveFlags liveFlags = new LiveFlags();

    /** Writes a report's files into a folder. */
    private interface Saver {
        void save(Path folder) throws IOException;
    }

    @Override
    public void run() {
        for (String flag : live ? IN_MEMORY_FLAGS : LiveFlags.NAMES) {
            if (requireNonNull(spec).commandLine().getParseResult().hasMatchedOption(flag)) {
                throw new SettingException(flag + (live ? " must not be given with --live" : " needs --live"));
            }
        }
        if (live) {
            runLive();
        } else {
            runInMemory();
        }
        System.out.println("Wrote " + out.resolve("report.html") + " and " + out.resolve("report.json") + ".");
    }

    private void runLive() {
        if (schemes.size() > 1) {
            throw new SettingException("--scheme must name one scheme with --live");
        }
        if (trace == null && accesses != null) {
            throw new SettingException("--accesses needs --trace with --live; use --questions for a longer run");
        }
        Map<String, String> overrides = new LinkedHashMap<>(settings);
        schemes.forEach(scheme -> overrides.put("scheme", scheme));
        if (blockSize != null) {
            overrides.put("block-size", blockSize);
        }
        int commands = number("--accesses", accesses, DEFAULT_LIVE_COMMANDS, MIN_ACCESSES, MAX_LIVE_COMMANDS);
        LivePlan plan = liveFlags.plan(overrides, keys, trace == null ? null : new Trace(trace, commands), seed);
        makeFolder();
        System.out.println("Auditing " + plan.setup().describe() + ".");
        LiveReport report = LiveAudit.run(plan, System.out::println);
        save(report::save);
        System.out.println("\n" + report.summary());
    }

    private void runInMemory() {
        List<SchemeProvider> providers = Plan.schemesNamed(schemes);
        int together = number("--clients", clients, DEFAULT_CLIENTS, 1, MAX_CLIENTS);
        Plan plan = new Plan(providers, chosenWorkloads(), settings, together, !coldStart, seed);
        makeFolder();
        Report report;
        try (Progress progress = new Progress("Auditing")) {
            report = Auditor.run(plan, progress);
        }
        save(report::save);
        if (trace != null) {
            System.out.println(plan.workloads().get(0).description() + "\n");
        }
        System.out.println(report.summary());
    }

    private void makeFolder() {
        try {
            Files.createDirectories(out);
            if (!Files.isWritable(out)) {
                throw new AccessDeniedException(out.toString());
            }
        } catch (IOException e) {
            throw new SettingException("--out must name a writable folder, not " + out + ": " + Failure.reason(e));
        }
    }

    private void save(Saver report) {
        try {
            report.save(out);
        } catch (IOException e) {
            throw Failure.of("cannot write the report into " + out, e);
        }
    }

    private List<Workload> chosenWorkloads() {
        if (trace == null && (showKeys || blockSize != null)) {
            throw new SettingException((showKeys ? "--show-keys" : "--block-size") + " needs --trace");
        }
        List<String> names = trace == null && workloads.isEmpty() ? BuiltIn.NAMES : workloads;
        if (names.isEmpty() && keys != null) {
            throw new SettingException("--keys needs --workload, since a trace has keys of its own");
        }
        List<Workload> chosen = new ArrayList<>();
        if (!names.isEmpty()) {
            int count = number("--keys", keys, DEFAULT_KEYS, Geometry.MIN_CAPACITY, Replay.MOST_BLOCKS);
            BuiltIn builtIn = new BuiltIn(count, length(DEFAULT_ACCESSES), seed);
            names.stream().distinct().map(builtIn::named).forEach(chosen::add);
        }
        if (trace != null) {
            int bytes = number(
                    "--block-size", blockSize, DEFAULT_BLOCK_SIZE, Geometry.MIN_BLOCK_SIZE, Geometry.MAX_BLOCK_SIZE);
            chosen.add(0, Replay.of(trace, bytes, length(DEFAULT_TRACE_ACCESSES), showKeys, seed));
        }
        return chosen;
    }

    private int length(int defaultValue) {
        return number("--accesses", accesses, defaultValue, MIN_ACCESSES, MAX_ACCESSES);
    }

    private static int number(String flag, @Nullable String given, int defaultValue, int min, int max) {
        return new Settings(given == null ? Map.of() : Map.of(flag, given)).integer(flag, defaultValue, min, max);
    }
}
