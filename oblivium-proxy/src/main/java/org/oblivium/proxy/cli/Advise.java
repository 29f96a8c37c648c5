package org.oblivium.proxy.cli;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.advise.Advice;
import org.oblivium.proxy.advise.Data;
import org.oblivium.proxy.advise.Needs;
import org.oblivium.proxy.advise.Survey;
import org.oblivium.proxy.advise.Threat;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.Settings;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "advise",
        description = "Picks a scheme and a size, and prints them as a settings file for 'serve --config', with the"
                + " bandwidth, storage and memory to expect.",
        sortOptions = false,
        abbreviateSynopsis = true,
        footer = "%nExample: oblivium advise --data-size 2gb --value-size 500 --threat watcher > oblivium.conf")
final class Advise implements Runnable {
    private static final long USUAL_DATA_BYTES = 100 << 20;
    private static final long MOST_DATA_BYTES = 1L << 42;
    private static final int MOST_VALUE_BYTES = 64 << 20;

    @Option(
            names = "--threat",
            paramLabel = "WHO",
            description =
                    "Whom you fear: watcher (sees all traffic), insider (can also send queries), snapshots (sees"
                            + " copies of a volume), or read-or-write (may learn the key but not the operation). Default: watcher")
    private @Nullable String threat;

    @Option(names = "--scheme", paramLabel = "NAME", description = "Sizes this scheme, in place of picking one.")
    private @Nullable String scheme;

    @Option(
            names = "--trace",
            paramLabel = "FILE",
            description = "Takes the keys, value sizes and share of writes from what redis-cli MONITOR saved.")
    private @Nullable Path trace;

    @Option(
            names = "--data-size",
            paramLabel = "BYTES",
            description = "All values together. Default: 100mb, or what the trace touches")
    private @Nullable String dataSize;

    @Option(names = "--value-size", paramLabel = "BYTES", description = "A typical value. Default: 1kb")
    private @Nullable String valueSize;

    @Option(
            names = "--write-share",
            paramLabel = "FRACTION",
            description = "The share of accesses that write. Default: 0.5, or the trace's")
    private @Nullable String writeShare;

    @Option(
            names = "--clients",
            paramLabel = "COUNT",
            description = "The accesses that are under way at once, and so share a round. Default: 16")
    private @Nullable String clients;

    @Option(names = "--round-trip", paramLabel = "MILLISECONDS", description = "To the store and back. Default: 1")
    private @Nullable String roundTrip;

    @Option(names = "--link-speed", paramLabel = "MBIT/S", description = "Of the link to the store. Default: 1000")
    private @Nullable String linkSpeed;

    @Option(
            names = "--max-overhead",
            paramLabel = "OBJECTS",
            description = "The most objects that Waffle may read for each access. Default: 2.5")
    private @Nullable String maxOverhead;

    @Override
    public void run() {
        if (scheme != null && threat != null) {
            throw new SettingException("give --threat or --scheme, not both");
        }
        List<String> words = Arrays.stream(Threat.values()).map(Threat::word).toList();
        String feared = given("--threat", threat).choice("--threat", Threat.WATCHER.word(), words);
        int together = given("--clients", clients).integer("--clients", 16, 1, 1_000_000);
        double millis = given("--round-trip", roundTrip).decimal("--round-trip", 1, 0, 10_000);
        double megabits = given("--link-speed", linkSpeed).decimal("--link-speed", 1000, 1, 1_000_000);
        double overhead = given("--max-overhead", maxOverhead).decimal("--max-overhead", 2.5, 1, 100);
        Data data = data();
        Needs needs = new Needs(
                data.withWriteShare(
                        given("--write-share", writeShare).decimal("--write-share", data.writeShare(), 0, 1)),
                Threat.of(feared),
                together,
                millis,
                megabits,
                overhead);
        System.out.print((scheme == null ? Advice.of(needs) : Advice.of(needs, scheme)).settingsFile());
    }

    private Data data() {
        long bytes = given("--data-size", dataSize).number("--data-size", USUAL_DATA_BYTES, 1, MOST_DATA_BYTES);
        if (trace == null) {
            return Data.of(bytes, given("--value-size", valueSize).integer("--value-size", 1024, 1, MOST_VALUE_BYTES));
        } else if (valueSize != null) {
            throw new SettingException("give --value-size or --trace, not both");
        }
        return Survey.of(trace, dataSize == null ? OptionalLong.empty() : OptionalLong.of(bytes));
    }

    private static Settings given(String flag, @Nullable String value) {
        return new Settings(value == null ? Map.of() : Map.of(flag, value));
    }
}
