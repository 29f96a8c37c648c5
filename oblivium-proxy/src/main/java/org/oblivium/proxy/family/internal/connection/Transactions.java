package org.oblivium.proxy.family.internal.connection;

import static org.oblivium.proxy.command.internal.Flag.ALLOW_BUSY;
import static org.oblivium.proxy.command.internal.Flag.CHAINED_FETCHES;
import static org.oblivium.proxy.command.internal.Flag.DISCARDS_TRANSACTION;
import static org.oblivium.proxy.command.internal.Flag.FAST;
import static org.oblivium.proxy.command.internal.Flag.LOADING;
import static org.oblivium.proxy.command.internal.Flag.NOT_QUEUED;
import static org.oblivium.proxy.command.internal.Flag.NO_SCRIPT;
import static org.oblivium.proxy.command.internal.Flag.OPENS_TRANSACTION;
import static org.oblivium.proxy.command.internal.Flag.RUNS_TRANSACTION;
import static org.oblivium.proxy.command.internal.Flag.SKIP_SLOWLOG;
import static org.oblivium.proxy.command.internal.Flag.STALE;
import static org.oblivium.proxy.command.internal.Flag.WATCHES_KEYS;
import static org.oblivium.proxy.command.internal.Flags.flags;

import java.util.ArrayList;
import java.util.List;
import org.oblivium.proxy.command.Command;
import org.oblivium.proxy.command.Command.Keys;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.command.Denial;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Queued;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.Session;
import org.oblivium.proxy.command.internal.Category;
import org.oblivium.proxy.command.internal.Dispatch;
import org.oblivium.proxy.command.internal.Flags;
import org.oblivium.proxy.command.internal.HeapBytes;
import org.oblivium.proxy.command.internal.KeyRights;
import org.oblivium.proxy.keyspace.Fault;
import org.oblivium.proxy.keyspace.Refusal;

/** {@code MULTI} and its family. An {@code EXEC} is one command to the keyspace, so it is atomic across crashes too. */
public final class Transactions {
    private static final Flags FLAGS = flags(NO_SCRIPT, LOADING, STALE, FAST, ALLOW_BUSY);

    private Transactions() {}

    public static void addTo(CommandTable table) {
        CommandTable.Family rows = table.family("transactions", flags(Category.TRANSACTION));
        rows.session("multi", 1, FLAGS.and(NOT_QUEUED, OPENS_TRANSACTION), Transactions::begin);
        rows.session("discard", 1, FLAGS.and(NOT_QUEUED, DISCARDS_TRANSACTION), Transactions::discard);
        rows.local("unwatch", 1, FLAGS.and(Dispatch.UNWATCH), Transactions::unwatch);
        rows.data("watch", -2, FLAGS.and(NOT_QUEUED, WATCHES_KEYS, KeyRights.NONE), Keys.ALL, Transactions::watch);
        rows.data(
                "exec",
                1,
                flags(NO_SCRIPT, LOADING, STALE, SKIP_SLOWLOG, NOT_QUEUED, RUNS_TRANSACTION, CHAINED_FETCHES),
                Keys.NONE,
                Transactions::execute);
    }

    private static Reply begin(Invocation call) {
        if (call.session().queued() != null) {
            throw Errors.err("MULTI calls can not be nested");
        }
        call.session().setQueued(new Queued());
        return Reply.OK;
    }

    private static Reply discard(Invocation call) {
        if (call.session().queued() == null) {
            throw Errors.err("DISCARD without MULTI");
        }
        call.session().setQueued(null);
        return unwatch(call);
    }

    /** Inside a transaction it does nothing: the attempt may be run again, and must then still see the watches. */
    private static Reply unwatch(Invocation call) {
        if (call.alone()) {
            call.instance().watches().unwatch(call.session());
        }
        return Reply.OK;
    }

    private static Reply watch(Invocation call) {
        if (call.session().queued() != null) {
            throw Errors.err("WATCH inside MULTI is not allowed");
        }
        try {
            call.checkRoomForNames(call.from(1));
        } catch (Refusal refusal) {
            call.instance().watches().spoil(call.session());
            throw refusal;
        }
        int database = call.session().database();
        for (byte[] name : call.from(1)) {
            long expiresAt = call.key(name).expiresAt();
            call.transaction()
                    .afterwards(() -> call.instance().watches().watch(call.session(), database, name, expiresAt));
        }
        return Reply.OK;
    }

    /** Runs the queued commands. The scheduler closes the transaction once this attempt has been applied. */
    private static Reply execute(Invocation call) {
        Session session = call.session();
        Queued queued = call.queued();
        if (queued == null) {
            throw Errors.err("EXEC without MULTI");
        }
        if (queued.spoiled()) {
            throw new Refusal("EXECABORT Transaction discarded because of previous errors.");
        }
        if (queued == session.queued()
                && !call.instance().watches().intact(session, call.transaction().now())) {
            return Reply.NULL_ARRAY;
        }
        call.transaction().onRollback(session.checkpoint(call.instance().channels()));
        List<Reply> replies = new ArrayList<>();
        Fault fault = null;
        for (byte[][] words : queued.commands()) {
            try {
                Command command = call.instance().commands().resolve(words);
                Denial denial = call.denial(command, words, "multi");
                Reply reply = denial == null ? call.nested(command, words, session.protocol()) : denial.inTransaction();
                call.allowance().use(HeapBytes.of(reply));
                replies.add(reply);
            } catch (Fault missing) {
                // The remaining commands still run, so that their blocks are fetched in the same round.
                fault = missing;
            }
        }
        if (fault != null) {
            throw fault;
        }
        return Reply.array(replies);
    }
}
