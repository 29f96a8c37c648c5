package org.oblivium.proxy.route;

import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.oblivium.proxy.command.Reply;

/**
 * Where one command goes.
 *
 * @param parts the commands for each shard. The last reply of each is passed to {@code merge}, in the same order.
 */
record Route(List<Part> parts, Function<List<Reply>, Reply> merge, Kind kind) {
    /** Stands for the client's primary shard, which runs the commands that change its session. */
    static final int PRIMARY = -1;

    record Part(int shard, List<byte[][]> commands) {
        static Part of(int shard, byte[][] words) {
            return new Part(shard, List.<byte[][]>of(words));
        }
    }

    enum Kind {
        PLAIN,
        /** The commands behind it wait, as they would in Redis. */
        BLOCKING,
        /** It changes the session, so the commands behind it wait until the other shards have been told. */
        SESSION,
        /**
         * It changes subscriptions on every shard. Later commands wait, and the client is closed if only some shards
         * succeed.
         */
        SUBSCRIPTION
    }

    static Route to(int shard, byte[][] words, Kind kind) {
        return new Route(List.of(Part.of(shard, words)), replies -> replies.get(0), kind);
    }

    /** A route to no shard, for a reply that the router knows itself. */
    static Route answer(Reply reply) {
        return new Route(List.of(), unused -> reply, Kind.PLAIN);
    }

    static Route refusal(String error) {
        return answer(Reply.error(error));
    }

    Route then(UnaryOperator<Reply> change) {
        return new Route(parts, merge.andThen(change), kind);
    }
}
