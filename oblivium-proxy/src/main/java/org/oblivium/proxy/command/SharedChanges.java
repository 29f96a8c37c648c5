package org.oblivium.proxy.command;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.command.internal.UserJournal;
import org.oblivium.proxy.text.Text;
import org.oblivium.spi.SettingException;
import org.slf4j.LoggerFactory;

/**
 * Records what clients have changed outside the keyspace, such as settings and loaded scripts, as the commands that
 * would make the same changes again. A leader passes them to its followers, so that the changes survive a fail-over.
 * They are kept in memory only, except that a leader also hands the users to its {@link UserJournal}.
 */
public final class SharedChanges {
    private static final String USERS = "users";
    private static final String PASSWORD = "requirepass";

    private final Map<String, byte[][]> commands = new LinkedHashMap<>();
    private Consumer<byte[][]> listener = words -> {};
    private @Nullable UserJournal journal;
    private boolean journaled;

    SharedChanges() {}

    /** Records a command and passes it to the followers. It replaces any earlier command with the same subject. */
    public void keep(String subject, String... words) {
        commands.remove(subject);
        commands.put(subject, announce(words));
    }

    /** Records all ACL users. No real command sets them all at once, so they travel as the text of an ACL file. */
    public void keepUsers(Users users) {
        if (journal == null) {
            keep(USERS, USERS, users.print());
        } else {
            tell(UserJournal::changed);
        }
    }

    /** As {@link #keepUsers}, for users that {@code ACL LOAD} has read from the file. */
    public void keepLoadedUsers(Users users) {
        if (journal == null) {
            keepUsers(users);
        } else {
            tell(UserJournal::loaded);
        }
    }

    /** Notes that {@code ACL SAVE} has written this node's file. */
    public void usersSaved(String text) {
        tell(listening -> listening.saved(text));
    }

    /** Says where changes to the users go from now on. It is null on a node that does not lead a group. */
    public void journalUsersIn(@Nullable UserJournal newJournal) {
        journal = newJournal;
    }

    private void tell(Consumer<UserJournal> event) {
        if (journal != null) {
            event.accept(journal);
            journaled = true;
        }
    }

    /** Whether the command changes the journal here, so that it must run and be answered as a command on keys is. */
    boolean journals(Command command, byte[][] words) {
        return journal != null
                && command.kind() != Command.Kind.DATA
                && (command.has(Flag.CHANGES_USERS)
                        || (command.has(Flag.CHANGES_SETTINGS)
                                && Arrays.stream(words).anyMatch(SharedChanges::namesPassword)));
    }

    private static boolean namesPassword(byte[] word) {
        return word.length == PASSWORD.length() && Text.lower(word).equals(PASSWORD);
    }

    /** Whether a command has changed the journal since the last call. */
    boolean takeJournaled() {
        boolean taken = journaled;
        journaled = false;
        return taken;
    }

    void takeUsers(Users users, byte[][] words) {
        try {
            users.load(Text.of(words[1]));
            keepUsers(users);
        } catch (SettingException e) {
            LoggerFactory.getLogger(SharedChanges.class)
                    .warn("the leader's ACL users are not taken over: {}", e.getMessage());
        }
    }

    public void drop(String subject) {
        commands.remove(subject);
    }

    /** Passes a command to the present followers without recording it, so a node that joins later does not get it. */
    public byte[][] announce(String... words) {
        byte[][] command = Arrays.stream(words).map(Text::bytes).toArray(byte[][]::new);
        listener.accept(command);
        return command;
    }

    public Collection<byte[][]> all() {
        return Collections.unmodifiableCollection(commands.values());
    }

    public void listen(Consumer<byte[][]> newListener) {
        listener = newListener;
    }
}
