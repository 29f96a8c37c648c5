package org.oblivium.proxy.bench;

import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.SplittableRandom;

/** One sorted set. A write raises a player's score, and a read asks for a player's rank or for the top ten. */
final class Leaderboard implements Mix {
    private static final String BOARD = "board";
    private static final String PLAYER = "player:000000000";
    private static final int TOP = 10;
    private static final int MAX_FIRST_SCORE = 10_000;

    private final SplittableRandom random = new SplittableRandom(2);
    private final Workload workload;
    private final Requests players;
    private final byte[] raise = Mix.encode("ZINCRBY", BOARD, "25", PLAYER);
    private final byte[] rank = Mix.encode("ZREVRANK", BOARD, PLAYER);
    private final byte[] top = Mix.encode("ZREVRANGE", BOARD, "0", String.valueOf(TOP - 1));
    private final long addedShape = RespScanner.shapeOf(":1");
    private final long topShape;

    Leaderboard(Workload workload) {
        this.workload = workload;
        players = new Requests(workload);
        RespScanner reply = new RespScanner();
        reply.next(ByteBuffer.wrap(Mix.encode(
                Collections.nCopies(Math.min(TOP, workload.records()), PLAYER).toArray(String[]::new))));
        topShape = reply.shape();
    }

    @Override
    public int loadCount() {
        return workload.records();
    }

    @Override
    public long load(int number, ByteBuffer out) {
        // Scores rise with the number, so that neighbouring requests share pages and a large set loads quickly.
        long score = (long) number * MAX_FIRST_SCORE / workload.records();
        Mix.append(Mix.encode("ZADD", BOARD, String.valueOf(score), PLAYER), number, out);
        return addedShape;
    }

    @Override
    public long next(int client, ByteBuffer out) {
        if (random.nextDouble() >= workload.readShare()) {
            Mix.append(raise, players.drawRecord(), out);
            return RespScanner.ANY_STRING;
        } else if (random.nextBoolean()) {
            Mix.append(rank, players.drawRecord(), out);
            return RespScanner.ANY_INTEGER;
        }
        out.put(top);
        return topShape;
    }

    @Override
    public int maxRequestBytes() {
        return Requests.MAX_FRAMING_BYTES;
    }
}
