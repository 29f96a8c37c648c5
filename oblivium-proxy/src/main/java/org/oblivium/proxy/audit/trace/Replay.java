package org.oblivium.proxy.audit.trace;

import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.oblivium.proxy.audit.workload.Kind;
import org.oblivium.proxy.audit.workload.Sequence;
import org.oblivium.proxy.audit.workload.Workload;
import org.oblivium.proxy.command.Command;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.family.Families;
import org.oblivium.proxy.text.Text;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.SettingException;

/**
 * Turns a trace into a workload, by running its commands on the real keyspace. The replay stops at the first limit that
 * it meets; the rest of the file is only checked.
 */
public final class Replay {
    public static final int MOST_BLOCKS = 1 << 17;

    private static final long MAX_HELD_BYTES = 128 << 20;
    private static final int MAX_NAME_BYTES = 80;

    /** A trace does not show what was stored before it began. These make a key that it reads first, by family. */
    private static final Map<String, List<String>> MAKERS = Map.of(
            "string", List.of("set", "0"),
            "bitmap", List.of("set", "0"),
            "hash", List.of("hset", "0", "0"),
            "list", List.of("rpush", "0"),
            "set", List.of("sadd", "0"),
            "sorted-set", List.of("zadd", "0", "0"));

    private final CommandTable table = Families.table();
    private final Int2IntMap numbers = new Int2IntOpenHashMap();
    private final IntSet keysSeen = new IntOpenHashSet();
    private final IntList blocks = new IntArrayList();
    private final List<Kind> kinds = new ArrayList<>();
    private final List<String> names = new ArrayList<>();
    private final OfflineServer server;
    private final int maxAccesses;
    private final boolean named;

    /** The keys of the command under way; none while a key is being made. */
    private List<byte[]> keys = List.of();

    private int firstAccess;
    private long commands;
    private long replayed;
    private long refused;

    private Replay(int blockSize, int maxAccesses, boolean named) {
        this.maxAccesses = maxAccesses;
        this.named = named;
        server = new OfflineServer(table, blockSize, this::note);
    }

    /** The trace as a workload, whose rival has the same reads and writes on random keys. */
    public static Workload of(Path file, int blockSize, int maxAccesses, boolean keyNames, long seed) {
        Replay replay = new Replay(blockSize, maxAccesses, keyNames);
        MonitorReader.read(file, replay::take);
        if (replay.blocks.isEmpty()) {
            throw new SettingException("--trace must hold a command with a key, and " + file + " has none");
        }
        return replay.workload(seed);
    }

    private void take(TraceLine line) {
        commands++;
        if (!full() && server.heldBytes() < MAX_HELD_BYTES) {
            line.keyed(table).ifPresent(command -> run(command, line));
        }
    }

    private void run(Command command, TraceLine line) {
        List<byte[]> its = command.keys().of(line.words());
        List<String> maker = command.has("readonly") ? MAKERS.get(command.group()) : null;
        keys = List.of();
        for (byte[] key : its) {
            if (keysSeen.add(31 * Text.of(key).hashCode() + line.database()) && maker != null) {
                List<byte[]> words =
                        new ArrayList<>(maker.stream().map(Text::bytes).toList());
                words.add(1, key);
                server.run(new TraceLine(line.epochSecond(), line.database(), words.toArray(byte[][]::new)));
            }
        }
        keys = its;
        firstAccess = blocks.size();
        replayed++;
        refused += server.run(line) ? 0 : 1;
    }

    private void note(Kind kind, int block) {
        if (keys.isEmpty() || full()) {
            return;
        }
        if (!numbers.containsKey(block)) {
            numbers.put(block, numbers.size());
            if (named) {
                names.add(printable(keys.get(Math.min(blocks.size() - firstAccess, keys.size() - 1))));
            }
        }
        blocks.add(numbers.get(block));
        kinds.add(kind);
    }

    private boolean full() {
        return blocks.size() >= maxAccesses || numbers.size() >= MOST_BLOCKS;
    }

    private Workload workload(long seed) {
        int capacity = Math.max(Geometry.MIN_CAPACITY, numbers.size());
        int[] played = blocks.toIntArray();
        int[] random =
                new SplittableRandom(seed).ints(played.length, 0, capacity).toArray();
        Kind[] how = kinds.toArray(Kind[]::new);
        return new Workload(
                String.format(
                        Locale.ROOT,
                        "Replayed %,d of the trace's %,d commands, of which %,d got an error. Its rival has the same"
                                + " reads and writes on random keys.",
                        replayed,
                        commands,
                        refused),
                new Sequence("trace", capacity, played, how, played),
                new Sequence(
                        "uniform",
                        capacity,
                        random,
                        how,
                        IntStream.range(0, capacity).toArray()),
                true,
                List.copyOf(names));
    }

    /** Escapes as MONITOR does, so that no name can drive a terminal or turn a page's text around. */
    private static String printable(byte[] key) {
        StringBuilder name = new StringBuilder();
        for (int i = 0; i < Math.min(key.length, MAX_NAME_BYTES); i++) {
            if (key[i] >= ' ' && key[i] <= '~' && key[i] != '\\') {
                name.append((char) key[i]);
            } else {
                name.append("\\x").append(HexFormat.of().toHexDigits(key[i]));
            }
        }
        return name + (key.length > MAX_NAME_BYTES ? "..." : "");
    }
}
