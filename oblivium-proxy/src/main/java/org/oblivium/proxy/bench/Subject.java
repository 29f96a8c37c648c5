package org.oblivium.proxy.bench;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.config.Option;
import org.oblivium.proxy.config.Sources;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.SchemeProvider;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.Settings;
import org.oblivium.spi.Step;
import org.oblivium.spi.StoreNeed;

/**
 * A scheme to measure.
 *
 * @param settings the proxy's, but for its addresses and files
 * @param sharesKey whether the storage node needs the master key
 */
public record Subject(String name, Map<String, String> settings, StoreKind store, boolean sharesKey) {
    private static final int MIN_CAPACITY = 4096;

    /** The settings that say where a proxy is, whom it talks to, or how it is entered. */
    private static final String RESERVED =
            "port|.*bind|dir|scheme|backend.*|requirepass.*|aclfile|tls-.*|key-file|key-pass.*|node-id|peers|topology";

    /** What the proxy's backend is. */
    public enum StoreKind {
        REDIS,
        NODE,
        VOLUME
    }

    /**
     * Checks the settings against each scheme, and starts nothing.
     *
     * @param node whether a scheme's step runs in a storage node, and not as a script
     */
    public static List<Subject> of(
            List<SchemeProvider> schemes, Map<String, String> assignments, Workload workload, boolean node) {
        Map<String, String> given = Sources.gather(null, Map.of(), assignments);
        for (String name : given.keySet()) {
            if (name.matches(RESERVED)) {
                throw new SettingException("--set must not name " + name + ", which 'bench' chooses");
            } else if (name.contains(".")
                    && schemes.stream()
                            .noneMatch(scheme -> scheme.settingNames().contains(name))) {
                throw new SettingException("--set names " + name + ", which belongs to no scheme in --scheme");
            }
        }
        List<Subject> subjects = new ArrayList<>();
        schemes.forEach(scheme -> subjects.add(of(scheme, given, workload, node)));
        return subjects;
    }

    private static Subject of(SchemeProvider scheme, Map<String, String> given, Workload workload, boolean node) {
        Map<String, String> own = new HashMap<>(given);
        own.keySet()
                .removeIf(name -> name.contains(".") && !scheme.settingNames().contains(name));
        Geometry geometry = geometry(new Settings(own), workload);
        own.put(Option.SCHEME.word(), scheme.name());
        own.put(Option.CAPACITY.word(), Integer.toString(geometry.capacity()));
        own.put(Option.BLOCK_SIZE.word(), Integer.toString(geometry.blockSize()));
        StoreNeed need = scheme.configure(geometry, new Settings(own)).store();
        StoreKind store = StoreKind.REDIS;
        boolean sharesKey = false;
        Step step = need.serverStep().orElse(null);
        if (need.volumeOnly()) {
            store = StoreKind.VOLUME;
        } else if (step != null && node) {
            store = StoreKind.NODE;
            sharesKey = step.keyPurpose() != null;
        } else if (step != null && step.script() == null) {
            throw new SettingException(
                    "--no-node needs a step that runs as a script, and " + step.name() + " does not");
        }
        Map<String, String> trial = new HashMap<>(own);
        trial.put(Option.BACKEND.word(), store == StoreKind.VOLUME ? "file:volume" : "redis://127.0.0.1");
        new Config(trial).layout(Map.of());
        return new Subject(scheme.name(), Map.copyOf(own), store, sharesKey);
    }

    /** A block for each value, and the least power of two of them that holds the records. */
    private static Geometry geometry(Settings settings, Workload workload) {
        int blockSize = settings.integer(
                Option.BLOCK_SIZE.word(),
                Math.max(Geometry.MIN_BLOCK_SIZE, workload.valueBytes()),
                Geometry.MIN_BLOCK_SIZE,
                Geometry.MAX_BLOCK_SIZE);
        long needed = (long) workload.records() * ((workload.valueBytes() + blockSize - 1) / blockSize);
        long defaultCapacity = Math.max(MIN_CAPACITY, Long.highestOneBit(2 * needed - 1));
        long capacity = settings.number(
                Option.CAPACITY.word(),
                defaultCapacity,
                Math.max(needed, Geometry.MIN_CAPACITY),
                Geometry.MAX_CAPACITY);
        return new Geometry((int) capacity, blockSize);
    }
}
