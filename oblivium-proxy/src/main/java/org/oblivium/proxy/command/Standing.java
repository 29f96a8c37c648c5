package org.oblivium.proxy.command;

import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Packer;
import org.oblivium.io.Unpacker;
import org.oblivium.proxy.text.Text;

/**
 * What a client's commands have chosen, kept apart from its session so that another node can carry the session on.
 *
 * <p>It travels as changes: all the small settings, and then the subscriptions that were made or ended. Watched keys do
 * not travel. A session that had any is taken to have seen them change, so its next {@code EXEC} fails.
 */
public final class Standing {
    public static final byte[] UNCHANGED = {};

    private final Set<Subscription> subscriptions = new LinkedHashSet<>();
    private @Nullable Settings settings;

    record Subscription(Channels.Kind kind, String name, boolean made) {
        private static Subscription read(Unpacker in) {
            return new Subscription(in.constant(Channels.Kind.values()), Text.of(in.bytes()), in.flag());
        }

        private static void write(Packer out, Subscription change) {
            out.constant(change.kind).bytes(Text.bytes(change.name)).flag(change.made);
        }
    }

    /** {@code unconfirmed} is empty under a leader, and otherwise what this node took the user's logins to be. */
    private record Settings(
            long id,
            int database,
            int protocol,
            String name,
            String user,
            boolean authenticated,
            String unconfirmed,
            boolean noEvict,
            Session.ReplyMode replyMode,
            boolean watching) {
        static Settings of(Session session, Instance instance, boolean led) {
            boolean authenticated = !instance.clients().mustAuthenticate(session);
            return new Settings(
                    session.id(),
                    session.database(),
                    session.protocol(),
                    session.name(),
                    session.user(),
                    authenticated,
                    led || !authenticated
                            ? ""
                            : instance.users().named(session.user()).logins(),
                    session.noEvict(),
                    session.replyMode(),
                    !session.watched.isEmpty() || session.watchIntactUntil != Long.MAX_VALUE);
        }

        static Settings read(Unpacker in) {
            return new Settings(
                    in.number(),
                    in.integer(),
                    in.integer(),
                    in.text(),
                    in.text(),
                    in.flag(),
                    in.text(),
                    in.flag(),
                    in.constant(Session.ReplyMode.values()),
                    in.flag());
        }

        byte[] with(Collection<Subscription> changes) {
            return new Packer()
                    .number(id)
                    .number(database)
                    .number(protocol)
                    .text(name)
                    .text(user)
                    .flag(authenticated)
                    .text(unconfirmed)
                    .flag(noEvict)
                    .constant(replyMode)
                    .flag(watching)
                    .list(changes, Subscription::write)
                    .toBytes();
        }
    }

    /** Whether the client has given a password, or {@code otherwise} before its first reply. */
    public boolean authenticated(boolean otherwise) {
        return settings == null ? otherwise : settings.authenticated;
    }

    public int protocol() {
        return settings == null ? 2 : settings.protocol;
    }

    public boolean subscribed() {
        return !subscriptions.isEmpty();
    }

    /** Takes the settings of the same client's session on another shard, and drops the subscriptions if that has none. */
    public void follow(Standing model) {
        Settings theirs = model.settings;
        if (theirs != null) {
            settings = new Settings(
                    theirs.id,
                    theirs.database,
                    theirs.protocol,
                    theirs.name,
                    theirs.user,
                    theirs.authenticated,
                    theirs.unconfirmed,
                    theirs.noEvict,
                    theirs.replyMode,
                    settings != null && settings.watching);
        }
        if (!model.subscribed()) {
            subscriptions.clear();
        }
    }

    /** All of it, as a change to a new session. */
    public byte[] whole() {
        return settings == null ? UNCHANGED : settings.with(subscriptions);
    }

    /** Takes in a change, on the node that has the client. */
    public void apply(byte[] change) {
        if (change.length > 0) {
            Unpacker in = new Unpacker(change);
            settings = Settings.read(in);
            for (Subscription each : in.list(Subscription::read)) {
                if (each.made) {
                    subscriptions.add(each);
                } else {
                    subscriptions.remove(new Subscription(each.kind, each.name, true));
                }
            }
        }
    }

    /** What has changed since the last call, on the node that has the session. */
    public byte[] takeChange(Instance instance, Session session, boolean led) {
        Settings now = Settings.of(session, instance, led);
        List<Subscription> changes = session.subscriptionChanges;
        if (now.equals(settings) && changes.isEmpty()) {
            return UNCHANGED;
        }
        settings = now;
        byte[] change = now.with(changes);
        changes.clear();
        return change;
    }

    /** Whether it was logged in by a node without a leader, on the strength of passwords that are not those here. */
    public static boolean isDisowned(Instance instance, byte[] whole) {
        if (whole.length == 0) {
            return false;
        }
        Settings saved = Settings.read(new Unpacker(whole));
        return !saved.unconfirmed.isEmpty()
                && !saved.unconfirmed.equals(instance.users().named(saved.user).logins());
    }

    /** Makes a session's settings what they were on another node. */
    public static void restore(Instance instance, Session session, byte[] change) {
        if (change.length == 0) {
            return;
        }
        Unpacker in = new Unpacker(change);
        Settings saved = Settings.read(in);
        instance.clients().renumber(session, saved.id);
        session.reset(false);
        if (saved.authenticated) {
            session.authenticate(saved.user);
        }
        session.select(saved.database);
        session.speak(saved.protocol);
        session.rename(saved.name);
        session.setNoEvict(saved.noEvict);
        session.setReplyMode(saved.replyMode);
        session.watchIntactUntil = saved.watching ? Long.MIN_VALUE : Long.MAX_VALUE;
        for (Subscription each : in.list(Subscription::read)) {
            if (each.made) {
                instance.channels().subscribe(session, each.kind, each.name);
            } else {
                instance.channels().unsubscribe(session, each.kind, each.name);
            }
        }
        session.subscriptionChanges.clear();
    }
}
