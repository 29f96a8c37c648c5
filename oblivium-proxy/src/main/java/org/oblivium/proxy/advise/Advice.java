package org.oblivium.proxy.advise;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.DoubleStream;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.SettingException;

/**
 * A choice for an application.
 *
 * @param reasons lines that say why
 */
public record Advice(Needs needs, Choice choice, List<String> reasons) {
    private static final double[] SHOWN_OVERHEADS = {1.7, 2, 2.5, 3.5, 5, 10};

    /** Picks the cheapest scheme that holds against the threat. */
    public static Advice of(Needs needs) {
        Geometry geometry = needs.data().geometry();
        return switch (needs.threat()) {
            case WATCHER -> waffle(needs, geometry);
            case INSIDER ->
                new Advice(
                        needs,
                        Choice.of("treebeard", geometry, Map.of()),
                        List.of("Only Treebeard hides which block is used from a watcher who can also send queries."));
            case SNAPSHOTS ->
                new Advice(
                        needs,
                        Choice.of("sqoram", geometry, Map.of()),
                        List.of(
                                "Snapshots show no reads, so SqORAM pays only to hide writes. It needs a file: volume."));
            case READ_OR_WRITE -> oneRoundOrTwo(needs, geometry);
        };
    }

    /** Sizes a scheme that the user has picked. */
    public static Advice of(Needs needs, String scheme) {
        Choice choice = Choice.of(scheme, needs.data().geometry(), Map.of());
        return choice.scheme().name().equals("waffle")
                ? waffle(needs, choice.geometry())
                : new Advice(needs, choice, List.of());
    }

    private static Advice waffle(Needs needs, Geometry geometry) {
        WaffleSearch search = new WaffleSearch(geometry);
        WaffleSearch.Point best = search.best(needs.mostOverhead())
                .orElseThrow(() -> new SettingException(String.format(
                        Locale.ROOT,
                        "--max-overhead must be at least %.2f for a store of this size",
                        Math.ceil(100 * search.leastOverhead()) / 100)));
        List<String> reasons = new ArrayList<>(List.of(
                "Waffle is the cheapest scheme that keeps a watcher from counting the uses of each block.",
                "It does not hide when a block was last used. If records are made in a known order, as patients and",
                "orders are, that shows roughly which one is opened: choose Treebeard, with --threat insider.",
                "More objects for each access buy a lower alpha and a higher beta; --max-overhead picks the row:",
                "  objects         alpha        beta"));
        DoubleStream.concat(Arrays.stream(SHOWN_OVERHEADS), DoubleStream.of(needs.mostOverhead()))
                .sorted()
                .mapToObj(search::best)
                .flatMap(Optional::stream)
                .distinct()
                .map(point -> String.format(
                        Locale.ROOT,
                        "%9.2f %,13.0f %,11.0f%s",
                        point.overhead(),
                        point.alpha(),
                        point.beta(),
                        point.equals(best) ? "  chosen" : ""))
                .forEach(reasons::add);
        return new Advice(needs, best.choice(), reasons);
    }

    private static Advice oneRoundOrTwo(Needs needs, Geometry geometry) {
        Choice baseline = Choice.of("two-round", geometry, Map.of());
        Choice ortoa;
        try {
            ortoa = Choice.of("ortoa", geometry, Map.of());
        } catch (SettingException refusal) {
            return new Advice(needs, baseline, List.of("ORTOA is ruled out: " + refusal.getMessage() + "."));
        }
        OneRoundRule rule = OneRoundRule.weigh(ortoa, baseline, needs);
        String terms = String.format(
                Locale.ROOT,
                "ORTOA saves a round trip of %.1f ms, and adds %.1f ms of work and %.1f ms of transfer to each round.",
                rule.roundTrip(),
                rule.processing(),
                rule.transfer());
        return rule.favoursOrtoa()
                ? new Advice(needs, ortoa, List.of(terms, "That assumes 'oblivium storage-node' beside the Redis."))
                : new Advice(needs, baseline, List.of(terms, "So two round trips are quicker."));
    }

    public Optional<Forecast> forecast() {
        return Forecast.of(choice, needs.data(), needs.clients());
    }

    /** A settings file for {@code serve --config}, with the reasons and the forecast as its comments. */
    public String settingsFile() {
        List<String> comments = new ArrayList<>(reasons);
        comments.add("The store sees the load and its timing. Under this scheme it learns");
        comments.add(choice.scheme().leaks() + ".");
        if (choice.scheme().hidesWrites()) {
            comments.add("Reads and writes look alike only between commands that touch equally many blocks.");
        }
        comments.add("");
        comments.add(String.format(
                Locale.ROOT,
                "For %,d keys of %.1f blocks each, with %.0f%% writes and %,d accesses under way at once:",
                needs.data().keys(),
                needs.data().blocksPerKey(),
                100 * needs.data().writeShare(),
                needs.clients()));
        comments.addAll(forecast().map(this::describe).orElse(List.of("  the scheme does not state its cost")));
        StringBuilder file = new StringBuilder();
        comments.forEach(
                comment -> file.append(("# " + comment).stripTrailing()).append('\n'));
        file.append("\nscheme ").append(choice.scheme().name());
        file.append("\ncapacity ").append(choice.geometry().capacity());
        file.append("\nblock-size ").append(choice.geometry().blockSize()).append('\n');
        choice.settings()
                .forEach((name, value) ->
                        file.append(name).append(' ').append(value).append('\n'));
        boolean volume = choice.blueprint().store().volumeOnly();
        return file + "\n# Name your store here.\n"
                + (volume ? "backend file:./oblivium-volume\n" : "backend embedded\n");
    }

    private List<String> describe(Forecast forecast) {
        return List.of(
                String.format(
                        Locale.ROOT,
                        "  bandwidth     %s for each access, so a link of %,.0f Mbit/s carries up to %,.0f a second",
                        Units.bytes(forecast.bytesPerAccess()),
                        needs.linkMegabits(),
                        needs.linkMegabits() * 1e6 / Byte.SIZE / forecast.bytesPerAccess()),
                "  storage       " + Units.bytes(forecast.storedBytes()) + " when full",
                "  proxy memory  " + Units.bytes(forecast.memoryBytes())
                        + " and the heal buffer; start it with JAVA_OPTS=-Xmx" + (forecast.heapBytes() >> 20) + "m");
    }
}
