package org.oblivium.proxy.audit.internal;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.oblivium.io.Failure;
import org.oblivium.proxy.audit.trace.MonitorReader;
import org.oblivium.proxy.audit.trace.TraceLine;
import org.oblivium.proxy.command.Command;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.family.Families;
import org.oblivium.proxy.text.Text;
import org.oblivium.spi.SettingException;

/**
 * The user's own commands, sent one at a time. A coin decides the order of each two neighbours, and the attacks must tell
 * from the traffic which came first. Without the coin, a trace's own rhythm would give the answer away.
 */
public final class Trace {
    /** Two trials for a question, and as many again for learning. */
    private static final int MIN_COMMANDS = 4 * Comparisons.MIN_QUESTIONS;

    private static final long MAX_BYTES = 128 << 20;

    private final List<TraceEntry> entries = new ArrayList<>();
    private long bytes;

    /** A command, with its first key and that key's database as {@code record}. */
    private record TraceEntry(TraceLine line, String record, boolean writes) {
        Trial trial() {
            List<Object> words = new ArrayList<>(Arrays.asList(line.words()));
            words.set(0, Text.of(line.words()[0]));
            return new Trial(List.of(List.of("SELECT", line.database()), words), 1);
        }
    }

    /**
     * Reads the commands that name a key and cannot block, up to {@code maxCommands} or 128 MiB.
     *
     * @throws SettingException if the file is malformed, or has too few such commands
     */
    public Trace(Path file, int maxCommands) {
        CommandTable table = Families.table();
        MonitorReader.read(
                file,
                line -> line.keyed(table)
                        .filter(command ->
                                !command.has("blocking") && entries.size() < maxCommands && bytes < MAX_BYTES)
                        .ifPresent(command -> add(command, line)));
        if (entries.size() < MIN_COMMANDS) {
            throw new SettingException("--trace must hold at least " + MIN_COMMANDS
                    + " commands with a key for --live, and " + file + " has " + entries.size());
        }
    }

    private void add(Command command, TraceLine line) {
        String record =
                line.database() + " " + Text.of(command.keys().of(line.words()).get(0));
        entries.add(new TraceEntry(line, record, command.has("write")));
        // An array takes about this much memory besides its contents.
        bytes += Arrays.stream(line.words()).mapToLong(word -> word.length + 24).sum();
    }

    void run(Lab lab) {
        int count = entries.size() / 2 * 2;
        int[] order = new int[count];
        for (int first = 0; first < count; first += 2) {
            order[first] = first + lab.random().nextInt(2);
            order[first + 1] = order[first] ^ 1;
        }
        IntFunction<Trial> probe = unused -> Trial.reading(Trial.keys(0));
        Watcher.Style style = new Watcher.Style(true, lab.watcher().windowFor(List.of(probe)), true);
        List<Map<Evidence, double[]>> seen =
                lab.watcher().watch(count, i -> entries.get(order[i]).trial(), style, Observation::features);
        Findings findings = lab.findings();
        findings.traceCommands = count;
        findings.traceRefusals = lab.watcher().refusals();
        if (2 * findings.traceRefusals > count) {
            throw new Failure("the scratch proxy refused " + findings.traceRefusals + " of the trace's " + count
                    + " commands; check that the capacity and the limits fit the trace");
        }
        Map<String, Integer> uses = new HashMap<>();
        double[] idle = idleTimes(count);
        entries.forEach(entry -> uses.merge(entry.record, 1, Integer::sum));
        Map<Task, IntToDoubleFunction> secrets = Map.of(
                Task.TRACE_READ_OR_WRITE, i -> entries.get(i).writes ? 1 : 0,
                Task.TRACE_FREQUENCY, i -> Math.log(uses.getOrDefault(entries.get(i).record, 1)),
                Task.TRACE_LAST_USE, i -> Math.log(idle[i]));
        secrets.forEach((task, secret) -> Marking.mark(
                findings, task, seen, Arrays.stream(order).mapToDouble(secret).toArray()));
    }

    /** The commands since each command's record was last used. It is counted between pairs, so that no coin changes it. */
    private double[] idleTimes(int count) {
        Map<String, Integer> lastUse = new HashMap<>();
        double[] idle = new double[count];
        for (int first = 0; first < count; first += 2) {
            int pair = first;
            IntStream.of(pair, pair + 1)
                    .forEach(i -> idle[i] = pair - lastUse.getOrDefault(entries.get(i).record, -count));
            IntStream.of(pair, pair + 1).forEach(i -> lastUse.put(entries.get(i).record, pair));
        }
        return idle;
    }
}
