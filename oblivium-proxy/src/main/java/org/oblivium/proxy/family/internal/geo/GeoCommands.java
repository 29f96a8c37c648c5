package org.oblivium.proxy.family.internal.geo;

import static org.oblivium.proxy.command.internal.Flag.CHAINED_FETCHES;
import static org.oblivium.proxy.command.internal.Flag.DENY_OOM;
import static org.oblivium.proxy.command.internal.Flag.MOVABLE_KEYS;
import static org.oblivium.proxy.command.internal.Flag.READONLY;
import static org.oblivium.proxy.command.internal.Flag.SINGLE_FETCH;
import static org.oblivium.proxy.command.internal.Flag.WRITE;
import static org.oblivium.proxy.command.internal.Flags.flags;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.oblivium.proxy.command.Command.Keys;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.internal.Category;
import org.oblivium.proxy.command.internal.KeyRights;
import org.oblivium.proxy.family.internal.common.Results;
import org.oblivium.proxy.family.internal.sortedset.ScoredSet;
import org.oblivium.proxy.family.internal.sortedset.ScoredSet.Scored;
import org.oblivium.proxy.family.internal.sortedset.SortedSetCommands;
import org.oblivium.proxy.text.Doubles;
import org.oblivium.proxy.text.Text;

/** Places, kept as the scores of a sorted set. */
public final class GeoCommands {
    private GeoCommands() {}

    public static void addTo(CommandTable table) {
        CommandTable.Family rows = table.family("geo", flags(Category.GEO, CHAINED_FETCHES));
        Keys andStored = Keys.ONE.and(words -> IntStream.range(5, words.length - 1)
                .filter(i -> Text.lower(words[i]).matches("store(dist)?"))
                .mapToObj(i -> words[i + 1])
                .toList());
        rows.data("geoadd", -5, flags(WRITE, DENY_OOM), Keys.ONE, GeoCommands::add);
        rows.data(
                "geopos",
                -2,
                flags(READONLY, SINGLE_FETCH),
                Keys.ONE,
                call -> each(call, Position::reply, Reply.NULL_ARRAY));
        rows.data(
                "geohash",
                -2,
                flags(READONLY, SINGLE_FETCH),
                Keys.ONE,
                call -> each(call, position -> Reply.text(position.geohash()), Reply.NULL));
        rows.data("geodist", -4, flags(READONLY, SINGLE_FETCH), Keys.ONE, GeoCommands::distance);
        rows.data(
                "georadius",
                -6,
                flags(WRITE, DENY_OOM, MOVABLE_KEYS, KeyRights.READS_FIRST_WRITES_REST),
                andStored,
                GeoSearch.Syntax.RADIUS);
        rows.data("georadius_ro", -6, flags(READONLY), Keys.ONE, GeoSearch.Syntax.RADIUS);
        rows.data(
                "georadiusbymember",
                -5,
                flags(WRITE, DENY_OOM, MOVABLE_KEYS, KeyRights.READS_FIRST_WRITES_REST),
                andStored,
                GeoSearch.Syntax.RADIUS_BY_MEMBER);
        rows.data("georadiusbymember_ro", -5, flags(READONLY), Keys.ONE, GeoSearch.Syntax.RADIUS_BY_MEMBER);
        rows.data("geosearch", -7, flags(READONLY), Keys.ONE, GeoSearch.Syntax.SEARCH);
        rows.data(
                "geosearchstore",
                -8,
                flags(WRITE, DENY_OOM, KeyRights.WRITES_FIRST_READS_REST),
                Keys.TWO,
                GeoSearch.Syntax.SEARCH_AND_STORE);
    }

    /** The metres in the unit that a word names. */
    static double unit(Invocation call, int index) {
        return switch (call.option(index)) {
            case "m" -> 1;
            case "km" -> 1000;
            case "ft" -> 0.3048;
            case "mi" -> 1609.34;
            default -> throw Errors.err("unsupported unit provided. please use M, KM, FT, MI");
        };
    }

    static Reply distanceReply(double distance) {
        return Reply.text(Doubles.fixed(distance, 4).toPlainString());
    }

    private static Reply add(Invocation call) {
        Set<String> options = new HashSet<>();
        int first = 2;
        for (; first < call.count() && List.of("nx", "xx", "ch").contains(call.option(first)); first++) {
            options.add(call.option(first));
        }
        if (first == call.count() || (call.count() - first) % 3 != 0 || options.containsAll(Set.of("nx", "xx"))) {
            throw Errors.syntax();
        }
        List<Scored> given = IntStream.iterate(first, i -> i < call.count(), i -> i + 3)
                .mapToObj(i ->
                        new Scored(call.bytes(i + 2), Position.parse(call, i).score()))
                .toList();
        return SortedSetCommands.add(call, given, options);
    }

    private static List<Optional<Position>> positions(Invocation call, List<byte[]> names) {
        ScoredSet set = new ScoredSet(call.key(1));
        set.members.prefetch(names);
        return names.stream()
                .map(name -> Optional.ofNullable(set.scoreOf(name)).map(Position::of))
                .toList();
    }

    private static Reply each(Invocation call, Function<Position, Reply> reply, Reply missing) {
        return Reply.array(positions(call, call.from(2)).stream()
                .map(position -> Results.charged(call, position.map(reply).orElse(missing)))
                .toList());
    }

    private static Reply distance(Invocation call) {
        if (call.count() > 5) {
            throw Errors.syntax();
        }
        double unit = call.count() == 5 ? unit(call, 4) : 1;
        List<Position> ends = positions(call, call.from(2).subList(0, 2)).stream()
                .flatMap(Optional::stream)
                .toList();
        return ends.size() < 2 ? Reply.NULL : distanceReply(ends.get(0).metresTo(ends.get(1)) / unit);
    }
}
