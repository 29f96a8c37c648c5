package org.oblivium.proxy.family.internal.geo;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.oblivium.proxy.command.Command;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.family.internal.collection.Span;
import org.oblivium.proxy.family.internal.common.Results;
import org.oblivium.proxy.family.internal.sortedset.ScoredSet;
import org.oblivium.proxy.family.internal.sortedset.ScoredSet.Scored;

/** {@code GEOSEARCH} and the older {@code GEORADIUS} commands. It reads the few grid cells that cover the area. */
final class GeoSearch {
    private static final int CELLS_ACROSS = 3;

    private final Invocation call;
    private final Syntax syntax;
    private final boolean modern;
    private final ScoredSet set;
    private final Set<String> switches = new HashSet<>();
    private String origin = "";
    private String shape = "";
    private Position centre = new Position(0, 0);
    private double halfWidth;
    private double halfHeight;
    private double unit = 1;
    private int order;
    private long count;
    private int storeIndex;
    private boolean storingDistances;

    private record Hit(Scored member, double metres) {}

    /** The forms in which the commands take their arguments. Each is the handler of its commands. */
    enum Syntax implements Command.Handler {
        RADIUS,
        RADIUS_BY_MEMBER,
        SEARCH,
        SEARCH_AND_STORE;

        @Override
        public Reply run(Invocation call) {
            GeoSearch search = new GeoSearch(call, this);
            search.readOptions();
            search.check();
            return search.answer();
        }
    }

    private GeoSearch(Invocation call, Syntax syntax) {
        this.syntax = syntax;
        this.call = call;
        modern = syntax == Syntax.SEARCH || syntax == Syntax.SEARCH_AND_STORE;
        storeIndex = syntax == Syntax.SEARCH_AND_STORE ? 1 : 0;
        set = new ScoredSet(call.key(1 + storeIndex));
    }

    private void readOptions() {
        int i = 2 + storeIndex;
        if (!modern) {
            i = readOrigin(syntax == Syntax.RADIUS_BY_MEMBER ? "frommember" : "fromlonlat", i);
            i = set.size() == 0 && origin.equals("frommember") ? i + 2 : readShape("byradius", i);
        }
        while (i < call.count()) {
            String option = call.option(i++);
            int rest = call.count() - i;
            if (List.of("withdist", "withhash", "withcoord", "any").contains(option)) {
                switches.add(option);
            } else if (option.equals("asc") || option.equals("desc")) {
                order = option.equals("asc") ? 1 : -1;
            } else if (option.equals("count") && rest > 0) {
                call.integer(i);
                count = call.integer(i++, 1, Long.MAX_VALUE, "COUNT must be > 0");
            } else if (option.matches("store(dist)?")
                    && call.command().has(Flag.WRITE)
                    && (modern ? option.equals("storedist") : rest > 0)) {
                storingDistances = option.equals("storedist");
                storeIndex = modern ? storeIndex : i++;
            } else if (modern
                    && rest >= Map.of("frommember", 1, "fromlonlat", 2).getOrDefault(option, rest + 1)
                    && List.of("", option).contains(origin)) {
                i = readOrigin(option, i);
            } else if (modern
                    && rest >= Map.of("byradius", 2, "bybox", 3).getOrDefault(option, rest + 1)
                    && List.of("", option).contains(shape)) {
                i = readShape(option, i);
            } else {
                throw Errors.syntax();
            }
        }
    }

    private int readOrigin(String option, int index) {
        origin = option;
        if (option.equals("fromlonlat")) {
            centre = Position.parse(call, index);
            return index + 2;
        }
        Double score = set.scoreOf(call.bytes(index));
        if (score == null && set.size() > 0) {
            throw Errors.err("could not decode requested zset member");
        }
        centre = Position.of(score == null ? 0 : score);
        return index + 1;
    }

    private int readShape(String option, int index) {
        shape = option;
        boolean box = option.equals("bybox");
        double width = call.decimal(index, box ? "need numeric width" : "need numeric radius");
        double height = box ? call.decimal(index + 1, "need numeric height") : width;
        if (width < 0 || height < 0) {
            throw Errors.err((box ? "height or width" : "radius") + " cannot be negative");
        }
        unit = GeoCommands.unit(call, index + (box ? 2 : 1));
        halfWidth = width * unit / (box ? 2 : 1);
        halfHeight = height * unit / (box ? 2 : 1);
        return index + (box ? 3 : 2);
    }

    private void check() {
        if (storeIndex > 0 && switches.stream().anyMatch(option -> option.startsWith("with"))) {
            throw Errors.err((modern ? "GEOSEARCHSTORE" : "STORE option in GEORADIUS")
                    + " is not compatible with WITHDIST, WITHHASH and WITHCOORD options");
        }
        if (modern && (origin.isEmpty() || shape.isEmpty())) {
            throw Errors.err("exactly one of " + (origin.isEmpty() ? "FROMMEMBER or FROMLONLAT" : "BYRADIUS and BYBOX")
                    + " can be specified for " + call.text(0));
        }
        if (switches.contains("any") && count == 0) {
            throw Errors.err("the ANY argument requires COUNT argument");
        }
    }

    private Reply answer() {
        boolean any = switches.remove("any");
        Stream<Hit> hits = candidates().stream()
                .filter(member -> covers(Position.of(member.score())))
                .map(member -> new Hit(member, centre.metresTo(Position.of(member.score()))))
                .limit(any ? count : Long.MAX_VALUE);
        int direction = order == 0 && count > 0 && !any ? 1 : order;
        List<Hit> found = hits.sorted(Comparator.comparingDouble(hit -> direction * hit.metres))
                .limit(count == 0 ? Long.MAX_VALUE : count)
                .toList();
        if (storeIndex == 0) {
            return Reply.array(
                    found.stream().map(hit -> Results.charged(call, reply(hit))).toList());
        }
        List<Scored> stored = found.stream()
                .map(hit -> storingDistances ? new Scored(hit.member.name(), hit.metres / unit) : hit.member)
                .toList();
        Results.store(
                call,
                call.key(storeIndex),
                'z',
                modern ? "geosearchstore" : "georadiusstore",
                key -> new ScoredSet(key).fill(stored));
        return Reply.of(stored.size());
    }

    private Reply reply(Hit hit) {
        List<Reply> parts = new ArrayList<>(List.of(Reply.bulk(hit.member.name())));
        if (switches.contains("withdist")) {
            parts.add(GeoCommands.distanceReply(hit.metres / unit));
        }
        if (switches.contains("withhash")) {
            parts.add(Reply.of((long) hit.member.score()));
        }
        if (switches.contains("withcoord")) {
            parts.add(Position.of(hit.member.score()).reply());
        }
        return parts.size() == 1 ? parts.get(0) : Reply.array(parts);
    }

    private boolean covers(Position place) {
        if (shape.equals("byradius")) {
            return centre.metresTo(place) <= halfWidth;
        }
        Position corner = new Position(centre.longitude(), place.latitude());
        return centre.metresTo(corner) <= halfHeight && corner.metresTo(place) <= halfWidth;
    }

    /** The members in a grid of at most four by four cells round the area, in the order of their scores. */
    private List<Scored> candidates() {
        double rise = Math.min(180, Math.toDegrees(halfHeight / Position.EARTH_METRES) + 1e-6);
        double narrowest = Math.cos(Math.toRadians(Math.min(90, Math.abs(centre.latitude()) + rise)));
        double sine = Math.sin(Math.min(Math.PI, halfWidth / Position.EARTH_METRES) / 2) / narrowest;
        double reach = sine >= 1 ? 180 : Math.toDegrees(2 * Math.asin(sine)) + 1e-6;
        long west = Position.cell(centre.longitude() - reach, 180);
        long east = Position.cell(centre.longitude() + reach, 180);
        long south = Math.max(0, Position.cell(centre.latitude() - rise, Position.MAX_LATITUDE));
        long north = Math.min((1 << Position.BITS) - 1, Position.cell(centre.latitude() + rise, Position.MAX_LATITUDE));
        int shift = Long.SIZE - Long.numberOfLeadingZeros(Math.max(east - west, north - south) / CELLS_ACROSS);
        NavigableSet<Long> cells = new TreeSet<>();
        for (long column = west >> shift; column <= east >> shift; column++) {
            for (long row = south >> shift; row <= north >> shift; row++) {
                cells.add(Position.interleave(column & ((1 << (Position.BITS - shift)) - 1), row));
            }
        }
        Function<Long, byte[]> start = cell -> ScoredSet.edge((double) (cell << (2 * shift)), false);
        cells.forEach(cell -> Stream.of(cell, cell + 1).map(start).forEach(set::prefetchPlace));
        List<Span> spans = cells.stream()
                .map(cell -> set.between(start.apply(cell), start.apply(cell + 1)))
                .toList();
        spans.forEach(set::prefetch);
        return spans.stream().flatMap(span -> set.range(span).stream()).toList();
    }
}
