package org.oblivium.proxy.family.internal.geo;

import java.util.stream.Stream;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.text.Doubles;

/** A place on Earth, in degrees. As a score it is 26 bits of each coordinate, interleaved, as in Redis. */
record Position(double longitude, double latitude) {
    static final double EARTH_METRES = 6372797.560856;
    static final double MAX_LATITUDE = 85.05112878;
    static final int BITS = 26;

    static Position parse(Invocation call, int index) {
        Position position = new Position(call.decimal(index), call.decimal(index + 1));
        if (Math.abs(position.longitude) > 180 || Math.abs(position.latitude) > MAX_LATITUDE) {
            throw Errors.err(
                    "invalid longitude,latitude pair " + plain(position.longitude) + "," + plain(position.latitude));
        }
        return position;
    }

    /** The centre of the cell that a score names. */
    static Position of(double score) {
        long bits = (long) score;
        return new Position(centre(everyOther(bits >>> 1), 180), centre(everyOther(bits), MAX_LATITUDE));
    }

    static long interleave(long column, long row) {
        long bits = 0;
        for (int i = 0; i < Integer.SIZE; i++) {
            bits |= (column >> i & 1) << (2 * i + 1) | (row >> i & 1) << (2 * i);
        }
        return bits;
    }

    /** Which of 2^26 cells from {@code -limit} to {@code limit} holds a coordinate. */
    static long cell(double degrees, double limit) {
        return (long) Math.floor((degrees + limit) / (2 * limit) * (1 << BITS));
    }

    double score() {
        return (double) interleave(cell(longitude, 180), cell(latitude, MAX_LATITUDE));
    }

    /** The standard geohash, whose latitudes reach the poles. Redis has bits for only ten of its eleven letters. */
    String geohash() {
        long bits = interleave(cell(longitude, 180), cell(latitude, 90));
        StringBuilder letters = new StringBuilder();
        for (int i = 1; i <= 10; i++) {
            letters.append("0123456789bcdefghjkmnpqrstuvwxyz".charAt((int) (bits >> (2 * BITS - 5 * i)) & 31));
        }
        return letters + "0";
    }

    /** By the haversine formula. */
    double metresTo(Position other) {
        double across = Math.sin((radians(other.longitude) - radians(longitude)) / 2);
        if (across == 0) {
            return EARTH_METRES * Math.abs(radians(other.latitude) - radians(latitude));
        }
        double along = Math.sin((radians(other.latitude) - radians(latitude)) / 2);
        return 2
                * EARTH_METRES
                * Math.asin(Math.sqrt(along * along
                        + Math.cos(radians(latitude)) * Math.cos(radians(other.latitude)) * across * across));
    }

    Reply reply() {
        return Reply.array(Stream.of(longitude, latitude)
                .map(degrees -> new Reply.Decimal(
                        degrees, Doubles.fixed(degrees, 17).stripTrailingZeros().toPlainString()))
                .toList());
    }

    private static double radians(double degrees) {
        return degrees * (Math.PI / 180);
    }

    private static long everyOther(long bits) {
        long picked = 0;
        for (int i = 0; i < Integer.SIZE; i++) {
            picked |= (bits >>> (2 * i) & 1) << i;
        }
        return picked;
    }

    private static double centre(long cell, double limit) {
        double low = -limit + (double) cell / (1 << BITS) * (2 * limit);
        double high = -limit + (double) (cell + 1) / (1 << BITS) * (2 * limit);
        return Math.min(limit, (low + high) / 2);
    }

    private static String plain(double degrees) {
        return Double.isFinite(degrees) ? Doubles.fixed(degrees, 6).toPlainString() : Doubles.format(degrees);
    }
}
