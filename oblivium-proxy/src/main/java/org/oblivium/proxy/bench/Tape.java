package org.oblivium.proxy.bench;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.oblivium.io.Failure;

/**
 * A recording of what a proxy sent its store, of which replies it had by then, and of each reply's shape. It knows RESP,
 * and no command.
 */
final class Tape implements DelayingRelay.Tap {
    private static final int MAX_ITERATIONS = 1 << 20;

    private final ByteBuffer requests;
    private final List<Action> actions = new ArrayList<>();
    private final List<Track> tracks = new ArrayList<>();
    private volatile double fullness;
    private Result.Traffic traffic = Result.Traffic.NONE;
    private boolean overflowed;
    private boolean stopped;

    /** What a playback does next. */
    sealed interface Action {}

    record Send(int connection, int from, int to) implements Action {}

    /** Waits until a connection has had this many replies in all. */
    record Await(int connection, int replies) implements Action {}

    /** What follows is timed, and its replies are checked. */
    record Mark() implements Action {}

    /**
     * A finished recording.
     *
     * @param shapes of each connection's replies
     * @param traffic since the mark
     */
    record Recording(ByteBuffer requests, List<Action> actions, List<LongList> shapes, Result.Traffic traffic) {}

    private record Track(RespScanner commands, RespScanner replies, LongList shapes) {}

    /** Creates a tape with room for this many bytes of requests. */
    Tape(int bytes) {
        requests = ByteBuffer.allocateDirect(bytes);
    }

    @Override
    public synchronized void carried(int connection, boolean towardsStore, byte[] bytes) {
        overflowed |=
                !stopped && ((towardsStore && bytes.length > requests.remaining()) || actions.size() >= MAX_ITERATIONS);
        if (stopped || overflowed) {
            fullness = 1;
            return;
        }
        while (tracks.size() <= connection) {
            tracks.add(new Track(new RespScanner(), new RespScanner(), new LongArrayList()));
        }
        if (towardsStore) {
            sent(connection, bytes);
        } else {
            received(connection, bytes);
        }
        fullness =
                Math.max((double) requests.position() / requests.capacity(), (double) actions.size() / MAX_ITERATIONS);
    }

    private void sent(int connection, byte[] bytes) {
        int from = requests.position();
        if (!actions.isEmpty()
                && actions.get(actions.size() - 1) instanceof Send last
                && last.connection == connection) {
            actions.remove(actions.size() - 1);
            from = last.from;
        }
        actions.add(new Send(connection, from, requests.put(bytes).position()));
        int commands = 0;
        for (ByteBuffer in = ByteBuffer.wrap(bytes);
                tracks.get(connection).commands.next(in); ) {
            commands++;
        }
        traffic = traffic.plus(new Result.Traffic(bytes.length, 0, commands));
    }

    private void received(int connection, byte[] bytes) {
        Track track = tracks.get(connection);
        int before = track.shapes.size();
        for (ByteBuffer in = ByteBuffer.wrap(bytes); track.replies.next(in); ) {
            track.shapes.add(track.replies.shape());
        }
        if (track.shapes.size() > before) {
            actions.add(new Await(connection, track.shapes.size()));
        }
        traffic = traffic.plus(new Result.Traffic(0, bytes.length, 0));
    }

    /** The share of the tape that is used. */
    double fullness() {
        return fullness;
    }

    synchronized void mark() {
        actions.add(new Mark());
        traffic = Result.Traffic.NONE;
    }

    synchronized Recording stop() {
        stopped = true;
        if (overflowed) {
            throw new Failure("the store's traffic for the requests under way does not fit "
                    + (requests.capacity() >> 20) + " MiB; lower --clients or --pipeline");
        }
        return new Recording(
                requests, actions, tracks.stream().map(Track::shapes).toList(), traffic);
    }
}
