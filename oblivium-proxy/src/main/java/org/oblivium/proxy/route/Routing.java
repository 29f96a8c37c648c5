package org.oblivium.proxy.route;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Command;
import org.oblivium.proxy.command.Queued;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.internal.Dispatch;
import org.oblivium.proxy.command.internal.ErrorCode;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.command.internal.HeapBytes;
import org.oblivium.proxy.internal.MemoryBudget;
import org.oblivium.proxy.internal.MemoryBudget.Account;
import org.oblivium.proxy.keyspace.Refusal;
import org.oblivium.proxy.text.Text;

/**
 * Finds the {@link Route} of each of one client's commands, from the command's row. It also collects an open
 * transaction, which is sent to its shard in one piece at {@code EXEC}.
 */
final class Routing {
    private static final String CROSS_SLOT = "CROSSSLOT Keys in request don't hash to the same slot";
    private static final int NO_SLOT = -1;

    /** The heap that a command takes besides its words, on its way to a shard. */
    private static final int SENDING_BYTES = 192;

    private final Router router;
    private final Slots slots;
    private @Nullable List<byte[][]> queued;
    private long queuedBytes;

    /** The memory of the open transaction, and of those that have been sent to their shards and have no reply yet. */
    private final Account memory;

    private final MemoryBudget budget;
    private long queuedHeapBytes;

    private boolean spoiled;

    /** The slot of the watched and queued keys. */
    private int boundSlot = NO_SLOT;

    /**
     * It is null until the client watches a key. A WATCH's reply can arrive after its transaction has ended, so each
     * transaction has its own object, and a late failure cannot spoil the next.
     */
    private @Nullable Watch watch;

    private static final class Watch {
        boolean missed;
    }

    Routing(Router router, MemoryBudget budget, Account memory) {
        this.budget = budget;
        this.memory = memory;
        this.router = router;
        slots = router.slots();
    }

    /** Whether the reply says that a shard could not be reached, and nothing about the command. */
    static boolean isOutage(Reply reply) {
        return ErrorCode.CLUSTERDOWN.matches(reply) || ErrorCode.LOADING.matches(reply);
    }

    /** Whether the command goes the same way for a client that has logged in and for one that has not. */
    boolean isSessionCommand(byte[][] words) {
        Command command = router.commands().find(words);
        return command != null && command.traits().dispatch().changesSession();
    }

    /**
     * Finds a command's route.
     *
     * @param unrestricted whether the client is logged in and not in subscriber mode. If it is restricted, most
     * commands go to the primary shard, which gives the error that Redis would give.
     */
    Route route(byte[][] words, boolean unrestricted) {
        Command command;
        try {
            command = router.commands().resolve(words);
        } catch (Refusal refusal) {
            return reject(String.valueOf(refusal.getMessage()));
        }
        Dispatch dispatch = command.traits().dispatch();
        if (dispatch == Dispatch.SUBSCRIPTION && queued == null) {
            return ScatterGather.everywhere(slots, words, ScatterGather::first, Route.Kind.SUBSCRIPTION);
        } else if (dispatch == Dispatch.SESSION_RESET) {
            endTransaction();
            return Route.to(Route.PRIMARY, words, Route.Kind.SESSION);
        } else if (!unrestricted && !dispatch.changesSession()) {
            return Route.to(Route.PRIMARY, words, Route.Kind.PLAIN);
        }
        try {
            if (command.has(Flag.OPENS_TRANSACTION)) {
                return begin();
            } else if (command.has(Flag.RUNS_TRANSACTION)) {
                return execute(words);
            } else if (command.has(Flag.DISCARDS_TRANSACTION)) {
                return queued == null ? Route.refusal("ERR DISCARD without MULTI") : abandon(Reply.OK);
            } else if (command.has(Flag.WATCHES_KEYS)) {
                return queued != null ? Route.refusal("ERR WATCH inside MULTI is not allowed") : watch(command, words);
            }
            return queued != null ? queue(command, words, queued) : alone(command, words);
        } catch (Refusal refusal) {
            return reject(String.valueOf(refusal.getMessage()));
        }
    }

    /** A route that answers with an error. As in Redis, the error makes an open transaction fail. */
    Route reject(String error) {
        spoiled = queued != null;
        if (queued != null) {
            queued = new ArrayList<>();
            freeQueued();
        }
        return Route.refusal(error);
    }

    /** Routes a command that stands outside any transaction. */
    private Route alone(Command command, byte[][] words) {
        return switch (command.traits().dispatch()) {
            case TOPOLOGY -> Route.answer(router.view().answer(words));
            case ACKNOWLEDGE -> Route.answer(Reply.OK);
            case UNWATCH -> unwatch();
            case SESSION -> Route.to(Route.PRIMARY, words, Route.Kind.SESSION);
            case HANDSHAKE -> Route.to(Route.PRIMARY, words, Route.Kind.SESSION).then(router.view()::hello);
            case BY_CHANNEL -> Route.to(slots.shardOf(words[1]), words, Route.Kind.PLAIN);
            case UNSUPPORTED -> throw new Refusal("ERR " + spelling(command) + " cannot be used with shards");
            case SHARD_PORT_ONLY -> {
                if (router.home() == Router.NO_HOME) {
                    throw new Refusal("ERR " + spelling(command) + " must be sent to a shard, not to a router");
                }
                yield toShards(command, words);
            }
            default -> toShards(command, words);
        };
    }

    private Route toShards(Command command, byte[][] words) {
        Dispatch dispatch = command.traits().dispatch();
        Route spanning = router.home() == Router.NO_HOME ? ScatterGather.data(slots, command, words) : null;
        spanning = spanning == null ? ScatterGather.configuration(slots, command, words) : spanning;
        if (spanning != null) {
            return spanning;
        }
        int slot = slotOf(command, words, NO_SLOT);
        Route route = Route.to(
                slot == NO_SLOT ? Route.PRIMARY : slots.shardOf(slot),
                words,
                command.has(Flag.BLOCKING) ? Route.Kind.BLOCKING : Route.Kind.PLAIN);
        return dispatch == Dispatch.ALL_INFO ? route.then(router.view()::info) : route;
    }

    /** The command's name as an error quotes it. */
    private static String spelling(Command command) {
        return command.name().replace('|', ' ').toUpperCase(Locale.ROOT);
    }

    /** Whether the command needs the router's own attention, which it cannot have inside a shard's transaction. */
    private static boolean needsRouter(Dispatch dispatch) {
        return switch (dispatch) {
            case TOPOLOGY, ACKNOWLEDGE, SUBSCRIPTION, UNSUPPORTED -> true;
            default -> dispatch.changesSession();
        };
    }

    private Route watch(Command command, byte[][] words) {
        int shard = slots.shardOf(bind(command, words));
        Watch current = watch == null ? new Watch() : watch;
        watch = current;
        return Route.to(shard, words, Route.Kind.PLAIN).then(reply -> {
            current.missed |= isOutage(reply);
            return reply;
        });
    }

    private Route begin() {
        if (queued != null) {
            return Route.refusal("ERR MULTI calls can not be nested");
        }
        // A user who may not use MULTI should hear so now. If no shard can say, the transaction is opened all the same:
        // its commands would otherwise run one by one, and the shard that gets it checks the user again.
        byte[][] question = {Text.bytes("oblivium"), Text.bytes("may-multi")};
        return Route.to(Route.PRIMARY, question, Route.Kind.BLOCKING).then(reply -> {
            if (reply instanceof Reply.Failed && !isOutage(reply)) {
                return reply;
            }
            queued = new ArrayList<>();
            queued.add(new byte[][] {Text.bytes("multi")});
            return Reply.OK;
        });
    }

    private Route queue(Command command, byte[][] words, List<byte[][]> commands) {
        Dispatch dispatch = command.traits().dispatch();
        if (command.has(Flag.NO_MULTI) || needsRouter(dispatch)) {
            throw new Refusal("ERR Command not allowed inside a transaction");
        }
        boolean spans = ScatterGather.configuration(slots, command, words) != null
                || (router.home() == Router.NO_HOME
                        && !command.keys().any()
                        && dispatch != Dispatch.ALL_INFO
                        && ScatterGather.data(slots, command, words) != null);
        if (spans && slots.shards() > 1) {
            throw new Refusal("CROSSSLOT " + spelling(command) + " spans all shards, so it cannot be in a transaction");
        }
        if (dispatch != Dispatch.BY_CHANNEL) {
            bind(command, words);
        }
        queuedBytes += Queued.bytes(words);
        if (queuedBytes > Queued.MOST_BYTES) {
            throw new Refusal("ERR the transaction is larger than " + Queued.MOST_BYTES + " bytes");
        }
        if (!spoiled) {
            long bytes = HeapBytes.ofWords(words) + SENDING_BYTES;
            if (!memory.mayKeep(bytes)) {
                throw new Refusal(budget.refusal("open transactions hold too much memory"));
            }
            memory.add(bytes);
            queuedHeapBytes += bytes;
            commands.add(words);
        }
        return Route.answer(new Reply.Status("QUEUED"));
    }

    private Route execute(byte[][] words) {
        List<byte[][]> commands = queued;
        if (commands == null) {
            return Route.refusal("ERR EXEC without MULTI");
        } else if (spoiled) {
            return abandon(Reply.error("EXECABORT Transaction discarded because of previous errors."));
        } else if (watch != null && watch.missed) {
            return abandon(Reply.NULL_ARRAY);
        }
        commands.add(words);
        Route route =
                new Route(List.of(new Route.Part(boundShard(), commands)), ScatterGather::first, Route.Kind.PLAIN);
        long sent = queuedHeapBytes;
        queuedHeapBytes = 0;
        endTransaction();
        return route.then(reply -> {
            memory.add(-sent);
            return reply;
        });
    }

    private void freeQueued() {
        memory.add(-queuedHeapBytes);
        queuedHeapBytes = 0;
    }

    /**
     * Ends a transaction that was never sent. A failed {@code UNWATCH} is ignored, since a leftover watch can only
     * abort a later {@code EXEC}.
     */
    private Route abandon(Reply reply) {
        if (watch != null) {
            return unwatch().then(unused -> reply);
        }
        endTransaction();
        return Route.answer(reply);
    }

    private Route unwatch() {
        Route route = Route.to(boundShard(), new byte[][] {Text.bytes("unwatch")}, Route.Kind.PLAIN);
        endTransaction();
        return route;
    }

    private int boundShard() {
        return boundSlot == NO_SLOT ? Route.PRIMARY : slots.shardOf(boundSlot);
    }

    private void endTransaction() {
        queued = null;
        queuedBytes = 0;
        freeQueued();
        spoiled = false;
        boundSlot = NO_SLOT;
        watch = null;
    }

    private int bind(Command command, byte[][] words) {
        boundSlot = slotOf(command, words, boundSlot);
        return boundSlot;
    }

    /**
     * The slot that all the command's keys share. Keys in different slots of one shard are refused too, so that whether
     * a command works does not depend on the number of shards.
     */
    private int slotOf(Command command, byte[][] words, int required) {
        int slot = required;
        for (byte[] key : command.keys().of(words)) {
            int own = Slots.of(key);
            if (slot != NO_SLOT && own != slot && slots.shards() > 1) {
                throw new Refusal(CROSS_SLOT);
            }
            slot = own;
        }
        if (slot != NO_SLOT && router.home() != Router.NO_HOME && slots.shardOf(slot) != router.home()) {
            throw new Refusal("MOVED " + slot + " "
                    + router.view().master(slots.shardOf(slot)).address());
        }
        return slot;
    }
}
