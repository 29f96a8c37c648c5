package org.oblivium.proxy.relay;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.oblivium.io.Failure;
import org.oblivium.proxy.command.Instance;
import org.oblivium.proxy.command.Users;
import org.oblivium.proxy.command.internal.UserJournal;
import org.oblivium.proxy.relay.Message.RereadUsers;
import org.oblivium.proxy.relay.Message.SaveUsers;
import org.oblivium.proxy.relay.Message.UsersDiffer;
import org.oblivium.round.BlockService;
import org.oblivium.spi.BytesTable;
import org.oblivium.spi.SettingException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a leader's users equal to the {@link UserRecord} in its journal, for one leader term. */
final class LeaderUsers implements UserJournal {
    /** The first word of the shared change that carries all users. */
    static final String SHARED = "users";

    private static final Logger LOG = LoggerFactory.getLogger(LeaderUsers.class);
    private static final int MAX_NAMES_LOGGED = 20;

    private final Instance instance;
    private final BlockService blocks;
    private final BytesTable table;
    private final Origin self;
    private final MemberUsers own;
    private final Supplier<List<Attachment>> followers;

    /**
     * Puts the journal's users in force, with what this node's own settings change.
     *
     * @param followers gives the other members that are attached and have reported
     */
    LeaderUsers(
            Instance instance,
            BlockService blocks,
            Origin self,
            MemberUsers own,
            Supplier<List<Attachment>> followers) {
        this.instance = instance;
        this.blocks = blocks;
        this.self = self;
        this.own = own;
        this.followers = followers;
        table = blocks.tables().bytes(UserRecord.TABLE);
        String inMemory = instance.users().print();
        UserRecord record = table.get(0) == null ? new UserRecord(inMemory, own.report()) : record();
        if (own.takeInherited() && table.get(0) != null) {
            record.inherit(inMemory);
        }
        record.report(self, own.report());
        record.dropUnsaved(self, own.report());
        try {
            enforce(record, self);
        } catch (SettingException e) {
            throw new Failure("the group's users cannot be used on this node: " + e.getMessage(), e);
        }
        share();
    }

    /** Takes in a member's settings. Call it before the member's sessions are opened. */
    void report(Attachment attachment, UserReport report) {
        UserRecord record = record();
        record.report(attachment.origin, report);
        try {
            if (enforce(record, attachment.origin)) {
                share();
            }
        } catch (SettingException e) {
            LOG.error("the users of node {} have NOT taken effect: {}", attachment.origin.node(), e.getMessage());
            record = record();
        }
        if (record.owesSave(attachment.origin)) {
            requestSave(record, attachment);
        } else {
            attachment.send(new UsersDiffer(shortened(record.differences(report))));
        }
    }

    @Override
    public void changed() {
        update(record -> record.change(instance.users().print()));
    }

    /**
     * After {@code ACL LOAD} the other members reread their files too, since the operator may have edited the file on
     * the node that the client is connected to.
     */
    @Override
    public void loaded() {
        own.reread();
        update(record -> record.matchFile(instance.users().print(), self, own.report()));
        blocks.afterCommit(() -> followers.get().forEach(attachment -> attachment.send(new RereadUsers())));
    }

    @Override
    public void saved(String text) {
        own.reread();
        UserRecord saved = update(record -> {
            record.matchFile(instance.users().print(), self, own.report());
            record.requestSave(text, self);
        });
        followers.get().forEach(attachment -> requestSave(saved, attachment));
    }

    private void requestSave(UserRecord record, Attachment attachment) {
        SaveUsers request = new SaveUsers(record.lastSave(), record.savedText());
        blocks.afterCommit(() -> attachment.send(request));
    }

    private UserRecord update(Consumer<UserRecord> change) {
        UserRecord record = record();
        change.accept(record);
        table.put(0, record.encode());
        share();
        return record;
    }

    /**
     * Stores the record, puts its users in force, and returns whether they changed. If it throws, nothing has changed.
     */
    private boolean enforce(UserRecord record, Origin cause) {
        Users users = instance.users();
        String text = record.users();
        boolean changed = !text.equals(users.print());
        if (changed) {
            users.load(text);
            instance.clients().all().stream()
                    .filter(users::mustLeave)
                    .forEach(session -> session.connection().abort());
        }
        byte[] before = table.get(0);
        byte[] after = record.encode();
        if (!Arrays.equals(before, after)) {
            if (before != null && !new UserRecord(before).users().equals(text)) {
                LOG.info("the group's users now follow the aclfile and requirepass of node {}", cause.node());
            }
            table.put(0, after);
            // A table's change starts no commit by itself.
            blocks.afterCommit(() -> {});
        }
        return changed;
    }

    /** The third word tells followers that these users are in the journal. The first release ignores it. */
    private void share() {
        instance.shared().keep(SHARED, SHARED, instance.users().print(), "journaled");
    }

    private UserRecord record() {
        return new UserRecord(requireNonNull(table.get(0)));
    }

    private static List<String> shortened(List<String> names) {
        return names.stream().limit(MAX_NAMES_LOGGED).toList();
    }
}
