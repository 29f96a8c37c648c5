package org.oblivium.proxy.family.internal.connection;

import static org.oblivium.proxy.command.internal.Flag.FAST;
import static org.oblivium.proxy.command.internal.Flag.LOADING;
import static org.oblivium.proxy.command.internal.Flag.MAY_WRITE;
import static org.oblivium.proxy.command.internal.Flag.NAMES_CHANNEL;
import static org.oblivium.proxy.command.internal.Flag.NAMES_CHANNELS;
import static org.oblivium.proxy.command.internal.Flag.NAMES_PATTERNS;
import static org.oblivium.proxy.command.internal.Flag.NO_SCRIPT;
import static org.oblivium.proxy.command.internal.Flag.PUBSUB;
import static org.oblivium.proxy.command.internal.Flag.STALE;
import static org.oblivium.proxy.command.internal.Flag.WHILE_SUBSCRIBED;
import static org.oblivium.proxy.command.internal.Flags.flags;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.oblivium.proxy.command.Channels;
import org.oblivium.proxy.command.Channels.Kind;
import org.oblivium.proxy.command.Command;
import org.oblivium.proxy.command.Command.Keys;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.command.Errors;
import org.oblivium.proxy.command.Invocation;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.command.Session;
import org.oblivium.proxy.command.internal.Dispatch;
import org.oblivium.proxy.command.internal.Flags;
import org.oblivium.proxy.family.internal.common.Results;
import org.oblivium.proxy.text.Glob;
import org.oblivium.proxy.text.Text;

public final class PubSub {
    private static final int CONFIRMATION_BYTES = 256;
    private static final Flags QUERY = flags(PUBSUB, LOADING, STALE);
    private static final Flags SUBSCRIPTION =
            flags(PUBSUB, NO_SCRIPT, LOADING, STALE, WHILE_SUBSCRIBED, Dispatch.SUBSCRIPTION);
    private static final Flags PUBLISHING = flags(PUBSUB, LOADING, STALE, FAST);

    private PubSub() {}

    public static void addTo(CommandTable table) {
        CommandTable.Family rows = table.family("pubsub", Flags.NONE);
        for (Kind kind : Kind.values()) {
            Keys channels = kind == Kind.SHARD ? Keys.ALL : Keys.NONE;
            rows.add(
                    kind.word("subscribe"),
                    -2,
                    SUBSCRIPTION.and(kind == Kind.PATTERN ? NAMES_PATTERNS : NAMES_CHANNELS),
                    channels,
                    Command.Kind.SESSION,
                    call -> change(call, kind, true));
            rows.add(
                    kind.word("unsubscribe"),
                    -1,
                    SUBSCRIPTION,
                    channels,
                    Command.Kind.SESSION,
                    call -> change(call, kind, false));
        }
        rows.data(
                "publish",
                3,
                PUBLISHING.and(MAY_WRITE, NAMES_CHANNEL, Dispatch.BY_CHANNEL),
                Keys.NONE,
                call -> publish(call, Kind.CHANNEL));
        rows.data(
                "spublish",
                3,
                PUBLISHING.and(MAY_WRITE, NAMES_CHANNEL, Dispatch.BY_CHANNEL),
                Keys.ONE,
                call -> publish(call, Kind.SHARD));
        rows.container("pubsub");
        rows.local("pubsub|channels", -2, QUERY, call -> names(call, Kind.CHANNEL));
        rows.local("pubsub|shardchannels", -2, QUERY, call -> names(call, Kind.SHARD));
        rows.local("pubsub|numsub", -2, QUERY, call -> counts(call, Kind.CHANNEL));
        rows.local("pubsub|shardnumsub", -2, QUERY, call -> counts(call, Kind.SHARD));
        rows.local(
                "pubsub|numpat",
                2,
                QUERY,
                call -> Reply.of(call.instance().channels().names(Kind.PATTERN).size()));
    }

    private static Reply change(Invocation call, Kind kind, boolean subscribing) {
        if (subscribing && kind == Kind.SHARD && !call.alone()) {
            throw Errors.err("SSUBSCRIBE isn't allowed for a DENY BLOCKING client");
        }
        if (subscribing) {
            call.checkRoomForNames(call.from(1));
        }
        Session session = call.session();
        Channels channels = call.instance().channels();
        List<String> names = call.count() > 1
                ? call.from(1).stream().map(Text::of).toList()
                : List.copyOf(session.subscriptions(kind));
        call.allowance().use((long) CONFIRMATION_BYTES * names.size());
        List<Reply> replies = new ArrayList<>();
        for (String name : names) {
            if (subscribing) {
                channels.subscribe(session, kind, name);
            } else {
                channels.unsubscribe(session, kind, name);
            }
            replies.add(confirmation(call, kind, Reply.text(name)));
        }
        return names.isEmpty()
                ? confirmation(call, kind, Reply.NULL)
                : new Reply.Aggregate(Reply.Shape.SEQUENCE, replies);
    }

    private static Reply confirmation(Invocation call, Kind kind, Reply name) {
        Session session = call.session();
        int count = kind == Kind.SHARD
                ? session.subscriptions(Kind.SHARD).size()
                : session.subscriptions(Kind.CHANNEL).size()
                        + session.subscriptions(Kind.PATTERN).size();
        return new Reply.Aggregate(
                Reply.Shape.PUSH, List.of(Reply.text(call.command().name()), name, Reply.of(count)));
    }

    private static Reply publish(Invocation call, Kind kind) {
        return Reply.of(call.instance().channels().publish(call.transaction(), kind, call.bytes(1), call.bytes(2)));
    }

    private static Reply names(Invocation call, Kind kind) {
        if (call.count() > 3) {
            throw Errors.subcommandSyntax(call);
        }
        return Reply.bulks(call.instance().channels().names(kind).stream()
                .map(Text::bytes)
                .filter(name -> call.count() == 2 || Glob.matches(call.bytes(2), name))
                .map(name -> Results.listed(call, name))
                .toList());
    }

    private static Reply counts(Invocation call, Kind kind) {
        return Reply.array(call.from(2).stream()
                .flatMap(name -> Stream.of(
                        Reply.bulk(name), Reply.of(call.instance().channels().subscribers(kind, Text.of(name)))))
                .toList());
    }
}
